"""Finds each trial's layout, and puts its fixations on the words."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref._util.arrays import EDGES, Columns, Floats, Integers
from gazecoref._util.faults import Fault, Faults, tell_once_each
from gazecoref._util.wording import some
from gazecoref.core.layout import BOXES, Layout
from gazecoref.core.scanpaths import (
    FIXATION_DEFAULTS,
    FROM_TABLE,
    NO_LAYOUT,
    Scanpaths,
)
from gazecoref.errors import InputError, held_warnings, warn
from gazecoref.gaze.measures import Conventions
from gazecoref.gaze.placing.boxes import arrange
from gazecoref.gaze.placing.pages import Pages, prepare_layout
from gazecoref.gaze.placing.place import place as place_on_pages
from gazecoref.gaze.placing.timed_areas import TimedAreas

_PLACED = ("word", "line", "raw_line", "y_corrected", "character")
_MOSTLY = 0.75


def _why_unplaced(paths: Scanpaths, boxes: pd.DataFrame | None) -> str:
    if len(paths.area_messages):
        advice = "For the recording's own interest areas, give areas=io.read_areas(paths)."
    elif boxes is None:
        advice = "Give boxes=io.read_box_table(file)."
    else:
        shown, listed = (table["document"].dropna().unique() for table in (paths.trials, boxes))
        advice = (
            f"The trials show {some(list(shown)) or 'no document'}, and the boxes are for "
            f"{some(list(map(str, listed)))}. Name the documents and participants alike in both."
        )
    return f"No trial has word boxes, so no fixation can be placed. {advice}"


class _Screen(NamedTuple):
    """A layout, with what placing on it takes."""

    key: str
    boxes: pd.DataFrame
    pages: Pages
    doubts: list[str]
    timed: TimedAreas | None = None


def place(
    paths: Scanpaths,
    boxes: pd.DataFrame | None = None,
    *,
    areas: Mapping[int, pd.DataFrame] | None = None,
    correct_drift: bool = True,
    conventions: Conventions = "literature",
    as_given: bool = False,
    missing_ok: bool = False,
) -> Scanpaths:
    """Give each trial its layout, and each fixation its line, word and character.

    Fixations that came with their words keep them. A trial without boxes stays as it is.

    Parameters
    ----------
    paths : Scanpaths
        From `split_trials` or `trials_from_table`.
    boxes : DataFrame, optional
        The word boxes of each `document`, from `gazecoref.io.read_box_table`.
    areas : mapping, optional
        Each trial's own interest areas, from `gazecoref.io.read_areas`. They count before `boxes`.
    correct_drift : bool
        Whether to correct vertical drift. Mouse data are never corrected.
    conventions : {"literature", "dataviewer"}
        In Data Viewer, a fixation between two areas counts for neither.
    as_given : bool
        Do not group areas of single characters into words.
    missing_ok : bool
        Go on even if no trial has boxes or words, which is otherwise an error.

    Examples
    --------
    >>> file = "gazecoref-demo/recordings/sim01.asc"
    >>> paths = gazecoref.gaze.split_trials(gazecoref.read(file), file)
    >>> paths = gazecoref.gaze.place(paths, areas=gazecoref.io.read_areas(paths))
    >>> words = paths.fixations[["trial_key", "line", "word"]]
    """
    if paths.layouts:
        raise InputError("These scanpaths are placed already. Place those that you started from.")
    paths = paths.completed()
    screens = _Screens(boxes, areas or {}, as_given=as_given)
    fixations = {
        name: paths.fixations[name].to_numpy() for name in (*FIXATION_DEFAULTS, "duration")
    }
    changing = () if paths.trials["has_words"].all() else (*_PLACED, "page")
    fixations |= {name: fixations[name].copy() for name in changing}
    if boxes is not None:
        _check_against_boxes(paths, boxes)
    fixations["is_unseen"] = np.concatenate([_is_unseen(batch) for batch in paths.batches()])
    bounds = paths.bounds()
    trials = paths.trials.reset_index().to_dict("records")
    layout, unsure = np.full(len(trials), NO_LAYOUT, object), np.zeros(len(trials), bool)
    used: dict[str, _Screen] = {}
    by_trial: dict[tuple[str, int], Faults] = defaultdict(Faults)
    by_document, by_file = Faults(), Faults()
    for row in np.flatnonzero(np.diff(bounds)):
        trial, file = trials[row], trials[row]["recording"]
        gathering = by_trial[file, trial["trial"]].gathering()
        if trial["events"] == FROM_TABLE:
            gathering = by_document.gathering(f"{file}, document {trial['document']}: ")
        with gathering:
            screen = screens.of(trial["trial_key"], trial["document"], trial["participant"])
            if screen is None:
                continue
            layout[row], used[screen.key] = screen.key, screen
            doubts = screen.doubts
            if not trial["has_words"]:
                rows = slice(bounds[row], bounds[row + 1])
                own = {name: values[rows].copy() for name, values in fixations.items()}
                _refuse_mistimed(screen, trial["recording_start"], trial["recording_end"])
                placed, unsure[row], stray = _place_trial(
                    own,
                    screen,
                    knows_pages=trial["has_pages"],
                    correct_drift=correct_drift and trial["source"] != "mouse",
                    snap=conventions != "dataviewer",
                )
                for name, values in placed.items():
                    fixations[name][rows] = values
                doubts = doubts + stray
            by_file.extend(Fault("warning", f"{file}: {doubt}") for doubt in doubts)
    tell_once_each(by_trial)
    for fault in (*by_document.found, *by_file.found):
        fault.tell()
    if not (used or missing_ok or paths.fixations.empty or paths.trials["has_words"].any()):
        raise InputError(_why_unplaced(paths, boxes))
    placed_paths = replace(
        paths,
        trials=paths.trials.assign(layout=pd.array(layout, dtype="str"), unsure=unsure),
        fixations=paths.fixations.assign(
            **{name: pd.Series(fixations[name], copy=False) for name in changing}
        ),
        layouts={key: Layout(screen.boxes.copy(deep=False)) for key, screen in used.items()},
    )
    return _with_given_words(placed_paths, used, boxes)


def _is_unseen(paths: Scanpaths) -> np.ndarray:
    onset, offset = paths.shown_between()
    start, duration = (paths.fixations[name].to_numpy() for name in ("start", "duration"))
    return (start + duration <= onset) | (start >= offset)


class _Screens:
    """Looks up what each trial showed."""

    def __init__(
        self, boxes: pd.DataFrame | None, areas: Mapping[int, pd.DataFrame], *, as_given: bool
    ) -> None:
        table = pd.DataFrame({"document": []}) if boxes is None else boxes
        if "document" not in table:
            raise InputError("The boxes lack the column `document`. Name each box's text in it.")
        self._areas, self._as_given = areas, as_given
        self._is_per_reader = "participant" in table
        self._table = table.drop(columns="participant", errors="ignore")
        keys = ["document", "participant"] if self._is_per_reader else "document"
        self._listed = table.groupby(keys, sort=False).indices if "left" in table else {}
        self._of_document: dict[object, _Screen] = {}

    def of(self, trial_key: int, document: str, participant: str) -> _Screen | None:
        if trial_key in self._areas:
            areas = self._areas[trial_key]
            timed = TimedAreas.of(areas)
            return self._arranged(timed.first_places() if timed else areas)._replace(timed=timed)
        key = (document, participant) if self._is_per_reader else document
        if key in self._listed and key not in self._of_document:
            self._of_document[key] = self._arranged(self._table.iloc[self._listed[key]])
        return self._of_document.get(key)

    def _arranged(self, areas: pd.DataFrame) -> _Screen:
        columns = zip(areas.columns.tolist(), areas.to_numpy(object).T.tolist(), strict=True)
        placed = ((name, tuple(values)) for name, values in columns if name not in ("start", "end"))
        return _arranged(tuple(placed), self._as_given)


# Participants mostly see the same pages, and arranging one costs more than placing a trial on it.
@lru_cache(maxsize=1000)
def _arranged(areas: tuple[tuple[str, tuple[Any, ...]], ...], as_given: bool) -> _Screen:
    with held_warnings() as doubts:
        table = pd.DataFrame({name: pd.Series(values) for name, values in areas})
        boxes = arrange(table, as_given=as_given)
        pages = prepare_layout(boxes)
    content = repr(boxes[BOXES.names].to_numpy().tolist())
    return _Screen(hashlib.sha256(content.encode()).hexdigest()[:16], boxes, pages, doubts)


def _refuse_mistimed(screen: _Screen, start: float, end: float) -> None:
    """Refuse timed areas that all miss what was recorded of a trial, from `start` to `end`."""
    if screen.timed is None or np.isnan(end):
        return
    spans = screen.timed.spans
    if not ((spans["start"] < end) & (spans["end"] > start)).any():
        raise InputError(
            "none of its timed areas is there while it is recorded. Their times count from the "
            "message that gives them: send it as the display appears, or give it an offset."
        )


def _place_trial(
    fixations: Columns, screen: _Screen, *, knows_pages: bool, correct_drift: bool, snap: bool
) -> tuple[Columns, bool, list[str]]:
    """Return one trial's new columns, whether its lines are in doubt, and any warning."""
    pages, timed = screen.pages, screen.timed
    x, y, start, shown = (fixations[name] for name in ("x", "y", "start", "page"))
    if timed and timed.turns_pages:
        shown = timed.page_at(start)
    elif len(pages) > 1 and not knows_pages:
        raise InputError(
            f"its boxes lie on {len(pages)} pages, but nothing tells which one was shown. "
            "Send `PAGE n` messages, set `page` under [messages], or add a column `page`."
        )
    is_one_page = len(pages) == 1 and (shown == shown[0]).all()
    page = np.full_like(shown, next(iter(pages))) if is_one_page else shown
    stray = _stray_pages(set(np.unique(page).tolist()), set(pages))
    placeable = np.where(timed.shows_any(start, page), x, np.nan) if timed else x
    # Looks at a question or a blank screen say nothing about the drift on the text.
    is_unseen, duration = fixations["is_unseen"], fixations["duration"]
    placed = place_on_pages(
        np.where(is_unseen, np.nan, placeable),
        y,
        duration,
        page,
        pages,
        correct_drift=correct_drift and not (timed and timed.moves),
        snap=snap,
    )
    if is_unseen.any():
        unseen = np.where(is_unseen, placeable, np.nan)
        raw = place_on_pages(unseen, y, duration, page, pages, correct_drift=False, snap=snap)
        for name in _PLACED:
            getattr(placed, name)[is_unseen] = getattr(raw, name)[is_unseen]
    if timed:
        own = pd.DataFrame({"x": x, "y": y, "start": start, "page": page})
        placed = timed.correct(placed, own, screen.boxes, pages)
    return {name: getattr(placed, name) for name in _PLACED} | {"page": shown}, placed.unsure, stray


def _stray_pages(shown: set[int], boxed: set[int]) -> list[str]:
    """A page without boxes may stand next to the text, as a question does."""
    if shown <= boxed:
        return []
    numbers = shown | boxed
    if boxed - shown or max(numbers) - min(numbers) >= len(numbers):
        raise InputError(
            f"it shows the pages {min(shown)} to {max(shown)}, but the boxes lie on pages "
            f"{min(boxed)} to {max(boxed)}. Number both alike, from 1 in each document."
        )
    return [
        f"some fixations are on page {min(shown - boxed)}, which has no boxes. "
        "They count as off the text. Pages are numbered from 1 in each document."
    ]


def _given_words(paths: Scanpaths) -> pd.DataFrame:
    """Return the fixations that came with their words, with the names of their trials."""
    trials = paths.trials[paths.trials["has_words"]]
    given = paths.fixations[paths.fixations["trial_key"].isin(trials.index)]
    names = trials[["recording", "participant", "document", "layout"]].astype("category")
    return given.join(names, on="trial_key")


def _check_against_boxes(paths: Scanpaths, boxes: pd.DataFrame) -> None:
    if not paths.trials["has_words"].any():
        return
    last_words = boxes.groupby("document")["word"].max()
    has_labels = "label" in paths.labels and paths.labels["label"].notna().any()
    for file, own in _given_words(paths).groupby("recording", sort=False):
        listed = own["document"].map(last_words).astype(float)
        if listed.isna().any():
            warn(
                f"{file}: `boxes` has no rows for {some(own['document'][listed.isna()])}, "
                "so lines are not known there. Name the documents alike in both tables."
            )
        # Labels, positions or a fixation on the last word would show how the fixations count.
        has_evidence = has_labels or own["x"].notna().any() or (own["word"] == listed).any()
        if boxes.attrs.get("counted_from_zero") and not has_evidence:
            raise InputError(
                f"{file}: the words of `boxes` count from 0, so its words may too. "
                "Number the words from 1 in both tables."
            )
        for row in own.assign(listed=listed)[own["word"] > listed].head(1).to_dict("records"):
            raise InputError(
                f"{file}: a fixation of {row['participant']} is on word {row['word']} of document "
                f"{row['document']}, which has {row['listed']:.0f} boxes. "
                "Number both tables' words alike."
            )


def _with_given_words(
    paths: Scanpaths, screens: Mapping[str, _Screen], boxes: pd.DataFrame | None
) -> Scanpaths:
    """Give a line, page and character to each fixation that came with its word."""
    if boxes is None or not paths.trials["has_words"].any():
        return paths
    labels = paths.labels
    if "left" not in boxes:
        listed = boxes[boxes["document"].isin(paths.trials["document"])]
        labels = pd.concat([listed[["document", "word", "label"]], labels])
        return replace(paths, labels=labels.drop_duplicates(ignore_index=True))
    given = _given_words(paths)
    given = given[(given["word"] > 0) & (given["layout"] != NO_LAYOUT)]
    columns = {name: np.array(paths.fixations[name]) for name in (*_PLACED, "page")}
    for file, of_file in given.groupby("recording", sort=False):
        on_next = judged = 0
        for key, own in of_file.groupby("layout", sort=False):
            screen = screens[str(key)]
            found = _on_boxes(own, screen)
            for name, values in found.items():
                columns[name][own.index] = values
            if len(labels) and not screen.boxes["id"].equals(screen.boxes["word"]):
                labels = labels[~labels["document"].isin(own["document"].unique())]
            is_in_next = _is_in_next_box(found["word"], own["x"].to_numpy(), screen.boxes)
            on_next, judged = on_next + is_in_next.sum(), judged + len(is_in_next)
        # A table that counts from 0 need not hold a 0, but its positions lie in the next boxes.
        if on_next > max(_MOSTLY * judged, 1):
            raise InputError(
                f"{file}: {on_next:,} of {judged:,} fixations lie in the box after that of "
                'their `word`, which seems to count from 0. Add 1 to it, or set word = "" under '
                "[columns] to use x and y."
            )
    return replace(paths, fixations=paths.fixations.assign(**columns), labels=labels)


def _on_boxes(fixations: pd.DataFrame, screen: _Screen) -> Columns:
    """Where boxes of single characters were grouped, the given number is that of a character."""
    box = np.searchsorted(screen.boxes["id"], fixations["word"], side="right") - 1
    left, top, right, bottom, is_column, line, page = (
        screen.boxes[name].to_numpy()[box] for name in (*EDGES, "columns", "line", "page")
    )
    x = np.where(is_column, (left + right) / 2, fixations["x"])
    y = np.where(is_column, fixations["y"], (top + bottom) / 2)
    placed = place_on_pages(x, y, fixations["duration"], page, screen.pages, correct_drift=False)
    character = np.where(placed.word == box + 1, placed.character, np.nan)
    return {"word": box + 1, "line": line, "raw_line": line, "page": page, "character": character}


def _is_in_next_box(word: Integers, x: Floats, boxes: pd.DataFrame) -> NDArray[np.bool_]:
    """Tell for each fixation that has an `x` and a next word whether it lies on that one only."""
    known = (word < len(boxes)) & ~np.isnan(x)
    left, right = boxes["left"].to_numpy(), boxes["right"].to_numpy()
    is_in_own, is_in_next = (
        (left[box] <= x[known]) & (x[known] <= right[box]) for box in (word[known] - 1, word[known])
    )
    return np.asarray(is_in_next & ~is_in_own)
