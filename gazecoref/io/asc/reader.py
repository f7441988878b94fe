"""From the bytes of an ASC file to a Recording, with an account of what was lost."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gazecoref.core.recording import (
    BUTTON_COLUMNS,
    INPUT_COLUMNS,
    UNKNOWN_TIME,
    Block,
    Recording,
    sample_periods,
)
from gazecoref.errors import InputError
from gazecoref.io.asc.events import BLINK, FIXATION, SACCADE, WHOLE_EVENT, Table, settle_units
from gazecoref.io.asc.lines import BATCH_BYTES, PADDING, LineReader, Lines
from gazecoref.io.asc.parser import Parser
from gazecoref.io.assembly import assemble, check_events, check_sample_values

_FIELD_WIDTH = 7
_WHOLE_ENDING = re.compile(
    rb"(TRIAL_RESULT -?[0-9]|TRIAL OK|stop_trial|\r|^END.*(EVENTS|RES(\s+(\d+\.\d\d|\.)){2}))$"
)
_FIRST_WORDS = (b"MSG", b"START", b"END", b"INPUT", b"BUTTON")
# Fewer or more may be the beginning of a line that has its measures again in pixels.
_HREF_EVENT_FIELDS = (5, 11, 17)


def read_asc(
    chunks: Iterator[bytes],
    name: str,
    *,
    samples: bool = True,
    encoding: str | None = None,
    file_bytes: int = 0,
) -> Recording:
    """Read a file that comes in pieces. Knowing its size spares copying the samples."""
    reader = LineReader(chunks, name, encoding)
    parser = Parser(samples=samples, file_bytes=file_bytes)
    for lines in reader:
        parser.read(lines)
        check_events(name, parser.other_lines, parser.other_bytes)
        check_sample_values(name, parser.samples.size)
        if len(lines.text) > BATCH_BYTES:
            _refuse_other_formats(parser, name)
    losses = _read_last_line(parser, reader.rest, reader.number)
    if len(damaged := parser.events.drop_damaged()):
        parser.skip(len(damaged), int(damaged[0]))
    _refuse_other_formats(parser, name)

    events = parser.events.tables(parser.event_layouts)
    blocks = _finished_blocks(parser, events)
    columns = parser.samples.finish(blocks)
    losses += _losses(parser, blocks, columns.get("time"))
    losses += _restore_lost_starts(events, blocks)
    for row, more in parser.continuations.items():
        parser.message_texts[row] = b"\n".join([parser.message_texts[row], *more])
    return assemble(
        name,
        file_format="asc",
        header=b"\n".join(parser.header),
        samples=columns,
        fixations=events[FIXATION],
        saccades=events[SACCADE],
        blinks=events[BLINK],
        message_times=parser.message_times,
        message_texts=parser.message_texts,
        blocks=blocks,
        inputs=dict(zip(INPUT_COLUMNS, zip(*parser.inputs, strict=True), strict=False)),
        buttons=dict(zip(BUTTON_COLUMNS, zip(*parser.buttons, strict=True), strict=False)),
        losses=losses,
        encoding=reader.encoding,
    )


def _refuse_other_formats(parser: Parser, name: str) -> None:
    if parser.message_times or parser.blocks or len(parser.events) or parser.inputs:
        return
    # Other programs' tables of numbers look like samples without flags, but have a heading.
    if parser.found_samples and (b".." in parser.last_sample or not parser.skipped):
        return
    if parser.last_sample and parser.skipped == parser.sample_lines:
        raise InputError(
            f"{name}: has rows of numbers, but no flags or SAMPLES line, so their columns are "
            "unknown. Read the EDF file itself, or convert it again with events."
        )
    raise InputError(
        f"{name}: is not an EyeLink recording: it has no messages, events or samples. Give an "
        "EDF file or the text that edf2asc makes of it, saved as UTF-8."
    )


def _read_last_line(parser: Parser, line: bytes, number: int) -> list[str]:
    """Read a line that has no line end, unless it was cut short."""
    if not line.strip():
        return []
    if line.endswith(b"\r") or not _is_cut(line, parser):
        before = parser.skipped, parser.first_skipped
        parser.read(Lines(line + b"\n" + PADDING, number))
        if parser.skipped == before[0]:
            is_doubtful = line.startswith((b"MSG", b"INPUT", b"END")) and not _WHOLE_ENDING.search(
                line
            )
            doubt = f"line {number:,}, the last, has no line end: it may be cut short."
            return [doubt] if is_doubtful else []
        parser.skipped, parser.first_skipped = before
    return [f"the file is cut off in line {number:,}, whose {len(line)} bytes were dropped."]


def _is_cut(line: bytes, parser: Parser) -> bool:
    tokens = line.split()
    if line[:1].isdigit():
        return not parser.last_sample or _ending(tokens) != _ending(parser.last_sample.split())
    if line.startswith((b"EFIX", b"ESAC", b"EBLI")):
        if parser.event_layouts[-1].units == "href" and len(tokens) not in _HREF_EVENT_FIELDS:
            return True
        ends_early = b"\t " in line and len(line.rpartition(b"\t")[2]) < _FIELD_WIDTH
        return ends_early or not re.match(WHOLE_EVENT.encode(), line)
    if tokens[0] in (b"SFIX", b"SSACC", b"SBLINK", b"END"):
        return len(tokens) < 3
    # Other lines do not show whether they are whole. A file that ends inside a block was cut.
    in_block = bool(parser.blocks) and not parser.blocks[-1].complete
    if tokens[0] == b"MSG":
        # Half a letter would also make the rest of the file look like another encoding.
        in_letter = line.decode(errors="replace").endswith("\N{REPLACEMENT CHARACTER}")
        return len(tokens) < 3 or in_letter or (in_block and not _WHOLE_ENDING.search(line))
    return in_block or line.startswith(b"START") or any(w.startswith(line) for w in _FIRST_WORDS)


def _ending(tokens: list[bytes]) -> tuple[int, int]:
    """Return the number of fields, and the length of the last without its whole digits."""
    return len(tokens), len(tokens[-1].lstrip(b"-0123456789"))


def _finished_blocks(parser: Parser, events: dict[str, Table]) -> list[Block]:
    """Give blocks their events' units, and end one with no END at its last sample or event."""
    units = settle_units(events, parser.event_layouts)
    last_ends = np.zeros(len(units))
    for table in events.values():
        np.fmax.at(last_ends, table.pop("layout"), table["end"])
    return [
        block._replace(
            event_units=own_units,
            end=block.end if block.complete else max(block.start, block.end, last_end),
        )
        for block, own_units, last_end in zip(parser.blocks, units[1:], last_ends[1:], strict=True)
    ]


def _losses(parser: Parser, blocks: list[Block], time: NDArray | None) -> Iterator[str]:
    if blocks and not blocks[-1].complete:
        yield (
            f"the recording breaks off at {blocks[-1].end:.0f} ms, with no END to block "
            f"{len(blocks)}. All before that was read; if the EDF file has more, read that."
        )
    if parser.skipped:
        yield (
            f"left out {parser.skipped:,} line(s), damaged or of no known kind; the first is line "
            f"{parser.first_skipped:,}. Read the EDF file, or convert it again."
        )
    if unknown := parser.unknown_keywords:
        yield (
            f"{len(unknown):,} SAMPLES or EVENTS line(s) have an unknown word, first "
            f"{unknown[0][:30].decode('latin-1')!r}, so units, eyes or columns may be wrong. "
            "Read the EDF file, or convert it again."
        )
    if parser.samples.unnamed_fields:
        yield (
            "some samples have other fields than a SAMPLES line declares. Their time, position "
            "and pupil were read, and the rest was left out."
        )
    if parser.side_is_unknown:
        yield "the file does not say which eye its samples are from. They are given as left."
    if time is not None and len(back := np.flatnonzero(time[1:] < time[:-1])):
        yield (
            f"the samples' time runs backwards in {len(back):,} place(s), first after "
            f"{time[back[0]]:.0f} ms. They were kept in the order of the file."
        )


def _restore_lost_starts(events: dict[str, Table], blocks: list[Block]) -> Iterator[str]:
    """Where a fixation's start record is lost, edf2asc writes the start of the one before.

    It really began just after the saccade before it, or with its block.
    """
    fixations, saccades = events[FIXATION], events[SACCADE]
    eye, start, end = fixations["eye"], fixations["start"], fixations["end"]
    order = np.argsort(eye, kind="stable")
    is_same = (np.diff(eye[order]) == 0) & (np.diff(start[order]) == 0)
    is_lost = is_same & (np.diff(end[order]) > 0) & (start[order][1:] != UNKNOWN_TIME)
    rows, earlier = order[1:][is_lost], order[:-1][is_lost]
    if not len(rows):
        return
    first = start[rows].min()
    periods = sample_periods(end[rows], blocks)
    for side in np.unique(eye[rows]):
        own = eye[rows] == side
        landings = saccades["end"][saccades["eye"] == side]
        openings = [-np.inf, *(block.start for block in blocks)]
        onsets = np.sort(np.append(landings + sample_periods(landings, blocks), openings))
        latest = onsets[onsets.searchsorted(end[rows[own]], side="right") - 1]
        start[rows[own]] = np.where(latest > end[earlier[own]], latest, np.nan)
    fixations["duration"][rows] = end[rows] - start[rows] + periods
    yield (
        f"{len(rows):,} fixation(s) are written with the same start as the one before, first "
        f"{first:.0f} ms. Each was given the start that the saccade before it shows, or none."
    )
