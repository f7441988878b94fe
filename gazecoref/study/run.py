"""The three jobs on a study: check it, profile its gaze, and run the whole benchmark."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import pandas as pd

from gazecoref._util.faults import Faults
from gazecoref._util.parallel import at_once, cores, working
from gazecoref.analysis.pruners import transitions
from gazecoref.core.pairs import pair_count
from gazecoref.core.pieces import LazyTables
from gazecoref.errors import InputError, warn
from gazecoref.gaze.looks import Looks
from gazecoref.io.files import StrPath
from gazecoref.study.checks import reading_messages
from gazecoref.study.config.file import Study, load_study
from gazecoref.study.config.settings import StudySettings
from gazecoref.study.load import StudyData, load
from gazecoref.study.output.cache import Cache
from gazecoref.study.output.folder import PROVENANCE, ResultsFolder, result_files
from gazecoref.study.profiling import gaze_results, gaze_source, is_large, study_looks, with_quality
from gazecoref.study.result import StudyResult

if TYPE_CHECKING:
    from gazecoref.study.benchmarking import Model

DEFAULT_FOLDER = "results"
# Files that are sure to be written, so that a clash shows before the recordings are read.
_CHECK_FILES = (PROVENANCE, "faults.csv")
_RUN_FILES = (PROVENANCE, "exclusions.csv", "fixations.csv", "quality.csv", "words.csv")
_MOST_PAIRS_COPIED = 1_000_000  # A worker needs its own copy of the tables that it works on.


@working("Checking")
def check(
    study: StrPath | StudySettings,
    out: StrPath | None = None,
    *,
    jobs: int = 1,
    force: bool = False,
) -> StudyResult:
    """Find every set-up fault of a study, and measure its data quality.

    The result has the table `faults` (`level`, `message`) and, as far as the recordings could be
    read, `quality`, `exclusions` and, if any recur while a text is read, `reading_messages`.

    Parameters
    ----------
    study : path or StudySettings
        A study's folder or TOML file. Or its settings, with paths relative to the working folder.
    out : path, optional
        A folder for these tables. Without it nothing is written.
    jobs : int
        How many cores to use, or -1 for all. The results are the same with any number.
    force : bool
        Also replace files that were edited or are not this study's results.

    Examples
    --------
    >>> faults = gazecoref.check("gazecoref-demo")["faults"]
    >>> "error" in set(faults["level"])
    False
    """
    located, faults = load_study(study), Faults()
    if out is not None and not force and "fixations.csv" in result_files(Path(out)):
        raise InputError(
            f"{out}: holds the results of a run, which would be lost. Choose another --out, "
            "or add --force (force=True)."
        )
    with (
        _results(located, out, _CHECK_FILES, write=out is not None, force=force) as (folder, cache),
        _loaded(located, cache, faults, jobs) as data,
    ):
        if located.settings.texts:
            _check_for_a_run(located, data, faults)
        tables = {"faults": faults.table()} | with_quality(data, LazyTables())
        if data.paths and len(sent := reading_messages(data.paths, data.notes.values())):
            tables["reading_messages"] = sent
        result = StudyResult(tables, [], faults.messages("warning"), gaze_source(data).value)
        return _written(result, folder, "check", located, data)


@working("Profiling")
def profile(
    study: StrPath | StudySettings,
    out: StrPath | None = None,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    write: bool = True,
    force: bool = False,
) -> StudyResult:
    """Run the gaze half of a study: from fixations and reading measures to `transitions`.

    Parameters
    ----------
    study : path or StudySettings
        A study's folder or TOML file. Or its settings, with paths relative to the working folder.
    out : path, optional
        The folder for the files. By default `results` in the study's folder.
    jobs : int
        How many cores to use, or -1 for all. The results are the same with any number.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then read the files.
    write : bool
        False writes no file, not even a cache.
    force : bool
        Also replace files that were edited or are not this study's results.

    Examples
    --------
    >>> words = gazecoref.profile("gazecoref-demo", write=False)["words"]
    """
    located, faults = load_study(study), Faults()
    with (
        _results(located, out, _RUN_FILES, write=write, force=force) as (folder, cache),
        _loaded(located, cache, faults, jobs, scheduler) as data,
    ):
        with faults.stopping():
            looks = study_looks(located.settings, data)
            result = gaze_results(located.settings, data, looks)
            if looks:
                result.tables["transitions"] = transitions(looks.profiles, data.counted_documents())
            if data.has_mentions and not (looks and (looks.windows["status"] == "ok").any()):
                warn("No anaphor has a window; the status in windows.csv says why.")
        result = replace(result, warnings=faults.messages("warning"))
        return _written(result, folder, "profile", located, data)


@working("Running the study")
def run(
    study: StrPath | StudySettings,
    out: StrPath | None = None,
    *,
    models: "Sequence[Model] | None" = None,
    jobs: int = 1,
    scheduler: str | None = None,
    write: bool = True,
    force: bool = False,
) -> StudyResult:
    """Run a whole study: its gaze profiles, then each resolver with and without pruning.

    Parameters
    ----------
    study : path or StudySettings
        A study's folder or TOML file. Or its settings, with paths relative to the working folder.
    out : path, optional
        The folder for the files. By default `results` in the study's folder.
    models : list, optional
        In place of the study's own list: names, files and whatever `gazecoref.train` returned.
    jobs : int
        How many cores to use, or -1 for all. The results are the same with any number.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then read the files.
    write : bool
        False writes no file, not even a cache.
    force : bool
        Also replace files that were edited or are not this study's results.

    Examples
    --------
    >>> scores = gazecoref.run("gazecoref-demo", models=["baseline"], write=False)["benchmark"]
    """
    from gazecoref.coref.syntax.parsing import ensure_parsed
    from gazecoref.study import benchmarking

    located, faults = load_study(study), Faults()
    settings = located.settings
    if not settings.has_texts:
        raise InputError(
            f"{located.file}: names no `texts`, so there is no coreference to resolve. "
            "Add them, or use `gazecoref profile` for the reading measures alone."
        )
    chosen = benchmarking.study_models(located, models)
    resolvers = benchmarking.load_resolvers(located, chosen)
    with (
        _results(located, out, _RUN_FILES, write=write, force=force) as (folder, cache),
        _loaded(located, cache, faults, jobs, scheduler) as data,
    ):
        with faults.stopping():
            documents = ensure_parsed(data.counted_documents())
            data = replace(
                data,
                documents={document.name: document for document in documents},
                hashes={**data.hashes, **benchmarking.model_hashes(chosen)},
            )
            looks = benchmarking.with_windows(located, study_looks(settings, data))
            (result, costs), (scored, key) = at_once(
                partial(_beside_benchmark, settings, data, looks),
                lambda: benchmarking.cached_benchmark(
                    documents, looks, chosen, resolvers, settings.benchmark, cache
                ),
            )
            # Only now, as a long text's would add its millions of rows to the benchmark's memory.
            result.tables["transitions"] = transitions(looks.profiles, documents)
            tables = result.tables | scored.tables | {"pronouns": costs}
        findings = [*result.findings, *_no_looks(looks), *scored.findings]
        warnings = faults.messages("warning")
        result = StudyResult(tables, list(dict.fromkeys(findings)), warnings, result.source)
        return _written(result, folder, "run", located, data, benchmark_key=key)


def _beside_benchmark(
    settings: StudySettings, data: StudyData, looks: Looks
) -> tuple[StudyResult, pd.DataFrame]:
    """Return the results that do not depend on the resolvers: of gaze, and the pronouns' costs."""
    from gazecoref.models import load_pronoun_model
    from gazecoref.pronoun_cost.results import pronoun_table

    result = gaze_results(settings, data, looks)
    return result, pronoun_table(data.counted_documents(), load_pronoun_model("pronoun-softmax"))


def _check_for_a_run(study: Study, data: StudyData, faults: Faults) -> None:
    from gazecoref.coref.resolvers.suitability import refuse_training_texts
    from gazecoref.study.benchmarking import load_resolvers, study_models, with_windows

    with faults.gathering():
        if data.paths and data.shown and not faults.messages("error"):
            with_windows(study, study_looks(study.settings, data))
    with faults.gathering():
        files = [model for model in study_models(study, None) if isinstance(model, Path)]
        refuse_training_texts(load_resolvers(study, files), data.counted_documents())


def _no_looks(looks: Looks) -> list[str]:
    if len(looks.profiles):
        return []
    return [
        "Nobody looked back at a mention in any window, so gaze prunes nothing: the pruned "
        "scores repeat the unpruned ones and say nothing about pruning."
    ]


@contextmanager
def _results(
    study: Study, out: StrPath | None, files: Sequence[str], *, write: bool, force: bool
) -> Iterator[tuple[ResultsFolder | None, Cache]]:
    if not write:
        yield None, Cache(None)
        return
    path = study.folder / DEFAULT_FOLDER if out is None else Path(out)
    folder = ResultsFolder(path, study.file, force=force)
    planned = {**dict.fromkeys(files, folder.origin), **folder.earlier_results()}
    # The new provenance.json will hold the time, so no set that lies here can equal the new one.
    folder.check(planned, could_match=lambda _: False)
    with folder.reserved():
        yield folder, Cache(folder.cache.absolute())


@contextmanager
def _loaded(
    study: Study, cache: Cache, faults: Faults, jobs: int, scheduler: str | None = None
) -> Iterator[StudyData]:
    """Read the files on all cores. They also share the block's work, unless the study is large."""
    with cores(jobs):
        data = load(study, cache, faults, scheduler=scheduler)
        pairs = sum(pair_count(len(text.mentions)) for text in data.counted_documents())
        with cores(1 if is_large(data) or pairs > _MOST_PAIRS_COPIED else jobs):
            yield data


def _written(
    result: StudyResult,
    folder: ResultsFolder | None,
    command: Literal["check", "profile", "run"],
    study: Study,
    data: StudyData,
    benchmark_key: str = "",
) -> StudyResult:
    """Write the files, if any. But for a check, also tidy the cache and give the warnings."""
    if folder:
        from gazecoref.report.content import ShownWords
        from gazecoref.study.output.write import write_results

        trial_layouts, texts = None, data.shown.texts if data.shown else []
        if command != "check" and data.paths and data.shown:
            trial_layouts = data.paths.used_trials().assign(layout=data.shown.text_key)
        write_results(
            result,
            folder,
            command=command,
            study=study,
            hashes={**data.hashes, **data.recording_hashes},
            documents=data.counted_documents(),
            layouts=[ShownWords(text.text_map.labels, text.boxes) for text in texts],
            trial_layouts=trial_layouts,
            model_files=data.hashes.keys(),
        )
        result = replace(result, folder=folder.path)
    if command != "check":
        keys = {benchmark_key, *(notes.cache_key for notes in data.notes.values())}
        Cache(folder.cache if folder else None).keep_only(keys, with_benchmark=command == "run")
        for message in result.warnings:
            warn(message)
    return result
