"""Assigns fixations to text lines in spite of vertical drift. docs/layout.md has the method."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref.errors import InputError
from gazecoref.gaze.boxes import box_edges, line_starts
from gazecoref.gaze.characters import Flags, Floats
from gazecoref.gaze.drift_models import MODELS, Course
from gazecoref.gaze.line_choices import BOTTOM, TOP, Choices, Scan, line_choices
from gazecoref.gaze.line_search import Readings, search_lines, uncorrected_reading
from gazecoref.gaze.pages import Lines

# In lines.
_FARTHEST_DRIFT = 2.5  # A fixation farther from the text says nothing about drift.
_SURELY_ON_LINE = 0.35
_STILL_ON_LINE = 0.75
_JUST_OFF_LINE = 1.75

# Costs are taken as this many times too confident, as no model of drift is exactly right.
_CAUTION = 3.0
_SHIFTED_COST = 20.0  # A reading that looks a line off yields to one that costs this much more.
# A page is unsure if more of its fixations than this are in doubt, or just off their lines.
_DOUBTFUL_SHARE, _JUST_OFF_SHARE = 0.05, 0.25


class LineFit(NamedTuple):
    """What was found for one page's fixations."""

    line: NDArray[np.intp]  # The likeliest, from 0.
    on_line: Flags  # False where even that line is too far away.
    drift: Floats  # In pixels.
    unsure: bool


def assign_lines(fixations: pd.DataFrame, words: pd.DataFrame) -> NDArray[np.intp]:
    """Return each fixation's text line, from 1, correcting for vertical drift.

    `fixations` holds one trial in time order: `x`, `y` and, if known, `duration` in ms. `words`
    holds the boxes `left`, `top`, `right`, `bottom` in reading order. For several pages give both
    a `page`; lines then count from 1 on each. A fixation off the text gets the nearest line, and
    only one without a position or on a page without words gets 0.
    """
    edges = box_edges(words)
    if not len(edges[0]):
        raise InputError("There are no word boxes to assign lines to. Give at least one.")
    x, y = _numbers(fixations, "x"), _numbers(fixations, "y")
    duration = _numbers(fixations, "duration") if "duration" in fixations else x * np.nan
    box_page = np.asarray(words["page"]) if "page" in words else np.ones(len(edges[0]))
    pages = pd.unique(box_page)
    if "page" in words and "page" in fixations:
        page = np.asarray(fixations["page"])
    elif len(pages) == 1:
        page = np.full(len(x), pages[0])
    else:
        raise InputError("The words lie on several pages. Give the fixations a page column too.")
    line = np.zeros(len(x), dtype=np.intp)
    for number in pages:
        rows, boxes = (page == number) & np.isfinite(x) & np.isfinite(y), box_page == number
        shown = [edge[boxes] for edge in edges]
        lines = Lines.around(shown, line_starts(shown, box_page[boxes]))
        line[rows] = fit_lines(x[rows], y[rows], duration[rows], lines).line + 1
    return line


def _numbers(fixations: pd.DataFrame, name: str) -> Floats:
    try:
        return np.asarray(fixations[name], dtype=float)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(
            f'The fixations need a column "{name}" of numbers. Rename or convert it ({error!r}).'
        ) from error


def fit_lines(x: Floats, y: Floats, duration: Floats, lines: Lines) -> LineFit:
    """Find the lines of one page's fixations, which are in time order and all have a position."""
    line = lines.nearest(y)
    used = lines.spans(x) & (np.abs(y - lines.middle[line]) < _FARTHEST_DRIFT * lines.band)
    drift, unsure = np.zeros(len(y)), False
    if used.any():
        line[used], drift[used], unsure = _fit(Scan.of(x[used], y[used], lines), duration[used])
        drift *= lines.pitch
    away = np.abs(y - drift - lines.middle[line]) / lines.band
    on_line = used & (away <= _STILL_ON_LINE)
    just_off = np.count_nonzero(used & ~on_line & (away < _JUST_OFF_LINE))
    return LineFit(line, on_line, drift, unsure or bool(just_off > _JUST_OFF_SHARE * len(y)))


def _fit(scan: Scan, duration: Floats) -> tuple[NDArray[np.intp], Floats, bool]:
    choices = line_choices(scan)
    course = Course.of(scan, duration, choices.line)
    rivals = [uncorrected_reading(choices, course)]
    rivals += [search_lines(choices, course, model) for model in MODELS]
    readings = Readings(*map(np.concatenate, zip(*rivals, strict=True)))
    best, unsure = _choose(readings, choices)
    choice, drift = readings.choice[best], readings.drift[best]

    # The search may pass over a lone fixation as a tracking fault. If it sits on another line,
    # it is rather a glance at that line, which must not be lost.
    away = np.abs(choices.error - drift[:, None]) + choices.beside
    choice = np.where(away.min(axis=1) < _SURELY_ON_LINE, away.argmin(axis=1), choice)
    return choices.line[np.arange(len(choice)), choice], drift, unsure


def _choose(readings: Readings, choices: Choices) -> tuple[int, bool]:
    """Return the best reading, and whether it is in doubt."""
    excess = readings.cost - readings.cost.min()
    best, *others = np.argsort(excess)[: np.count_nonzero(excess < _SHIFTED_COST)]
    if _looks_shifted(readings, best, choices):
        return next((r for r in others if not _looks_shifted(readings, r, choices)), best), True
    weight = np.exp(-excess / _CAUTION)
    doubt = weight @ (readings.choice != readings.choice[best]).mean(axis=1) / weight.sum()
    return best, bool(doubt > _DOUBTFUL_SHARE)


def _looks_shifted(readings: Readings, row: int, choices: Choices) -> bool:
    """Whether fixations lie a line beyond one end of the text while the other end is unread."""
    chosen = np.arange(len(choices.line)), readings.choice[row]
    error, rim = choices.error[chosen] - readings.drift[row], choices.rim[chosen]
    return any(
        np.count_nonzero((rim & end > 0) & (np.abs(error - beyond) < 0.5)) >= 2
        and np.count_nonzero((rim & other_end > 0) & (np.abs(error) < 0.5)) <= 2
        for end, beyond, other_end in ((TOP, -1, BOTTOM), (BOTTOM, 1, TOP))
    )
