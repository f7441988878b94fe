"""Finds an EDF file's recording blocks, and the samples that belong to them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gazecoref.io.edf.decoder import EdfFile
from gazecoref.io.edf.layout import EYE_FLAGS, POSITION_FLAGS, POSITION_TAGS, Kind, Tag
from gazecoref.io.edf.records import Records
from gazecoref.io.edf.samples import Samples

_RATE_UNIT = 65536
_EVENT_UNITS = {0xC0: "gaze", 0x80: "href", 0x40: "raw"}
# The record that starts events has the two eyes the other way round.
_EVENT_EYE_FLAGS = {"left": 0x4000, "right": 0x8000}
_SETTINGS = (Tag.START, Tag.END, Tag.TRACKING, Tag.PUPIL_UNITS, Tag.CONTENTS, Tag.EVENT_KINDS)


@dataclass
class Block:
    """One recording, from START to END. Units are None for what was not recorded.

    `parsed_on` is what the tracker found its events in. `row` is that of the first start record.
    """

    start: float
    end: float
    rate: float
    corneal_reflection: bool
    filter_level: int
    pupil_units: str
    row: int
    samples: slice
    eyes: list[str] = field(default_factory=list)
    sample_units: str | None = None
    event_units: str | None = None
    parsed_on: str | None = None
    closed: bool = False


def find_blocks(file: EdfFile) -> tuple[list[Block], Samples, list[str]]:
    """Return the blocks, the sound samples within them, and what was dropped or is doubtful."""
    blocks = _read_blocks(file.records, len(file.samples))
    samples, losses = _sound_samples(blocks, file.samples)
    records = file.records
    is_end = records.are(Kind.FIXATION_END, Kind.SACCADE_END, Kind.BLINK_END)
    times = np.maximum(records.stored(Tag.START), records.stored(Tag.END) * is_end)
    in_units = {units: records.have(*tags) for units, tags in POSITION_TAGS.items()}
    stops = [block.row for block in blocks[1:]] + [len(records)]
    for block, stop in zip(blocks, stops, strict=False):
        rows, own = slice(block.row, stop), samples.times[block.samples]
        if len(own):
            _note_sample_flags(block, int(samples.flags[block.samples.start]))
        if not block.closed:
            block.end = float(own[-1] if len(own) else times[rows].max())
        recorded = (units for units, has in in_units.items() if has[rows].any())
        block.event_units = next(recorded, block.parsed_on and "gaze")
    return blocks, samples, losses


def block_numbers(blocks: list[Block], rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the latest block begun at each record, and the first for any record before it."""
    return np.searchsorted([block.row for block in blocks[1:]], rows, side="right")


def _note_sample_flags(block: Block, flags: int) -> None:
    block.eyes = [eye for eye, flag in EYE_FLAGS.items() if flags & flag]
    block.sample_units = next((u for u, flag in POSITION_FLAGS.items() if flags & flag), "gaze")


def _read_blocks(records: Records, sample_count: int) -> list[Block]:
    rows = np.flatnonzero(
        records.are(Kind.SAMPLES_START, Kind.EVENTS_START, Kind.SAMPLES_END, Kind.EVENTS_END)
    )
    marks = records[rows]
    columns: list[np.ndarray] = [
        rows,
        marks.kinds,
        marks.samples_before,
        *map(marks.stored, _SETTINGS),
    ]
    blocks: list[Block] = []
    for row, kind, sample, start, end, tracking, pupil, contents, events in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        last = blocks[-1] if blocks else None
        if kind in (Kind.SAMPLES_END, Kind.EVENTS_END):
            if last:
                last.end, last.closed = max(last.end, end), True
                last.samples = slice(last.samples.start, sample)
            continue
        of_samples = kind == Kind.SAMPLES_START
        if not last or last.closed or (last.sample_units if of_samples else last.parsed_on):
            if last and not last.closed:
                last.samples = slice(last.samples.start, sample)
            last = Block(
                start=start,
                end=start,
                rate=end / _RATE_UNIT or np.nan,
                corneal_reflection=tracking >> 24 != 0,
                filter_level=tracking >> 20 & 0x0F,
                pupil_units="area" if pupil in (0, 1) else "diameter",
                row=row,
                samples=slice(sample, sample_count),
            )
            blocks.append(last)
        if of_samples:
            _note_sample_flags(last, contents)
        else:
            last.eyes = last.eyes or [eye for eye, bit in _EVENT_EYE_FLAGS.items() if events & bit]
            last.parsed_on = _EVENT_UNITS.get(contents & 0xC0, "gaze")
    return blocks


def _sound_samples(blocks: list[Block], samples: Samples) -> tuple[Samples, list[str]]:
    """Drop samples outside all blocks, and a block's last ones if their time runs backwards."""
    backwards = set((np.flatnonzero(samples.times[1:] < samples.times[:-1]) + 1).tolist())
    kept = np.zeros(len(samples), bool)
    inside = count = 0
    losses = []
    for block in blocks:
        first, stop = block.samples.start, block.samples.stop
        inside += stop - first
        backwards.discard(first)
        while stop - 1 in backwards and stop > first:
            stop -= 1
            backwards.discard(stop)
        if stop < block.samples.stop:
            losses.append(
                f"the recording begun at {block.start:.0f} ms ends in damage: its last "
                f"{block.samples.stop - stop:,} sample(s) run backwards in time and were dropped."
            )
        kept[first:stop] = True
        block.samples = slice(count, count + stop - first)
        count += stop - first
    if doubtful := [sample for sample in backwards if kept[sample]]:
        losses.append(
            f"the samples' time runs backwards {len(doubtful):,} time(s), first after "
            f"{samples.times[min(doubtful) - 1]:.0f} ms. They were kept, but may be damaged."
        )
    if inside < len(samples):
        losses.append(f"{len(samples) - inside:,} sample(s) outside any recording were dropped.")
    return (samples if count == len(samples) else samples.where(kept)), losses
