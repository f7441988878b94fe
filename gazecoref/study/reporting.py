"""What the report is told about a study."""

import re
from collections.abc import Callable
from pathlib import Path

import gazecoref
from gazecoref.io.source import format_stem
from gazecoref.report.content import ReportContent, ShownWords
from gazecoref.study.loading import LoadedStudy
from gazecoref.study.result import StudyResult


def report_content(loaded: LoadedStudy, result: StudyResult) -> ReportContent:
    settings, without_folders = loaded.study.settings, _folder_remover(loaded)
    return ReportContent(
        tables=result.tables,
        findings=list(map(without_folders, result.findings)),
        warnings=list(map(without_folders, result.warnings)),
        source=result.source,
        documents=loaded.shown_documents(),
        layouts=[ShownWords(text.text_map.labels, text.boxes) for text in loaded.texts],
        trial_layouts=loaded.trials["text_key"].tolist(),
        task=settings.task,
        gaze=settings.gaze,
        cleaning=settings.cleaning,
        benchmark=settings.benchmark,
        own_files={format_stem(path) for path in loaded.hashes.keys() - loaded.gathered.hashes},
        conventions=settings.measures.conventions,
        version=gazecoref.__version__,
    )


def _folder_remover(loaded: LoadedStudy) -> Callable[[str], str]:
    """Reports get passed on: name a file from the study's folder, or outside it by name alone."""
    study = loaded.study.folder.resolve()
    shorter = {}
    for folder in {Path(path).parent for path in loaded.hashes}:
        real = folder.resolve()
        inside = real.relative_to(study).parts if real.is_relative_to(study) else ()
        for form in (folder, folder.absolute(), real):
            for spelling in (str(form), form.as_posix()):
                shorter[spelling] = "".join(f"{part}/" for part in inside)
    longest_first = "|".join(map(re.escape, sorted(shorter, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w./\\])({longest_first})[/\\]")
    return lambda message: pattern.sub(lambda match: shorter[match[1]], message)
