"""Writes a study's result files as one set.

Results get published, so they name a file from the study's folder, or outside it by name alone.
"""

import json
import os
import platform
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd

import gazecoref
from gazecoref._util.parallel import at_once, tracked
from gazecoref.core.document import Document
from gazecoref.core.origin import GazeSource
from gazecoref.core.pieces import changed, pieces
from gazecoref.coref.corpus import annotator_chains, majority_chains
from gazecoref.io.files import format_stem
from gazecoref.io.output import write_csv, write_text
from gazecoref.io.texts.conllu_writer import write_chain_versions
from gazecoref.report.content import ReportContent, ShownWords
from gazecoref.report.html.page import render_report
from gazecoref.report.paper_table import paper_latex, table_note, to_latex, to_markdown
from gazecoref.study.config.file import Study
from gazecoref.study.config.settings import COLUMN_KEYS, StudySettings
from gazecoref.study.output.cache import code_hash, library_versions
from gazecoref.study.output.folder import CORPUS, PROVENANCE, ResultsFolder
from gazecoref.study.output.result_tables import conform_result
from gazecoref.study.result import StudyResult

REPORT = "report.html"
_PATH_SETTINGS = (
    "texts",
    "recordings",
    "boxes",
    "interest_areas",
    "annotations",
    "regions",
    "items",
    "models",
    "font",
)
# The folders of a path that starts at a root or leads upwards. Only Windows paths get spaces.
_OUTER_FOLDERS = re.compile(
    r"""(?<![^\s"'`(=])(?:
        (?:~?/|(?:\.\./)+)(?:[^\s/"'`]+/)+ | (?:\.\.[/\\])+
        | (?:[A-Za-z]:[/\\]+|\\\\+)(?:[^\n/\\:"'`,;]+[/\\]+)*
    )""",
    re.VERBOSE,
)


def write_results(
    result: StudyResult,
    folder: ResultsFolder,
    *,
    command: str,
    study: Study,
    hashes: Mapping[str, str],
    documents: Sequence[Document] = (),
    layouts: Sequence[ShownWords] = (),
    trial_layouts: pd.DataFrame | None = None,
    model_files: Collection[str] = (),
) -> None:
    """Replace the folder's earlier results, if any, by these.

    `hashes` has each input's SHA-256 by its path. The rest is for the report, which is written
    only if `trial_layouts` is given: for each trial that counts, its `participant`, `recording`,
    `trial` and `document`, and its `layout` as a place in `layouts`.
    """
    settings = study.settings
    folder.inputs = list(hashes)
    folder.refuse_other_data(hashes)
    result = _for_publication(result, _folder_remover(study, hashes))
    content = None
    if settings.output.report and trial_layouts is not None:
        content = ReportContent(
            name=_name(study),
            tables=result.tables,
            findings=result.findings,
            warnings=result.warnings,
            source=GazeSource(result.source),
            documents=documents,
            layouts=layouts,
            trial_layouts=trial_layouts,
            task=settings.task,
            gaze=settings.gaze,
            cleaning=settings.cleaning,
            benchmark=settings.benchmark,
            own_files={format_stem(path) for path in model_files},
            conventions=settings.measures.conventions,
            version=gazecoref.__version__,
        )
    with folder.replacing(folder.earlier_results(), others=folder.origin) as new:
        at_once(
            partial(_write_tables, result, documents, settings, new),
            partial(_write_report, content, new),
        )
        files = [path.relative_to(new).as_posix() for path in new.rglob("*") if path.is_file()]
        record = _provenance(command, study, hashes, result, files)
        write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", new / PROVENANCE)


def _name(study: Study) -> str:
    """A study goes by its file's name or, if that is the usual one, by its folder's."""
    return study.folder.resolve().name if study.file.stem == "study" else study.file.stem


def _write_report(content: ReportContent | None, folder: Path) -> None:
    if content is not None:
        write_text(render_report(content), folder / REPORT)


def _write_tables(
    result: StudyResult, documents: Sequence[Document], settings: StudySettings, folder: Path
) -> None:
    for stem in tracked(result, "Writing", len(result)):
        write_csv(pieces(result.tables, stem), folder / f"{stem}.csv")
        if settings.output.parquet:
            result[stem].to_parquet(folder / f"{stem}.parquet", index=False)
    if "answers" in result:
        _write_corpus(documents, result["answers"], GazeSource(result.source), folder / CORPUS)
    if "benchmark" in result:
        note = table_note(result, result.source, settings.task)
        write_text(to_markdown(result["benchmark"], note), folder / "benchmark.md")
        write_text(to_latex(result["benchmark"], note), folder / "benchmark.tex")
        write_text(paper_latex(result["benchmark"], note), folder / "paper_table.tex")


def _write_corpus(
    documents: Sequence[Document], answers: pd.DataFrame, source: GazeSource, folder: Path
) -> None:
    """Write each annotator's chains and the majority's, as files that `score` and `train` read."""
    if answers.empty:
        return
    files = {"majority": majority_chains(documents, answers)}
    for annotator, texts in annotator_chains(documents, answers).items():
        # An id from a table may hold anything, and a disk may ignore letter case.
        stem = "annotators/" + re.sub(r"[^\w-]", "_", annotator)[:60]
        while stem.casefold() in map(str.casefold, files):
            stem += "_"
        files[stem] = texts
    if source is GazeSource.SIMULATED:
        files = {stem: list(map(_as_simulated, texts)) for stem, texts in files.items()}
    write_chain_versions({folder / f"{stem}.conllu": texts for stem, texts in files.items()})


def _as_simulated(document: Document) -> Document:
    credit = f"simulated {document.metadata['coreference']}"
    return replace(document, metadata={**document.metadata, "coreference": credit})


def _for_publication(result: StudyResult, without_folders: Callable[[str], str]) -> StudyResult:
    tables = changed(result.tables, conform_result)
    if "faults" in tables:
        messages = tables["faults"]["message"].map(without_folders)
        tables["faults"] = tables["faults"].assign(message=messages)
    return StudyResult(
        tables,
        findings=list(map(without_folders, result.findings)),
        warnings=list(map(without_folders, result.warnings)),
        source=result.source,
    )


def _provenance(
    command: str, study: Study, hashes: Mapping[str, str], result: StudyResult, files: Sequence[str]
) -> dict[str, Any]:
    return {
        "format_version": 1,
        "command": command,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "source": result.source,
        "versions": {
            "gazecoref": gazecoref.__version__,
            "gazecoref_sha256": code_hash(),
            "python": platform.python_version(),
            **library_versions(),
        },
        "settings": _settings(study),
        "inputs": _inputs(study, hashes),
        "warnings": result.warnings,
        "findings": result.findings,
        "result_files": sorted(files),
    }


def _inputs(study: Study, hashes: Mapping[str, str]) -> dict[str, str]:
    inputs: dict[str, str] = {}
    for path, sha256 in hashes.items():
        name = plain = _shown(Path(path), study.folder)
        copy = 1
        while inputs.setdefault(name, sha256) != sha256:
            copy += 1
            name = f"{plain} ({copy})"
    return inputs


def _settings(study: Study) -> dict[str, Any]:
    def shown(value: Any, key: str = "") -> Any:
        if isinstance(value, dict) and key not in COLUMN_KEYS:
            return {name: shown(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [shown(inner, key) for inner in value]
        if isinstance(value, str) and key in _PATH_SETTINGS:
            written = PureWindowsPath(value)
            if written.anchor or ".." in written.parts or value.startswith("~"):
                path = Path(written.as_posix())
                is_foreign = written.drive and not path.is_absolute()
                return written.name if is_foreign else _shown(study.folder / path, study.folder)
        return value

    return dict(shown(study.settings.model_dump(mode="json")))


def _shown(path: Path, study_folder: Path) -> str:
    parts = _from_study(path, study_folder)
    return path.name if parts is None else "/".join(parts) or "."


def _from_study(path: Path, study_folder: Path) -> tuple[str, ...] | None:
    """Return the steps from the study's folder to a path, or None if it lies outside."""
    for spelled in (os.path.abspath, os.path.realpath):
        inner, outer = Path(spelled(path)), Path(spelled(study_folder))
        if inner.is_relative_to(outer):
            return inner.relative_to(outer).parts
    return None


def _folder_remover(study: Study, inputs: Collection[str]) -> Callable[[str], str]:
    """Return a function that takes the folders outside the study out of a message."""
    folders = {Path(path).parent for path in inputs} | {study.folder}
    patterns = [*study.settings.recordings, *(study.settings.texts or ())]
    folders |= {(study.folder / pattern).parent for pattern in patterns}
    folders |= set(filter(None, [study.path(study.settings.interest_areas)]))
    shorter = {}
    for folder in folders:
        inside = "".join(f"{part}/" for part in _from_study(folder, study.folder) or ())
        for form in (folder, folder.absolute(), Path(os.path.abspath(folder)), folder.resolve()):  # noqa: PTH100
            shorter[str(form)] = shorter[form.as_posix()] = inside
    longest_first = "|".join(map(re.escape, sorted(shorter, key=len, reverse=True)))
    known = re.compile(rf"(?<![\w./\\])({longest_first})[/\\]")
    return lambda text: _OUTER_FOLDERS.sub("", known.sub(lambda match: shorter[match[1]], text))
