"""Reads the lines of an ASC file in order, and keeps track of the block that they are in."""

import math
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gazecoref.core.recording import Block
from gazecoref.io.asc.events import EventLayout, EventLines
from gazecoref.io.asc.layout import NUMBER, TIME, SampleFormat, eyes_named, number
from gazecoref.io.asc.lines import Lines, Rows
from gazecoref.io.asc.samples import SampleColumns
from gazecoref.io.assembly import eyes_label

_SAMPLE = re.compile(rb"(%b)(?:[ \t]+(?:%b)(?!\S)){3}" % (TIME.pattern, NUMBER.pattern))
_MESSAGE = re.compile(rb"MSG[ \t]+(%b)(?:\s|$)" % TIME.pattern)
_OWN_LINE = re.compile(rb"(MSG|START|END|SAMPLES|EVENTS|INPUT|BUTTON)\t|\*\* CONVERTED")
_EVENT_STARTS = (b"SFIX", b"SSAC", b"SBLI")
_EVENT_ENDS = (b"EFIX", b"ESAC", b"EBLI")
_UNITS = {b"GAZE": "gaze", b"HREF": "href", b"PUPIL": "raw"}
_KEYWORDS = {*_UNITS, b"LEFT", b"RIGHT", b"VEL", b"RES", b"INPUT", b"HTARGET"}
_SETTINGS = {b"RATE", b"TRACKING", b"FILTER"}
_PUPIL_UNITS = {b"AREA": "area", b"DIAMETER": "diameter"}
_SAMPLE_NEAR_MESSAGE_MS = 60_000
_LINES_TO_INFER_FROM = 200


class Parser:
    """What has been read so far. Lines that fit nothing are counted, and never stop the rest."""

    def __init__(self, *, samples: bool, file_bytes: int) -> None:
        self.header: list[bytes] = []
        self.message_times: list[float] = []
        self.message_texts: list[bytes] = []
        self.continuations: dict[int, list[bytes]] = {}
        self.blocks: list[Block] = []
        self.inputs: list[tuple[float, ...]] = []
        self.buttons: list[tuple[float, ...]] = []
        self.samples = SampleColumns(file_bytes)
        self.events = EventLines()
        # The first is for events before any block; the rest go with `blocks`.
        self.event_layouts = [EventLayout()]
        self.layout = SampleFormat()
        self.last_sample = b""
        self.sample_lines = 0
        self.other_lines = self.other_bytes = 0
        self.found_samples = False
        self.side_is_unknown = False
        self.unknown_keywords: list[bytes] = []
        self.skipped = 0
        self.first_skipped = math.inf
        self._keep_samples = samples
        self._message_line = -1

    def read(self, lines: Lines) -> None:
        """Read a batch: first the few lines that are not samples, then the samples in runs."""
        is_sample = lines.bytes[lines.starts] - ord("0") < 10
        rows = np.flatnonzero(~is_sample)
        rows = rows[~lines.start_with(rows, *_EVENT_STARTS)]
        is_event = lines.start_with(rows, *_EVENT_ENDS)
        event_rows, rows = rows[is_event], rows[~is_event]
        layouts = [(0, self.layout)]
        first_block = len(self.blocks) - 1
        block_rows = [0]
        self._continue_message(lines, 0, is_sample)
        for row, line in zip(rows.tolist(), lines.take(rows), strict=True):
            if found := _MESSAGE.match(line):
                self.message_times.append(number(found[1]))
                self.message_texts.append(line[found.end() :])
                self._message_line = lines.number + row
                self._continue_message(lines, row + 1, is_sample)
                continue
            tokens = line.split()
            try:
                self._HANDLERS[line[: len(tokens[0])]](self, tokens)
            except (LookupError, ValueError):
                self._read_text(line, lines.number + row)
                self._continue_message(lines, row + 1, is_sample)
                continue
            if tokens[0] == b"START":
                block_rows.append(row)
            if self.layout is not layouts[-1][1]:
                layouts.append((row, self.layout))

        own_layouts = first_block + np.searchsorted(block_rows, event_rows, side="right")
        self.events.add(lines, event_rows, own_layouts)
        sample_rows = np.flatnonzero(is_sample)
        self.sample_lines += len(sample_rows)
        self._count_others(lines, np.flatnonzero(~is_sample))
        for block, own in enumerate(_split(sample_rows, block_rows), first_block):
            self._note_last_sample(lines, own, block)
        self._read_runs(lines, sample_rows, layouts)

    def _count_others(self, lines: Lines, rows: Rows) -> None:
        lengths = lines.ends[rows] - lines.starts[rows]
        lengths = lengths[lengths > len(b"\r")]
        self.other_lines += len(lengths)
        self.other_bytes += int(lengths.sum())

    def _read_runs(
        self, lines: Lines, sample_rows: Rows, layouts: list[tuple[int, SampleFormat]]
    ) -> None:
        """Parse the samples of neighbouring blocks together where their layout is the same."""
        runs: list[tuple[SampleFormat, list[Rows]]] = []
        parts = _split(sample_rows, [row for row, _ in layouts])
        for (_, layout), own in zip(layouts, parts, strict=True):
            if len(own):
                if not runs or runs[-1][0] != layout:
                    runs.append((layout, []))
                runs[-1][1].append(own)
        for layout, parts in runs:
            self._read_samples(lines, np.concatenate(parts), layout)

    def _continue_message(self, lines: Lines, row: int, is_sample: NDArray[np.bool_]) -> None:
        """Take the lines after a message that begin with a digit and are no samples."""
        while lines.number + row == self._message_line + 1 and row < len(is_sample):
            if not is_sample[row]:
                return
            line = lines[row]
            if (found := _SAMPLE.match(line)) and (
                b"." in found[0]
                or abs(number(found[1]) - self.message_times[-1]) < _SAMPLE_NEAR_MESSAGE_MS
            ):
                return
            is_sample[row] = False
            self._read_text(line, lines.number + row)
            row += 1

    def _read_text(self, line: bytes, line_number: int) -> None:
        if line_number == self._message_line + 1 and not _OWN_LINE.match(line):
            self.continuations.setdefault(len(self.message_texts) - 1, []).append(line)
            self._message_line = line_number
        elif line.startswith(b"**"):
            self.header.append(line[2:].strip())
        elif line.strip():
            self.skip(1, line_number)

    def skip(self, count: int, line_number: int) -> None:
        """Count lines that are left out."""
        self.skipped += count
        self.first_skipped = min(self.first_skipped, line_number)

    def _note_last_sample(self, lines: Lines, rows: Rows, block: int) -> None:
        """A block with no END lasts until its last sample."""
        for row in rows[::-1]:
            if found := _SAMPLE.match(line := lines[row]):
                self.last_sample = line
                if block >= 0 and not self.blocks[block].complete:
                    self.blocks[block] = self.blocks[block]._replace(end=number(found[1]))
                return

    def _read_samples(self, lines: Lines, rows: Rows, layout: SampleFormat) -> None:
        if layout.keywords is None:
            layout = self._inferred(lines.take(rows[:_LINES_TO_INFER_FROM]), layout)
        if layout.keywords is not None:
            self.found_samples = True
            rows = self.samples.add(lines, rows, layout) if self._keep_samples else rows[:0]
        if len(rows):
            self.skip(len(rows), lines.number + int(rows[0]))

    def _inferred(self, lines: list[bytes], layout: SampleFormat) -> SampleFormat:
        known_eyes = layout.eyes or self.events.eyes()
        # The longest line is the likeliest to have its flags.
        for tokens in sorted(map(bytes.split, lines), key=len, reverse=True):
            if inferred := layout.inferred(tokens, known_eyes):
                self.side_is_unknown |= len(inferred.eyes) == 1 != len(known_eyes)
                return inferred
        return layout

    def _describe_block(self, **facts: Any) -> None:
        if self.blocks:
            self.blocks[-1] = self.blocks[-1]._replace(**facts)

    def _start(self, tokens: list[bytes]) -> None:
        start, eyes = _time(tokens[1]), eyes_named(tokens)
        if not {b"LEFT", b"RIGHT", b"SAMPLES", b"EVENTS"}.issuperset(tokens[2:]):
            raise ValueError(tokens)
        self.blocks.append(Block(start, start, eyes=eyes_label(eyes), complete=False))
        self.event_layouts.append(EventLayout())
        self.layout = SampleFormat(eyes)

    def _end(self, tokens: list[bytes]) -> None:
        end = _time(tokens[1])
        if self.blocks and not self.blocks[-1].complete:
            self._describe_block(end=end, complete=True)

    def _keywords(self, tokens: list[bytes]) -> None:
        units = next((_UNITS[token] for token in tokens if token in _UNITS), None)
        eyes = eyes_named(tokens)
        if not (units or eyes):
            raise ValueError(tokens)
        following = dict(pairwise(tokens))
        facts: dict[str, Any] = {}
        if b"RATE" in following and (rate := _time(following[b"RATE"])) >= 1:
            facts["rate"] = rate
        if b"FILTER" in following:
            facts["filter"] = _time(following[b"FILTER"])
        if b"TRACKING" in following:
            facts["tracking"] = following[b"TRACKING"].decode("ascii")
        known = _KEYWORDS | {w for pair in following.items() if pair[0] in _SETTINGS for w in pair}
        if unknown := [token for token in tokens[1:] if token not in known]:
            self.unknown_keywords.append(unknown[0])
        if tokens[0] == b"EVENTS":
            self.event_layouts[-1] = self.event_layouts[-1]._replace(units=units)
        else:
            eyes = eyes or self.layout.eyes
            self.layout = self.layout._replace(eyes=eyes, keywords=frozenset(tokens))
            facts["sample_units"] = units
        # Of the eyes that START names, the converter may have been asked for one only.
        if eyes and (tokens[0] == b"SAMPLES" or self.layout.keywords is None):
            facts["eyes"] = eyes_label(eyes)
        self._describe_block(**facts)

    def _pupil(self, tokens: list[bytes]) -> None:
        self._describe_block(pupil_units=_PUPIL_UNITS[tokens[1]])

    def _prescaler(self, tokens: list[bytes]) -> None:
        divisor = max(_time(tokens[1]), 1)
        if tokens[0] == b"VPRESCALER":
            self.layout = self.layout._replace(velocity_prescaler=divisor)
        else:
            self.layout = self.layout._replace(prescaler=divisor)
            self.event_layouts[-1] = self.event_layouts[-1]._replace(prescaler=divisor)

    def _input(self, tokens: list[bytes]) -> None:
        time, value = map(_time, tokens[1:])
        self.inputs.append((time, value))

    def _button(self, tokens: list[bytes]) -> None:
        time, button, pressed = map(_time, tokens[1:])
        self.buttons.append((time, button, pressed))

    # Each raises a ValueError or a LookupError for a line that only begins like its kind.
    _HANDLERS: ClassVar[dict[bytes, Callable[["Parser", list[bytes]], None]]] = {
        b"START": _start,
        b"END": _end,
        b"SAMPLES": _keywords,
        b"EVENTS": _keywords,
        b"PUPIL": _pupil,
        b"PRESCALER": _prescaler,
        b"VPRESCALER": _prescaler,
        b"INPUT": _input,
        b"BUTTON": _button,
    }


def _time(token: bytes) -> float:
    """Return a time or another number that is never negative or missing."""
    if not TIME.fullmatch(token):
        raise ValueError(token)
    return number(token)


def _split(rows: Rows, starts: list[int]) -> list[Rows]:
    bounds = [*np.searchsorted(rows, starts).tolist(), len(rows)]
    return [rows[start:end] for start, end in pairwise(bounds)]
