"""The report's first two sentences."""

from typing import NamedTuple

import pandas as pd

from gazecoref.analysis.inference import ALPHA, MIN_DOCUMENTS
from gazecoref.report.content import ReportContent
from gazecoref.report.figures import gains
from gazecoref.report.wording import counted, listed, points, whole

_LOOKS = {"simulated": "the simulated look-backs", "mouse": "the pointer's returns"}
_PRUNERS = {"gaze": "Pruning by gaze", "soft": "Soft pruning"}


class Headline(NamedTuple):
    verdict: str
    detail: str


def headline(content: ReportContent) -> Headline:
    """Say what the study found or, where it tested nothing, what it holds."""
    tables = content.tables
    if "benchmark" in tables:
        return _tested(content)
    if "windows" not in tables:
        return Headline(
            "Reading measures and data quality",
            "No trial shows a text with mentions, so nothing here is about coreference.",
        )
    windows = counted((tables["windows"]["status"] == "ok").sum(), "window")
    return Headline(
        f"{counted(tables['profiles']['count'].sum(), 'look-back')} at earlier mentions, "
        f"in {windows}",
        "No document could be scored, so there is no test of whether they carry coreference."
        if "documents" in tables
        else "Whether they carry coreference is not tested here; “gazecoref run” tests that.",
    )


def _tested(content: ReportContent) -> Headline:
    test = content.tables["look_test"].iloc[0]
    looks = _LOOKS.get(content.source, "look-backs")
    if pd.isna(test["p"]):
        verdict = f"Too little data to tell whether {looks} carry coreference"
    elif test["p"] < ALPHA:
        verdict = f"{looks.capitalize()} carry coreference"
    else:
        verdict = f"No evidence that {looks} carry coreference"
    sentences = []
    if pd.notna(test["ratio"]):
        spread = f" (95% interval {points(test['ratio_low'])} to {points(test['ratio_high'])})"
        sentences.append(
            f"Antecedents drew {points(test['ratio'])} times the looks expected without "
            f"coreference{spread if pd.notna(test['ratio_low']) else ''}."
        )
    if pd.isna(test["p"]):
        sentences.append(
            f"A verdict needs {MIN_DOCUMENTS} documents in which an antecedent could draw a look; "
            f"this study has {whole(test['documents'])}."
        )
    by_pruner = dict(list(gains(content.tables["benchmark"]).groupby("pruner")))
    sentences += [
        _pruner_sentence(pruner, rows)
        for pruner, rows in by_pruner.items()
        if rows["p"].notna().any()
    ]
    if "soft" in content.tables and "soft" not in by_pruner:
        sentences.append("Soft pruning changed no score.")
    return Headline(verdict, " ".join(sentences))


def _pruner_sentence(pruner: str, rows: pd.DataFrame) -> str:
    def models(chosen: pd.Series) -> str:
        if chosen.all():
            return "the model" if len(rows) == 1 else f"all {len(rows)} models"
        return f"{chosen.sum()} of {len(rows)} models" if chosen.any() else "no model"

    clear = rows["p"] < ALPHA
    changes = {"helped": clear & (rows["delta"] > 0), "hurt": clear & (rows["delta"] < 0)}
    effects = [f"{verb} {models(chosen)}" for verb, chosen in changes.items() if chosen.any()]
    beat = (rows["p_control"] < ALPHA) & (rows["over_control"] > 0)
    return (
        f"{_PRUNERS[pruner]} beat its control for {models(beat)}; against no pruning, it "
        f"{listed(effects) if effects else 'made no clear difference'}."
    )
