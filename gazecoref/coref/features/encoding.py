"""From the pair table to the numbered indicator features that a model weighs.

A template names features, as `distance a.type`: each combination of their values that training saw
often enough is one indicator. `a.` marks a feature of the anaphor and `c.` one of the candidate.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gazecoref.coref.features.mention import LEXICAL
from gazecoref.coref.features.pair import LEVELS, PairTable

Attributes = Mapping[str, Sequence[str]]

MAX_WORDS = 400  # Per lexical feature.
MIN_WORD_DOCUMENTS = 4
MAX_COMBINATIONS = 1 << 25


@dataclass(frozen=True)
class Encoder:
    """Numbers the indicators from 0. The number `width` stands for any unknown combination."""

    templates: Sequence[str]
    vocabulary: Mapping[str, Sequence[str]]  # The known labels of each mention feature.
    known: NDArray[np.int32]  # The combinations that are indicators.

    @property
    def width(self) -> int:
        """How many indicators there are."""
        return len(self.known)

    @cached_property
    def _sizes(self) -> list[dict[str, int]]:
        return [
            {
                name: len(self.vocabulary[name[2:]]) + 1 if "." in name else LEVELS
                for name in template.split()
            }
            for template in self.templates
        ]

    @cached_property
    def _offsets(self) -> list[int]:
        offsets = np.cumsum(
            [0, *(math.prod(sizes.values()) for sizes in self._sizes)], dtype=object
        )
        if offsets[-1] > MAX_COMBINATIONS:
            raise ValueError("its features have too many combinations")
        return offsets.tolist()

    @cached_property
    def _numbers(self) -> NDArray[Any]:
        return self.spread(np.arange(self.width, dtype=np.min_scalar_type(self.width)), self.width)

    @cached_property
    def _label_codes(self) -> dict[str, dict[str, int]]:
        return {
            name: {label: code for code, label in enumerate(labels, 1)}
            for name, labels in self.vocabulary.items()
        }

    def spread(self, values: NDArray[Any], unknown: float) -> NDArray[Any]:
        """Turn a value per indicator into a value per combination."""
        spread = np.full(self._offsets[-1], unknown, values.dtype)
        spread[self.known] = values
        return spread

    def label_codes(self, attributes: Attributes) -> dict[str, NDArray[np.int32]]:
        """Number a document's mention features; 0 is an unknown label."""
        return {
            name: np.array([codes.get(label, 0) for label in attributes.get(name, ())], np.int32)
            for name, codes in self._label_codes.items()
        }

    def label_matrix(self, attributes: Attributes) -> sparse.csr_array:
        """Return a table [mentions, labels] with 1 where a mention has a known label."""
        codes = np.column_stack(list(self.label_codes(attributes).values()))
        starts = np.cumsum([0, *map(len, self.vocabulary.values())])
        mentions, features = np.nonzero(codes)
        labels = starts[features] + codes[mentions, features] - 1
        ones = np.ones(len(labels), np.float32)
        return sparse.csr_array((ones, (mentions, labels)), (len(codes), starts[-1]))

    def combinations(
        self, codes: Mapping[str, NDArray[np.int32]], pairs: PairTable
    ) -> Iterator[NDArray[np.int32]]:
        """Yield, for each template, the combination that each pair has."""
        columns: dict[str, NDArray[np.int32]] = {}
        for name in {name for sizes in self._sizes for name in sizes}:
            if "." in name:
                mentions = pairs.anaphor if name[0] == "a" else pairs.candidate
                columns[name] = codes[name[2:]].take(mentions)
            else:
                columns[name] = pairs.columns[name].astype(np.int32)
        for sizes, offset in zip(self._sizes, self._offsets, strict=False):
            first, *rest = sizes
            combined = columns[first].copy()
            for name in rest:
                combined *= sizes[name]
                combined += columns[name]
            combined += offset
            yield combined

    def indicators(
        self, codes: Mapping[str, NDArray[np.int32]], pairs: PairTable
    ) -> NDArray[np.integer]:
        """Return each pair's indicator for each template: shape [templates, pairs]."""
        found = np.empty((len(self.templates), len(pairs.anaphor)), self._numbers.dtype)
        for row, combined in zip(found, self.combinations(codes, pairs), strict=True):
            self._numbers.take(combined, out=row, mode="clip")
        return found

    def matrix(self, indicators: NDArray[np.integer]) -> NDArray[np.float32]:
        """Return indicators as a table of 0 and 1: shape [pairs, width]."""
        matrix = np.zeros((indicators.shape[1], self.width + 1), np.float32)
        row_starts = np.arange(0, matrix.size, self.width + 1)
        matrix.ravel()[indicators.T + row_starts[:, None]] = 1  # Twice as fast as two indices.
        return matrix[:, :-1]


def fit_encoder(
    templates: Sequence[str],
    samples: Sequence[tuple[str, Attributes, PairTable]],
    min_count: int,
    labelled: Iterable[str] = (),
) -> Encoder:
    """Learn labels and combinations from each document's name, mention features and pairs.

    `labelled` names mention features whose labels are wanted though no template has them.
    """
    in_templates = {name[2:] for text in templates for name in text.split() if "." in name}
    used = sorted(in_templates.union(labelled))
    vocabulary = {}
    for name in used:
        seen = {(text, label) for text, found, _ in samples for label in set(found[name])}
        spread = Counter(label for _, label in seen)
        labels = sorted(spread, key=lambda label: (-spread[label], label))
        if name in LEXICAL:
            labels = [word for word in labels[:MAX_WORDS] if spread[word] >= MIN_WORD_DOCUMENTS]
        vocabulary[name] = labels
    draft = Encoder(templates, vocabulary, np.zeros(0, np.int32))
    counts = draft.spread(np.zeros(0, np.int64), 0)
    for _, attributes, pairs in samples:
        for combined in draft.combinations(draft.label_codes(attributes), pairs):
            np.add.at(counts, combined, 1)
    return Encoder(templates, vocabulary, np.flatnonzero(counts >= min_count).astype(np.int32))
