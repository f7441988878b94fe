"""An EDF file's events and samples as the columns of a Recording."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazecoref._util.arrays import Columns
from gazecoref.core.recording import EYES
from gazecoref.io.assembly import SAMPLE_TYPES
from gazecoref.io.edf.blocks import Block
from gazecoref.io.edf.layout import (
    HREF_DISTANCE,
    LOST_HREF,
    MISSING,
    POSITION_TAGS,
    TARGET_FLAGS,
    TARGET_STEPS_PER_MM,
    Kind,
    Tag,
    position_fields,
)
from gazecoref.io.edf.records import Records
from gazecoref.io.edf.repair import Events, Mask, masked
from gazecoref.io.edf.samples import Samples, Scales


def ended_events(events: Events, blocks: list[Block], kind: Kind) -> Columns:
    """Return the events of one kind, from their end records, in their blocks' units."""
    chosen = events.records.are(kind)
    records, numbers = events.records[chosen], events.blocks[chosen]
    columns: Columns = {
        "eye": records.eyes,
        "start": records.stored(Tag.START),
        "end": records.stored(Tag.END),
    }
    units = np.array([block.event_units or "gaze" for block in blocks] or ["gaze"])[numbers]
    if kind == Kind.FIXATION_END:
        columns["x"], columns["y"] = positions(records, units, 2)
        columns["pupil"] = records.values(Tag.PUPIL_MEAN)
    elif kind == Kind.SACCADE_END:
        columns["x_start"], columns["y_start"] = positions(records, units, 0)
        columns["x_end"], columns["y_end"] = positions(records, units, 1)
        columns["amplitude"] = amplitudes(records)
        columns["peak_velocity"] = records.values(Tag.VELOCITY_PEAK)
    return columns


def positions(records: Records, units: NDArray[np.str_], which: int) -> NDArray[np.float64]:
    """Return a row of x and a row of y: at the start (0), at the end (1) or on average (2)."""
    found = np.full((2, len(records)), np.nan)
    for name, tags in POSITION_TAGS.items():
        if (chosen := units == name).any():
            np.copyto(found, records.pairs(tags[which]), where=chosen)
    return found


def mean_resolutions(records: Records) -> NDArray[np.float64]:
    """Return the pixels per degree during each event: a row of x and a row of y."""
    return np.add(records.pairs(Tag.RESOLUTION_START), records.pairs(Tag.RESOLUTION_END)) / 2


def amplitudes(saccades: Records, missing: float = np.nan) -> NDArray[np.float64]:
    """Return each saccade's size in degrees, with `missing` for a gaze position that is."""
    ends = np.array([saccades.pairs(Tag.GAZE_START), saccades.pairs(Tag.GAZE_END)])
    ends[np.isnan(ends)] = missing
    pixels = ends[1] - ends[0]
    resolutions = mean_resolutions(saccades)
    resolutions[resolutions == 0] = np.nan
    in_href = saccades.have(Tag.HREF_END) & (saccades.parsed_on_href | ~saccades.have(Tag.GAZE_END))
    degrees = np.hypot(*(pixels / resolutions))
    if in_href.any():
        degrees[in_href] = _href_angles(saccades[in_href])
    return degrees


def _href_angles(saccades: Records) -> NDArray[np.float64]:
    depth = np.full(len(saccades), HREF_DISTANCE)
    first, last = (np.c_[*saccades.pairs(tag), depth] for tag in (Tag.HREF_START, Tag.HREF_END))
    sines = np.linalg.norm(np.cross(first, last), axis=1)
    return np.degrees(np.arctan2(sines, (first * last).sum(axis=1)))


def input_changes(records: Records) -> Columns:
    inputs = records.of(Kind.INPUT).by_time()
    return {"time": inputs.stored(Tag.START), "value": inputs.stored(Tag.INPUT)}


def button_changes(records: Records) -> Columns:
    """Return a row per button that went down or up. A record that repeats the state has none."""
    buttons = records.of(Kind.BUTTON).by_time()
    words = buttons.stored(Tag.BUTTONS)
    rows, bits = np.nonzero(words[:, None] >> 8 + np.arange(8) & 1)
    return {
        "time": buttons.stored(Tag.START)[rows],
        "button": bits + 1,
        "pressed": words[rows] >> bits & 1,
    }


class StoredFields(NamedTuple):
    """Every recorded field in 16 bits, and the columns that are ready. Needs no file's bytes."""

    fields: dict[str, NDArray[np.int16]]
    ready: dict[str, NDArray[Any]]
    scales: Scales

    @classmethod
    def of(cls, samples: Samples) -> "StoredFields":
        bits = {field: words(samples, field) for field in samples.fields & {"status", "buttons"}}
        fields = {field: samples.stored(field) for field in samples.fields - bits.keys()}
        return cls(
            fields, {"time": samples.times} | bits | _target_columns(samples), samples.scales
        )


def sample_values(samples: Samples) -> int:
    """Return the size of the samples' table, before it is made."""
    target = 4 if samples.are_remote() else 0
    return len(samples) * (len({"time", *samples.fields}) + target)


def sample_columns(
    stored: StoredFields, blocks: list[Block], masks: list[Mask]
) -> dict[str, NDArray[Any]]:
    """Use up `stored`. Blocks without gaze fill `x` and `y` with what they have."""
    columns = dict(stored.ready)
    while stored.fields:
        field, values = stored.fields.popitem()
        if field == "input":
            columns[field] = values.view(np.uint16).astype(np.float32)
        else:
            columns[field] = stored.scales.apply(field, values, SAMPLE_TYPES[field])
    for number, eye in enumerate(EYES):
        if any(field.endswith(eye) for field in columns):
            _finish_positions(columns, eye, blocks, masked(masks, number, blocks, columns["time"]))
    return columns


def words(samples: Samples, field: str) -> NDArray[np.uint16]:
    """Return a field of bits, with none set in samples that lack it."""
    stored = samples.stored(field)
    if (stored == MISSING).any():
        stored[~samples.have(field)] = 0
    return stored.view(np.uint16)


def _finish_positions(
    columns: dict[str, NDArray[Any]], eye: str, blocks: list[Block], in_blink: NDArray[np.bool_]
) -> None:
    names = position_fields("gaze", eye)
    for name in (*names, f"pupil_{eye}"):
        if name not in columns:
            columns[name] = np.full(len(in_blink), np.nan)
    x_href, y_href = (columns.get(name) for name in position_fields("href", eye))
    if x_href is not None and y_href is not None:
        lost = (x_href == LOST_HREF) & (y_href == LOST_HREF)
        x_href[lost] = y_href[lost] = np.nan
    for block in blocks:
        if block.sample_units in ("href", "raw"):
            for name, source in zip(names, position_fields(block.sample_units, eye), strict=True):
                if source in columns:
                    columns[name][block.samples] = columns[source][block.samples]
    for name in names:
        columns[name][in_blink] = np.nan


def _target_columns(samples: Samples) -> dict[str, NDArray[Any]]:
    """Return where the sticker on the forehead was in remote mode; nothing for other modes."""
    if not samples.are_remote():
        return {}
    stored = samples.target_words()
    x, y, distance = np.where(stored[:3] == MISSING, np.float32("nan"), stored[:3])
    warnings = stored[3].view(np.uint16)
    status = np.zeros(len(samples), np.uint32)
    for place, flag in enumerate(TARGET_FLAGS):
        status[warnings & flag != 0] |= 1 << place
    return {
        "x_target": x,
        "y_target": y,
        "target_distance": distance / TARGET_STEPS_PER_MM,
        "target_status": status,
    }
