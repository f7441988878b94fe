"""Reads a study's files onto words, one at a time per worker, and only those that changed."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from gazecoref import gaze
from gazecoref._util.faults import Fault, Faults
from gazecoref._util.parallel import map_tasks
from gazecoref.core.items import ITEM_KEYS, ItemTable
from gazecoref.core.layout import BOXES, Layout
from gazecoref.core.recording import Recording
from gazecoref.core.scanpaths import Scanpaths
from gazecoref.errors import InputError
from gazecoref.gaze.trials.items import named_after_boxes, named_after_items
from gazecoref.gaze.trials.marks import LabMessages, variables_named
from gazecoref.io.files import MAX_RECORDING_BYTES, assumed_encoding, check_size, format_stem
from gazecoref.io.fixation_tables.reader import read_fixation_table
from gazecoref.io.interest_areas import NAMES_A_FILE, areas_and_files, areas_in_messages
from gazecoref.io.recordings import is_recording, read_tables
from gazecoref.io.tables.table import heading_key
from gazecoref.study.config.file import Study
from gazecoref.study.config.settings import StudySettings
from gazecoref.study.output.cache import Cache, Entry, file_hash, key_of, table_hash

_TRIAL_KEYS = ("participant", "document")
# Settings that only later steps read. Any other, also one added later, has files read again.
_LATER_SETTINGS = {
    **dict.fromkeys(("texts", "recordings", "task", "annotations", "cleaning", "exclusion"), True),
    **dict.fromkeys(("benchmark", "output", "stimuli", "collect", "corrections"), True),
    "gaze": {"count", "window", "spillover"},
    "measures": {"regions"},
}
_CACHED_TABLES = ("trials", "fixations", "annotations", "variables", "labels")


class Source(NamedTuple):
    """One file, and all that reading it depends on."""

    path: Path
    name: str  # What results call it.
    participant: str | None  # From the file's name; None where the pattern does not match it.
    settings: StudySettings
    boxes: pd.DataFrame | None  # The study's table of boxes.
    items: ItemTable | None
    area_folder: Path | None
    has_texts: bool  # Not derived: `texts` is left out of the cache key, and this must be in it.


class FileNotes(NamedTuple):
    """What reading a file showed, apart from its trials."""

    sha256: str = ""
    cache_key: str = ""
    name: str = ""  # What results call the file.
    faults: Sequence[Fault] = ()
    matched: Sequence[str] = ()  # The patterns that found a message.
    examples: Sequence[str] = ()  # A message of each of the lab's kinds.
    during_reading: Sequence[tuple[int, str, float, float]] = ()  # See `LabMessages`.
    area_messages: Sequence[str] = ()  # Those that name a file.
    area_hashes: Sequence[tuple[str, str]] = ()  # Each such file, and its SHA-256.


class ReadFile(NamedTuple):
    source: Source
    paths: Scanpaths
    notes: FileNotes

    @property
    def is_table(self) -> bool:
        return not is_recording(self.source.path)


def sources_of(
    study: Study, files: Sequence[Path], boxes: pd.DataFrame | None, items: ItemTable | None = None
) -> list[Source]:
    settings = study.settings
    # Workers need not share this process's working folder.
    paths = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100
    root = os.path.commonpath([path.parent for path in paths])
    folder = study.path(settings.interest_areas)
    return [
        Source(
            path,
            path.relative_to(root).as_posix(),
            _participant(path, settings.participant),
            settings,
            boxes,
            items,
            area_folder=folder and folder.absolute(),
            has_texts=settings.has_texts,
        )
        for path in paths
    ]


def _participant(path: Path, pattern: str | None) -> str | None:
    if pattern is None:
        return format_stem(path)
    if "/" in pattern:
        # The last match is the one nearest the file, whatever the folders above are called.
        matches = list(re.finditer(pattern, path.as_posix()))
        return matches[-1]["participant"] if matches else None
    match = re.search(pattern, format_stem(path)) or re.search(pattern, path.name)
    return match["participant"] if match else None


def read_sources(
    sources: Sequence[Source], cache: Cache, *, scheduler: str | None
) -> Iterator[ReadFile]:
    """Yield each file's trials, in order."""
    task = partial(_read_or_recall, cache)
    found = map_tasks(task, sources, description="Reading", scheduler=scheduler)
    for source, (paths, notes) in zip(sources, found, strict=True):
        yield ReadFile(source, paths, notes)


def recording_trials(source: Source) -> tuple[Scanpaths, FileNotes]:
    """Read one recording. Its samples are let go before this returns."""
    settings, recording = source.settings, _read_recording(source)
    paths = gaze.split_trials(
        recording,
        source.path,
        messages=settings.messages,
        columns=settings.columns,
        participant=source.participant or "",
        eye=settings.gaze.eye,
        name=source.name,
        uses_areas=source.boxes is None,
    )
    if paths.trials.empty:
        return paths, FileNotes()
    paths = _for_its_boxes(_with_item_keys(paths, settings.columns), source)
    with_own_areas = paths.select(~_has_named_boxes(paths.trials, source))
    areas, files = areas_and_files(with_own_areas, source.area_folder)
    sent = with_own_areas.area_messages["text"].unique().tolist() if files else []
    messages = LabMessages(recording, settings.messages)
    notes = FileNotes(
        name=source.name,
        matched=messages.matched_patterns(),
        examples=messages.examples(),
        during_reading=messages.during_reading(paths.trials),
        area_messages=list(filter(NAMES_A_FILE.match, sent)),
        area_hashes=_hashes(files),
    )
    return _placed(replace(paths, area_messages=pd.DataFrame()), source, areas), notes


def table_rows(source: Source) -> pd.DataFrame:
    columns = source.settings.columns
    rows = read_fixation_table(
        source.path,
        columns=columns,
        document_per_trial=not source.has_texts,
        by_item=source.items is not None,
    )
    if heading_key(columns.get("document", "")) == "item" and "item" not in rows:
        rows["item"] = rows["document"]
    pa.default_memory_pool().release_unused()
    return rows


def table_trials(rows: pd.DataFrame, source: Source) -> Scanpaths:
    eye = source.settings.gaze.eye
    paths = gaze.trials_from_table(rows, source.path, eye=eye, name=source.name)
    del rows
    pa.default_memory_pool().release_unused()  # Arrow would keep what the cells took as text.
    return _placed(_for_its_boxes(paths, source), source, {})


def _with_item_keys(paths: Scanpaths, columns: Mapping[str, str]) -> Scanpaths:
    """Give a recording's trials the `item` and `condition` that `[columns]` names."""
    variables = paths.variables
    for key in (key for key in ITEM_KEYS if key in columns):
        if parts := variables_named(columns[key], paths.variables):
            values = paths.variables[parts].dropna()
            joined = pd.Series(map("_".join, values.to_numpy()), values.index, dtype="str")
            variables = variables.assign(**{key: joined})
        elif not columns[key]:
            variables = variables.drop(columns=variables_named(key, variables))
    return replace(paths, variables=variables)


def _for_its_boxes(paths: Scanpaths, source: Source) -> Scanpaths:
    if source.items is None or source.boxes is None:
        return paths
    return named_after_boxes(paths, source.items, source.boxes["document"].unique())


def _placed(paths: Scanpaths, source: Source, areas: Mapping[int, pd.DataFrame]) -> Scanpaths:
    settings = source.settings
    paths = gaze.place(
        paths if settings.source == "auto" else paths.with_trials(source=settings.source),
        source.boxes,
        areas=areas,
        correct_drift=settings.gaze.correct_drift,
        conventions=settings.measures.conventions,
        as_given=settings.keeps_vendors_areas,
        missing_ok=True,  # Other files of the study may have boxes.
    )
    return named_after_items(paths, source.items) if source.items else paths


def _read_recording(source: Source) -> Recording:
    settings, events = source.settings, source.settings.gaze.events
    with_samples = settings.quality.samples or events == "detect"
    recording = read_tables(source.path, samples=with_samples, encoding=settings.encoding)
    if events == "tracker" or (events == "auto" and len(recording.fixations)):
        return recording
    if not with_samples:
        recording = read_tables(source.path, encoding=settings.encoding)
    if recording.samples.empty and events == "auto":
        return recording
    from gazecoref.gaze.events import detect_events

    return detect_events(recording)


def _has_named_boxes(trials: pd.DataFrame, source: Source) -> NDArray[np.bool_]:
    """A table that the study names counts before a recording's own areas."""
    is_named = source.settings.boxes is not None or source.settings.layout.sets_text
    if not is_named or source.boxes is None or "left" not in source.boxes:
        return np.zeros(len(trials), bool)
    listed = source.boxes.filter(_TRIAL_KEYS).drop_duplicates()
    return pd.MultiIndex.from_frame(trials[listed.columns]).isin(pd.MultiIndex.from_frame(listed))


def _read_or_recall(cache: Cache, source: Source) -> tuple[Scanpaths, FileNotes]:
    faults, paths, notes, key, sha256 = Faults(), None, FileNotes(), "", ""
    folders = filter(None, [source.path.parent, source.area_folder])
    cache = Cache(cache.folder, private=tuple(folders))
    with faults.gathering(), assumed_encoding(source.settings.encoding):
        sha256 = _content_hash(source.path)
        settings = source.settings.model_dump(exclude=_LATER_SETTINGS)  # type: ignore[arg-type]
        boxes = None if source.boxes is None else table_hash(source.boxes)
        items = source.items and (table_hash(source.items.variables), dict(source.items.shown))
        as_text = {"settings": settings, "boxes": boxes, "items": items}
        key = key_of(sha256, source._asdict() | as_text)
        entry = cache.load(key)
        if entry and _has_same_areas(FileNotes(**entry.facts), source):
            return _from_entry(entry)
        if is_recording(source.path):
            paths, notes = recording_trials(source)
        else:
            paths = table_trials(table_rows(source), source)
    paths = paths or Scanpaths.empty()
    notes = notes._replace(sha256=sha256, cache_key=key, faults=list(faults.found))
    if cache.folder and not faults.messages("error"):
        cache.store(key, _as_entry(paths, notes))
    return paths, notes


def _as_entry(paths: Scanpaths, notes: FileNotes) -> Entry:
    tables = {name: getattr(paths, name) for name in _CACHED_TABLES}
    if paths.layouts:
        boxes = {key: layout.boxes for key, layout in paths.layouts.items()}
        tables["boxes"] = pd.concat(boxes, names=["layout", None])[BOXES.names].droplevel(1)
    return Entry(tables, notes._asdict())


def _from_entry(entry: Entry) -> tuple[Scanpaths, FileNotes]:
    layouts = {}
    if "boxes" in entry.tables:
        for key, words in entry.tables["boxes"].groupby("layout", sort=False):
            layouts[str(key)] = Layout(words.reset_index(drop=True))
    paths = Scanpaths(**{name: entry.tables[name] for name in _CACHED_TABLES}, layouts=layouts)
    faults = [Fault(*fault) for fault in entry.facts["faults"]]
    return paths, FileNotes(**entry.facts)._replace(faults=faults)


def _content_hash(path: Path) -> str:
    try:
        check_size(path, MAX_RECORDING_BYTES)
        files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
        return " ".join(map(file_hash, files))
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}). Check the path and its permissions."
        ) from error


def _has_same_areas(notes: FileNotes, source: Source) -> bool:
    """Tell whether the messages still lead to the same files, with the same content."""
    if not notes.area_messages:
        return True
    try:
        _, files = areas_in_messages(
            notes.area_messages, recording_path=source.path, folder=source.area_folder
        )
    except InputError:
        return False
    return dict(_hashes(files)) == dict(notes.area_hashes)


def _hashes(files: Sequence[Path]) -> list[tuple[str, str]]:
    return [(str(file.resolve()), file_hash(file)) for file in dict.fromkeys(files)]
