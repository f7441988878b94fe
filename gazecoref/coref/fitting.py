"""Fits the pair classifiers and the ranker, and chooses their thresholds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref.coref import sampling
from gazecoref.coref.baseline import Baseline
from gazecoref.coref.classifiers import CLASSIFIERS
from gazecoref.coref.encoding import Encoder, fit_encoder
from gazecoref.coref.feature_sets import FEATURE_SETS, RANKER_ONLY
from gazecoref.coref.features import DocumentFeatures
from gazecoref.coref.linking import Linking, chain_labels, link
from gazecoref.coref.metrics import conll_from_sums, partition_sums
from gazecoref.coref.models import EstimatorResolver, FeatureResolver, Ranker
from gazecoref.coref.ranker import Choices, fit_ranker
from gazecoref.coref.resolver import Resolver, Trained, TrainingOptions
from gazecoref.document import Document
from gazecoref.errors import InputError


class Recipe(NamedTuple):
    """A model's own feature set, and the most pairs that it is fitted to."""

    features: str
    max_pairs: int


# libsvm's time grows with the square of the pairs.
RECIPES = {
    "svm-rbf": Recipe("compact", 30_000),
    "svm-linear": Recipe("conjoined", 30_000),
    "naive-bayes": Recipe("bayes", 400_000),
    "mlp": Recipe("standard", 400_000),
}
_OTHER_RECIPE = Recipe("standard", 100_000)
_THRESHOLD_STEPS = 60

Drawn = list[tuple[str, DocumentFeatures, sampling.Sample]]


def fit_resolver(
    model: Any, documents: Sequence[Document], dev: Sequence[Document], options: TrainingOptions
) -> Trained:
    """Fit `ranker`, a named classifier or a scikit-learn estimator to parsed documents."""
    is_ours = isinstance(model, str)
    name = model if is_ours else type(model).__name__
    is_ranker = is_ours and model == "ranker"
    recipe = RECIPES.get(name, _OTHER_RECIPE)
    feature_set = options.features or ("rich" if is_ranker else recipe.features)
    allowed = [known for known in FEATURE_SETS if is_ranker or known not in RANKER_ONLY]
    if feature_set not in allowed:
        raise InputError(f"{name} has no feature set {feature_set!r}. Use {', '.join(allowed)}.")

    random = np.random.default_rng(options.seed)
    chances = sampling.for_ranking if is_ranker else sampling.for_closest_first
    drawn: Drawn = []
    for document in documents:
        if len(document.mentions) > 1:
            features = DocumentFeatures(document, options.lexicon)
            sample = sampling.draw(features, np.array(document.chains), chances, random)
            drawn.append((document.name, features, sample))
    if not is_ranker:
        drawn = _thinned(drawn, recipe.max_pairs, random)
    coreferent = np.concatenate([np.zeros(0, bool), *(s.coreferent for *_, s in drawn)])
    if coreferent.all() or not coreferent.any():
        raise InputError(
            "The training documents need both mentions that corefer and mentions that do not. "
            "Check their chain ids, or add documents."
        )
    encoder = fit_encoder(
        FEATURE_SETS[feature_set],
        [(text, features, sample.pairs) for text, features, sample in drawn],
        min_count=max(2, len(coreferent) // (200_000 if is_ranker else 4_000)),
    )
    common = {"name": name, "encoder": encoder, "lexicon": options.lexicon}
    resolver: FeatureResolver
    if is_ranker:
        weights = fit_ranker(_choices(encoder, drawn), encoder.width, options.seed)
        resolver = Ranker(weights=weights, **common)
    else:
        estimator = (
            CLASSIFIERS[name](options.seed) if is_ours else _seeded_copy(model, options.seed)
        )
        indicators = np.hstack([part.indicators for part in _choices(encoder, drawn)])
        estimator.fit(encoder.matrix(indicators), coreferent)
        resolver = EstimatorResolver(estimator=estimator, **common)

    threshold, dev_conll = choose_threshold(resolver, dev)
    resolver = replace(resolver, threshold=threshold)
    record = {
        "model": name,
        "features": feature_set,
        "documents": len({document.name for document in documents}),
        "dev_documents": len({document.name for document in dev}),
        "pairs": len(coreferent),
        "indicators": encoder.width,
        "seed": options.seed,
        "threshold": threshold,
        "dev_conll": dev_conll,
        "baseline_conll": conll_score(Baseline(), dev),
    }
    stored = resolver.stored(name, record) if is_ours else None
    return Trained(resolver, stored, pd.DataFrame([record]))


def _seeded_copy(estimator: Any, seed: int) -> Any:
    from sklearn.base import clone

    copy = clone(estimator)
    unset = [k for k, v in copy.get_params().items() if k.endswith("random_state") and v is None]
    return copy.set_params(**dict.fromkeys(unset, seed))


def _thinned(drawn: Drawn, max_pairs: int, random: np.random.Generator) -> Drawn:
    share = max_pairs / max(sum(len(sample.chance) for *_, sample in drawn), 1)
    return [
        (name, features, sample.take(random.random(len(sample.chance)) < share))
        for name, features, sample in drawn
    ]


def _choices(encoder: Encoder, drawn: Drawn) -> list[Choices]:
    return [
        Choices(
            encoder.indicators(encoder.label_codes(features.attributes), sample.pairs),
            sample.pairs.anaphor,
            sample.coreferent,
            -np.log(sample.chance, dtype=np.float32),
        )
        for _, features, sample in drawn
    ]


def choose_threshold(resolver: Resolver, dev: Sequence[Document]) -> tuple[float, float]:
    """Return the threshold with the best CoNLL score on `dev`, and that score in points."""
    scores = [resolver.score_pairs(document) for document in dev]
    # Between these, from all to a third of the mentions find an antecedent.
    mentions = sum(len(document.mentions) for document in dev)
    best = np.concatenate(
        [_best_scores(s, len(d.mentions)) for d, s in zip(dev, scores, strict=True)]
    )
    low, high = np.quantile(best, [0.02, 0.75]) if mentions > len(dev) else (0, 0)
    thresholds = np.append(np.linspace(low, high, _THRESHOLD_STEPS), 0).astype(np.float32)
    points = _points(dev, scores, thresholds, resolver.linking)
    tied = np.flatnonzero(points == points.max())
    chosen = tied[np.argmin(np.abs(thresholds[tied]))]
    return float(thresholds[chosen]), float(points[chosen])


def _best_scores(scores: NDArray[np.floating], mentions: int) -> NDArray[np.floating]:
    return np.maximum.reduceat(scores, np.arange(mentions - 1).cumsum()) if mentions > 1 else scores


def conll_score(resolver: Resolver, documents: Sequence[Document]) -> float:
    """Return a resolver's CoNLL score, in points, on parsed documents with gold chains."""
    scores = [resolver.score_pairs(document) for document in documents]
    return float(_points(documents, scores, np.zeros(1, np.float32), resolver.linking)[0])


def _points(
    documents: Sequence[Document],
    scores: Sequence[NDArray[np.floating]],
    thresholds: NDArray[np.float32],
    linking: Linking,
) -> NDArray[np.float64]:
    sums = np.zeros((len(thresholds), 3, 4))
    for document, values in zip(documents, scores, strict=True):
        links = [link(values - t, len(document.mentions), linking=linking) for t in thresholds]
        sums += partition_sums(np.array(document.chains, int), chain_labels(links))
    return 100 * conll_from_sums(sums)
