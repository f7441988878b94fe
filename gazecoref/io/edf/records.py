"""The tagged records of an EDF file (events, messages and control records), as stored."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazecoref.io.edf.kernels import HEAD, PRESENT, SAMPLES_BEFORE, TEXT_OFFSET
from gazecoref.io.edf.layout import MISSING, POSITION_TAGS, TAG_COLUMNS, Kind, Tag

DEFAULT_SCALE = 10
_POSITIONS = (*POSITION_TAGS["gaze"], Tag.RESOLUTION_START, Tag.RESOLUTION_END)
_VELOCITIES = (Tag.VELOCITY_START, Tag.VELOCITY_END, Tag.VELOCITY_MEAN, Tag.VELOCITY_PEAK)
_RIGHT_EYE = 0x4000


@dataclass(frozen=True, eq=False)
class Records:
    """A row of `table` per record, and the position and velocity scale in force at each."""

    body: memoryview
    table: NDArray[np.uint32]
    scales: NDArray[np.uint32]

    @classmethod
    def from_table(cls, body: memoryview, table: NDArray[np.uint32]) -> "Records":
        """Give each record the scales of the latest record that started a block."""
        unscaled = cls(body, table, np.empty((len(table), 2), np.uint32))
        is_start = unscaled.are(Kind.SAMPLES_START, Kind.EVENTS_START)
        stated = table[is_start][:, TAG_COLUMNS[[Tag.POSITION_SCALE, Tag.VELOCITY_SCALE]]]
        scales = np.zeros((len(stated) + 1, 2), np.uint32)
        scales[1:] = stated
        scales[scales == 0] = DEFAULT_SCALE
        return replace(unscaled, scales=scales[np.cumsum(is_start)])

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: NDArray[Any]) -> "Records":
        return Records(self.body, self.table[rows], self.scales[rows])

    @cached_property
    def kinds(self) -> NDArray[np.integer]:
        return self.table[:, HEAD] >> 8 & 0x3F

    @property
    def eyes(self) -> NDArray[np.int8]:
        """0 for left and 1 for right."""
        return (self.table[:, HEAD] & _RIGHT_EYE != 0).astype(np.int8)

    @property
    def parsed_on_href(self) -> NDArray[np.bool_]:
        """Whether the tracker found each event in HREF positions and not in gaze."""
        return self.table[:, HEAD] & 0xC0 == 0x80

    @property
    def samples_before(self) -> NDArray[np.uint32]:
        """How many samples precede each record in the file."""
        return self.table[:, SAMPLES_BEFORE]

    def are(self, *kinds: Kind) -> NDArray[np.bool_]:
        wanted = np.zeros(0x40, bool)
        wanted[list(kinds)] = True
        return wanted[self.kinds]

    def of(self, *kinds: Kind) -> "Records":
        return self[self.are(*kinds)]

    def by_time(self) -> "Records":
        """In the vendor's order: by time, and as in the file where times are equal."""
        return self[np.argsort(self.stored(Tag.START), kind="stable")]

    def have(self, *tags: Tag) -> NDArray[np.bool_]:
        """Tell which records have any of these fields."""
        return self.table[:, PRESENT] & sum(1 << int(TAG_COLUMNS[tag]) for tag in tags) != 0

    def stored(self, tag: Tag) -> NDArray[np.int64]:
        """A field as an unsigned number, 0 where it is absent."""
        return self.table[:, TAG_COLUMNS[tag]].astype(np.int64)

    def values(self, tag: Tag) -> NDArray[np.float64]:
        """A pupil size, a velocity or a pair's y, scaled; NaN where it is missing or absent."""
        return self._scaled(tag, self.stored(tag))

    def pairs(self, tag: Tag) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The x and y of a position or a resolution, scaled; NaN where missing or absent."""
        return self._scaled(tag, self.stored(tag) >> 16), self.values(tag)

    def _scaled(self, tag: Tag, stored: NDArray[np.int64]) -> NDArray[np.float64]:
        signed = stored.astype(np.int16)
        values = np.where(self.have(tag) & (signed != MISSING), signed, np.nan)
        if tag in _POSITIONS + _VELOCITIES:
            values /= self.scales[:, int(tag in _VELOCITIES)]
        return values

    def texts(self) -> list[bytes]:
        """Each message's text, without the NULs that end it."""
        places = zip(
            self.table[:, TEXT_OFFSET].tolist(), self.stored(Tag.TEXT).tolist(), strict=True
        )
        return [bytes(self.body[at : at + size]).rstrip(b"\0") for at, size in places]
