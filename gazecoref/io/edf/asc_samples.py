"""Samples as the lines of an ASC file.

Every stored value has 16 bits, so each distinct one is formatted once and then looked up. A line
is a row of cells, padded with NULs that the writer removes.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazecoref.io.edf.blocks import Block
from gazecoref.io.edf.layout import (
    HREF_DISTANCE,
    LOST_HREF,
    MISSING,
    POSITION_FLAGS,
    TARGET_FLAGS,
    TARGET_STEPS_PER_MM,
    position_fields,
)
from gazecoref.io.edf.options import AscOptions
from gazecoref.io.edf.sample_columns import words
from gazecoref.io.edf.samples import Samples

MISSING_CELL = "\t   ."
_INTERPOLATED = 0x9000
_REFLECTION_FLAGS = {"left": (0x0100, 0x0400), "right": (0x0200, 0x0800)}


class _Cells:
    """Looks up the text of 16-bit codes, and formats each the first time that it occurs."""

    def __init__(self, formatter: Callable[[int], str]) -> None:
        self._formatter = formatter
        self._known = np.zeros(1 << 16, bool)
        self._texts = np.zeros(1 << 16, "S1")

    def __call__(self, codes: NDArray[Any]) -> NDArray[np.bytes_]:
        if len(new := np.unique(codes[~self._known.take(codes)])):
            texts = np.array([self._formatter(code) for code in new.tolist()], "S")
            self._texts = self._texts.astype(np.promote_types(self._texts.dtype, texts.dtype))
            self._texts[new], self._known[new] = texts, True
        return self._texts.take(codes)


def _number(code: int, scale: int) -> str:
    value = code - (code >> 15 << 16)
    return MISSING_CELL if value == MISSING else f"\t{value / scale:7.1f}"


def _unsigned(code: int) -> str:
    return f"\t{code:7.1f}"


def _letters(code: int, prefix: str, letters: str, flags: tuple[int, ...]) -> str:
    pairs = zip(letters, flags, strict=True)
    return prefix + "".join(letter if code & flag else "." for letter, flag in pairs)


def written_eyes(block: Block, options: AscOptions) -> list[str]:
    """Return the eyes to write. The choice of one applies to binocular blocks only."""
    return [options.eye] if options.eye and len(block.eyes) == 2 else block.eyes


def written_units(block: Block, samples: Samples, options: AscOptions) -> str:
    """Return the units of a block's sample lines: HREF only if it is wanted and recorded."""
    if options.href and (samples.flags[:1] & POSITION_FLAGS["href"]).any():
        return "href"
    return block.sample_units or "gaze"


def resolutions(samples: Samples, units: str, eyes: list[str]) -> NDArray[np.float64]:
    """Return the units per degree at each sample: a row of x and a row of y."""
    if units != "href" or not eyes:
        return np.array([samples.values("x_resolution"), samples.values("y_resolution")])
    positions = np.array([list(map(samples.values, position_fields(units, eye))) for eye in eyes])
    seen = (positions != LOST_HREF).any(axis=1, keepdims=True)
    counts = seen.sum(axis=0)
    squares = ((positions * seen).sum(axis=0) / np.where(counts, counts, np.nan)) ** 2
    depth = HREF_DISTANCE**2
    return np.radians((depth + squares.sum(axis=0)) / np.sqrt(depth + squares[::-1]))


class SampleLines:
    """Formats the samples of one file."""

    def __init__(self, options: AscOptions) -> None:
        self._options = options
        self._cells: dict[tuple[Any, ...], _Cells] = {}

    def rows(
        self, samples: Samples, block: Block, in_blink: dict[str, NDArray[np.bool_]], remote: bool
    ) -> NDArray[np.void]:
        """Return a line for each of these samples, which lie in one block."""
        options = self._options
        eyes, units = written_eyes(block, options), written_units(block, samples, options)
        cells = self._times(samples.times)
        for eye in eyes:
            cells += self._eye(samples, eye, units, in_blink[eye])
        if options.resolution:
            cells += self._resolutions(samples, units, eyes)
        if options.input:
            cells.append(self._look_up(samples.stored("input"), _unsigned))
        flags: tuple[int, ...] = (_INTERPOLATED,)
        if block.corneal_reflection:
            flags = sum((_REFLECTION_FLAGS[eye] for eye in eyes), flags)
        letters = "ICRCR"[: len(flags)]
        cells.append(self._look_up(words(samples, "status"), _letters, "\t", letters, flags))
        if remote:
            cells += self._target(samples, len(eyes))
        cells.append(np.full(len(samples), b"\n"))
        return np.rec.fromarrays(cells)

    def _times(self, times: NDArray[np.float64]) -> list[NDArray[np.bytes_]]:
        whole = times.astype(np.int64)
        width = len(str(whole.max()))
        digits = np.zeros((len(whole), width), np.uint8)
        rest = whole
        for place in range(width - 1, -1, -1):
            shown = rest > 0 if place < width - 1 else True
            higher = rest // 10
            digits[:, place] = (rest - higher * 10 + ord("0")) * shown
            rest = higher
        cells = [digits.view(f"S{width}")[:, 0]]
        if self._options.float_time:
            cells.append(np.where(times == whole, b".0", b".5"))
        return cells

    def _eye(
        self, samples: Samples, eye: str, units: str, in_blink: NDArray[np.bool_]
    ) -> list[NDArray[np.bytes_]]:
        x, y = map(samples.stored, position_fields(units, eye))
        pupil = samples.stored(f"pupil_{eye}")
        lost = in_blink | (x == MISSING)
        if units == "href":
            lost |= (x == LOST_HREF) & (y == LOST_HREF)
        x[lost] = y[lost] = MISSING
        pupil[lost | (pupil == MISSING)] = 0
        scale = samples.first_scale if units == "gaze" else 1
        columns = (x, scale), (y, scale), (pupil, 1)
        return [self._look_up(values, _number, scale) for values, scale in columns]

    def _resolutions(self, samples: Samples, units: str, eyes: list[str]) -> list[NDArray[Any]]:
        hundredths = np.nan_to_num(np.rint(resolutions(samples, units, eyes) * 100))
        cells = []
        for row in hundredths:
            distinct, codes = np.unique(row, return_inverse=True)
            texts = [f"\t{value / 100:7.2f}" if value else MISSING_CELL for value in distinct]
            cells.append(np.array(texts, "S")[codes])
        return cells

    def _target(self, samples: Samples, eyes: int) -> list[NDArray[np.bytes_]]:
        x, y, distance, warnings = samples.target_words()
        # Two eyes have a group of letters each; the file's one group is written for both.
        flags = TARGET_FLAGS + TARGET_FLAGS[-4:] * (eyes == 2)
        letters = "MANCFTBLRTBLRTBLR"[: len(flags)]
        return [
            np.full(len(samples), b" "),
            self._look_up(x, _number, 1),
            self._look_up(y, _number, 1),
            self._look_up(distance, _number, TARGET_STEPS_PER_MM),
            self._look_up(warnings, _letters, "\t" if self._options.tabs else " ", letters, flags),
        ]

    def _look_up(
        self, stored: NDArray[Any], formatter: Callable[..., str], *settings: Any
    ) -> NDArray[np.bytes_]:
        key = formatter, *settings
        if key not in self._cells:
            self._cells[key] = _Cells(lambda code: formatter(code, *settings))
        return self._cells[key](stored.view(np.uint16))
