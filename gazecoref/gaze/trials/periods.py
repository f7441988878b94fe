"""When each trial's text was on the screen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazecoref._util.arrays import Floats

_TEXT = r"(text|sentence|passage|paragraph|story|reading|stim|stimulus|image)"
_APPEARS = r"(on|onset|start|screen|display)"
# What scripts for Experiment Builder, EyeTrack, PsychoPy and OpenSesame send. A mark is a whole
# message in any case, and each `_` stands for one separator or none.
_ONSETS = (r"display_on", rf"(display|show)_{_TEXT}", rf"{_TEXT}_(on|onset)")
_OFFSETS = (
    r"((display|screen|show)_)?blank(_(screen|display))?(_(on|onset))?( \d+)?",
    r"clear_(screen|display)",
    rf"(display|{_TEXT})_(off|offset)( \d+)?",
    rf"{_TEXT}_(end|stop)",
    rf"end_{_TEXT}",
    r"question",  # With a number it may be a variable, which is sent at any time.
    rf"(display|show|present|start|phase|start_phase)_question(_{_APPEARS})?(_\d+)?",
    rf"question_{_APPEARS}(_\d+)?",
)
USUAL_ONSET, USUAL_OFFSET = (
    f"(?i)^({'|'.join(marks)})$".replace("_", "[ ._-]?") for marks in (_ONSETS, _OFFSETS)
)
NEXT_RECORDING = "next recording"
TRIAL_END = "trial end"
_SAME_SCREEN = 500  # In ms. Scripts may announce one screen twice, as for a sound and its text.
_RESTING = 60  # In pixels. Eyes that stay within this are waiting at a fixation cross.
_NUMBERS = re.compile(r"\d+(\.\d+)?")


class Cue(NamedTuple):
    """A message that tells of a change on the screen."""

    time: float
    text: str


@dataclass
class ScreenCues:
    """What one trial's messages say about its screens."""

    onsets: list[Cue] = field(default_factory=list)
    offsets: list[Cue] = field(default_factory=list)
    page_turns: list[float] = field(default_factory=list)
    recording_stops: list[float] = field(default_factory=list)
    has_onset: bool = False  # Else the onsets are the starts of recording.
    has_own_offset: bool = False  # The study names the offsets, so nothing else ends reading.
    last_answer: float = -np.inf


class Period(NamedTuple):
    """A stretch of time in which the text was shown. Without an end, `offset` is NaN."""

    onset: float
    offset: float = np.nan
    ended_by: str | None = None


def reading_periods(trials: Sequence[ScreenCues], fixations: pd.DataFrame) -> list[list[Period]]:
    """Return each trial's periods: one, or several where the screen was blank between pages."""
    gaze = _Gaze(fixations)
    screens = [_screens(cues) for cues in trials]
    # One script shows every trial alike, so a text that somebody clicked away is still the text.
    votes = [gaze.first_read(own) for own in screens if len(own) > 1]
    text = median_low(votes) if votes else 0
    return [
        _periods(cues, own[min(text, len(own) - 1)], gaze)
        for cues, own in zip(trials, screens, strict=True)
    ]


def message_kind(text: str) -> str:
    """Return a message without its numbers, which is what recurs from trial to trial."""
    return _NUMBERS.sub("#", " ".join(text.split()))[:60]


class _Gaze:
    def __init__(self, fixations: pd.DataFrame) -> None:
        self._fixations = fixations

    @cached_property
    def _by_eye(self) -> list[Floats]:
        ordered = self._fixations.dropna(subset=["start", "x", "y"]).sort_values("start")
        return [own[["start", "x", "y"]].to_numpy() for _, own in ordered.groupby("eye")]

    def moves(self, start: float, end: float) -> bool:
        """Tell whether the eyes travel, apart from arriving from the screen before."""
        for rows in self._by_eye:
            first, stop = np.searchsorted(rows[:, 0], [start, end])
            places: Floats = rows[first + 1 : stop, 1:]
            if len(places) and np.ptp(places, axis=0).max() > _RESTING:
                return True
        return False

    def first_read(self, screens: Sequence[float]) -> int:
        """Return the first screen on which the eyes travel, or else the last."""
        spans = enumerate(pairwise(screens))
        return next((n for n, (start, end) in spans if self.moves(start, end)), len(screens) - 1)


def _screens(cues: ScreenCues) -> list[float]:
    """Return the onsets that could be the text's. A fixation cross may have one of its own."""
    screens = [cues.onsets[0].time]
    if cues.has_own_offset or cues.page_turns or cues.last_answer > screens[0]:
        return screens
    for time, _ in cues.onsets:
        if time - screens[-1] > _SAME_SCREEN:
            screens.append(time)
    return screens


def _periods(cues: ScreenCues, onset: float, gaze: _Gaze) -> list[Period]:
    changes = [(time, True, "") for time in cues.page_turns]
    for time, text in cues.offsets:
        # With no onset message, a blank screen may be the one before the text.
        if cues.has_onset or cues.has_own_offset or gaze.moves(onset, time):
            changes.append((time, False, text))
    for earlier, (time, text) in pairwise(cues.onsets):
        if time <= cues.last_answer or _shows_a_page(time, earlier.time, cues.page_turns, gaze):
            changes.append((time, True, text))
        elif time - onset > _SAME_SCREEN and not cues.has_own_offset:
            # A screen with a recording of its own comes after the text's recording has stopped.
            stops = [stop for stop in cues.recording_stops if earlier.time < stop < time]
            changes.append((max(stops, default=time), False, text))
    periods = [Period(onset)]
    for time, shows_text, text in sorted(change for change in changes if change[0] > onset):
        is_open = periods[-1].ended_by is None
        if shows_text and not is_open:
            periods.append(Period(time))
        elif is_open and not shows_text:
            periods[-1] = Period(periods[-1].onset, time, message_kind(text))
    return periods


def _shows_a_page(onset: float, earlier_onset: float, turns: list[float], gaze: _Gaze) -> bool:
    """Tell whether a further onset is that of a page of the text."""
    return any(
        abs(turn - onset) <= _SAME_SCREEN
        or (earlier_onset < turn < onset and not gaze.moves(turn, onset))
        for turn in turns
    )
