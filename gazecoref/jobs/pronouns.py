"""`pronouns`, `analyse_pronouns` and `explain_pronoun`: from texts to each pronoun's cost."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gazecoref._util.parallel import working
from gazecoref.core.document import Document
from gazecoref.core.model_names import DEFAULT_PRONOUN_MODEL
from gazecoref.core.origin import is_predicted
from gazecoref.coref.mentions.lexicon import Lexicon
from gazecoref.coref.resolvers.suitability import warn_of_training_texts
from gazecoref.coref.syntax.language import refuse_other_languages
from gazecoref.coref.syntax.parsing import ensure_parsed
from gazecoref.errors import InputError, warn
from gazecoref.io.files import StrPath
from gazecoref.io.output import check_outputs, write_csv
from gazecoref.io.tables.items import read_item_table
from gazecoref.io.tables.reader import MissingColumnError
from gazecoref.io.texts.reader import TableAsTextError, read_file
from gazecoref.jobs.inputs import Text, Texts, check_texts, input_files, read_texts
from gazecoref.models import Model, load_lexicon, load_pronoun_model
from gazecoref.pronoun_cost.candidates import CandidateSet, is_pronoun, pronoun_mentions
from gazecoref.pronoun_cost.decisions import PronounModel
from gazecoref.pronoun_cost.explaining import contributions
from gazecoref.pronoun_cost.items import make_items, parse_items
from gazecoref.pronoun_cost.pair_model import warn_without_entities
from gazecoref.pronoun_cost.results import PronounAnalysis, analyse_documents

Models = Model | list[Model] | tuple[Model, ...]


@working("Resolving pronouns")
def pronouns(
    texts: Texts,
    model: Models = DEFAULT_PRONOUN_MODEL,
    *,
    out: StrPath | None = None,
    lexicon: Lexicon | StrPath | None = None,
    candidates: CandidateSet = "auto",
) -> pd.DataFrame:
    """Return a row per marked he, him, his, she, her, hers, it and its: its answer and cost.

    Parameters
    ----------
    texts
        Files, folders or documents, in English. Each row of a table of items is a text.
    model
        `published`, `pronoun`, `pronoun-softmax`, `pronoun-neural`, `pronoun-neural-incremental`,
        a model's file, or `load_model`'s or `train`'s result.
        With a list of these, a column `model` tells their rows apart.
    out
        A CSV file to write the table to.
    lexicon
        Your own words and their genders, as a mapping or a table's path.
    candidates
        The `marked` mentions, or `all` with the unmarked noun phrases. `auto` adds those in each
        document that marks no singletons.

    Examples
    --------
    >>> costs = gazecoref.pronouns("gazecoref-demo/texts")
    >>> costs[["document", "pronoun", "antecedent_text", "entropy"]].head()
    document pronoun antecedent_text entropy
    0 ...
    """
    return analyse_pronouns(texts, model, out=out, lexicon=lexicon, candidates=candidates).pronouns


@working("Resolving pronouns")
def analyse_pronouns(
    texts: Texts,
    model: Models = DEFAULT_PRONOUN_MODEL,
    *,
    out: StrPath | None = None,
    distributions_out: StrPath | None = None,
    lexicon: Lexicon | StrPath | None = None,
    candidates: CandidateSet = "auto",
) -> PronounAnalysis:
    """Return the table of `pronouns` with the distributions over chains, and the accuracy.

    Parameters
    ----------
    texts, model, out, lexicon, candidates
        As for `pronouns`.
    distributions_out
        A CSV file to write the distributions to.

    Examples
    --------
    >>> found = gazecoref.analyse_pronouns("gazecoref-demo/texts", ["published", "pronoun-softmax"])
    >>> found.accuracy["model"].tolist()
    ['published', 'pronoun-softmax', 'nearest-agreeing']
    """
    models = load_pronoun_models(model, lexicon)
    found = read_pronoun_texts(texts)
    check_texts(found)
    outputs = [path for path in (out, distributions_out) if path is not None]
    check_outputs(outputs, input_files(found, lexicon, *as_list(model)))
    documents = parsed_for(models, found)
    for chosen in models:
        warn_of_training_texts(chosen, documents)
    parts = {
        chosen.name: analyse_documents(documents, chosen, candidates=candidates)
        for chosen in models
    }
    table = pd.concat([part.pronouns for part in parts.values()], ignore_index=True)
    distributions = _stacked({name: part.distributions for name, part in parts.items()}, model)
    accuracy = pd.concat([part.accuracy for part in parts.values()])
    accuracy = accuracy.drop_duplicates("model", keep="last", ignore_index=True)  # One baseline.
    if out is not None:
        write_csv(table, out)
    if distributions_out is not None:
        write_csv(distributions, distributions_out)
    forms = sum(is_pronoun(token) for text in found for token in text.document.tokens)
    return PronounAnalysis(table, distributions, accuracy, forms - len(table) // len(models))


@working("Explaining")
def explain_pronoun(
    texts: Texts,
    mention: int,
    model: Models = DEFAULT_PRONOUN_MODEL,
    *,
    document: str | None = None,
    lexicon: Lexicon | StrPath | None = None,
    candidates: CandidateSet = "auto",
) -> pd.DataFrame:
    """Return a row per candidate of one pronoun and feature, the likeliest candidate first.

    A candidate's contributions sum to its `log_odds`, and the largest come first.

    Parameters
    ----------
    texts, model, lexicon, candidates
        As for `pronouns`.
    mention
        The pronoun's number among its document's mentions, from 1.
    document
        The name of its document, if there are several.

    Examples
    --------
    >>> texts = "gazecoref-demo/texts"
    >>> first = gazecoref.pronouns(texts).iloc[0]
    >>> why = gazecoref.explain_pronoun(texts, first["mention"], document=first["document"])
    >>> why[["candidate_text", "feature", "value", "contribution"]].head()
    candidate_text feature value contribution
    0 ...
    """
    models = load_pronoun_models(model, lexicon)
    found = read_pronoun_texts(texts)
    named = [text for text in found if document in (None, text.document.name)]
    if len(named) != 1:
        names = ", ".join(text.document.name for text in found[:10])
        raise InputError(f"Name exactly one document to explain. The texts start with: {names}.")
    numbers = pronoun_mentions(named[0].document)
    if mention not in numbers:
        raise InputError(
            f"{named[0].document.name}: mention {mention} is no third-person singular pronoun. "
            f"The first that are: {', '.join(map(str, numbers[:20])) or 'none'}."
        )
    (parsed,) = parsed_for(models, named)
    tables = {
        chosen.name: contributions(chosen, chosen.candidates(parsed, candidates), mention)
        for chosen in models
    }
    return _stacked(tables, model)


def as_list(models: Models) -> list[Model]:
    """Return one model, or several, as a list."""
    return list(models) if isinstance(models, list | tuple) else [models]


def load_pronoun_models(models: Models, lexicon: Lexicon | StrPath | None) -> list[PronounModel]:
    """Load one model or several, whose names must tell them apart."""
    entries = load_lexicon(lexicon)
    loaded = [load_pronoun_model(model, entries) for model in as_list(models)]
    if not loaded or len({model.name for model in loaded}) < len(loaded):
        raise InputError(
            "Give at least one model, and no two with the same name. A file's model is named by "
            "its stem, and a trained one by `train`'s `name`."
        )
    return loaded


def _stacked(by_model: dict[str, pd.DataFrame], given: Models) -> pd.DataFrame:
    """Join the models' tables, with a column `model` if they were given as a list."""
    table = pd.concat(
        [part.assign(model=name) for name, part in by_model.items()], ignore_index=True
    )
    return table if isinstance(given, list | tuple) else table.drop(columns="model")


def read_pronoun_texts(texts: Texts) -> list[Text]:
    """Return English texts with their gold chains. Each row of a table of items is a text."""
    found = read_texts(texts, gold=True, read=read_text_or_items)
    advice = "They know only he, she and it, so they would find nothing, or the wrong words."
    refuse_other_languages((text.document for text in found), "the pronoun models are", advice)
    return found


def read_text_or_items(file: Path, *, gold: bool) -> list[Document]:
    """Return a file's documents or, if it is a table of items, one for each row."""
    try:
        return read_file(file, gold=gold)
    except TableAsTextError as table:
        try:
            items = make_items(read_item_table(file))
        except MissingColumnError:
            raise table from None
    return [item.document for item in parse_items(items)]


def parsed_for(models: Sequence[PronounModel], texts: Sequence[Text]) -> list[Document]:
    """Return the parsed documents that mark a pronoun."""
    documents = ensure_parsed(text.document for text in texts if pronoun_mentions(text.document))
    if any(model.reads_entities for model in models):
        warn_without_entities(documents)
    predicted = [document.name for document in documents if is_predicted(document)]
    if predicted:
        warn(
            f"{len(predicted):,} document(s), first {predicted[0]!r}, have a resolver's chains. "
            "These are not gold chains and are not used, so `correct` and `surprisal` are missing."
        )
    return [d.with_chains(None) if is_predicted(d) else d for d in documents]
