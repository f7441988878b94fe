"""The one place where a reader's arrays become a Recording, whatever the file's format."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from pathlib import PurePath

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gazecoref.core import messages as interpret
from gazecoref.core.recording import (
    BLINK_COLUMNS,
    BUTTON_COLUMNS,
    EYES,
    FIXATION_COLUMNS,
    INPUT_COLUMNS,
    SACCADE_COLUMNS,
    Block,
    Metadata,
    Recording,
    event_table,
    report_losses,
    table_of,
    text_array,
)
from gazecoref.errors import InputError
from gazecoref.io.files import decode

_Given = Mapping[str, ArrayLike]

# Ten hours of both eyes have about a million events and messages, and at 2000 Hz 72 million
# samples of eleven columns.
MAX_EVENTS = 8_000_000
MAX_EVENT_BYTES = 512 << 20
MAX_SAMPLE_VALUES = 825_000_000

ABSENT_INPUT = 32768
# In a sample's `status`: the bits for which an ASC line has the letters C and R.
REFLECTION_BITS = {"left": (0x0100, 0x0400), "right": (0x0200, 0x0800)}


def _per_eye(*names: str) -> list[str]:
    return [f"{name}_{eye}" for eye in EYES for name in names]


# Every sample column that a reader may give, in order. Others follow as they are given.
SAMPLE_TYPES: dict[str, type] = {
    **dict.fromkeys(["time", *_per_eye("x", "y", "pupil")], np.float64),
    **dict.fromkeys(_per_eye("x_velocity", "y_velocity"), np.float32),
    **dict.fromkeys(_per_eye("x_href", "y_href") + _per_eye("x_raw", "y_raw"), np.float32),
    **dict.fromkeys(["x_resolution", "y_resolution", "input"], np.float32),
    "buttons": np.uint16,
    "status": np.uint16,
    **dict.fromkeys(["x_target", "y_target", "target_distance"], np.float32),
    "target_status": np.uint32,
}
_BLOCK_TYPES = {"start": float, "end": float, "rate": float, "filter": float, "complete": bool}
_MODELS = {
    "2": "EyeLink II",
    "4": "EyeLink 1000",
    "5": "EyeLink 1000 Plus",
    "6": "EyeLink Portable Duo",
}
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def eyes_label(eyes: Sequence[str]) -> str | None:
    """Return a block's `eyes`."""
    return "both" if len(eyes) == 2 else next(iter(eyes), None)


def check_events(name: str, count: int, text_bytes: int = 0) -> None:
    """Refuse a recording with too many events and messages, or too much text in them."""
    if count > MAX_EVENTS:
        raise InputError(
            f"{name}: holds too many events and messages; the limit is {MAX_EVENTS:,}. "
            "Check that it is the right file."
        )
    if text_bytes > MAX_EVENT_BYTES:
        raise InputError(
            f"{name}: its events and messages hold over {MAX_EVENT_BYTES >> 20:,} MB of text, "
            "which is the limit. Check that it is the right file."
        )


def check_sample_values(name: str, values: int) -> None:
    """Refuse samples whose table would be too large."""
    if values > MAX_SAMPLE_VALUES:
        raise InputError(
            f"{name}: its samples times their columns are over the limit of {MAX_SAMPLE_VALUES:,} "
            "values. Leave the samples out: use `convert --events-only`, samples=False in Python, "
            "or samples = false under [quality] in study.toml."
        )


def assemble(
    name: str,
    *,
    file_format: str,
    header: bytes,
    samples: _Given,
    fixations: _Given,
    saccades: _Given,
    blinks: _Given,
    message_times: ArrayLike,
    message_texts: Sequence[bytes],
    blocks: Sequence[Block],
    inputs: _Given,
    buttons: _Given,
    losses: Sequence[str] = (),
    encoding: str | None = None,
) -> Recording:
    """Build a Recording, and warn of each loss (a sentence that follows the file's name).

    `header` is the preamble's lines, without `** `. Header and messages are decoded here.
    `samples` has keys of SAMPLE_TYPES, or none. Arrays of the right type are taken over without
    a copy, and a pupil of 0 or an input of 32768 becomes NaN in place.
    Events have the columns of recording.py and any further ones, in any order of rows; `eye` is
    0 (left) or 1 (right), and `duration` may be left out.
    """
    _refuse_two_clocks(blocks, name)
    header_text, *texts = _decoded([header, *message_texts], encoding, name)
    stamps = np.asarray(message_times, dtype=np.float64)
    setup, dropped = interpret.describe(interpret.apply_offsets(stamps, texts))
    version = _header_field(r"^EYELINK .{0,20}?\bv([0-9]+\.[0-9]+)", header_text)
    model = _header_field(r"^EYELINK .{0,60}\((EyeLink.{0,40})\)", header_text)
    metadata = Metadata(
        name=PurePath(name).name,
        format=file_format,
        tracker=model or (_MODELS.get(version[0]) if version else None),
        tracker_version=version,
        serial_number=_header_field(r"^SERIAL NUMBER:(.+)", header_text),
        date=_date(_header_field(r"^DATE:(.+)", header_text) or ""),
        source=setup.source,
        screen=setup.screen,
        calibrations=setup.calibrations,
        validations=setup.validations,
        header=header_text,
        warnings=report_losses([*losses, *dropped], name),
    )
    return Recording(
        samples=_sample_table(samples),
        fixations=event_table(fixations, FIXATION_COLUMNS, blocks),
        saccades=event_table(saccades, SACCADE_COLUMNS, blocks),
        blinks=event_table(blinks, BLINK_COLUMNS, blocks),
        messages=table_of({"time": stamps, "text": text_array(texts)}),
        blocks=_block_table(blocks),
        inputs=_typed(inputs, INPUT_COLUMNS, (np.float64, np.int64)),
        buttons=_typed(buttons, BUTTON_COLUMNS, (np.float64, np.int64, np.bool_)),
        metadata=metadata,
    )


def _sample_table(samples: _Given) -> pd.DataFrame:
    given = {"time": (), **samples}
    names = [name for name in SAMPLE_TYPES if name in given]
    columns = {n: np.asarray(given[n], dtype=SAMPLE_TYPES.get(n)) for n in (*names, *given)}
    for name, absent in (("pupil_left", 0), ("pupil_right", 0), ("input", ABSENT_INPUT)):
        if name in columns:
            np.copyto(columns[name], np.nan, where=columns[name] == absent)
    return table_of(columns)


def _block_table(blocks: Sequence[Block]) -> pd.DataFrame:
    columns = {}
    for name in Block._fields:
        values = [getattr(block, name) for block in blocks]
        kind = _BLOCK_TYPES.get(name)
        columns[name] = np.array(values, dtype=kind) if kind else text_array(values)
    return table_of(columns)


def _typed(columns: _Given, names: Sequence[str], types: Sequence[type]) -> pd.DataFrame:
    pairs = zip(names, types, strict=True)
    return table_of({name: np.asarray(columns.get(name, ()), dtype=kind) for name, kind in pairs})


def _decoded(texts: Sequence[bytes], encoding: str | None, name: str) -> list[str]:
    """Decode all text at once, as one odd letter says too little about the encoding."""
    joined = b"\0".join([text.replace(b"\0", b"").rstrip() for text in texts])
    return decode(joined.replace(b"\r\n", b"\n"), encoding, name).split("\0")


def _refuse_two_clocks(blocks: Sequence[Block], name: str) -> None:
    """Events find their trial by time, so those of joined recordings would be shuffled together."""
    for number, (before, block) in enumerate(pairwise(blocks), 2):
        if block.start < before.start or block.start == before.start < before.end:
            raise InputError(
                f"{name}: the clock runs backwards at block {number}, which starts at "
                f"{block.start:.0f} ms, so times are ambiguous. If recordings were joined, or one "
                "was pasted twice, keep each in a file of its own."
            )


def _header_field(pattern: str, header: str) -> str | None:
    found = re.search(pattern, header, re.MULTILINE)
    return found[1].strip() if found else None


def _date(text: str) -> str | None:
    """Return `Fri Mar  2 21:53:27 2018` in ISO form. strptime would depend on the locale."""
    try:
        _, month, day, clock, year = text.split()
        hour, minute, second = map(int, clock.split(":"))
        date = datetime(int(year), _MONTHS.index(month) + 1, int(day), hour, minute, second)
    except (ValueError, OverflowError):
        return None
    return date.isoformat()
