"""Converts a batch of recordings. One bad file does not stop the others."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import pandas as pd

from gazecoref._util.parallel import cores, map_tasks
from gazecoref._util.spelling import as_on_disk
from gazecoref.core.recording import ALL_TABLES, Recording
from gazecoref.errors import InputError, held_warnings, warn
from gazecoref.gaze.events import detect_events
from gazecoref.io.bids.names import BidsName, bids_name, name_clashes
from gazecoref.io.bids.writer import BidsOptions, describe_dataset, earlier_files, write_bids
from gazecoref.io.files import (
    MAX_RECORDING_BYTES,
    StrPath,
    check_encoding,
    check_size,
    files_in,
    find_files,
    format_stem,
    format_suffix,
    joined,
    natural_order,
    output_stems,
    read_chunks,
)
from gazecoref.io.output import refuse_overwriting, write_csv, write_text
from gazecoref.io.output_folder import Origin, OutputFolder, file_hash, text_hash
from gazecoref.io.parquet import stored_folder, write_parquet
from gazecoref.io.recordings import TRACKER_SUFFIXES, read

if TYPE_CHECKING:  # The EDF package imports Numba, which takes a while.
    from gazecoref.io.edf import AscOptions


_FORMATS = ("parquet", "csv", "asc", "bids")
_METADATA_FILE = "metadata.json"


@dataclass(frozen=True)
class ReadOptions:
    """The switches of every format but ASC, which is written straight from the EDF."""

    events_only: bool = False
    detect_events: bool = False
    encoding: str | None = None

    def __post_init__(self) -> None:
        check_encoding(self.encoding)


class Target(NamedTuple):
    """A format, and the switches that apply to it."""

    format: str
    reading: ReadOptions = ReadOptions()
    asc: "AscOptions | None" = None
    bids: BidsOptions | None = None


class Conversion(NamedTuple):
    """One recording's job. `file` and `folder` are absolute, for workers on a cluster."""

    given: Path  # The recording's path as the user gave it.
    file: Path
    folder: Path
    output: Path  # Within `folder`.
    bids_name: BidsName | None
    target: Target
    force: bool


class Outcome(NamedTuple):
    status: Literal["ok", "failed", "skipped"]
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
    force: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Convert recordings to another format. A file that fails does not stop the others.

    Parameters
    ----------
    files : path or iterable of paths
        Files, folders or wildcards.
    to : {"parquet", "csv", "asc", "bids"}
        The format to write.
    out : path
        The folder to write to.
    jobs : int
        How many files to convert at once.
    scheduler : str, optional
        The address of a Dask scheduler whose workers are to do the work.
    force : bool
        Replace another recording's output, or an edited or foreign file, instead of failing.
    **options
        The switches of `gazecoref convert`, such as `events_only=True`.

    Returns
    -------
    pandas.DataFrame
        A row per file: `file`, `status` (ok, warning, failed or skipped), `output`, `samples`,
        `fixations` and `message`. Each message is also an InputWarning.

    Examples
    --------
    >>> gazecoref.convert("p01.edf", "csv", "tables")[["file", "status"]]
          file status
    0  p01.edf     ok
    """
    target = checked_target(to, options)
    given = [files] if isinstance(files, str | os.PathLike) else list(files)
    if not given:
        raise InputError("There is nothing to convert. Give files, folders or wildcards.")
    inputs = find_inputs(given, (".edf",) if to == "asc" else TRACKER_SUFFIXES)

    suffix = ".asc" if to == "asc" else ""
    if target.bids:
        bids_names = {file: bids_name(file, target.bids.task) for file in inputs.files}
        clashes = name_clashes(bids_names, Path(out))
        outputs = {file: name.folder for file, name in bids_names.items() if file not in clashes}
    else:
        bids_names, clashes = {}, {}
        names = [stem + suffix for stem in output_stems(inputs.files, by_origin=True)]
        outputs = dict(zip(inputs.files, map(Path, names), strict=True))
    paths = {Path(out, output) for output in outputs.values()}
    existing = [path for output in paths if output.is_dir() for path in output.rglob("*")]
    refuse_overwriting([out, *paths, *existing], inputs.files)

    folder = OutputFolder(out).path.absolute()
    conversions = [
        Conversion(file, file.absolute(), folder, output, bids_names.get(file), target, force)
        for file, output in outputs.items()
    ]
    with cores(jobs):
        outcomes = list(
            map_tasks(_attempt, conversions, description="Converting", scheduler=scheduler)
        )
    rows = []
    for (file, output), outcome in zip(outputs.items(), outcomes, strict=True):
        is_renamed = not target.bids and output.name != format_stem(file) + suffix
        if is_renamed and outcome.status == "ok":
            outcome.notes.append(f"{file}: another input has its name, so it became {output}.")
        rows.append(_row(file, outcome, Path(out, output)))
    for file, reason in inputs.passed_over.items():
        rows.append(_row(file, Outcome("skipped", [f"{file}: {reason}"])))
    for file, reason in (inputs.missing | clashes).items():
        rows.append(_row(file, Outcome("failed", [f"{file}: {reason}"])))

    summary = pd.DataFrame(rows).astype({"output": "str", "samples": "Int64", "fixations": "Int64"})
    if target.bids and summary["output"].notna().any():
        describe_dataset(Path(out))
    for message in filter(None, summary["message"]):
        warn(message)
    return summary


def checked_target(to: str, options: dict[str, Any]) -> Target:
    """Return a format with its switches. One that would do nothing is refused."""
    if to not in _FORMATS:
        raise InputError(f"{to!r} is no format to convert to. Use {', '.join(_FORMATS)}.")

    def fitting(kind: type) -> dict[str, Any]:
        return {field.name: options[field.name] for field in fields(kind) if field.name in options}

    def refuse_others(*known: dict[str, Any]) -> None:
        if unknown := set(options).difference(*known):
            raise InputError(f"--{min(unknown).replace('_', '-')} does not apply to --to {to}.")

    if to == "asc":
        from gazecoref.io.edf import AscOptions

        refuse_others(fitting(AscOptions))
        return Target(to, asc=AscOptions(**options))
    for_bids = fitting(BidsOptions) if to == "bids" else {}
    refuse_others(fitting(ReadOptions), for_bids)
    reading = ReadOptions(**fitting(ReadOptions))
    if to != "bids":
        return Target(to, reading)
    if reading.events_only:
        raise InputError("--events-only does not apply to --to bids, which requires samples.")
    return Target(to, reading, bids=BidsOptions(**for_bids))


def _row(file: Path, outcome: Outcome, output: Path | None = None) -> dict[str, object]:
    return {
        "file": str(file),
        "status": "warning" if outcome.status == "ok" and outcome.notes else outcome.status,
        "output": str(output) if outcome.status == "ok" else None,
        "samples": outcome.samples,
        "fixations": outcome.fixations,
        "message": "\n".join(outcome.notes),
    }


def _attempt(job: Conversion) -> Outcome:
    """Return how it went, and never raise. A job whose worker died can simply be run again."""
    try:
        outcome = _replace_output(job)
    except InputError as error:
        outcome = Outcome("failed", [str(error)])
    except OSError as error:
        output, cause = job.folder / job.output, error.strerror or error
        outcome = Outcome("failed", [f"{job.file}: {output} cannot be written ({cause})."])
    except Exception as error:
        outcome = Outcome("failed", [f"{job.file}: cannot be converted ({error!r})."])
    # Whichever way a note names the file, the user reads the path as it was given.
    named = re.compile(f"^({re.escape(str(job.file))}|{re.escape(job.file.name)})(?=[:,])")
    notes = [named.sub(lambda _: str(job.given), note) for note in outcome.notes]
    return outcome._replace(notes=notes)


def _replace_output(job: Conversion) -> Outcome:
    folder, origin = OutputFolder(job.folder, force=job.force), _origin(job.file)
    names = {file.as_posix() for file in _own_files(job)}
    if job.bids_name:
        # What looks like a part of sub-01 may be the whole of another recording, sub-01_run-2.
        origin = origin._replace(name=job.bids_name.stem)
        entries = folder.entries().items()
        names -= {name for name, entry in entries if entry.origin.name != origin.name}
    planned = dict.fromkeys(names, origin)
    folder.check(planned)
    write = _write_asc if job.target.asc else _write_tables
    with (
        held_warnings() as folder_notes,
        folder.replacing(planned, others=origin) as stage,
        held_warnings(),  # The reader's warnings are already among the outcome's notes.
    ):
        outcome = write(job, stage / job.output)
    return outcome._replace(notes=outcome.notes + folder_notes)


def _own_files(job: Conversion) -> list[Path]:
    """Return the files, within the folder, that this conversion writes or makes outdated."""
    if job.bids_name:
        files = earlier_files(job.folder / job.output, job.bids_name)
        return [file.relative_to(job.folder) for file in files]
    if job.target.asc:
        return [job.output]
    tables = [job.output / f"{name}.{job.target.format}" for name in ALL_TABLES]
    return [job.output / _METADATA_FILE, *tables]


def _origin(recording: Path) -> Origin:
    """Nobody edits a recording, so other content is another recording, even at the same path."""
    try:
        check_size(recording, MAX_RECORDING_BYTES)
        files = sorted(recording.glob("*.parquet")) if recording.is_dir() else [recording]
        hashes = " ".join(file_hash(file) for file in files if file.is_file())
    except OSError as error:
        raise InputError(
            f"{recording}: cannot be read ({error.strerror}). Check the path and its permissions."
        ) from error
    # Its name is not kept: it may be a person's, which a BIDS label hides.
    return Origin("convert", "", content=text_hash(hashes) if hashes else "")


def _write_asc(job: Conversion, output: Path) -> Outcome:
    from gazecoref.io.edf import is_edf, write_asc

    losses: list[str] = []
    chunks = read_chunks(job.file, limit=MAX_RECORDING_BYTES, losses=losses)
    data = b"" if job.file.is_dir() else joined(chunks)
    if not is_edf(data) and format_suffix(job.file) != ".edf":
        raise InputError(f"{job.file}: is no EDF file, and only those can be converted to ASC.")
    notes = write_asc(data, str(job.given), output, job.target.asc)
    return Outcome("ok", notes + [f"{job.file}: {loss}" for loss in losses])


def _write_tables(job: Conversion, output: Path) -> Outcome:
    recording = _read(job.file, job.target.reading)
    notes = list(recording.metadata["warnings"])
    if job.bids_name and job.target.bids:
        notes += write_bids(recording, output, job.bids_name, job.target.bids)
    else:
        write_text(json.dumps(recording.metadata, indent=2) + "\n", output / _METADATA_FILE)
    if job.target.format == "parquet":
        write_parquet(recording, output)
    elif job.target.format == "csv":
        for name in ALL_TABLES:
            write_csv(getattr(recording, name), output / f"{name}.csv")
    return Outcome("ok", notes, len(recording.samples), len(recording.fixations))


def _read(file: Path, options: ReadOptions) -> Recording:
    needs_samples = options.detect_events or not options.events_only
    recording = read(file, samples=needs_samples, encoding=options.encoding)
    if not options.detect_events:
        return recording
    recording = detect_events(recording)
    if options.events_only:
        return replace(recording, samples=recording.samples.loc[[], ["time"]])
    return recording


class Inputs(NamedTuple):
    """`passed_over` and `missing` give the reason for each path that is not read."""

    files: list[Path]
    passed_over: dict[Path, str]
    missing: dict[Path, str]


def find_inputs(given: Iterable[StrPath], suffixes: tuple[str, ...]) -> Inputs:
    """Expand folders, and the wildcards that Windows leaves to the program. No file comes twice."""
    passed_over: dict[Path, str] = {}

    def without_twins(path: Path) -> list[Path]:
        found = _recordings_at(path, suffixes)
        originals = {_twin_key(file): file for file in found if format_suffix(file) == ".edf"}
        kept = []
        for file in found:
            if format_suffix(file) != ".edf" and _twin_key(file) in originals:
                passed_over[file] = f"{originals[_twin_key(file)].name} is read in its place."
            else:
                kept.append(file)
        return kept

    files, fruitless = find_files(given, contents=without_twins)
    missing = {}
    for path in map(Path, fruitless):
        if os.path.isdir(path):  # noqa: PTH112 (pathlib's raises for a name that is too long)
            missing[path] = f"the folder has no {' or '.join(suffixes)} file. Check the path."
        else:
            missing[path] = "there is no such file. Check the path."
    chosen = set(map(os.path.realpath, files))
    unread = {
        file: why for file, why in passed_over.items() if os.path.realpath(file) not in chosen
    }
    return Inputs(files, unread, missing)


def _recordings_at(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    if path.is_dir() and (found := files_in(path, suffixes)):
        return sorted(found, key=natural_order)
    if format_suffix(path) not in suffixes and (folder := stored_folder(path)):
        return [folder]
    return [] if path.is_dir() else [path]


def _twin_key(path: Path) -> tuple[Path, str]:
    return path.parent, as_on_disk(format_stem(path))
