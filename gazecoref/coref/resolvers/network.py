"""The mention ranker whose scores come from a small network: `ranker` and `neural`.

One layer turns each mention's labels, its vectors and the text's signs of a scheme into a state.
Two more turn a pair's features and its two states into the score. All of it is NumPy.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gazecoref.core.document import Document
from gazecoref.core.pairs import pair_count, pair_index
from gazecoref.coref.features.encoded import EncodedFeatures, ScaledEncoder
from gazecoref.coref.features.encoding import Encoder
from gazecoref.coref.features.entity import EntityFeatures
from gazecoref.coref.features.pair import DocumentFeatures, PairFeatures
from gazecoref.coref.linking import Linking, link
from gazecoref.coref.mentions.describe import with_consistent_names
from gazecoref.coref.resolvers.fitted import FeatureResolver

Array = NDArray[np.float32]

_ROWS = 2048  # Pairs at a time: few enough to stay in the processor's cache.
_MEASURE_SCALE = np.float32(1 / 32)


class Weights(NamedTuple):
    """A network's weights. Those for an encoder's inputs are empty if there is no encoder."""

    # From a mention's inputs to its state.
    labels: Array
    signs: Array
    vectors: Array
    # From a mention's state to a pair's first hidden layer.
    anaphor: Array
    candidate: Array
    # From the two states to factors, which are multiplied, and from their products to that layer.
    anaphor_factors: Array
    candidate_factors: Array
    products: Array
    # From the pair's own inputs to that layer.
    indicators: Array
    measures: Array
    # On to the second hidden layer, and to the score.
    hidden: Array
    hidden_bias: Array
    output: Array
    anaphoricity: Array  # From the anaphor's state straight to the score.


class MentionInputs(NamedTuple):
    """What a network is given of mentions, a row for each."""

    labels: sparse.csr_array
    signs: Array
    vectors: NDArray[np.floating]


class PairInputs(NamedTuple):
    """What a network is given of pairs, a row for each."""

    anaphor: NDArray[np.intp]
    candidate: NDArray[np.intp]
    indicators: Array
    measures: Array


class Roles(NamedTuple):
    """What each mention brings to a pair: its state times the weights of these names."""

    anaphor: Array
    candidate: Array
    anaphor_factors: Array
    candidate_factors: Array
    anaphoricity: Array


def mention_inputs(encoder: Encoder, features: PairFeatures) -> MentionInputs:
    """Return the inputs of a document's mentions."""
    centred = 4 * np.array(features.signs, np.float32) - 2
    signs = np.tile(centred, (features.mentions, 1))
    return MentionInputs(encoder.label_matrix(features.attributes), signs, features.vectors)


def scaled(measures: NDArray[np.int8]) -> Array:
    """Return a pair's measures on about the scale of its indicators."""
    return measures * _MEASURE_SCALE


def mention_states(weights: Weights, mentions: MentionInputs) -> Array:
    """Return a state per mention: its hidden units, and then the signs as they came."""
    sums = mentions.labels @ weights.labels + mentions.signs @ weights.signs
    sums += mentions.vectors @ weights.vectors
    return np.hstack([np.maximum(sums, 0), mentions.signs])


def mention_roles(weights: Weights, states: Array) -> Roles:
    """Compute once for each mention what all its pairs need of it."""
    return Roles(*(states @ getattr(weights, name) for name in Roles._fields))


def pair_layers(weights: Weights, roles: Roles, pairs: PairInputs) -> tuple[Array, Array, Array]:
    """Return the pairs' two hidden layers and their scores."""
    first = pairs.indicators @ weights.indicators
    first += roles.anaphor[pairs.anaphor]
    first += roles.candidate[pairs.candidate]
    if weights.measures.size:
        products = roles.anaphor_factors[pairs.anaphor] * roles.candidate_factors[pairs.candidate]
        first += products @ weights.products
        first += pairs.measures @ weights.measures
    np.maximum(first, 0, out=first)
    second = first @ weights.hidden
    second += weights.hidden_bias
    np.maximum(second, 0, out=second)
    return first, second, second @ weights.output + roles.anaphoricity[pairs.anaphor]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ranker(FeatureResolver):
    """A mention ranker. A score is the candidate's minus that of "no antecedent"."""

    weights: Weights
    first_pass: "Ranker | None" = None  # Its chains give this one its entity features.
    scaled_encoder: ScaledEncoder | None = None
    linking: ClassVar[Linking] = "best"

    def features(self, document: Document) -> DocumentFeatures:
        document = with_consistent_names(document)
        if self.scaled_encoder is None or len(document.mentions) < 2:
            return super().features(document)
        encoded = self.scaled_encoder.text_encoder.encode(document.tokens)
        return EncodedFeatures(document, self.lexicon, self.scaled_encoder, encoded)

    def takes_common_features(self, document: Document) -> bool:
        if self.lexicon or self.scaled_encoder:
            return False
        return with_consistent_names(document).tokens == document.tokens

    def score_features(self, features: PairFeatures) -> Array:
        if features.mentions < 2:
            return np.empty(0, np.float32)
        if self.first_pass is None:
            scores = self._scores(features)
        elif self.scaled_encoder is None:
            scores = self._scores(self.first_pass.with_entities(features))
        else:  # Only the first pass reads the encoder's vectors, so it keeps its say.
            scores = self.first_pass._scores(features)
            antecedents = link(scores, features.mentions, linking=self.linking)
            scores += self._scores(EntityFeatures(features, antecedents))
            scores /= 2
        scores -= self.threshold
        return scores

    def with_entities(self, features: PairFeatures) -> EntityFeatures:
        """Add the features of the chains that this ranker finds among the plausible candidates."""
        scores = self._scores(features, plausible_only=True)
        return EntityFeatures(features, link(scores, features.mentions, linking=self.linking))

    def _scores(self, features: PairFeatures, *, plausible_only: bool = False) -> Array:
        states = mention_states(self.weights, mention_inputs(self.encoder, features))
        roles = mention_roles(self.weights, states)
        codes = self.encoder.label_codes(features.attributes)
        scores = np.full(pair_count(features.mentions), -np.inf, np.float32)
        for block in features.blocks():
            pairs = block.take(block.is_plausible()) if plausible_only else block
            indicators, measures = self.encoder.indicators(codes, pairs), features.measures(pairs)
            places = pair_index(pairs.anaphor + 1, pairs.candidate + 1)
            for start in range(0, len(places), _ROWS):
                rows = slice(start, start + _ROWS)
                inputs = PairInputs(
                    pairs.anaphor[rows],
                    pairs.candidate[rows],
                    self.encoder.matrix(indicators[:, rows]),
                    scaled(measures[rows]),
                )
                _, _, scores[places[rows]] = pair_layers(self.weights, roles, inputs)
        return scores

    @property
    def arrays(self) -> Mapping[str, NDArray[Any]]:
        # Training rounds them to this precision, which halves the file.
        return {name: array.astype(np.float16) for name, array in self.weights._asdict().items()}
