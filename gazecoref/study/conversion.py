"""Converts a batch of recordings. One bad file does not stop the others."""

import json
import os
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from gazecoref.errors import InputError, InputWarning
from gazecoref.io import bids, parquet
from gazecoref.io.output import refuse_overwriting, write_csv, write_text
from gazecoref.io.recordings import TRACKER_SUFFIXES, read
from gazecoref.io.source import (
    MAX_RECORDING_BYTES,
    StrPath,
    format_stem,
    format_suffix,
    read_chunks,
)
from gazecoref.parallel import map_tasks
from gazecoref.recording import DERIVED_TABLES, STORED_TABLES, Recording
from gazecoref.study.conversion_files import find_inputs, output_names

_OUTPUT_NAMES: dict[str, Callable[[str], str]] = {
    "parquet": "{}.parquet".format,
    "csv": "{}".format,
    "asc": "{}.asc".format,
    "bids": bids.subject_folder,
}


@dataclass(frozen=True)
class _ReadOptions:
    events_only: bool = False
    detect_events: bool = False
    encoding: str | None = None


class _Task(NamedTuple):
    name: str
    file: Path
    output: Path
    to: str
    reading: _ReadOptions
    writing: Any


class _Outcome(NamedTuple):
    status: str
    notes: list[str]
    samples: int | None = None
    fixations: int | None = None


def convert(
    files: StrPath | Iterable[StrPath],
    to: str,
    out: StrPath,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Convert recordings to `parquet`, `csv`, `asc` or `bids` in the folder `out`.

    `files` are files, folders or wildcards. `options` are the switches of `gazecoref convert`,
    such as `events_only=True` or `screen_size=(0.53, 0.30)`.

    Returns a row per file: `file`, `status` (ok, warning, failed or skipped), `output`, `samples`,
    `fixations` and `message`. Each message is also an InputWarning; a failed file raises nothing.
    """
    reading, writing = split_options(to, options)
    given = [files] if isinstance(files, str | os.PathLike) else list(files)
    if not given:
        raise InputError("There is nothing to convert. Give files, folders or wildcards.")
    inputs = find_inputs(given, (".edf",) if to == "asc" else TRACKER_SUFFIXES)
    outputs = [Path(out, name) for name in output_names(inputs.files, _OUTPUT_NAMES[to])]
    existing = [path for output in outputs if output.is_dir() for path in output.rglob("*")]
    refuse_overwriting([out, *outputs, *existing], inputs.files)
    if Path(out).is_file():
        raise InputError(f"{out}: is a file. Give a folder as --out.")

    # A worker on a cluster has another working folder.
    tasks = [
        _Task(str(file), file.absolute(), output.absolute(), to, reading, writing)
        for file, output in zip(inputs.files, outputs, strict=True)
    ]
    outcomes = map_tasks(_attempt, tasks, description="Converting", jobs=jobs, scheduler=scheduler)
    rows = []
    for file, output, outcome in zip(inputs.files, outputs, outcomes, strict=True):
        if outcome.status != "failed" and output.name != _OUTPUT_NAMES[to](format_stem(file)):
            outcome.notes.append(f"{file}: another input has its name, so it became {output.name}.")
        rows.append(_row(file, output, outcome))
    for status, reasons in (("skipped", inputs.passed_over), ("failed", inputs.missing)):
        rows += [_row(p, None, _Outcome(status, [f"{p}: {why}"])) for p, why in reasons.items()]
    summary = pd.DataFrame(rows).astype({"output": "str", "samples": "Int64", "fixations": "Int64"})
    if to == "bids" and summary["output"].notna().any():
        bids.describe_dataset(Path(out))
    for message in summary["message"][summary["message"] != ""]:
        warnings.warn(message, InputWarning, stacklevel=2)
    return summary


def _row(file: Path, output: Path | None, outcome: _Outcome) -> dict[str, Any]:
    return {
        "file": str(file),
        "status": "warning" if outcome.status == "ok" and outcome.notes else outcome.status,
        "output": str(output) if outcome.status == "ok" else None,
        "samples": outcome.samples,
        "fixations": outcome.fixations,
        "message": "\n".join(outcome.notes),
    }


def split_options(to: str, options: dict[str, Any]) -> tuple[_ReadOptions, Any]:
    """Return the options for reading and the format's own. One that would do nothing is refused."""
    if to not in _OUTPUT_NAMES:
        raise InputError(f"{to!r} is no format to convert to. Use {', '.join(_OUTPUT_NAMES)}.")
    kind: Any = bids.BidsOptions if to == "bids" else None
    if to == "asc":
        from gazecoref.io.edf import AscOptions as kind
    for_writing = {field.name for field in fields(kind)} if kind else set()
    for_reading = {field.name for field in fields(_ReadOptions)} if to != "asc" else set()
    if unknown := sorted(options.keys() - for_writing - for_reading):
        raise InputError(f"--{unknown[0].replace('_', '-')} does not apply to --to {to}.")
    reading = _ReadOptions(**{name: options[name] for name in options.keys() & for_reading})
    if to == "bids" and reading.events_only:
        raise InputError("--events-only does not apply to --to bids, which requires samples.")
    return reading, kind and kind(**{name: options[name] for name in options.keys() & for_writing})


def _attempt(task: _Task) -> _Outcome:
    try:
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            outcome = _to_asc(task) if task.to == "asc" else _to_tables(task)
    except InputError as error:
        outcome = _Outcome("failed", [str(error)])
    except OSError as error:
        cause = error.strerror or error
        outcome = _Outcome("failed", [f"{task.file}: {task.output} cannot be written ({cause})."])
    except Exception as error:
        outcome = _Outcome("failed", [f"{task.file}: cannot be converted ({error!r})."])
    # Whichever way a note names the file, the user reads the path as it was given.
    named = re.compile(f"^({re.escape(str(task.file))}|{re.escape(task.file.name)})(?=[:,])")
    return outcome._replace(notes=[named.sub(lambda _: task.name, n) for n in outcome.notes])


def _to_asc(task: _Task) -> _Outcome:
    from gazecoref.io.edf import is_edf, write_asc

    losses: list[str] = []
    data = b"".join(read_chunks(task.file, limit=MAX_RECORDING_BYTES, losses=losses))
    if not is_edf(data) and format_suffix(task.file) != ".edf":
        raise InputError(f"{task.file}: is no EDF file, and only those can be converted to ASC.")
    if task.output.is_file():
        with task.output.open("rb") as earlier:
            first_line = earlier.readline(1000)
        has_no_header = task.writing.samples_only and not first_line.startswith(b"**")
        _refuse_replacing(task, not (b"gazecoref" in first_line or has_no_header))
    notes = write_asc(data, task.name, task.output, task.writing)
    return _Outcome("ok", notes + [f"{task.file}: {loss}" for loss in losses])


def _to_tables(task: _Task) -> _Outcome:
    options = task.reading
    needs_samples = options.detect_events or not options.events_only
    recording = read(task.file, samples=needs_samples, encoding=options.encoding)
    if options.detect_events:
        from gazecoref.gaze.events import detect_events

        recording = detect_events(recording)
        if options.events_only:
            recording = replace(recording, samples=recording.samples.loc[[], ["time"]])
    if task.to == "parquet":
        _refuse_replacing(task, task.output.exists() and not parquet.holds_recording(task.output))
        parquet.write_parquet(recording, task.output)
    elif task.to == "csv":
        _write_csv_folder(recording, task)
    else:
        bids.write_bids(recording, task.output, task.writing)
    notes = recording.metadata["warnings"]
    return _Outcome("ok", notes, len(recording.samples), len(recording.fixations))


def _refuse_replacing(task: _Task, is_foreign: bool) -> None:
    if is_foreign:
        raise InputError(
            f"{task.file}: would replace {task.output}, which may be another program's. "
            "Choose another --out, or remove it."
        )


def _write_csv_folder(recording: Recording, task: _Task) -> None:
    names = (*STORED_TABLES, *DERIVED_TABLES)
    tables = {task.output / f"{name}.csv": getattr(recording, name) for name in names}
    description = task.output / "metadata.json"
    is_ours = description.exists() and b'"serial_number"' in description.read_bytes()
    _refuse_replacing(task, not is_ours and any(map(Path.exists, [description, *tables])))
    write_text(json.dumps(recording.metadata, indent=2) + "\n", description)
    for path, table in tables.items():
        write_csv(table, path)
