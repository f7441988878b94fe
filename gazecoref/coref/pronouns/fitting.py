"""What `train` does for the two pronoun models."""

from collections.abc import Sequence

import pandas as pd

from gazecoref.coref.pronouns.candidates import pronoun_mentions
from gazecoref.coref.pronouns.evaluation import evaluate, labelled
from gazecoref.coref.pronouns.fitting_pairs import select_and_fit, soon_pairs
from gazecoref.coref.pronouns.fitting_softmax import Choices, fit_softmax
from gazecoref.coref.pronouns.models import PairModel, SoftmaxModel, load_pronoun_model
from gazecoref.coref.pronouns.texts import warn_without_entities
from gazecoref.coref.resolver import Trained, TrainingOptions
from gazecoref.document import Document
from gazecoref.errors import InputError, warn

MIN_PRONOUNS = 20
# In points. On few pairs, Soon's sampling can give distance a weight of the wrong sign.
MAX_SHORTFALL = 10


def fit_pronoun_model(
    name: str, documents: Sequence[Document], dev: Sequence[Document], options: TrainingOptions
) -> Trained:
    """Fit `pronoun`, whose table is the paper's Table 1, or `pronoun-softmax`."""
    if options.features is not None:
        raise InputError(f"{name} has one set of features. Leave out --features.")
    pronouns = sum(len(pronoun_mentions(document)) for document in documents)
    if pronouns < MIN_PRONOUNS:
        raise InputError(
            f"The training texts mark {pronouns} of he, him, his, she, her, hers, it and its, and "
            f"at least {MIN_PRONOUNS} are needed. Add texts, or use a shipped model."
        )
    lexicon = options.lexicon or {}
    texts, held_out = labelled(documents, lexicon), labelled(dev, lexicon)
    if not held_out:
        raise InputError("The dev texts mark no pronoun to test on. Name others with --dev.")
    record = {"documents": len(documents), "pronouns": pronouns}
    if not any(
        gold[pronoun] in gold[:pronoun] for spans, gold in texts for pronoun in spans.pronouns
    ):
        raise InputError(
            "No pronoun in the training texts has an antecedent. Give each its chain's id."
        )
    if name == "pronoun":
        warn_without_entities(documents)
        table = select_and_fit(*soon_pairs(texts))
        weights = table.set_index("feature")["estimate"].dropna().to_dict()
        pair_model = PairModel(name=name, lexicon=lexicon, weights=weights)
        scores = evaluate([pair_model, load_pronoun_model("published", lexicon)], held_out)
        ours, _, baseline = scores["accuracy"]
        if ours < baseline - MAX_SHORTFALL:
            warn(
                f"The model resolves {ours:.0f}% of the dev pronouns, and the nearest agreeing "
                f"candidate {baseline:.0f}%. Train on more texts, or use a shipped model."
            )
        return Trained(pair_model, pair_model.stored(record), _with_accuracy(table, scores))
    tables = fit_softmax(Choices(texts, options.seed), Choices(held_out, options.seed))
    model = SoftmaxModel(name=name, lexicon=lexicon, weights=tables)
    return Trained(model, model.stored(record), evaluate([model], held_out))


def _with_accuracy(table: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """Add a last row for each model and the baseline, with its accuracy on the dev texts."""
    foot = pd.DataFrame(
        {"feature": "(" + scores["model"] + ")", "dev_accuracy": scores["accuracy"]}
    )
    # As objects, the counts stay whole beside the foot's missing values.
    return pd.concat([table.astype({"pairs": object}), foot], ignore_index=True)
