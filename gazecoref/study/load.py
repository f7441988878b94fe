"""A study from its files up to the trials that count, with every fault on the way."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from gazecoref import gaze
from gazecoref._util.faults import Faults, refuse
from gazecoref._util.spelling import plain_name
from gazecoref._util.wording import some
from gazecoref.analysis.study_pairs import refuse_too_many_pairs
from gazecoref.core.document import Document
from gazecoref.core.scanpaths import Scanpaths, annotation_table
from gazecoref.errors import InputError, warn
from gazecoref.gaze.answers import check_answers
from gazecoref.gaze.exclusion import find_exclusions
from gazecoref.gaze.shown import ShownTexts
from gazecoref.gaze.trials.items import with_item_variables
from gazecoref.io.files import assumed_encoding, format_stem, format_suffix, natural_order
from gazecoref.io.recordings import TRACKER_SUFFIXES
from gazecoref.io.region_tables import read_region_table
from gazecoref.io.tables.corrections import read_corrections
from gazecoref.study import checks
from gazecoref.study.annotations import read_annotations
from gazecoref.study.boxes import box_files, study_boxes
from gazecoref.study.config.file import Study
from gazecoref.study.config.inputs import recording_files
from gazecoref.study.idle_settings import check_settings_apply
from gazecoref.study.joining import join_files
from gazecoref.study.journal_check import check_journals
from gazecoref.study.output.cache import Cache, file_hash
from gazecoref.study.sources import FileNotes, read_sources, sources_of

# As the report saves it, and as a browser numbers a second download.
_SAVED_CORRECTIONS = re.compile(r"corrections( ?\(\d+\))?\.csv", re.IGNORECASE)


@dataclass
class StudyData:
    """What the analysis starts from. Loading fills it in, as far as the study's errors allow."""

    has_items: bool
    documents: Mapping[str, Document] = field(default_factory=dict)
    regions: pd.DataFrame | None = None
    corrections: pd.DataFrame | None = None
    paths: Scanpaths | None = None  # All trials, cleaned, each with the reason if it is left out.
    exclusions: pd.DataFrame | None = None
    shown: ShownTexts | None = None  # Of the used trials.
    hashes: Mapping[str, str] = field(default_factory=dict)  # Of the study's own files, by path.
    notes: Mapping[Path, FileNotes] = field(default_factory=dict)  # Of its recordings.

    @property
    def recording_hashes(self) -> dict[str, str]:
        hashes: dict[str, str] = {}
        for path, notes in self.notes.items():
            hashes |= {str(path): notes.sha256} | dict(notes.area_hashes)
        return hashes

    @property
    def has_mentions(self) -> bool:
        """Whether the study is about mentions, which an items table need not mark."""
        return bool(self.counted_documents() if self.has_items else self.documents)

    def counted_documents(self) -> list[Document]:
        """Return the texts that some trial shows which enters the counts."""
        if self.paths is None:
            return []
        trials = self.paths.trials
        counts = (trials["excluded"] == "") & (trials.get("reading", 1) == 1)
        shown = set(trials.loc[counts, "document"])
        if self.has_items:  # Their mentions are optional.
            shown &= {name for name, document in self.documents.items() if document.mentions}
        return [document for name, document in self.documents.items() if name in shown]


def load(study: Study, cache: Cache, faults: Faults, *, scheduler: str | None = None) -> StudyData:
    """Read everything, and note what is wrong. A fault ends only the steps that depend on it."""
    settings, data = study.settings, StudyData(has_items=bool(study.settings.items))
    inputs = _read_own_files(study, data, faults)
    with faults.gathering(), assumed_encoding(settings.encoding):
        if items := study.items():
            data.documents = dict(items.documents)
            data.regions = items.regions if len(items.regions) else None
        files = recording_files(study.file, settings.recordings, inputs, faults, settings.columns)
        boxes = study_boxes(study, items)
        sources = sources_of(study, sorted(files, key=_reading_order), boxes, items)
        paths, data.notes = join_files(sources, read_sources(sources, cache, scheduler=scheduler))
        if len(paths.trials):
            paths = with_item_variables(paths, items) if items else paths
            if data.corrections is not None:
                paths = gaze.correct(paths, data.corrections)
            paths = gaze.clean(paths, settings.cleaning)
            paths = _chosen(study, paths, data.documents, boxes, data.notes)
            _exclude_and_match(study, data, paths, faults)
            refuse_too_many_pairs(data.counted_documents())
        elif not faults.messages("error"):
            raise InputError(f"{study.file}: its recordings hold no trial. Check `recordings`.")
    data.hashes = {str(path): file_hash(path) for path in inputs if path.is_file()}
    return data


def _read_own_files(study: Study, data: StudyData, faults: Faults) -> list[Path]:
    """Read the texts, regions and corrections. Return all of the study's files but recordings."""
    settings = study.settings
    regions, corrections = study.path(settings.measures.regions), study.path(settings.corrections)
    tables = [study.path(settings.items), study.path(settings.annotations), regions, corrections]
    inputs = [study.file, *filter(None, [*box_files(study), *tables])]
    with faults.gathering():
        if settings.texts:
            inputs += study.text_files()
            data.documents = _by_id(study.documents(), study)
    with faults.gathering(), assumed_encoding(settings.encoding):
        if regions:
            data.regions = read_region_table(regions)
    with faults.gathering(), assumed_encoding(settings.encoding):
        _check_saved_corrections(study, inputs)
        if corrections:
            data.corrections = read_corrections(corrections)
    return inputs


def _exclude_and_match(study: Study, data: StudyData, chosen: Scanpaths, faults: Faults) -> None:
    """Apply the exclusion rules, and match the trials that remain with their texts and answers."""
    texts = data.documents.values()
    reasons, data.exclusions = find_exclusions(
        chosen, study.settings.exclusion, data.regions, texts
    )
    data.paths = paths = chosen.with_trials(excluded=reasons)
    if not (paths.trials["excluded"] == "").any():
        if faults.messages("error") and not (chosen.trials["excluded"] == "").any():
            return  # That error left no trial for the rules to judge.
        raise InputError(
            f"{study.file}: every trial is left out ({some(paths.trials['excluded'])}). "
            "Loosen the rules under [exclusion]; `gazecoref check` shows what each one costs."
        )
    data.shown = gaze.match_texts(paths, texts)
    checks.check_gaze(study, gaze.quality_table(paths.used()))
    if data.regions is not None and not data.has_items:
        checks.check_regions(study, paths, data.shown, data.regions)
    data.paths = _with_answers(study, paths, data.documents, data.notes)
    check_answers(data.paths.used(), data.shown)


def _check_saved_corrections(study: Study, inputs: Iterable[Path]) -> None:
    """Refuse corrections that lie beside the study's file, and would have no effect."""
    if not study.file.is_file():  # Settings made in Python have no folder of their own.
        return
    named = [path for path in inputs if path.is_file()]
    for path in sorted(study.file.parent.iterdir()):
        is_saved = _SAVED_CORRECTIONS.fullmatch(path.name) and path.is_file()
        if is_saved and not any(map(path.samefile, named)):
            how = (
                "change `corrections` to" if study.settings.corrections else "add as its first line"
            )
            refuse(
                f"{study.file}: does not name {path.name}, which lies beside it. To apply that "
                f'file, {how}: corrections = "{path.name}". Otherwise move it to another folder.'
            )


def _chosen(
    study: Study,
    paths: Scanpaths,
    documents: Mapping[str, Document],
    boxes: pd.DataFrame | None,
    notes: Mapping[Path, FileNotes],
) -> Scanpaths:
    settings = study.settings
    check_settings_apply(study, paths, boxes)
    checks.check_patterns(study, paths, notes.values())
    checks.check_columns(study, paths)
    paths = gaze.choose_trials(
        paths,
        documents.values() if settings.has_texts else None,
        task=settings.task,
        messages=settings.messages,
        boxes=boxes,
        keep_repeats=settings.keeps_vendors_areas,
    )
    checks.check_names(study, paths, documents, boxes)
    return paths


def _with_answers(
    study: Study, paths: Scanpaths, documents: Mapping[str, Document], files: Iterable[Path]
) -> Scanpaths:
    """Return the trials with the answers that count: a table's, the messages', or none."""
    settings, answers = study.settings, paths.annotations
    table = study.path(settings.annotations)
    if table:
        answers = read_annotations(table, paths.trials)
    elif settings.task == "annotation":
        check_journals(study, paths, files, documents)
    if settings.task == "reading":
        if len(answers) and settings.has_texts:
            warn(f'{len(answers):,} annotations are not used, as task = "reading".')
        answers = annotation_table()
    elif settings.has_texts and paths.fixations["start"].hasnans:
        refuse(
            f"{study.file}: some fixations have no `start`, which the windows of an annotation "
            'task need. Fill it in or, if participants only read, set task = "reading".'
        )
    return paths.with_annotations(answers)


def _by_id(documents: list[Document], study: Study) -> dict[str, Document]:
    """Name the texts as trials and tables name them, to which `1.0` is `1`."""
    named: dict[str, Document] = {}
    for document in documents:
        name = plain_name(document.name)
        if name in named:
            raise InputError(
                f"{study.file}: two texts are named {name}, as 1 and 1.0 are one name. Rename one."
            )
        named[name] = replace(document, name=name)
    return named


def _reading_order(path: Path) -> tuple[object, ...]:
    """By name; of two formats of one recording, the original first."""
    formats = [*TRACKER_SUFFIXES, format_suffix(path)]
    return natural_order(Path(format_stem(path))), formats.index(formats[-1]), natural_order(path)
