"""The gaze half of a study: its reading measures, its looks and their summaries."""

from functools import partial

from gazecoref import gaze
from gazecoref._util.wording import some
from gazecoref.core.origin import GazeSource
from gazecoref.core.pieces import LazyTables, Recipe
from gazecoref.errors import warn
from gazecoref.gaze.looks import Looks
from gazecoref.io.tables.corrections import as_written
from gazecoref.study.config.settings import StudySettings
from gazecoref.study.load import StudyData
from gazecoref.study.result import StudyResult
from gazecoref.study.trial_columns import look_tables, with_trial_columns

# A larger study makes its longest tables piece by piece, or when a caller asks for them.
_MOST_FIXATIONS_AT_ONCE = 500_000
_MOST_WORDS_AT_ONCE = 2_000_000


def is_large(data: StudyData) -> bool:
    if data.paths is None or data.shown is None:
        return False
    words = data.shown.word_counts().sum()
    return len(data.paths.fixations) > _MOST_FIXATIONS_AT_ONCE or words > _MOST_WORDS_AT_ONCE


def study_looks(settings: StudySettings, data: StudyData) -> Looks | None:
    """Find the windows and look-backs, if the study has texts with mentions."""
    assert data.paths and data.shown  # Loading noted no error.
    names = [document.name for document in data.counted_documents()]
    if not names:
        return None
    # From all trials, as the look-backs of an interrupted one count too.
    paths = data.paths.select(data.paths.trials["document"].isin(names))
    return gaze.find_looks(paths, data.shown, settings.gaze, task=settings.task)


def gaze_results(settings: StudySettings, data: StudyData, looks: Looks | None) -> StudyResult:
    """Measure the reading and summarise the looks, if any."""
    tables, source = _reading_tables(settings, data), gaze_source(data)
    findings = [source.captions.caution] if source.captions.caution else []
    if looks is None:
        return StudyResult(with_quality(data, tables), findings, source=source.value)

    from gazecoref.analysis.profiles import summarise
    from gazecoref.coref.corpus import chain_agreement

    documents = data.counted_documents()
    tables = with_quality(data, tables | look_tables(looks, tables["mentions"]))
    tables |= summarise(documents, looks, seed=settings.benchmark.seed)
    if len(looks.answers):
        tables["answer_agreement"] = chain_agreement(documents, looks.answers)
    findings += _switched_windows(settings, looks)
    _warn_of_two_procedures(looks)
    return StudyResult(tables, findings, source=source.value)


def _reading_tables(settings: StudySettings, data: StudyData) -> LazyTables:
    assert data.paths and data.shown
    paths, shown, conventions = data.paths, data.shown, settings.measures.conventions
    longest = {
        "fixations": partial(gaze.fixation_table, texts=shown),
        "saccades": partial(gaze.saccade_table, texts=shown),
        "words": partial(gaze.word_measures, texts=shown, conventions=conventions),
    }
    tables = LazyTables()
    rows = {"words": shown.word_counts().reindex(paths.trials.index, fill_value=0)}
    for stem, make in longest.items():
        tables[stem] = Recipe(make, paths, rows.get(stem, 0)) if is_large(data) else make(paths)
    if data.has_mentions:
        tables["mentions"] = gaze.mention_measures(paths, shown, conventions=conventions)
    if data.regions is not None:
        tables["regions"] = gaze.measure_regions(
            paths, data.regions, shown, conventions=conventions
        )
        tables["region_looks"] = gaze.region_looks(paths, data.regions, shown, settings.gaze)
    return tables


def gaze_source(data: StudyData) -> GazeSource:
    if data.paths is None:
        return GazeSource.EYE_TRACKER
    trials = data.paths.trials
    used = trials[trials["excluded"] == ""]
    return GazeSource.of_trials(set((used if len(used) else trials)["source"]))


def with_quality(data: StudyData, tables: LazyTables) -> LazyTables:
    """Name each row's trial as the files do, and add `quality`, `exclusions` and `conditions`."""
    if data.paths is None or data.exclusions is None:
        return tables
    quality = gaze.quality_table(data.paths).reset_index()
    named = with_trial_columns(data.paths, tables | {"quality": quality})
    if "condition" in named.get("regions", ()) and named["regions"]["condition"].notna().any():
        named["conditions"] = gaze.condition_means(named["regions"])
    if data.corrections is not None:
        named["applied_corrections"] = as_written(data.corrections)
    return named | {"exclusions": data.exclusions}


def _switched_windows(settings: StudySettings, looks: Looks) -> list[str]:
    rules = looks.windows.loc[looks.windows["anaphor"] == 1, "rule"]
    switched = (rules == "after-previous").sum()
    if settings.gaze.window != "auto" or not switched:
        return []
    return [
        f"In {switched:,} of {len(rules):,} trials the annotator did not answer while reading, so "
        "windows open after the previous answer; `rule` in windows.csv says which."
    ]


def _warn_of_two_procedures(looks: Looks) -> None:
    opened = looks.windows[looks.windows["status"] == "ok"]
    is_guided = opened["rule"] == "decided"
    if is_guided.any() and not is_guided.all():
        warn(
            f"Two procedures are mixed: windows close on deciding in trials of "
            f"{some(opened.loc[is_guided, 'participant'])}, and only at the answer in trials of "
            f"{some(opened.loc[~is_guided, 'participant'])}. Analyse them as two studies; `rule` "
            "in windows.csv tells them apart."
        )
