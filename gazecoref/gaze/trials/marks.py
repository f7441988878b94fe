"""Reads a recording's messages by the patterns of `[messages]`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazecoref._util.arrays import Floats, Integers
from gazecoref._util.faults import refuse
from gazecoref._util.spelling import plain_name
from gazecoref._util.wording import some
from gazecoref.core.messages import Messages
from gazecoref.core.protocol import WITHDRAWN
from gazecoref.core.recording import Recording
from gazecoref.core.trials import TRIAL_COLUMNS, Trials, Values, certain, describe_unclear
from gazecoref.errors import InputError, warn
from gazecoref.gaze.settings import MessageSettings
from gazecoref.gaze.trials import periods
from gazecoref.gaze.trials.periods import Cue, Period, ScreenCues

# These hold the stimulus, whose words must not pass for a lab's own marks.
_AREAS = re.compile(r"(?:[-+]?\d+\s+)?!V\s+IAREA\s|REGION CHAR\s", re.IGNORECASE)
_DESCRIPTIONS = ("!V TRIAL_VAR", "var ")
_MAX_DIGITS = 9
_TRACKERS_OWN = re.compile(
    r"!(?!V TRIAL_VAR)|ELCL|RECCFG|GAZE_COORDS|DISPLAY_COORDS|THRESHOLDS|PUPIL_DATA_TYPE|CAMERA_"
    r"|VALIDATE|DRIFTCORRECT|RETRACE_INTERVAL|DELAY|TRACKER_TIME|$"
)
_KIND = re.compile(r"(?:!V TRIAL_VAR \S+|var \S+|[^\W\d]*)")
_EXAMPLES = 25
# Results are grouped or chosen by these, so a trial cannot go without its value.
_DESIGN_VARIABLES = ("document", "item", "condition", "practice")
_SET_START = (
    "Under [messages], set `trial_start` to the first message that your experiment sends for a "
    "trial, or capture only the right value with `document` or `variables`."
)


class Annotation(NamedTuple):
    time: float
    mention: int
    chain: str
    decided: float = np.nan


@dataclass
class TrialMarks:
    """What one trial's messages say."""

    document: str | None = None
    has_onset: bool = False
    periods: list[Period] = field(default_factory=list)  # When its text was on the screen.
    pages: list[tuple[float, int]] = field(default_factory=list)
    annotations: list[Annotation] = field(default_factory=list)
    decisions: list[tuple[float, int]] = field(default_factory=list)  # A time and a mention.
    area_texts: list[str] = field(default_factory=list)  # With `PAGE n` where the page turns.
    area_times: list[float] = field(default_factory=list)

    def has_areas(self) -> bool:
        return len(self.area_texts) > len(self.pages)

    def answers(self) -> list[Annotation]:
        """Return the annotations, each with the first decision on its mention since the last one.

        A decision on a mention that never got an answer still closes its window.
        """
        answers = []
        waiting: dict[int, list[float]] = defaultdict(list)
        for time, mention in sorted(self.decisions):
            waiting[mention].append(time)
        for answer in self.annotations:
            own = [time for time in waiting[answer.mention] if time <= answer.time]
            del waiting[answer.mention][: len(own)]
            answers.append(answer._replace(decided=own[0]) if own else answer)
        answered = {answer.mention for answer in answers}
        for time, mention in sorted(self.decisions):
            if mention not in answered:
                answers.append(Annotation(time, mention, WITHDRAWN, decided=time))
        return answers

    def offset_at(self, times: Floats) -> Floats:
        """Return when the page that was shown last by each time left the screen."""
        later_onsets = [period.onset for period in self.periods[1:]]
        offsets = np.array([period.offset for period in self.periods])
        return offsets[np.searchsorted(later_onsets, times, side="right")]

    def page_at(self, times: Floats) -> Integers:
        """Return the page that was shown at each time."""
        turns = sorted(self.pages, key=lambda turn: turn[0])
        shown = np.array([1, *(page for _, page in turns)])
        return shown[np.searchsorted([time for time, _ in turns], times, side="right")]


def variables_named(heading: str, variables: pd.DataFrame) -> list[str]:
    """Return the variables that a heading of `[columns]` joins, or none if one was not sent."""
    sent = [name for name in variables.columns if variables[name].notna().any()]
    spellings = {name.removeprefix("var_").casefold(): name for name in sent}
    spellings |= {name.casefold(): name for name in sent} | {name: name for name in sent}
    parts = [part.strip() for part in heading.split(" + ")]
    found = [spellings.get(part) or spellings.get(part.casefold(), "") for part in parts]
    return found if all(found) else []


class LabMessages:
    """A recording's messages, of which a lab's patterns search those that give no areas."""

    def __init__(self, recording: Recording, patterns: MessageSettings) -> None:
        self._patterns = patterns
        timed = recording.timed_messages
        self._times = timed["time"].to_numpy()
        self._texts = [text.strip() for text in timed["text"].tolist()]
        is_area = [bool(_AREAS.match(text)) for text in self._texts]
        self._area_rows = np.flatnonzero(is_area).tolist()
        self._other_rows = np.flatnonzero(np.logical_not(is_area)).tolist()
        self._single_spaced = [" ".join(self._texts[row].split()) for row in self._other_rows]

    def found(self, name: str) -> dict[int, re.Match[str]]:
        """Return the matches of one key's pattern by row."""
        pattern = getattr(self._patterns, name)
        return {} if pattern is None else dict(self._matches(name, pattern))

    def _matches(self, name: str, pattern: str) -> Iterator[tuple[int, re.Match[str]]]:
        # A variable tells about a trial afterwards; its time is not that of an event.
        is_event = name not in ("document", "participant", "variables")
        passed = _DESCRIPTIONS if is_event and "var" not in pattern.lower() else ()
        search = re.compile(pattern).search
        for row, single_spaced in zip(self._other_rows, self._single_spaced, strict=True):
            text = self._texts[row]
            match = search(text) or (single_spaced != text and search(single_spaced))
            if match and not text.startswith(passed):
                yield row, match

    def matched_patterns(self) -> list[str]:
        """Return the patterns that find a message."""
        named = [(name, pattern) for name, pattern in self._patterns if isinstance(pattern, str)]
        named += [("variables", pattern) for pattern in self._patterns.variables]
        return [pattern for name, pattern in named if any(self._matches(name, pattern))]

    def examples(self) -> list[str]:
        """Return the first message of each kind that the experiment itself sent."""
        kinds: dict[str, str] = {}
        for text in dict.fromkeys(self._texts[row] for row in self._other_rows):
            if not _TRACKERS_OWN.match(text) and (kind := _KIND.match(text)):
                kinds.setdefault(kind[0], text[:60])
        return list(kinds.values())[:_EXAMPLES]

    def during_reading(self, trials: pd.DataFrame) -> list[tuple[int, str, float, float]]:
        """Return `trial`, kind, and ms since the onset and until the end, of the lab's messages.

        Of each kind, only the first in a trial's reading period is given.
        """
        rows = [row for row in self._other_rows if not _TRACKERS_OWN.match(self._texts[row])]
        rows = [row for row in rows if not self._texts[row].startswith(_DESCRIPTIONS)]
        rows.sort(key=self._times.__getitem__)
        times, found = self._times[rows], []
        kinds = {text: periods.message_kind(text) for text in {self._texts[row] for row in rows}}
        ends = trials["offset"].fillna(trials[["end", "recording_end"]].min(axis="columns"))
        for trial, onset, end in zip(trials["trial"], trials["onset"], ends, strict=True):
            inside = rows[np.searchsorted(times, onset, "right") : np.searchsorted(times, end)]
            firsts = {kinds[self._texts[row]]: self._times[row] for row in inside[::-1]}
            found += [(trial, kind, time - onset, end - time) for kind, time in firsts.items()]
        return found


class MessageReader(LabMessages):
    """Finds a recording's trials and their marks."""

    def __init__(
        self,
        recording: Recording,
        patterns: MessageSettings,
        columns: Mapping[str, str],
        path: str,
    ) -> None:
        super().__init__(recording, patterns)
        self._columns, self._path = columns, path
        self._as_sent, self._fixations = recording.messages, recording.fixations
        self._blocks = recording.blocks.sort_values("start")
        self._bounds, self.trials = self._trials(recording)
        self._own_values = self._own_variables()
        self.variables = self._variables()

    def _trials(self, recording: Recording) -> tuple[Trials, pd.DataFrame]:
        """Return the recording's trials, with a lab's own marks in place of the usual ones."""
        starts, ends = set(self.found("trial_start")), set(self.found("trial_end"))
        if self._patterns.trial_start == self._patterns.trial_end:
            ends.clear()  # Each trial ends as the next one starts.
        bounds = recording.trial_marks
        if starts := starts - ends:
            texts = ["" if text.startswith("TRIALID") else text for text in self._texts]
            for row in starts:
                texts[row] = f"TRIALID {self._texts[row]}"
            stamps = recording.messages["time"].to_numpy()
            bounds = Trials(Messages(self._times, texts), stamps, recording.blocks)
        trials = bounds.table()
        if not ends:
            return bounds, trials
        rows = np.array([*sorted(ends), len(self._texts)])
        closing = rows[np.searchsorted(rows, trials["first_message"])]
        complete = closing <= trials["last_message"]
        end = trials["end"].mask(complete, np.append(self._times, np.nan)[closing])
        return bounds, trials.assign(end=end.clip(lower=trials["start"]), complete=complete)

    def _values(self, matches: dict[int, re.Match[str]], group: str) -> Values:
        sent = [(row, plain_name(match[group])) for row, match in matches.items() if match[group]]
        return self._bounds.values(sent)

    def _own_variables(self) -> dict[str, Values]:
        """Return the values of the variables that `[messages]` describes."""
        matches: dict[str, dict[int, re.Match[str]]] = defaultdict(dict)
        for pattern in self._patterns.variables:
            for row, match in self._matches("variables", pattern):
                for name in filter(match.group, match.groupdict()):
                    matches[name][row] = match
        return {n: self._values(dict(sorted(own.items())), n) for n, own in matches.items()}

    def _variables(self) -> pd.DataFrame:
        """Return `trial_id` and the variables, with `1.0` read as `1`, as in tables."""
        usual = self.trials[["trial_id", *self.trials.columns[len(TRIAL_COLUMNS) :]]]
        columns = {
            name: [plain_name(text.strip()) if isinstance(text, str) else None for text in values]
            for name, values in usual.to_dict("list").items()
        }
        for name, values in self._own_values.items():
            columns[name] = list(map(certain(values).get, range(len(usual))))
        return pd.DataFrame(columns, dtype="str")

    def _named_in_columns(self, key: str) -> pd.Series | None:
        """Return what `[columns]` makes a trial's participant or document, if it applies here."""
        if not (self._columns.get(key) and self._patterns.is_default(key)):
            return None
        parts = variables_named(self._columns[key], self.variables)
        if not parts:
            return None
        first, *others = (self.variables[name].replace("", None) for name in parts)
        return first.str.cat(pd.concat(others, axis="columns"), sep="_") if others else first

    def participant(self) -> str | None:
        if (named := self._named_in_columns("participant")) is not None:
            sent, table = named.dropna().tolist(), "columns"
        else:
            sent = [match["participant"] for match in self.found("participant").values()]
            table = "messages"
        names = set(map(plain_name, filter(None, sent)))
        if len(names) > 1:
            raise InputError(
                f"{self._path}: its messages name several participants ({some(sorted(names))}). "
                f"Correct `participant` under [{table}]."
            )
        return next(iter(names), None)

    def marks(self, *, uses_areas: bool) -> list[TrialMarks]:
        """Return each trial's marks."""
        firsts = self.trials["first_message"].to_numpy()
        trial_of = (np.searchsorted(firsts, np.arange(len(self._texts)), "right") - 1).tolist()
        # The extra one, at index -1, takes whatever precedes the first trial.
        marks = [TrialMarks() for _ in range(len(firsts) + 1)]
        starts = self.trials["start"].to_numpy()
        pages = {row: self._number(match, "page") for row, match in self.found("page").items()}
        for row in sorted([*self._area_rows, *pages]):
            time, text = self._times[row], self._texts[row]
            if row in pages:
                text = f"PAGE {pages[row]}"
            elif text[0] in "+-0123456789":
                # Two offsets are an area's start and end, and both count from the stamp.
                time, text = self._as_sent["time"].iloc[row], self._as_sent["text"].iloc[row]
            marks[trial_of[row]].area_texts.append(text)
            marks[trial_of[row]].area_times.append(time)
        for row, page in pages.items():
            marks[trial_of[row]].pages.append((self._times[row], page))
        annotations = self.found("annotation")
        for row, match in annotations.items():
            chain = match.groupdict().get("chain") or WITHDRAWN
            event = Annotation(self._times[row], self._number(match, "mention"), chain)
            # An answer that was logged after its trial's recording is not the next trial's.
            is_late = trial_of[row] > 0 and self._times[row] < starts[trial_of[row]]
            marks[trial_of[row] - int(is_late)].annotations.append(event)
        decisions = self.found("decided")
        for row, match in decisions.items():
            decision = self._times[row], self._number(match, "mention")
            marks[trial_of[row]].decisions.append(decision)
        if too_early := len(marks[-1].annotations):
            warn(f"{self._path}: {too_early} annotations precede any trial and are lost.")
        if annotations:
            self._tell_of_near_misses("annotation", annotations, "answers")
            self._tell_of_near_misses("decided", decisions, "decisions")

        if not len(firsts):
            return []
        judged = self._bounds.variables | self._own_values
        if (named := self._named_in_columns("document")) is not None:
            documents = dict(zip(named.dropna().index, named.dropna(), strict=True))
        else:
            judged["document"] = self._values(self.found("document"), "document")
            documents = certain(judged["document"])
        self._set_periods(marks[:-1], trial_of)
        for trial, name in documents.items():
            marks[trial].document = name
        for loss in self._bounds.lost_marks():
            warn(f"{self._path}: {loss}")
        self._judge_values(judged)
        self._refuse_doubled_trials(marks)
        self._refuse_early_marks(marks[-1], marks[:-1], uses_areas=uses_areas)
        if uses_areas:
            self._refuse_late_areas(trial_of)
        return marks[:-1]

    def _set_periods(self, marks: list[TrialMarks], trial_of: list[int]) -> None:
        onset_rows = self.found("onset")
        if not onset_rows and self._patterns.is_default("onset"):
            onset_rows = dict(self._matches("onset", periods.USUAL_ONSET))
        onsets, own_offsets, usual_offsets = (
            self._by_trial(rows, trial_of)
            for rows in (
                onset_rows,
                self.found("offset"),
                dict(self._matches("offset", periods.USUAL_OFFSET)),
            )
        )
        recorded_from = self.trials["recording_start"].fillna(self.trials["start"]).tolist()
        recordings, ends = self._blocks["start"].to_numpy(), self.trials["end"].tolist()
        stops = self._blocks["end"].to_numpy()
        all_cues = []
        for trial, (mark, start, end) in enumerate(zip(marks, recorded_from, ends, strict=True)):
            rows = onsets[trial]
            # Before a block, there may be the onsets of trials that were not recorded.
            while len(rows) > 1 and self._is_early(self._times[rows[0]], rows[1]):
                rows = rows[1:]
            mark.has_onset = bool(rows)
            first = Cue(self._times[rows[0]], self._texts[rows[0]]) if rows else Cue(start, "")
            later = self._cues(rows[1:], first.time, end)
            if not onset_rows:
                restarts = recordings[(recordings > start) & (recordings < end)]
                later = [Cue(time, periods.NEXT_RECORDING) for time in restarts]
            own = self._cues(own_offsets[trial], first.time, end)
            all_cues.append(
                ScreenCues(
                    onsets=[first, *later],
                    offsets=own or self._cues(usual_offsets[trial], first.time, end),
                    page_turns=[time for time, _ in mark.pages if first.time < time < end],
                    recording_stops=stops[(stops > first.time) & (stops < end)].tolist(),
                    has_onset=mark.has_onset,
                    has_own_offset=bool(own),
                    last_answer=max((answer.time for answer in mark.answers()), default=-np.inf),
                )
            )
        found = periods.reading_periods(all_cues, self._fixations)
        for mark, own_periods in zip(marks, found, strict=True):
            mark.periods = own_periods

    def _by_trial(self, rows: Iterable[int], trial_of: list[int]) -> dict[int, list[int]]:
        grouped = defaultdict(list)
        for row in rows:
            grouped[trial_of[row]].append(row)
        return grouped

    def _cues(self, rows: list[int], after: float, until: float) -> list[Cue]:
        cues = (Cue(self._times[row], self._texts[row]) for row in rows)
        return sorted(cue for cue in cues if after < cue.time <= until)

    def _is_early(self, onset: float, next_onset_row: int) -> bool:
        """Tell whether an onset precedes its block, while a later one is not yet past it."""
        start = self.trials["start"].iloc[self._bounds.trial_of(next_onset_row)]
        is_before_block = self._bounds.are_blocks and onset < start
        return is_before_block and not self._bounds.follows_its_trial(next_onset_row)

    def _judge_values(self, variables: dict[str, Values]) -> None:
        """Stop where a recorded trial lacks one value of a variable that the study goes by."""
        named = [part for heading in self._columns.values() for part in heading.split("+")]
        needed = {n.strip().casefold() for n in (*_DESIGN_VARIABLES, *self._own_values, *named)}
        recorded = set(np.flatnonzero(self.trials["recording_start"].notna()).tolist())
        for name, values in variables.items():
            of_recorded = {trial: own for trial, own in values.items() if trial in recorded}
            if name.casefold() in needed and (told := describe_unclear(name, of_recorded)):
                refuse(f"{self._path}: {told} A trial has one {name}. {_SET_START}")
            elif told := describe_unclear(name, values):
                warn(f"{self._path}: {told} It is left empty there.")

    def _refuse_doubled_trials(self, marks: list[TrialMarks]) -> None:
        has_own_ends = self._patterns.trial_end not in (None, self._patterns.trial_start)
        for trial, told in self._bounds.doubled(has_own_ends=has_own_ends).items():
            pages = [page for _, page in marks[trial].pages]
            # A text of several pages may well have a recording for each.
            if len(pages) < 2 or pages.count(pages[0]) > 1:
                refuse(
                    f"{self._path}: {told} Under [messages], set `trial_start` to a message that "
                    "every trial has, or `trial_end` to the one that ends the text."
                )

    def _refuse_late_areas(self, trial_of: list[int]) -> None:
        """Further areas after a trial's end are another trial's, or they all are."""
        own = defaultdict(set)
        for row in self._area_rows:
            trial, text = trial_of[row], self._texts[row]
            if trial >= 0 and not self._bounds.follows_its_trial(row):
                own[trial].add(text)
            elif trial in own and text not in own[trial]:
                refuse(
                    f"{self._path}: trial {trial + 1} has word boxes, and others follow its end, "
                    "as from a trial that was not recorded. Set `trial_start` under [messages] "
                    "to the first message that your experiment sends for a trial."
                )
                return

    def _refuse_early_marks(
        self, early: TrialMarks, marks: list[TrialMarks], *, uses_areas: bool
    ) -> None:
        """What is sent just before each trial's start would pass for the previous trial's."""
        last = marks[-1]
        shifted = {
            "the document": early.document and not last.document,
            "word boxes": uses_areas and early.has_areas() and not last.has_areas(),
            "a variable": any(
                -1 in values and len(marks) - 1 not in values
                for values in self._own_values.values()
            ),
        }
        if found := [what for what, is_shifted in shifted.items() if is_shifted]:
            refuse(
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

    def _tell_of_near_misses(self, key: str, found: dict[int, re.Match[str]], what: str) -> None:
        # Messages that start with the pattern's own first word were surely meant to match it.
        keyword = re.match(r"\^?([A-Za-z_]{3,}) ", getattr(self._patterns, key))
        if keyword:
            start = f"{keyword[1].lower()} "
            rows = (row for row in self._other_rows if row not in found)
            if lost := [self._texts[r] for r in rows if self._texts[r].lower().startswith(start)]:
                # One that names a mention is an answer: without it, windows and scores change.
                answers = [text for text in lost if re.match(r"\S+\s+\S*\d", text)]
                report = refuse if answers and found else warn
                report(
                    f'{self._path}: {len(lost)} messages such as "{(answers or lost)[0][:80]}" '
                    f"do not match `{key}` under [messages], and cannot be counted. If they "
                    f"are {what}, widen the pattern; if not, write its first word as (?:WORD)."
                )
