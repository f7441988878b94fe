"""Reads a recording's messages by the patterns of `[messages]`."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gazecoref.errors import InputError
from gazecoref.gaze.looks import WITHDRAWN
from gazecoref.messages import Messages
from gazecoref.recording import Recording
from gazecoref.study.faults import Faults, some
from gazecoref.study.settings import MessageSettings
from gazecoref.trials import find_trials

# These hold the stimulus, whose words must not pass for a lab's own marks.
_AREAS = re.compile(r"!V\s+IAREA\s|REGION CHAR\s", re.IGNORECASE)
_DESCRIPTIONS = ("!V TRIAL_VAR", "var ")
_MAX_DIGITS = 9


@dataclass
class TrialMarks:
    """What one trial's messages say."""

    document: str | None = None
    onset: float | None = None
    pages: list[tuple[float, int]] = field(default_factory=list)
    annotations: list[tuple[float, int, str]] = field(default_factory=list)
    area_texts: list[str] = field(default_factory=list)  # With `PAGE n` where the page turns.


class MessageReader:
    """Finds a recording's trials and their marks."""

    def __init__(self, recording: Recording, patterns: MessageSettings, path: str) -> None:
        self._patterns, self._path = patterns, path
        timed = recording.timed_messages
        self._times = timed["time"].to_numpy()
        self._texts = [text.strip() for text in timed["text"].tolist()]
        is_area = [bool(_AREAS.match(text)) for text in self._texts]
        self._area_rows = np.flatnonzero(is_area).tolist()
        self._other_rows = np.flatnonzero(np.logical_not(is_area)).tolist()
        self.matched: set[str] = set()
        self.trials = self._trials(recording)

    def _found(self, name: str) -> dict[int, re.Match[str]]:
        """Return the matches of a pattern by row."""
        if (pattern := getattr(self._patterns, name)) is None:
            return {}
        # A variable tells about a trial afterwards; its time is not that of an event.
        passed = (
            () if name in ("document", "participant") or "var" in pattern.lower() else _DESCRIPTIONS
        )
        search, texts = re.compile(pattern).search, self._texts
        found = {
            row: match
            for row in self._other_rows
            if (match := search(texts[row]) or search(" ".join(texts[row].split())))
            and not texts[row].startswith(passed)
        }
        if found:
            self.matched.add(name)
        return found

    def _trials(self, recording: Recording) -> pd.DataFrame:
        """Put the usual marks in place of a lab's own, so that one rule finds the trials."""
        starts, ends = self._found("trial_start"), self._found("trial_end")
        if not starts and not ends:
            return recording.trials
        replaced = ("TRIALID",) * bool(starts) + ("TRIAL_RESULT",) * bool(ends)
        texts = ["" if text.startswith(replaced) else text for text in self._texts]
        for row in ends:
            texts[row] = "TRIAL_RESULT 0"
        for row in starts:
            texts[row] = f"TRIALID {self._texts[row]}"
        stamps = recording.messages["time"].to_numpy()
        return find_trials(Messages(self._times, texts), stamps, recording.blocks)

    def participant(self) -> str | None:
        names = {match["participant"] for match in self._found("participant").values()} - {None}
        if len(names) > 1:
            raise InputError(
                f"{self._path}: its messages name several participants ({some(sorted(names))}). "
                "Narrow `participant` under [messages]."
            )
        return next(iter(names), None)

    def marks(self, faults: Faults) -> list[TrialMarks]:
        """Return each trial's marks."""
        firsts = self.trials["first_message"].to_numpy()
        trial_of = (np.searchsorted(firsts, np.arange(len(self._texts)), "right") - 1).tolist()
        # The extra one, at index -1, takes whatever precedes the first trial.
        marks = [TrialMarks() for _ in range(len(firsts) + 1)]
        for row in reversed(self._found("onset")):
            marks[trial_of[row]].onset = self._times[row]
        pages = {row: self._number(match, "page") for row, match in self._found("page").items()}
        for row in sorted([*self._area_rows, *pages]):
            text = f"PAGE {pages[row]}" if row in pages else self._texts[row]
            marks[trial_of[row]].area_texts.append(text)
        for row, page in pages.items():
            marks[trial_of[row]].pages.append((self._times[row], page))
        annotations = self._found("annotation")
        for row, match in annotations.items():
            chain = match.groupdict().get("chain") or WITHDRAWN
            event = (self._times[row], self._number(match, "mention"), chain)
            marks[trial_of[row]].annotations.append(event)
        self._warn_of_lost_annotations(annotations, len(marks[-1].annotations), faults)

        documents: dict[int, dict[str, None]] = defaultdict(dict)
        for row, match in self._found("document").items():
            if match["document"]:
                documents[trial_of[row]][match["document"]] = None
        for trial, names in documents.items():
            marks[trial].document = next(iter(names))
            if len(names) > 1 or (trial < 0 and -1 + len(firsts) not in documents):
                where = (
                    f"trial {trial + 1} names" if trial >= 0 else "messages before any trial name"
                )
                faults.error(
                    f"{self._path}: {where} {some(names)}, "
                    "but each trial must name the one document "
                    "that it shows. Under [messages], narrow `document`, or set `trial_start` to "
                    "the message that opens a trial."
                )
                break
        return marks[:-1]

    def _number(self, match: re.Match[str], group: str) -> int:
        digits = match[group] or ""
        if not (digits.isdecimal() and len(digits) <= _MAX_DIGITS):
            raise InputError(
                f'{self._path}: in the message "{match.string[:80]}" the {group} is {digits!r}, '
                rf"which is no number. Under [messages], capture it as (?P<{group}>\d+)."
            )
        return int(digits)

    def _warn_of_lost_annotations(
        self, found: dict[int, re.Match[str]], too_early: int, faults: Faults
    ) -> None:
        if too_early:
            faults.warning(f"{self._path}: {too_early} annotations precede any trial and are lost.")
        # Messages that start with the pattern's own first word were surely meant to match it.
        keyword = re.match(r"\^?([A-Za-z_]{3,}) ", self._patterns.annotation)
        if found and keyword:
            start = f"{keyword[1].lower()} "
            rows = (row for row in self._other_rows if row not in found)
            if lost := [self._texts[r] for r in rows if self._texts[r].lower().startswith(start)]:
                faults.warning(
                    f'{self._path}: {len(lost)} messages such as "{lost[0][:80]}" do not match '
                    "`annotation` under [messages], and were not counted."
                )
