"""A study's results in plain sentences. The verdict and every caution are worded here alone."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from gazecoref._util.wording import counted, listed, points, signed, some, stated_p
from gazecoref.analysis.comparison import SCORED
from gazecoref.analysis.guards import LATE_LOOKS
from gazecoref.analysis.look_test import Verdict
from gazecoref.core.origin import GazeSource
from gazecoref.gaze.exclusion import CLEANING
from gazecoref.gaze.settings import Task
from gazecoref.plot.data import gains
from gazecoref.stats.inference import ALPHA, MIN_DOCUMENTS

Tables = Mapping[str, pd.DataFrame]

# Percent of the look-backs. Past it, most counts are not about their own anaphor alone.
MOST_OVERLAP = 50
PEOPLE = {"annotation": "annotators", "reading": "readers"}
_PRUNERS = {"gaze": "Pruning by gaze", "soft": "Soft pruning"}


def state_amounts(tables: Tables, source: str) -> list[str]:
    """Say how much data is in the results, and what was left out."""
    *losses, kept = tables["exclusions"].to_dict("records")
    sentences = [
        f"Used{GazeSource(source).captions.aside}: {counted(kept['participants'], 'participant')}, "
        f"{counted(kept['trials'], 'trial')}, {counted(kept['fixations'], 'fixation')}."
    ]
    lost = []
    for loss in losses:
        if loss["trials"] and not loss["rule"].startswith(CLEANING):
            lost.append(f"{counted(loss['trials'], 'trial')} ({loss['rule']})")
        elif loss["fixations"]:
            lost.append(f"{counted(loss['fixations'], 'fixation')} ({loss['rule']})")
    if lost:
        sentences.append(f"Left out: {', '.join(lost)}.")
    if len(tables.get("windows", ())):
        statuses = tables["windows"]["status"].value_counts().items()
        sentences.append(
            f"Windows: {', '.join(f'{count:,} {status}' for status, count in statuses)}; "
            f"{counted(tables['profiles']['count'].sum(), 'look-back')} at a mention."
        )
    return sentences


class Headline(NamedTuple):
    """The report's title, and the paragraph below it."""

    verdict: str
    detail: str


def headline(tables: Tables, source: str) -> Headline:
    """Say what the study found or, where it tested nothing, what it holds."""
    captions = GazeSource(source).captions
    if "benchmark" in tables:
        return _tested(tables, captions.looks)
    if "windows" not in tables:
        return Headline(
            "Reading measures and data quality",
            "No trial shows a text with mentions, so nothing here is about coreference.",
        )
    windows = counted((tables["windows"]["status"] == "ok").sum(), "window")
    looks = counted(tables["profiles"]["count"].sum(), captions.one_look)
    return Headline(
        f"{looks} at earlier mentions, in {windows}",
        "No document could be scored, so there is no test of whether they carry coreference."
        if "documents" in tables
        else "Whether they carry coreference is not tested here; “gazecoref run” tests that.",
    )


def _tested(tables: Tables, looks: str) -> Headline:
    test = tables["look_test"].iloc[0]
    sentences = [_sentence(_evidence(test)), *state_gains(tables)]
    return Headline(_sentence(_claim(test, looks, plural=True)), " ".join(sentences))


def state_findings(tables: Tables, source: str, task: Task) -> list[str]:
    """Say what was left out, whether gaze carries coreference, and how the models fared."""
    findings = _about_the_data(tables, source) + _left_out(tables["documents"])
    if "benchmark" not in tables:
        return [*findings, "Nothing is scored. The links table holds each model's chains."]
    return [
        *findings,
        state_verdict(tables, source),
        *state_gains(tables),
        *state_models(tables),
        *_against_the_baseline(tables),
        *_about_the_gains(tables, task),
    ]


def state_cautions(tables: Tables, source: str, task: Task = "annotation") -> list[str]:
    """Say what must go with the scores wherever they are shown, the gravest first."""
    return _about_the_data(tables, source) + _about_the_gains(tables, task)


def _about_the_data(tables: Tables, source: str) -> list[str]:
    caution = GazeSource(source).captions.caution
    cautions = [caution] if caution else []
    if "benchmark" not in tables:
        return cautions
    documents = tables["documents"]
    by_model = documents.loc[documents["status"] == SCORED, "model_labelled"]
    if by_model.any():
        cautions.append(
            f"The reference chains are model-labelled in {by_model.sum()} of "
            f"{counted(len(by_model), 'scored document')}: the scores show agreement with a model."
        )
    return cautions + state_unsafe(tables)


def state_unsafe(tables: Tables) -> list[str]:
    """Give the caution, if it applies, under which the scores should not be used at all."""
    if "benchmark" not in tables:
        return []
    test = tables["look_test"].iloc[0]
    if not (test["doubtful"] or test["overlap"] > MOST_OVERLAP):
        return []
    return [
        f"The results of pruning are unsafe: {test['overlap']:.1f}% of the look-backs are from "
        "windows in which another mention was answered, so the order of work can fake a gain "
        "or hide one. Set window to after-previous under [gaze] and run again."
    ]


def _about_the_gains(tables: Tables, task: Task) -> list[str]:
    if "benchmark" not in tables:
        return []
    test, scores, cautions = tables["look_test"].iloc[0], tables["benchmark"], []
    if _may_copy(test) or (test["verdict"] == Verdict.CARRIES and _copies_in_part(test)):
        cautions.append(
            "The paper's rule counts every look-back, so its gains may come from the answers "
            "that the eyes copy."
        )
    if "answer_scores" in tables:
        annotator, majority = tables["answer_scores"]["conll"]
        best = scores.loc[scores["control"].notna(), "conll"].max()
        cautions.append(
            f"The answers themselves score {points(annotator)} for the mean annotator and "
            f"{points(majority)} for their majority; the best model with gaze has {points(best)}."
        )
    documents = scores["documents"].iloc[0]
    if documents < MIN_DOCUMENTS:
        cautions.append(
            f"With {counted(documents, 'scored document')} there is no interval, no verdict on the "
            f"models and no soft pruning: they need at least {MIN_DOCUMENTS}, because too few "
            "documents cannot show how much results vary between texts."
        )
    else:
        cautions.append(
            f"Intervals (95%) and p-values are over documents, and hold for these {PEOPLE[task]}. "
            "The models' p-values are Holm-corrected."
        )
    return cautions


def _left_out(documents: pd.DataFrame) -> list[str]:
    return [
        f"Left out of all scores ({status}): {len(group)} of "
        f"{counted(len(documents), 'document')} ({some(group['document'])})."
        for status, group in documents[documents["status"] != SCORED].groupby("status")
    ]


def state_verdict(tables: Tables, source: str) -> str:
    """Say whether the looks carry coreference, and on what evidence."""
    test = tables["look_test"].iloc[0]
    if test["informative"] == 0:
        return "There is no look test: no anaphor with an antecedent in view drew a look-back."
    claim = _claim(test, GazeSource(source).captions.gaze, plural=False)
    opening = "There is " if claim.startswith(("no ", "too little")) else ""
    return _sentence(f"{opening}{claim}: {_evidence(test)}")


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _rests_on_one(test: pd.Series) -> bool:
    return bool(test["guarded_p"] < ALPHA and test["verdict"] != Verdict.CARRIES)


def _may_copy(test: pd.Series) -> bool:
    """Whether a guard on answers, and not chance or one participant, withheld the claim."""
    is_guarded = test["id_guard"] != "none" or test["by_chain_trials"] > 0 or test["overlap"] > 0
    return test["verdict"] == Verdict.MAY_COPY_ANSWERS and is_guarded and not _rests_on_one(test)


def _copies_in_part(test: pd.Series) -> bool:
    return bool(test["id_guard"] in ("late", "all") or test["by_chain_trials"])


def _claim(test: pd.Series, looks: str, *, plural: bool) -> str:
    carry, goes = ("carry", "go") if plural else ("carries", "goes")
    carries = f"{looks} {carry} coreference"
    if _may_copy(test):
        return f"{looks} may only copy the answers"
    return {
        Verdict.CARRIES: carries,
        Verdict.MAY_COPY_ANSWERS: f"no firm evidence that {carries}",
        Verdict.EXPLAINED_BY_TEXT: f"the text alone explains where {looks} {goes}",
        Verdict.NO_EVIDENCE: f"no evidence that {carries}",
        Verdict.TOO_LITTLE_DATA: f"too little data to tell whether {carries}",
    }[test["verdict"]]


def _evidence(test: pd.Series) -> str:
    """Word the figures behind the verdict."""
    guarded = f"with all guards, {_drew(test, 'guarded_')}"
    if test["verdict"] == Verdict.TOO_LITTLE_DATA:
        return _too_little(test)
    if test["verdict"] == Verdict.CARRIES:
        holds = f"{guarded}, and the surplus holds without any one participant."
        if test["id_guard"] == "none":
            return holds
        return (
            f"{holds} This assumes that annotators read an id late in its window, if at all: "
            "only the guided procedure rules out that they read it among the look-backs that count."
        )
    if _rests_on_one(test):
        return f"{guarded}, but the surplus does not hold without each participant in turn."
    if _may_copy(test):
        rest = "too few looks are left to test"
        if pd.notna(test["guarded_p"]):
            rest = f"the ratio is {points(test['guarded_ratio'])} ({stated_p(test['guarded_p'])})"
        return (
            f"antecedents drew {points(test['text_ratio'])} times the looks that the text explains "
            f"({stated_p(test['text_p'])}), but without those that may read an id or follow the "
            f"order of work, {rest}. A true search that ends on the antecedent looks the same; "
            "the guided procedure tells them apart."
        )
    if test["verdict"] == Verdict.EXPLAINED_BY_TEXT:
        return (
            f"{_drew(test)}, but {points(test['text_ratio'])} times ({stated_p(test['text_p'])}) "
            "once repeated words, likeness and what a resolver knows are allowed for."
        )
    if pd.isna(test["detectable"]):
        return f"{guarded}. These data could have missed even a large signal."
    needed = "far more"
    if pd.notna(test["guarded_detectable"]):
        needed = f"about {max(test['guarded_detectable'], 1):.0f}%"
    return (
        f"{guarded}. Had about {max(test['detectable'], 1):.0f}% of the look-backs been aimed at "
        f"an antecedent, the plain test would have shown it 9 times in 10; the guarded one needs "
        f"{needed}."
    )


def _drew(test: pd.Series, prefix: str = "") -> str:
    ratio, low, high, p = (
        test[prefix + name] for name in ("ratio", "ratio_low", "ratio_high", "p")
    )
    # The interval is two-sided, so it may hold 1 though the test is significant: give both.
    return (
        f"antecedents drew {points(ratio)} times the expected looks in "
        f"{counted(test['documents'], 'document')} (95% interval {points(low)} to {points(high)}; "
        f"one-sided {stated_p(p)})"
    )


def _too_little(test: pd.Series) -> str:
    has = f"this study has {test['informative']:.0f}"
    if test["informative"] >= MIN_DOCUMENTS:
        has = f"the guards leave {test['guarded_informative']:.0f}"
    needs = f"a verdict needs {MIN_DOCUMENTS} documents in which an antecedent could draw a look"
    if pd.isna(test["ratio"]):
        return f"{needs}; {has}."
    return f"antecedents drew {points(test['ratio'])} times the expected looks, but {needs}; {has}."


def state_guards(tables: Tables) -> list[str]:
    """Say, for a methods section, how the verdict was reached."""
    test = tables["look_test"].iloc[0]
    if pd.isna(test["p"]):
        return []
    left_out = {
        "none": [],
        "last": ["the last look-back of each window that an answer closed"],
        "late": [f"the last {LATE_LOOKS} look-backs of each window that an answer closed"],
        "all": ["(as ids seemed to be read at any time) every window that an answer closed"],
    }[test["id_guard"]]
    if test["by_chain_trials"]:
        left_out.append(f"{counted(test['by_chain_trials'], 'trial')} worked chain by chain")
    if test["overlap"]:
        left_out.append("look-backs made before another mention's answer")
    sentences = [
        "Whether coreferent pairs drew more look-backs than expected was tested by a one-sided "
        f"t-test (α = {ALPHA:g}) on each document's sum of observed minus expected counts. For the "
        "verdict, the expected counts also allowed for each candidate's place in its reference "
        "chain so far, and the test had to hold without each participant in turn."
    ]
    if left_out:
        sentences.append(
            f"For the verdict and for soft pruning we left out {listed(left_out)}, which kept "
            f"{test['guarded_share']:.0f}% of the look-backs."
        )
    return [*sentences, f"The verdict was “{test['verdict']}”."]


def state_gains(tables: Tables) -> list[str]:
    """Say of each way of using gaze whether the models got better or worse, then its control."""
    test = tables["look_test"].iloc[0]
    if test["doubtful"]:
        return ["The order of work may have made any gain, so there is no verdict on the models."]
    by_pruner = dict(list(gains(tables["benchmark"]).groupby("pruner")))
    sentences = [
        _pruner_sentence(str(pruner), rows, carries=test["verdict"] == Verdict.CARRIES)
        for pruner, rows in by_pruner.items()
        if rows["p"].notna().any()
    ]
    if "soft" in tables and "soft" not in by_pruner:
        lack = "gain" if tables["soft"]["training_gain"].notna().any() else "signal"
        sentences.append(f"Soft pruning changed no score, as there was too little {lack}.")
    return sentences


def _pruner_sentence(pruner: str, rows: pd.DataFrame, *, carries: bool) -> str:
    def models(chosen: pd.Series) -> str:
        if chosen.all():
            return "the model" if len(rows) == 1 else f"all {len(rows)} models"
        return f"{chosen.sum()} of {len(rows)} models"

    def clearly(difference: str, p: str) -> tuple[pd.Series, pd.Series]:
        clear = rows[p] < ALPHA
        return clear & (rows[difference] > 0), clear & (rows[difference] < 0)

    def effects(sides: dict[str, pd.Series], otherwise: str) -> str:
        said = [f"{verb} {models(chosen)}" for verb, chosen in sides.items() if chosen.any()]
        return listed(said or [otherwise])

    def size(column: str) -> str:
        return " to ".join(dict.fromkeys(map(signed, rows[column].agg(["min", "max"]))))

    better, worse = clearly("delta", "p")
    ahead, behind = clearly("over_control", "p_control")
    change = effects(
        {"raised the score of": better, "lowered the score of": worse}, "made no clear difference"
    )
    control = effects(
        {"beat its control for": ahead, "did worse than its control for": behind},
        "did not beat its control",
    )
    helped = better & ahead
    conclusion = f", so gaze helped {models(helped)}" if carries and helped.any() else ""
    # Soft pruning also refits the model, which alone can bring most of the change.
    share = f", of which {size('over_control')} from gaze" if pruner == "soft" else ""
    points_moved = f"{size('delta')} points{share}"
    return f"{_PRUNERS[pruner]} {change} ({points_moved}); it {control}{conclusion}."


def state_models(tables: Tables) -> list[str]:
    """Give each model's figures: its change first, and then its control."""
    scores, folds = tables["benchmark"], tables.get("soft")
    if tables["look_test"]["doubtful"].item():
        return []
    refitted = set() if folds is None else set(folds.loc[folds["applied"], "model"])
    tested = scores[scores["p_control"].notna()]
    shown = tested[(tested["pruner"] == "gaze") | tested["model"].isin(refitted)]
    return [_model_sentence(row) for row in shown.itertuples()]


def _against_the_baseline(tables: Tables) -> list[str]:
    if "baseline" not in tables:
        return []
    baseline = tables["baseline"]["conll"].item()
    unpruned = tables["benchmark"].query("pruner == 'none'")
    under = list(unpruned.loc[unpruned["conll"].round(2) < round(baseline, 2), "model"])
    sentence = f"The baseline, which joins mentions of one head word, scores {points(baseline)}"
    if not under:
        return [f"{sentence}; no unpruned model is under it."]
    return [f"{sentence}, which is more than {listed(under)} without pruning."]


def _model_sentence(row: Any) -> str:
    if row.p_control >= ALPHA:
        control = "did not beat"
    else:
        control = "beat" if row.over_control > 0 else "did worse than"
    # Beating a control that loses even more is no reason to prune.
    link = "though it" if control == "beat" and row.delta < 0 else "and"
    return (
        f"{row.model}: {row.pruner} pruning scored {points(abs(row.delta))} "
        f"{'below' if row.delta < 0 else 'above'} no pruning ({stated_p(row.p)}), {link} {control} "
        f"its control, {row.control} ({signed(row.over_control)} points, "
        f"{signed(row.over_control_low)} to {signed(row.over_control_high)}, "
        f"{stated_p(row.p_control)})."
    )
