"""The repair pass, which makes events consistent as the vendor's converter does.

Fixations and saccades start when their start record says, the blinks within one saccade become
one blink, and gaze within a blink is missing.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import NDArray

from gazecoref.io.edf.blocks import Block, block_numbers
from gazecoref.io.edf.layout import EYE_EVENTS, TAG_COLUMNS, Kind, Tag
from gazecoref.io.edf.records import Records

# Plain integers, as looking up an enum's member would double the loop's time.
_BLINK_START, _BLINK_END, _SACCADE_START, _SACCADE_END = map(int, EYE_EVENTS[:4])


@dataclass
class Mask:
    """A time in which one eye's gaze is missing; `end` is infinite if the blink never ended."""

    block: int
    eye: int
    start: float
    end: float = inf


@dataclass(frozen=True, eq=False)
class Events:
    """The start and end records of eye events in file order, and each one's block."""

    records: Records
    blocks: NDArray[np.intp]
    masks: list[Mask]


def masked(
    masks: list[Mask], eye: int, blocks: list[Block], times: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """Tell for each sample whether it lies in a blink of this eye."""
    in_blink = np.zeros(len(times), bool)
    for mask in masks if blocks else ():
        if mask.eye == eye:
            rows = blocks[mask.block].samples
            own = times[rows]
            in_blink[rows][own.searchsorted(mask.start) : own.searchsorted(mask.end, "right")] = 1
    return in_blink


def eye_events(records: Records, blocks: list[Block], *, repair: bool) -> Events:
    """Return the eye events, repaired or as stored."""
    rows = np.flatnonzero(records.are(*EYE_EVENTS))
    events, numbers = records[rows], block_numbers(blocks, rows)
    if not repair:
        return Events(events, numbers, [])
    starts = events.stored(Tag.START).tolist()
    kept = np.ones(len(events), bool)
    masks: list[Mask] = []
    columns = numbers, events.kinds, events.stored(Tag.END)
    for eye in (0, 1):
        own = np.flatnonzero(events.eyes == eye)
        steps = zip(own.tolist(), *(column[own].tolist() for column in columns), strict=True)
        masks += _repair_eye(eye, steps, starts, kept)
    events.table[:, TAG_COLUMNS[Tag.START]] = starts
    return Events(events[kept], numbers[kept], masks)


def copy_vendor_starts(events: Events) -> NDArray[np.int64]:
    """Start a fixation whose start record is lost with the one before, as edf2asc does.

    It then overlaps that fixation, so this is for ASC text alone. Returns those fixations' ends.
    """
    records, changed = events.records, []
    starts = records.table[:, TAG_COLUMNS[Tag.START]]
    for eye in (0, 1):
        begins, ends = (
            np.flatnonzero(records.are(kind) & (records.eyes == eye))
            for kind in (Kind.FIXATION_START, Kind.FIXATION_END)
        )
        ends = ends[begins.searchsorted(ends) > 0]
        latest = starts[begins[begins.searchsorted(ends) - 1]]
        changed.append(ends[starts[ends] != latest])
        starts[ends] = latest
    return records.stored(Tag.END)[np.concatenate(changed)]


def _repair_eye(
    eye: int, steps: Iterable[tuple[int, ...]], starts: list[int], kept: NDArray[np.bool_]
) -> list[Mask]:
    """Correct `starts`, strike merged blinks' inner records from `kept`, and return the masks."""
    masks: list[Mask] = []
    begun: dict[int, int] = {}  # By kind, the row of a start record that awaits its end.
    earlier_blink = None  # The row of the last blink end in the saccade that is under way.
    current = 0
    for row, block, kind, end in steps:
        if block != current:
            current, begun, earlier_blink = block, {}, None
        if kind in (_SACCADE_START, _SACCADE_END):
            earlier_blink = None
        if kind == _BLINK_START and kind not in begun:
            masks.append(Mask(block, eye, starts[row]))
        if kind % 2:
            begun[kind] = row
        elif (first := begun.pop(kind - 1, None)) is not None:
            if kind != _BLINK_END:
                starts[row] = starts[first]
                continue
            if earlier_blink is not None:
                starts[row] = starts[earlier_blink]
                kept[[earlier_blink, first]] = False
                masks.pop()
            masks[-1].end = end
            earlier_blink = row if _SACCADE_START in begun else None
    return masks
