"""Converts one recording. Its files are written elsewhere, and moved into place when whole."""

import json
import re
import uuid
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from gazecoref.errors import InputError, InputWarning
from gazecoref.io import bids, parquet
from gazecoref.io.output import write_csv, write_text
from gazecoref.io.recordings import check_encoding, read
from gazecoref.io.source import MAX_RECORDING_BYTES, format_suffix, joined, read_chunks
from gazecoref.recording import ALL_TABLES, Recording

_DESCRIPTION = "metadata.json"


@dataclass(frozen=True)
class ReadOptions:
    events_only: bool = False
    detect_events: bool = False
    encoding: str | None = None

    def __post_init__(self) -> None:
        check_encoding(self.encoding)


class Task(NamedTuple):
    """`name` is the path as the user gave it. `scratch` is a folder beside `output`."""

    name: str
    file: Path
    output: Path
    scratch: Path
    to: str
    reading: ReadOptions
    writing: Any


class Outcome(NamedTuple):
    status: str
    notes: list[str]
    samples: int | None = None
    fixations: int | None = None


def attempt(task: Task) -> Outcome:
    """Return how it went, and never raise. A task whose worker died can simply be run again."""
    staged = task.scratch / uuid.uuid4().hex[:8] / task.output.name
    try:
        earlier = _earlier_files(task)
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            outcome = _to_asc(task, staged) if task.to == "asc" else _to_tables(task, staged)
        _publish(staged, task.output, earlier)
    except InputError as error:
        outcome = Outcome("failed", [str(error)])
    except OSError as error:
        cause = error.strerror or error
        outcome = Outcome("failed", [f"{task.file}: {task.output} cannot be written ({cause})."])
    except Exception as error:
        outcome = Outcome("failed", [f"{task.file}: cannot be converted ({error!r})."])
    # Whichever way a note names the file, the user reads the path as it was given.
    named = re.compile(f"^({re.escape(str(task.file))}|{re.escape(task.file.name)})(?=[:,])")
    return outcome._replace(notes=[named.sub(lambda _: task.name, n) for n in outcome.notes])


def _to_asc(task: Task, staged: Path) -> Outcome:
    from gazecoref.io.edf import is_edf, write_asc

    losses: list[str] = []
    chunks = read_chunks(task.file, limit=MAX_RECORDING_BYTES, losses=losses)
    data = b"" if task.file.is_dir() else joined(chunks)
    if not is_edf(data) and format_suffix(task.file) != ".edf":
        raise InputError(f"{task.file}: is no EDF file, and only those can be converted to ASC.")
    notes = write_asc(data, task.name, staged, task.writing)
    return Outcome("ok", notes + [f"{task.file}: {loss}" for loss in losses])


def _to_tables(task: Task, staged: Path) -> Outcome:
    recording = _read(task.file, task.reading)
    if task.to == "bids":
        bids.write_bids(recording, staged, task.writing)
    else:
        write_text(json.dumps(recording.metadata, indent=2) + "\n", staged / _DESCRIPTION)
    if task.to == "parquet":
        parquet.write_parquet(recording, staged)
    for name in ALL_TABLES if task.to == "csv" else ():
        write_csv(getattr(recording, name), staged / f"{name}.csv")
    notes = recording.metadata["warnings"]
    return Outcome("ok", notes, len(recording.samples), len(recording.fixations))


def _read(file: Path, options: ReadOptions) -> Recording:
    needs_samples = options.detect_events or not options.events_only
    recording = read(file, samples=needs_samples, encoding=options.encoding)
    if not options.detect_events:
        return recording
    from gazecoref.gaze.events import detect_events

    recording = detect_events(recording)
    if options.events_only:
        return replace(recording, samples=recording.samples.loc[[], ["time"]])
    return recording


def _earlier_files(task: Task) -> Iterable[Path]:
    """Return the files of an earlier conversion. Those of another program are never replaced."""
    if task.to == "bids":
        return bids.earlier_files(task.output, task.writing.task)
    if task.to == "asc":
        files = [task.output]
        beginning = _beginning(task.output)
        has_no_header = task.writing.samples_only and (beginning[:1].isdigit() or not beginning)
        are_ours = b"using gazecoref" in beginning.partition(b"\n")[0] or has_no_header
    else:
        description = task.output / _DESCRIPTION
        files = [description, *(task.output / f"{name}.{task.to}" for name in ALL_TABLES)]
        are_ours = b'"tracker_version"' in _beginning(description)
    files = [file for file in files if file.exists()]
    if files and not are_ours:
        raise InputError(
            f"{task.file}: would replace {files[0]}, which may be another program's. "
            "Choose another --out, or remove it."
        )
    return files


def _beginning(file: Path) -> bytes:
    if not file.is_file():
        return b""
    with file.open("rb") as opened:
        return opened.read(4096)


def _publish(staged: Path, output: Path, earlier: Iterable[Path]) -> None:
    """Move new output into place. Old tables go first, so that old and new never lie together."""
    if staged.is_file() or not output.exists():
        staged.replace(output)
        return
    # The JSON files say whose the tables are, so they go last and come first.
    for file in sorted(earlier, key=_is_json):
        file.unlink()
    for file in sorted(staged.rglob("*"), key=_is_json, reverse=True):
        if file.is_file():
            target = output / file.relative_to(staged)
            target.parent.mkdir(exist_ok=True)
            file.replace(target)


def _is_json(file: Path) -> bool:
    return file.suffix == ".json"
