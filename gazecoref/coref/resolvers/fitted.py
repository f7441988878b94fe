"""The resolvers that weigh pair features: the log-linear ranker and the pair classifiers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gazecoref.core.document import Document
from gazecoref.core.pairs import pair_count, pair_index
from gazecoref.coref.features.encoding import Encoder
from gazecoref.coref.features.entity import EntityFeatures
from gazecoref.coref.features.pair import DocumentFeatures, PairFeatures, PairTable
from gazecoref.coref.linking import Linking, link
from gazecoref.coref.mentions.lexicon import Lexicon
from gazecoref.coref.resolvers.base import NamedModel
from gazecoref.coref.resolvers.classifiers import Classifier

_MATRIX_ROWS = 2048
_CLOSE_CALL = 1e-3  # Several times the error of a classifier's score in single precision.

Codes = Mapping[str, NDArray[np.int32]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FeatureResolver(NamedModel, ABC):
    """A resolver that scores the pair table."""

    encoder: Encoder
    name: str = ""
    threshold: float = 0.0
    lexicon: Lexicon = field(default_factory=dict)
    fitted_to: frozenset[str] = frozenset()  # The training texts' fingerprints.
    is_shipped: bool = False  # And so for English only.
    linking: ClassVar[Linking]

    def features(self, document: Document) -> DocumentFeatures:
        """Return what the resolver is given of a document."""
        return DocumentFeatures(document, self.lexicon)

    def takes_common_features(self, document: Document) -> bool:
        """Tell whether `features` are those of the document as it is, which models can share."""
        return not self.lexicon

    def score_pairs(self, document: Document) -> NDArray[np.float32]:
        """Return a score for each pair, in pair order. Above 0 means coreferent."""
        return self.score_features(self.features(document))

    @abstractmethod
    def score_features(self, features: PairFeatures) -> NDArray[np.float32]:
        """Do the same for features that have been computed already."""

    @property
    @abstractmethod
    def arrays(self) -> Mapping[str, NDArray[Any]]:
        """What was learned, besides the encoder and the threshold."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TemplateResolver(FeatureResolver):
    """A resolver that scores each pair by its indicators alone."""

    def score_features(self, features: PairFeatures) -> NDArray[np.float32]:
        codes = self.encoder.label_codes(features.attributes)
        scores = np.full(pair_count(features.mentions), -np.inf, np.float32)
        for pairs in features.blocks():
            places = pair_index(pairs.anaphor + 1, pairs.candidate + 1)
            scores[places] = self._score(codes, pairs) - self.threshold
        return scores

    @abstractmethod
    def _score(self, codes: Codes, pairs: PairTable) -> NDArray[np.floating]: ...


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearRanker(TemplateResolver):
    """The Berkeley-style ranker. A score is the candidate's minus that of "no antecedent"."""

    weights: NDArray[np.float32]
    first_pass: "LinearRanker | None" = None  # Only in files of format 1.
    linking: ClassVar[Linking] = "best"

    def score_features(self, features: PairFeatures) -> NDArray[np.float32]:
        if self.first_pass and features.mentions:
            scores = self.first_pass.score_features(features)
            features = EntityFeatures(features, link(scores, features.mentions, linking="best"))
        return super().score_features(features)

    @cached_property
    def _combination_weights(self) -> NDArray[Any]:
        return self.encoder.spread(self.weights, 0)

    def _score(self, codes: Codes, pairs: PairTable) -> NDArray[np.floating]:
        scores = np.zeros(len(pairs.anaphor), np.float32)
        for combined in self.encoder.combinations(codes, pairs):
            scores += self._combination_weights.take(combined, mode="clip")
        return scores

    @property
    def arrays(self) -> Mapping[str, NDArray[Any]]:
        return {"weights": self.weights}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EstimatorResolver(TemplateResolver):
    """A mention-pair model: one of our classifiers, or any of scikit-learn's. `train` makes one."""

    estimator: Any
    linking: ClassVar[Linking] = "closest"

    def _score(self, codes: Codes, pairs: PairTable) -> NDArray[np.floating]:
        indicators = self.encoder.indicators(codes, pairs)
        copies: slice | NDArray[np.intp] = slice(None)
        if indicators.itemsize == 1:  # With few indicators, half of all pairs repeat another.
            rows = np.ascontiguousarray(indicators.T).view(f"V{len(indicators)}").ravel()
            _, distinct, copies = np.unique(rows, return_index=True, return_inverse=True)
            indicators = indicators[:, distinct]
        scores = [self._decide(matrix) for matrix in self._matrices(indicators)]
        return np.concatenate(scores)[copies]

    def _matrices(self, indicators: NDArray[np.integer]) -> Iterator[NDArray[np.float32]]:
        for start in range(0, indicators.shape[1], _MATRIX_ROWS):
            yield self.encoder.matrix(indicators[:, start : start + _MATRIX_ROWS])

    def _decide(self, matrix: NDArray[np.float32]) -> NDArray[np.floating]:
        if isinstance(self.estimator, Classifier):
            scores = self.estimator.decision_function(matrix).astype(np.float64)
            # Processors round differently, and that must not decide whether a pair corefers.
            if (is_close := np.abs(scores - self.threshold) < _CLOSE_CALL).any():
                scores[is_close] = self.estimator.decision_function(matrix[is_close].astype(float))
            return scores
        if hasattr(self.estimator, "decision_function"):
            return self.estimator.decision_function(matrix)
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(matrix)[:, 1] - 0.5
        return self.estimator.predict(matrix) - 0.5

    @property
    def arrays(self) -> Mapping[str, NDArray[Any]]:
        return self.estimator.arrays_
