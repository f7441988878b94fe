"""The mention pairs of several documents, end to end, so that one array covers a study."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref._util.arrays import Flags, Floats, Integers, run_starts
from gazecoref.core.document import Document, refuse_repeated_names
from gazecoref.core.pairs import MAX_PAIRS, pair_at, pair_count, pair_index, reach
from gazecoref.errors import InputError

MAX_NEAR_PAIRS = 2_500_000  # The benchmark holds dozens of arrays of this length.


def refuse_too_many_pairs(documents: Sequence[Document]) -> None:
    """Refuse texts whose pairs are past a limit, before any is listed."""
    sizes = [len(document.mentions) for document in documents]
    near = sum(pair_count(size) - pair_count(size - reach(size)) for size in sizes)
    for pairs, limit, what in [
        (sum(map(pair_count, sizes)), MAX_PAIRS, "mention pairs"),
        (near, MAX_NEAR_PAIRS, "mention pairs to examine"),
    ]:
        if pairs > limit:
            longest = documents[int(np.argmax(sizes))].name
            raise InputError(
                f"The texts have {pairs:,} {what}, and the limit is {limit:,}. Split the "
                f"longest, {longest!r}, into shorter documents, or the study into several."
            )


class StudyPairs:
    """Lays out each document's pairs in pair order, one document after the other.

    Per pair: `document` (from 0), `anaphor` and `candidate` (from 1 in the document), and
    `anaphor_key` and `candidate_key`, which number all mentions of the study from 0.

    Of a long text it lists the near pairs (`core.pairs.reach`), and those others whose `places`
    are given as `far`. A place counts all pairs of the study, listed or not.
    """

    def __init__(self, documents: Sequence[Document], far: Integers | None = None) -> None:
        self.documents = list(documents)
        self.names = pd.Index([document.name for document in documents], dtype="str")
        refuse_repeated_names(list(self.names))
        refuse_too_many_pairs(documents)
        self.sizes = np.array([len(document.mentions) for document in documents], np.int64)
        self.place_bounds = np.cumsum([0, *map(pair_count, self.sizes)])
        self.mention_bounds = np.cumsum([0, *self.sizes])
        self.mention_document = np.repeat(np.arange(len(documents)), self.sizes)
        keys = np.arange(self.mention_bounds[-1])
        earlier = keys - self.mention_bounds[self.mention_document]
        self.mention_number = earlier + 1
        self._reach = np.array([reach(size) for size in self.sizes], np.int64)
        near = np.minimum(earlier, self._reach[self.mention_document])

        self.anaphor_key = np.repeat(keys, near)
        self.distance = np.repeat(np.cumsum(near), near) - np.arange(near.sum())
        if far is not None and len(far):
            self._add(np.unique(far))
        self.document = self.mention_document[self.anaphor_key]
        self.anaphor = self.mention_number[self.anaphor_key]
        self.candidate = self.anaphor - self.distance
        self.candidate_key = self.anaphor_key - self.distance
        self.bounds = np.searchsorted(self.anaphor_key, self.mention_bounds)
        self.spans = [slice(start, stop) for start, stop in pairwise(self.bounds)]
        self.lists_all = len(self) == self.place_bounds[-1]

        # Per anaphor, which is every mention but a document's first.
        self.candidates = np.bincount(self.anaphor_key, minlength=len(keys))[earlier > 0]
        self.starts = run_starts(self.candidates)

    def _add(self, places: Integers) -> None:
        document = np.searchsorted(self.place_bounds, places, side="right") - 1
        anaphor, candidate = pair_at(places - self.place_bounds[document])
        is_far = anaphor - candidate > self._reach[document]
        key = (self.mention_bounds[document] + anaphor - 1)[is_far]
        rows = np.searchsorted(self.anaphor_key, key)  # Before the anaphor's near candidates.
        self.anaphor_key = np.insert(self.anaphor_key, rows, key)
        self.distance = np.insert(self.distance, rows, (anaphor - candidate)[is_far])

    def with_far(self, *places: Integers) -> "StudyPairs":
        """Return the near pairs and those at these places."""
        return self if self.lists_all else StudyPairs(self.documents, np.concatenate(places))

    @cached_property
    def places(self) -> Integers:
        """Each pair's place among all pairs of the study."""
        return self.place_bounds[self.document] + pair_index(self.anaphor, self.candidate)

    @cached_property
    def near(self) -> Flags | slice:
        """Picks the near pairs from an array with a value per pair."""
        return slice(None) if self.lists_all else self.distance <= self._reach[self.document]

    def from_near(self, values: Floats, otherwise: float = 0) -> Floats:
        """Extend a value per near pair to all that are listed."""
        if len(values) == len(self):
            return values
        extended = np.full(len(self), float(otherwise))
        extended[self.near] = values
        return extended

    def is_near(self, profiles: pd.DataFrame) -> Flags:
        """Tell which rows name a near pair."""
        document = self.names.get_indexer(pd.Index(profiles["document"]))
        return (profiles["anaphor"] - profiles["candidate"]).to_numpy() <= self._reach[document]

    def __len__(self) -> int:
        return int(self.bounds[-1])

    @cached_property
    def chains(self) -> Integers:
        """Each mention's gold chain. Every document must have them."""
        return np.array([c for document in self.documents for c in document.chains or ()], np.int64)

    @cached_property
    def coreferent(self) -> Flags:
        """Whether each pair is in one gold chain."""
        return self.chains[self.anaphor_key] == self.chains[self.candidate_key]

    def per_anaphor(self, values: NDArray[Any], how: np.ufunc = np.add) -> NDArray[Any]:
        """Reduce values [..., pairs] over each anaphor's candidates. Flags add up as integers."""
        return how.reduceat(values, self.starts, axis=-1)

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Repeat values [..., anaphors] for each of the anaphor's pairs."""
        return np.repeat(values, self.candidates, axis=-1)

    def per_document(self, values: NDArray[Any]) -> Floats:
        """Sum a value per pair over each document."""
        return np.bincount(self.document, values, minlength=len(self.documents)).astype(np.float64)

    def locate(self, profiles: pd.DataFrame) -> Integers:
        """Return the listed pair that each row's `document`, `anaphor` and `candidate` name."""
        places = self.places_of(profiles)
        if self.lists_all:
            return places
        rows = np.searchsorted(self.places, places)
        if (self.places[rows] != places).any():
            raise ValueError("A far pair is not listed. Add it with `with_far`.")
        return rows

    def places_of(self, profiles: pd.DataFrame) -> Integers:
        """Return the place of the pair that each row names, listed or not."""
        document = self.names.get_indexer(pd.Index(profiles["document"]))
        anaphor = profiles["anaphor"].to_numpy(np.int64)
        candidate = profiles["candidate"].to_numpy(np.int64)
        mentions = np.append(self.sizes, 0)[document]
        wrong = (candidate < 1) | (candidate >= anaphor) | (anaphor > mentions)
        if wrong.any():
            row = profiles.iloc[wrong.argmax()]
            raise InputError(
                f"The profiles name anaphor {row['anaphor']} and candidate {row['candidate']} in "
                f"document {row['document']!r}, and the texts have no such pair. "
                "Pass the documents from which the profiles were made."
            )
        return self.place_bounds[document] + pair_index(anaphor, candidate)

    def total(self, places: Integers, values: NDArray[Any] | None = None) -> Floats:
        """Sum values (or count rows) by the pair that `locate` gave them."""
        return np.bincount(places, values, minlength=len(self)).astype(np.float64)

    def counts(self, profiles: pd.DataFrame) -> Integers:
        """Sum the profiles' counts over participants."""
        return self.total(self.locate(profiles), profiles["count"].to_numpy(float)).astype(np.int64)

    def table(self, **columns: object) -> pd.DataFrame:
        """Return a table with a row per pair: its keys, then `columns`."""
        keys = {
            "document": self.names.array.take(self.document),
            "anaphor": self.anaphor,
            "candidate": self.candidate,
        }
        return pd.DataFrame(keys | columns, copy=False)
