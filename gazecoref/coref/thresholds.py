"""A resolver's CoNLL score, and the threshold that makes it highest."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gazecoref.coref.linking import Linking, chain_labels, link
from gazecoref.coref.metrics import conll_from_sums, partition_sums
from gazecoref.coref.resolver import Resolver
from gazecoref.document import Document
from gazecoref.pairs import pair_index

_STEPS = 60
_SMOOTHING = (1, 2, 3, 2, 1)


def conll_score(resolver: Resolver, documents: Sequence[Document]) -> float:
    """Return the CoNLL score, in points, on parsed documents with gold chains."""
    scores = [resolver.score_pairs(document) for document in documents]
    return float(_points(documents, scores, np.zeros(1, np.float32), resolver.linking)[0])


def choose_threshold(resolver: Resolver, dev: Sequence[Document]) -> tuple[float, float]:
    """Return the best threshold on `dev`, and its CoNLL score in points."""
    scores = [resolver.score_pairs(document) for document in dev]
    best = [
        np.maximum.reduceat(values, pair_index(np.arange(2, len(document.mentions) + 1), 1))
        for document, values in zip(dev, scores, strict=True)
        if len(values)
    ]
    # From nearly all the mentions finding an antecedent to a quarter of them, and the model's own.
    low, high = np.quantile(np.concatenate(best), [0.02, 0.75]) if best else (0, 0)
    thresholds = np.linspace(min(low, 0), max(high, 0), _STEPS, dtype=np.float32)
    points = _points(dev, scores, thresholds, resolver.linking)
    # A broad rise is worth more on new texts than a lucky spike.
    smooth = np.convolve(np.pad(points, len(_SMOOTHING) // 2, "edge"), _SMOOTHING, "valid")
    tied = np.flatnonzero(np.isclose(smooth, smooth.max()))
    chosen = tied[np.argmin(np.abs(thresholds[tied]))]
    return float(thresholds[chosen]), float(points[chosen])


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
