"""From interest areas or a table of boxes to numbered words on numbered lines."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref.arrays import Columns, Flags, Floats
from gazecoref.errors import InputError, warn
from gazecoref.gaze.characters import join_characters, letter_count, letter_extents, word_starts

EDGES = ("left", "top", "right", "bottom")

_SURELY_CHARACTERS = 30  # So many single letters in a row are not a row of words.


def arrange(areas: pd.DataFrame, *, as_given: bool = False) -> pd.DataFrame:
    """Return one text's boxes, a row per word in reading order.

    `areas` has the four edges and, where known, `label`, `page`, `shape`, `points`, and `word` or
    `id`, which give the order. Character boxes are grouped into words. The result has `word`,
    `label`, the edges, `page`, `line` (from 1 on each page), `text_left` and `text_right` (where
    the letters are), `shape`, `points`, and `id`: the number of the word's first area.
    With `as_given`, only EyeTrack's `REGION CHAR` characters are grouped.
    """
    if "text_left" in areas:
        return areas
    boxes = _in_reading_order(areas)
    new_line = line_starts([boxes[name] for name in EDGES], boxes["page"])
    direction = reading_direction(boxes["left"], boxes["right"], new_line)
    start, end = _along(boxes["left"], boxes["right"], direction)
    extents = None
    if (begins := _character_groups(boxes, start, end, new_line, as_given)) is not None:
        labels, *letters = join_characters(list(boxes["label"]), start, end, begins)
        if any(not label.strip() for label in boxes["label"]):
            extents = letters
        boxes = _merged(boxes, begins, new_line) | {"label": np.array(labels, dtype=object)}
        new_line = line_starts([boxes[name] for name in EDGES], boxes["page"])
        start, end = _along(boxes["left"], boxes["right"], direction)
    labels = [label.strip() for label in boxes["label"]]
    first, last = extents or letter_extents(labels, start, end, new_line)
    text_left, text_right = _along(first, last, direction)
    line = np.cumsum(new_line)
    page_start = np.diff(boxes["page"], prepend=-1) != 0
    return pd.DataFrame(
        {
            "word": np.arange(1, len(labels) + 1),
            "label": pd.array(labels, dtype="str"),
            **{name: boxes[name] for name in (*EDGES, "page")},
            "line": line - np.maximum.accumulate(np.where(page_start, line - 1, 0)),
            "text_left": text_left,
            "text_right": text_right,
            "shape": np.where(boxes["shape"] == "character", "rectangle", boxes["shape"]),
            "points": boxes["points"],
            "id": boxes["id"],
        }
    )


def box_edges(boxes: pd.DataFrame) -> list[Floats]:
    """Return left, top, right and bottom, checked."""
    if missing := [name for name in EDGES if name not in boxes]:
        raise InputError(f"The word boxes lack {', '.join(missing)}. Give all four edges.")
    try:
        left, top, right, bottom = (np.asarray(boxes[name], dtype=float) for name in EDGES)
    except (TypeError, ValueError) as error:
        raise InputError(f"A word box has an edge that is no number ({error}).") from error
    sound = np.isfinite(left + top + right + bottom) & (left <= right) & (top <= bottom)
    if not sound.all():
        row = int(np.argmin(sound))
        raise InputError(
            f"Word box {row + 1} has left {left[row]:g}, top {top[row]:g}, right {right[row]:g} "
            f"and bottom {bottom[row]:g}. Give pixels from the top left corner of the screen."
        )
    return [left, top, right, bottom]


def line_starts(edges: Sequence[Floats], page: NDArray[Any]) -> Flags:
    """Return which boxes begin a line, or a page."""
    left, top, right, bottom = edges
    starts = np.ones(len(top), dtype=bool)
    if len(top) > 1:
        height = bottom - top
        usual = np.sort(height)[len(height) // 2]
        gap = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:])
        # Boxes drawn around the ink, of a comma for one, lie higher or lower than their neighbours.
        leeway = 0.9 * usual * ((gap >= 0) & (gap < usual))
        leeway = np.maximum(leeway, 0.45 * np.maximum(height[1:], height[:-1]))
        starts[1:] = (np.abs(np.diff(top + bottom)) > 2 * leeway) | (page[1:] != page[:-1])
    return starts


def reading_direction(left: Floats, right: Floats, new_line: Flags) -> int:
    """Return 1 if most boxes follow each other from left to right, else -1."""
    return -1 if np.sign(np.diff(left + right))[~new_line[1:]].sum() < 0 else 1


def _along(left: Floats, right: Floats, direction: int) -> tuple[Floats, Floats]:
    """Mirror right-to-left boxes, or mirror them back."""
    return (left, right) if direction > 0 else (-right, -left)


def _in_reading_order(areas: pd.DataFrame) -> Columns:
    def column(name: str, default: object, dtype: type) -> NDArray[Any]:
        if name in areas:
            return areas[name].to_numpy(dtype=dtype, na_value=default)
        values: NDArray[Any] = np.empty(len(areas), dtype=dtype)
        values.fill(default)
        return values

    number = next((name for name in ("word", "id") if name in areas), None)
    boxes: Columns = dict(zip(EDGES, box_edges(areas), strict=True)) | {
        "id": areas[number].to_numpy(dtype=np.int64) if number else np.arange(1, len(areas) + 1),
        "label": np.array([str(label) for label in column("label", "", object)], dtype=object),
        "page": column("page", 1, np.int64),
        "shape": column("shape", "rectangle", object),
        "points": areas["points"].to_numpy() if "points" in areas else column("points", (), object),
    }
    keys = list(zip(*(boxes[name].tolist() for name in ("page", "id", *EDGES)), strict=True))
    rows = np.array(
        sorted({key: row for row, key in reversed(list(enumerate(keys)))}.values()), int
    )
    order = rows[np.lexsort((boxes["id"][rows], boxes["page"][rows]))]
    repeats = (np.diff(boxes["id"][order]) == 0) & (np.diff(boxes["page"][order]) == 0)
    if repeats.any():
        _refuse_changing_areas(boxes, order[:-1][repeats], order[1:][repeats])
        order = rows[np.argsort(boxes["page"][rows], kind="stable")]  # The ids give no order.
    return {name: values[order] for name, values in boxes.items()}


def _refuse_changing_areas(boxes: Columns, one: NDArray[np.intp], other: NDArray[np.intp]) -> None:
    left, top, right, bottom = (boxes[name] for name in EDGES)
    width = np.minimum(right[one], right[other]) - np.maximum(left[one], left[other])
    height = np.minimum(bottom[one], bottom[other]) - np.maximum(top[one], top[other])
    moved = (boxes["label"][one] == boxes["label"][other]).all() and boxes["label"][one[0]] != ""
    changed = ((width > 1) & (height > 1)) | moved
    if changed.any():
        row = one[np.argmax(changed)]
        raise InputError(
            f'Area {boxes["id"][row]} ("{boxes["label"][row]}") of page {boxes["page"][row]} is '
            "given twice, in different places. Areas that move or change are not supported: "
            "mark each screen with a PAGE message, or give a table of boxes with a page column."
        )


def _character_groups(
    boxes: Columns, start: Floats, end: Floats, new_line: Flags, as_given: bool
) -> Flags | None:
    """Return which boxes begin a word, or None if the boxes are to stay as they are."""
    labels = list(boxes["label"])
    if new_line.all() or any(letter_count(label.strip()) > 1 for label in labels):
        return None
    declared = (boxes["shape"] == "character").all()
    width, height = np.median(end - start), np.median(boxes["bottom"] - boxes["top"])
    touching = np.abs(start - np.roll(end, 1))[~new_line] < width / 2
    lettered = np.mean([bool(label.strip()) for label in labels]) > 0.5
    # Type stands on common lines. Pictures that are labelled A, B and C need not.
    steps = np.abs(np.diff(boxes["top"])) + np.abs(np.diff(boxes["bottom"]))
    level = steps[~new_line[1:]] <= height / 10
    is_type = lettered and width <= 1.2 * height and min(touching.mean(), level.mean()) > 0.5
    if not (declared or (is_type and not as_given)):
        return None
    begins = word_starts(labels, start, end, new_line)
    if begins is None and sum(label.islower() for label in labels) >= _SURELY_CHARACTERS:
        warn(
            f'The areas "{"".join(labels[:20])}..." are single characters, and nothing shows '
            "where the spaces are. Each counts as a word; give a table of word boxes instead."
        )
    return new_line if begins is None and declared and len(labels) < _SURELY_CHARACTERS else begins


def _merged(boxes: Columns, begins: Flags, new_line: Flags) -> Columns:
    """Return the box around each word's characters, leaving out lines that hold only spaces."""
    firsts = np.flatnonzero(begins)
    line = np.cumsum(new_line)
    lettered = np.isin(line, line[[bool(label.strip()) for label in boxes["label"]]])
    merged = {name: values[firsts] for name, values in boxes.items()}
    for name, outermost in zip(EDGES, (np.fmin, np.fmin, np.fmax, np.fmax), strict=True):
        merged[name] = outermost.reduceat(np.where(lettered, boxes[name], np.nan), firsts)
    return merged
