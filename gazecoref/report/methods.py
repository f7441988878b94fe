"""The methods paragraph. A step is named only if the results show that it ran."""

from collections.abc import Iterator

import pandas as pd

from gazecoref.analysis.inference import DRAWS
from gazecoref.report.content import ReportContent
from gazecoref.report.wording import counted, listed, points, share, whole

_EVENTS = {
    "auto": "Fixations were those marked by the tracker, for every file that had any.",
    "tracker": "Fixations were those marked by the tracker.",
    "detect": "Fixations were detected from the samples.",
}
_COUNTS = {
    "visits": "each run of consecutive fixations on it",
    "direct": "each fixation on it that directly followed one on the anaphor",
    "fixations": "each fixation on it",
}
_OPENINGS = {
    "first-fixation": "at the first fixation on it",
    "after-previous": "at the first fixation on it after the previous answer",
}
_LINKING = {
    "auto": "by the rule stored with each resolver",
    "closest": "to the closest candidate classed as coreferent",
    "best": "to the highest-scoring candidate classed as coreferent",
}
_CONTROLS = {
    "shuffled": "the same rule on counts shuffled among pairs of similar expected count",
    "recency": "keeping as many of the nearest candidates",
    "votes": "the same rule on the participants' answers",
    "oracle": "keeping the true antecedents only",
}


def methods_paragraph(content: ReportContent) -> str:
    steps = (_data, _recording, _words, _cleaning, _looks, _benchmark, _inference, _pronouns)
    return " ".join(sentence for step in steps for sentence in step(content))


def _data(content: ReportContent) -> Iterator[str]:
    trials, losses = content.trials, content.tables["exclusions"]
    if content.source == "simulated":
        yield "The gaze was simulated; nobody's eyes were recorded."
    elif content.source == "mouse":
        yield "The data are movements of a mouse pointer, not gaze; its rests stand for fixations."
    yield (
        f"We analysed {counted(len(trials), 'trial')} of "
        f"{counted(trials['participant'].nunique(), 'participant')} on "
        f"{counted(trials['document'].nunique(), 'document')} with gazecoref {content.version}."
    )
    lost = [
        f"{counted(row.trials, 'trial')} ({row.rule}"
        f"{'' if pd.isna(row.limit) else f' = {row.limit:g}'})"
        for row in losses[(losses["trials"] > 0) & (losses["rule"] != "kept")].itertuples()
    ]
    yield f"Before that we left out {listed(lost)}." if lost else "No trial was left out."


def _recording(content: ReportContent) -> Iterator[str]:
    tracked = content.trials[content.trials["source"] == "eyelink"]
    if tracked.empty:
        return
    trackers = sorted(tracked["tracker"].dropna().unique()) or ["EyeLink"]
    rates = [f"{rate:g}" for rate in sorted(tracked["rate"].dropna().unique())]
    yield (
        "Gaze"
        + ("" if len(tracked) == len(content.trials) else f" in {counted(len(tracked), 'trial')}")
        + f" was recorded by eye tracker ({listed(trackers)}"
        + (f"; {listed(rates)} Hz" if rates else "")
        + "), and one eye was analysed."
    )
    if len(errors := tracked["validation_mean"].dropna()):
        yield (
            f"The mean validation error was {points(errors.mean())}°, over the "
            f"{counted(len(errors), 'trial')} with a validation."
        )
    yield _EVENTS[content.gaze.events]


def _words(content: ReportContent) -> Iterator[str]:
    if not content.is_placed:
        yield "The word of each fixation was taken from the input table."
        return
    yield (
        "Fixation positions were assigned to word boxes "
        f"{'after' if content.corrects_drift else 'without'} correction for vertical drift."
    )
    fixations = content.tables["fixations"]
    if (fixations["word"].notna() & fixations["y_corrected"].isna()).any():
        yield "Where an input table named the fixated word, that word was taken instead."


def _cleaning(content: ReportContent) -> Iterator[str]:
    settings, trials = content.cleaning, content.trials
    merges = [
        f"fixations under {below:g} ms into a neighbour on the same word within "
        f"{within:g} character{'' if within == 1 else 's'}"
        for below, within in (
            (settings.merge_below, settings.merge_within),
            (settings.second_merge_below, settings.second_merge_within),
        )
        if below and content.is_placed
    ]
    if settings.merge_runs_below:
        merges.append(
            f"runs of three or more fixations under {settings.merge_runs_below:g} ms on one word"
        )
    if merges:
        yield f"We merged {listed(merges)} (n = {whole(trials['flagged_merged'].sum())})."
    knows_blinks = settings.near_blink and content.tables["fixations"]["near_blink"].notna().any()
    removals = [
        f"{which} (n = {whole(trials[f'flagged_{flag}'].sum())})"
        for flag, applies, which in (
            (
                "before_onset",
                settings.before_onset and trials["onset"].notna().any(),
                "that began before the trial's onset",
            ),
            ("short", settings.min_duration, f"under {settings.min_duration:g} ms"),
            ("long", settings.max_duration, f"over {settings.max_duration or 0:g} ms"),
            ("blink", knows_blinks, "next to a blink"),
        )
        if applies
    ]
    if removals:
        yield f"We removed fixations {listed(removals)}."
    yield f"The analysis rests on {counted(trials['kept_fixations'].sum(), 'fixation')}."
    if content.conventions == "dataviewer":
        yield "Reading measures follow the conventions of EyeLink Data Viewer."


def _looks(content: ReportContent) -> Iterator[str]:
    windows = content.tables.get("windows")
    if windows is None or not (opened := (windows["status"] == "ok").sum()):
        return
    if content.task == "reading":
        spillover = content.gaze.spillover
        region = f"it or the {counted(spillover, 'word')} after it" if spillover else "it"
        yield (
            f"An anaphor's window opened at the first fixation on {region}, and closed at the next "
            "fixation on a later word or at the end of the trial."
        )
    else:
        rules = windows.loc[windows["anaphor"] == 1, "rule"].value_counts().sort_index()
        openings = [
            _OPENINGS[rule] + (f" in {counted(count, 'trial')}" if len(rules) > 1 else "")
            for rule, count in rules.items()
        ]
        yield f"An anaphor's window opened {listed(openings)}, and closed when it was annotated."
    yield (
        f"Over all trials, {whole(opened)} of {counted(len(windows), 'mention')} had a window "
        f"({share(opened / len(windows))}). In a window, an earlier mention was credited with one "
        f"look-back for {_COUNTS[content.gaze.count]}. Following Ross, Mishra and Bhattacharyya "
        "(2016), the counts were summed over participants, and a pair was kept if its share of the "
        "anaphor's count was at least one over the number of candidates; an anaphor without a "
        "look-back kept all its pairs."
    )


def _benchmark(content: ReportContent) -> Iterator[str]:
    tables = content.tables
    if "links" in tables:
        models = tables["links"]["model"].unique()
        yield (
            f"With the mentions given, {counted(len(models), 'resolver')} ({listed(models)}) "
            f"linked them with and without pruning, {_LINKING[content.benchmark.linking]}."
        )
    if "benchmark" in tables:
        scores = tables["benchmark"]
        yield (
            f"We report MUC, B³, CEAF-e and their mean F1, the CoNLL score, over "
            f"{counted(scores['documents'].iloc[0], 'document')}, singletons included."
        )
        controls = [_CONTROLS[name] for name in scores["pruner"].unique() if name in _CONTROLS]
        yield f"Pruning by gaze was compared with: {'; '.join(controls)}."
    if content.model_labelled:
        yield (
            f"The reference chains of {counted(content.model_labelled, 'document')} were "
            "labelled by a model, not by people."
        )
    if "soft" in tables:
        folds = tables["soft"]
        yield (
            f"Soft pruning, which rescores pairs by gaze, was cross-validated in "
            f"{folds['fold'].max()} folds of documents, with the same refit without gaze as its "
            f"control. It was applied only where the training documents warranted it: in "
            f"{folds['applied'].sum()} of {len(folds)} cases (resolvers by folds)."
            if folds["applied"].any()
            else "Soft pruning was not applied, as no fold's training documents warranted it."
        )


def _inference(content: ReportContent) -> Iterator[str]:
    if (scores := content.tables.get("benchmark")) is None:
        return
    if content.tables["look_test"]["p"].notna().all():
        yield (
            "Whether coreferent pairs drew more look-backs than expected from distance and from "
            "each mention's own total was tested by a one-sided t-test across documents."
        )
    if scores["p"].notna().any():
        corrected = ", and p-values were Holm-corrected over the resolvers"
        yield (
            f"The 95% intervals are t intervals with standard errors from a paired bootstrap over "
            f"documents ({whole(DRAWS)} draws, seed {content.benchmark.seed}), so they hold for "
            f"these participants{corrected if scores['model'].nunique() > 1 else ''}."
        )
    else:
        yield "There were too few documents for intervals or tests."


def _pronouns(content: ReportContent) -> Iterator[str]:
    pronouns = content.tables.get("pronouns")
    if pronouns is not None and (costed := pronouns["entropy"].notna().sum()):
        yield (
            f"For {counted(costed, 'pronoun')}, the cost of resolution was the entropy in bits "
            "over the competing chains, after Seminck and Amsili (2017), from the pronoun model "
            f"“{pronouns['model'].iloc[0]}”."
        )
