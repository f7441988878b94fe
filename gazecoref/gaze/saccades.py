"""Saccades in terms of the text: by the order of its words, never by screen x."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref._util.arrays import run_starts

KINDS = ("off_text", "refixation", "corrective", "regression", "return_sweep", "forward")


def text_saccades(
    kept: pd.DataFrame,
    trials: pd.DataFrame | None = None,
    boxes: Sequence[pd.DataFrame | None] = (),
) -> pd.DataFrame:
    """Return a row for each move from one kept fixation to the next of its trial.

    `kept` has `trial_key`, `start`, `word`, `mention`, `character`, `x` and `y`. Return sweeps and
    their corrective saccades are told only for trials with word boxes, `boxes[text_key]`, as only
    those say where lines begin and end. Elsewhere they are `forward` and `regression`.
    """
    trial, word = kept["trial_key"].to_numpy(np.int64), kept["word"].to_numpy(np.int64)
    launch = np.flatnonzero(np.diff(trial) == 0)
    landing = launch + 1

    def change(values: pd.Series | NDArray[np.generic]) -> NDArray[np.float64]:
        return np.diff(np.asarray(values, dtype=np.float64))[launch]

    line, page, progress, length = _places_on_lines(trial, word, trials, boxes)
    is_off_text = (word[launch] == 0) | (word[landing] == 0)
    words, lines, same_page = change(word), change(line), change(page) == 0
    is_sweep = (lines == 1) & same_page & (progress[launch] >= 0.5) & (progress[landing] <= 0.5)
    # In a list, with one word to a line, the eyes go down and not back.
    is_sweep &= (length[launch] > 1) | (length[landing] > 1)
    after_sweep = np.isin(launch, landing[is_sweep]) & (lines == 0)
    goes_back = (words < 0) | ((words == 0) & (change(kept["character"]) < 0))
    is_corrective = after_sweep & goes_back
    is_refixation = (words == 0) & ~is_corrective
    kind = np.select(
        [is_off_text, is_refixation, is_corrective, words < 0, is_sweep], range(5), default=5
    )
    columns = {"trial_key": trial[launch], "end": kept["start"].to_numpy()[landing]}
    for name in ("word", "mention"):
        values = kept[name].to_numpy()
        columns |= {f"from_{name}": values[launch], f"to_{name}": values[landing]}
    return pd.DataFrame(
        columns
        | {
            "kind": pd.Categorical.from_codes(kind, pd.Index(KINDS)),
            "words": pd.arrays.IntegerArray(words.astype(np.int32), is_off_text),
            "lines": pd.array(np.where(same_page, lines, np.nan), dtype="Int32"),
            "pixels": np.hypot(change(kept["x"]), change(kept["y"])),
        }
    )


def _places_on_lines(
    trial: NDArray[np.int64],
    word: NDArray[np.int64],
    trials: pd.DataFrame | None,
    boxes: Sequence[pd.DataFrame | None],
) -> NDArray[np.float64]:
    """Return each fixated word's line, page, progress along the line (0 to 1), and line length."""
    if trials is None or not boxes:
        return np.full((4, len(word)), np.nan)
    tables = [_word_places(layout) for layout in boxes]
    sizes = np.array([len(table) for table in tables])
    text = trials["text_key"].to_numpy(np.int64)[trial]
    rows = run_starts(sizes)[text] + np.where(word < sizes[text], word, 0)
    return np.concatenate(tables)[rows].T


def _word_places(layout: pd.DataFrame | None) -> NDArray[np.float64]:
    """Return line, page, progress and line length by word number; row 0, for no word, is NaN."""
    if layout is None or layout.empty:
        return np.full((1, 4), np.nan)
    word, line, page = (layout[name].to_numpy(np.int64) for name in ("word", "line", "page"))
    opens = np.append(True, (np.diff(line) != 0) | (np.diff(page) != 0))
    row = np.cumsum(opens) - 1
    length = np.bincount(row)[row]
    progress = (np.arange(len(row)) - np.flatnonzero(opens)[row] + 0.5) / length
    places = np.full((word.max() + 1, 4), np.nan)
    places[word] = np.column_stack([line, page, progress, length])
    return places
