"""An EDF file's samples as the columns of a Recording."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazecoref.io.assembly import SAMPLE_TYPES
from gazecoref.io.edf.blocks import Block
from gazecoref.io.edf.layout import (
    LOST_HREF,
    MISSING,
    TARGET_FLAGS,
    TARGET_STEPS_PER_MM,
    position_fields,
)
from gazecoref.io.edf.repair import Mask, masked
from gazecoref.io.edf.samples import Samples, Scales
from gazecoref.recording import EYES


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
