"""The samples of an EDF file, as stored. A field is decoded only when it is asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gazecoref.io.edf.kernels import gather
from gazecoref.io.edf.layout import (
    FULL_TIME_FLAG,
    HEAD_FLAG,
    LAYOUT_SHIFT,
    MISSING,
    REMOTE_HEAD_TYPE,
    sample_layouts,
)

_SCALED = ("x_left", "y_left", "x_right", "y_right", "x_resolution", "y_resolution")


class Scales(NamedTuple):
    """The position scale is `divisors[k]` from sample `starts[k]` on."""

    starts: NDArray[np.int64]
    divisors: NDArray[np.int64]

    @property
    def first(self) -> int:
        return int(self.divisors[np.searchsorted(self.starts, 0, side="right") - 1])

    def apply(self, field: str, stored: NDArray[np.int16], dtype: DTypeLike) -> NDArray[Any]:
        """Return a position, resolution or pupil size in its unit, NaN where it is missing."""
        values = stored.astype(dtype)
        values[stored == MISSING] = np.nan
        if field in _SCALED:
            parts = np.split(values, self.starts[1:])
            for part, divisor in zip(parts, self.divisors.tolist(), strict=True):
                part /= divisor
        return values


@dataclass(frozen=True, eq=False)
class Samples:
    """Each sample's time (with its half millisecond), flag word and place in the body."""

    body: NDArray[np.uint8]
    times: NDArray[np.float64]
    flags: NDArray[np.uint16]
    offsets: NDArray[np.uint32]
    scales: Scales

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice) -> "Samples":
        starts = np.clip(self.scales.starts - rows.start, 0, rows.stop - rows.start)
        arrays = self.times[rows], self.flags[rows], self.offsets[rows]
        return Samples(self.body, *arrays, self.scales._replace(starts=starts))

    def where(self, kept: NDArray[np.bool_]) -> "Samples":
        starts = np.searchsorted(np.flatnonzero(kept), self.scales.starts)
        arrays = self.times[kept], self.flags[kept], self.offsets[kept]
        return Samples(self.body, *arrays, self.scales._replace(starts=starts))

    @cached_property
    def fields(self) -> set[str]:
        """The names of the fields that at least one sample has."""
        codes = self.flags >> LAYOUT_SHIFT & ~np.uint16(FULL_TIME_FLAG >> LAYOUT_SHIFT)
        layouts = np.unique(np.append(codes[:1], codes[1:][codes[1:] != codes[:-1]]))
        return {name for name, places in sample_layouts()[0].items() if any(places[layouts] >= 0)}

    def have(self, field: str) -> NDArray[np.bool_]:
        return (sample_layouts()[0][field] >= 0)[self.flags >> LAYOUT_SHIFT]

    def stored(self, field: str) -> NDArray[np.int16]:
        """A field as stored, MISSING where a sample lacks it."""
        values = np.empty(len(self), np.int16)
        gather(self.body, self.flags, self.offsets, sample_layouts()[0][field], values)
        return values

    def values(self, field: str) -> NDArray[np.float64]:
        """A position, resolution or pupil size in its unit, NaN where it is missing or absent."""
        return self.scales.apply(field, self.stored(field), np.float64)

    def head_types(self) -> NDArray[np.int16]:
        """The type of each sample's head or target data, MISSING where it has none."""
        types = np.full(len(self), MISSING, np.int16)
        rows = np.flatnonzero(self.flags & HEAD_FLAG)
        types[rows] = self.body[self._head_offsets(rows)]
        return types

    def are_remote(self) -> bool:
        """Tell whether any sample has remote mode's target data."""
        return bool((self.flags & HEAD_FLAG).any()) and REMOTE_HEAD_TYPE in self.head_types()

    def target_words(self) -> NDArray[np.int16]:
        """Rows of the target's x, y, distance and warnings; MISSING outside remote mode."""
        words = np.full((4, len(self)), MISSING, np.int16)
        rows = np.flatnonzero(self.head_types() == REMOTE_HEAD_TYPE)
        first = self._head_offsets(rows) + 1
        for word in range(len(words)):
            high, low = self.body[first + 2 * word], self.body[first + 2 * word + 1]
            words[word, rows] = high.astype(np.int16) << 8 | low
        return words

    def _head_offsets(self, rows: NDArray[np.intp]) -> NDArray[np.int64]:
        return self.offsets[rows] + sample_layouts()[1][self.flags[rows] >> LAYOUT_SHIFT]
