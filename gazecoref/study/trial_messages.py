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
from gazecoref.study.faults import Faults
from gazecoref.study.settings import MessageSettings
from gazecoref.trials import find_trials
from gazecoref.wording import some

# These hold the stimulus, whose words must not pass for a lab's own marks.
_AREAS = re.compile(r"!V\s+IAREA\s|REGION CHAR\s", re.IGNORECASE)
_DESCRIPTIONS = ("!V TRIAL_VAR", "var ")
_MAX_DIGITS = 9
_TRACKERS_OWN = re.compile(
    r"!(?!V TRIAL_VAR)|ELCL|RECCFG|GAZE_COORDS|DISPLAY_COORDS|THRESHOLDS|PUPIL_DATA_TYPE|CAMERA_"
    r"|VALIDATE|DRIFTCORRECT|RETRACE_INTERVAL|DELAY|TRACKER_TIME|$"
)
_KIND = re.compile(r"(?:!V TRIAL_VAR \S+|var \S+|[^\W\d]*)")
_EXAMPLES = 25


@dataclass
class TrialMarks:
    """What one trial's messages say."""

    document: str | None = None
    onset: float | None = None
    pages: list[tuple[float, int]] = field(default_factory=list)
    annotations: list[tuple[float, int, str]] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    area_texts: list[str] = field(default_factory=list)  # With `PAGE n` where the page turns.

    def has_areas(self) -> bool:
        return len(self.area_texts) > len(self.pages)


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
        """Return the matches of one key's pattern by row."""
        pattern = getattr(self._patterns, name)
        return {} if pattern is None else self._matches(name, pattern)

    def _matches(self, name: str, pattern: str) -> dict[int, re.Match[str]]:
        # A variable tells about a trial afterwards; its time is not that of an event.
        is_event = name not in ("document", "participant", "variables")
        passed = _DESCRIPTIONS if is_event and "var" not in pattern.lower() else ()
        search, texts = re.compile(pattern).search, self._texts
        found = {
            row: match
            for row in self._other_rows
            if (match := search(texts[row]) or search(" ".join(texts[row].split())))
            and not texts[row].startswith(passed)
        }
        if found:
            self.matched.add(pattern)
        return found

    def _trials(self, recording: Recording) -> pd.DataFrame:
        """Return the recording's trials, with a lab's own marks in place of the usual ones."""
        starts, ends = set(self._found("trial_start")), set(self._found("trial_end"))
        if self._patterns.trial_start == self._patterns.trial_end:
            ends.clear()  # Each trial ends as the next one starts.
        trials = recording.trials
        if starts := starts - ends:
            texts = ["" if text.startswith("TRIALID") else text for text in self._texts]
            for row in starts:
                texts[row] = f"TRIALID {self._texts[row]}"
            stamps = recording.messages["time"].to_numpy()
            trials = find_trials(Messages(self._times, texts), stamps, recording.blocks)
        if not ends:
            return trials
        rows = np.array([*sorted(ends), len(self._texts)])
        closing = rows[np.searchsorted(rows, trials["first_message"])]
        complete = closing <= trials["last_message"]
        end = trials["end"].mask(complete, np.append(self._times, np.nan)[closing])
        return trials.assign(end=end.clip(lower=trials["start"]), complete=complete)

    def examples(self) -> list[str]:
        """Return the first message of each kind that the experiment itself sent."""
        kinds: dict[str, str] = {}
        for text in dict.fromkeys(self._texts[row] for row in self._other_rows):
            if not _TRACKERS_OWN.match(text) and (kind := _KIND.match(text)):
                kinds.setdefault(kind[0], text[:60])
        return list(kinds.values())[:_EXAMPLES]

    def participant(self) -> str | None:
        names = {match["participant"] for match in self._found("participant").values()} - {None}
        if len(names) > 1:
            raise InputError(
                f"{self._path}: its messages name several participants ({some(sorted(names))}). "
                "Narrow `participant` under [messages]."
            )
        return next(iter(names), None)

    def marks(self, faults: Faults, *, uses_areas: bool) -> list[TrialMarks]:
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
        for pattern in self._patterns.variables:
            for row, match in self._matches("variables", pattern).items():
                values = match.groupdict().items()
                marks[trial_of[row]].variables |= {name: text for name, text in values if text}
        annotations, starts = self._found("annotation"), self.trials["start"].to_numpy()
        for row, match in annotations.items():
            chain = match.groupdict().get("chain") or WITHDRAWN
            event = (self._times[row], self._number(match, "mention"), chain)
            # An answer that was logged after its trial's recording is not the next trial's.
            is_late = trial_of[row] > 0 and self._times[row] < starts[trial_of[row]]
            marks[trial_of[row] - int(is_late)].annotations.append(event)
        self._warn_of_lost_annotations(annotations, len(marks[-1].annotations), faults)

        documents: dict[int, dict[str, None]] = defaultdict(dict)
        for row, match in self._found("document").items():
            if match["document"]:
                documents[trial_of[row]][match["document"]] = None
        for trial, names in documents.items():
            marks[trial].document = next(iter(names))
            if trial >= 0 and len(names) > 1:
                faults.error(
                    f"{self._path}: trial {trial + 1} names {some(names)}, but a trial shows one "
                    "document. Under [messages], narrow `document`, or set `trial_start` to the "
                    "message that opens a trial."
                )
                break
        if len(firsts):
            self._refuse_early_marks(marks[-1], marks[:-1], faults, uses_areas=uses_areas)
        return marks[:-1]

    def _refuse_early_marks(
        self, early: TrialMarks, marks: list[TrialMarks], faults: Faults, *, uses_areas: bool
    ) -> None:
        """What is sent just before each trial's start would pass for the previous trial's."""
        last = marks[-1]
        shifted = {
            "the document": early.document and not last.document,
            "word boxes": uses_areas and early.has_areas() and not last.has_areas(),
            "a variable": early.variables.keys() - last.variables.keys(),
        }
        if found := [what for what, is_shifted in shifted.items() if is_shifted]:
            faults.error(
                f"{self._path}: messages before any trial give {' and '.join(found)}, and the "
                "last trial has none. Set `trial_start` under [messages] to the first message "
                "that your experiment sends for a trial."
            )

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
