"""What the records of events, inputs and buttons mean, as columns of numbers."""

import numpy as np
from numpy.typing import NDArray

from gazecoref.arrays import Columns
from gazecoref.io.edf.blocks import Block
from gazecoref.io.edf.layout import HREF_DISTANCE, POSITION_TAGS, Kind, Tag
from gazecoref.io.edf.records import Records
from gazecoref.io.edf.repair import Events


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
