"""The data behind the scanpaths: the doubtful trials first, and as many as fit."""

from typing import Any

import numpy as np
import pandas as pd

from gazecoref.gaze.cleaning import FLAGS
from gazecoref.report.content import ReportContent, ShownWords
from gazecoref.report.embedding import json_numbers, within
from gazecoref.report.text_data import is_right_to_left

# Fixations, and the words of each layout.
SCANPATH_BUDGET = 300_000
MOST_TRIALS = 5_000
DOUBTFUL_SHARE = 0.25


def scanpath_data(content: ReportContent) -> dict[str, Any]:
    """Return trials, layouts and fixations, each column of numbers as one list."""
    ranked = _doubtful_first(content.trials)
    words = np.array([len(layout.labels) for layout in content.layouts])
    costs = ranked["fixations"] + words[ranked["layout"]] * ~ranked["layout"].duplicated()
    trials = ranked.iloc[within(costs, SCANPATH_BUDGET)[:MOST_TRIALS]]
    sizes = trials["fixations"].to_numpy()
    firsts = np.cumsum(sizes) - sizes
    rows = np.arange(sizes.sum()) + np.repeat(trials["first"].to_numpy() - firsts, sizes)
    names = ["x", "y", "y_corrected", "duration", "word", "page", "flag"]
    fixations = content.tables["fixations"][names].take(rows)
    fixations["flag"] = pd.Index(FLAGS[1:]).get_indexer(fixations["flag"]) + 1
    if not content.corrects_drift:
        del fixations["y_corrected"]
    layout, used = trials["layout"].factorize()
    return {
        "trialCount": len(ranked),
        "doubtfulCount": int((ranked["doubt"] != "").sum()),
        "trials": {
            **{name: trials[name].tolist() for name in ("participant", "document", "doubt")},
            **{name: json_numbers(100 * trials[name], 1) for name in ("off_text", "moved_line")},
            "number": _numbers_of_namesakes(content.trials).loc[trials.index].tolist(),
            "layout": layout.tolist(),
            "first": firsts.tolist(),
            "size": sizes.tolist(),
        },
        "layouts": [_layout(content.layouts[number]) for number in used],
        "fixations": {
            name: json_numbers(values) if values.notna().any() else []
            for name, values in fixations.items()
        },
        "flags": FLAGS,
    }


def _numbers_of_namesakes(trials: pd.DataFrame) -> pd.Series:
    """Return a trial's number if another has its participant and document, and else 0."""
    return trials["trial"].where(trials.duplicated(["participant", "document"], keep=False), 0)


def _doubtful_first(trials: pd.DataFrame) -> pd.DataFrame:
    flagged = 1 - trials["kept_fixations"] / trials["fixations"]
    doubts = {
        "lines unsure": trials["unsure"].astype(bool),
        "much off the text": trials["off_text"] > DOUBTFUL_SHARE,
        "many flagged": flagged > DOUBTFUL_SHARE,
        "many moved": trials["moved_line"] > DOUBTFUL_SHARE,
        "cut off": ~trials["complete"].astype(bool),
    }
    doubt = np.select(list(doubts.values()), list(doubts), "")
    trouble = flagged + trials["off_text"].fillna(0) + trials["moved_line"].fillna(0)
    return trials.assign(doubt=doubt).iloc[np.lexsort((-trouble, doubt == ""))]


def _layout(shown: ShownWords) -> dict[str, Any]:
    boxes, columns = shown.boxes, ["left", "top", "right", "bottom", "page"]
    return {
        "labels": list(shown.labels),
        "rightToLeft": is_right_to_left(shown.labels),
        "boxes": None if boxes is None else boxes[columns].round().astype(int).to_numpy().tolist(),
    }
