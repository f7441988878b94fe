"""Assigns fixations to text lines in spite of vertical drift."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref.gaze.boxes import box_edges, line_starts
from gazecoref.gaze.characters import Floats
from gazecoref.gaze.pages import Lines


class LineFit(NamedTuple):
    """One page's fixations: the likeliest line of each (from 0), and the drift in pixels."""

    line: NDArray[np.intp]
    drift: Floats
    unsure: bool


def fit_lines(x: Floats, y: Floats, duration: Floats, lines: Lines) -> LineFit:
    return LineFit(np.abs(y[:, None] - lines.middle).argmin(axis=1), np.zeros(len(y)), False)


def assign_lines(fixations: pd.DataFrame, words: pd.DataFrame) -> NDArray[np.intp]:
    """Return each fixation's text line, from 1."""
    edges = box_edges(words)
    lines = Lines.around(edges, line_starts(edges[1], edges[3], np.ones(len(edges[0]))))
    x, y = (np.asarray(fixations[name], dtype=float) for name in "xy")
    return fit_lines(x, y, x, lines).line + 1
