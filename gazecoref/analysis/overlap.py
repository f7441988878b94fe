"""Whether the look test's verdict could come from the order in which annotators worked.

A window that stays open while other mentions are answered counts the looks for those too. Whoever
works chain by chain thus seems to look at antecedents, wherever the look-backs go.
"""

import numpy as np
import pandas as pd

from gazecoref.analysis import inference
from gazecoref.analysis.expected import Expectation
from gazecoref.gaze.looks import Looks

TRIAL = ["participant", "document"]


def check_overlap(expectation: Expectation, looks: Looks, p: float) -> dict[str, float | bool]:
    """Repeat the look test, which gave `p`, without the windows that hold another answer."""
    pairs, profiles = expectation.pairs, looks.profiles
    keys = [*TRIAL, "anaphor"]
    overlapping = pd.MultiIndex.from_frame(_holding_answers(looks.windows)[keys])
    inside = pd.MultiIndex.from_frame(profiles[keys]).isin(overlapping)
    share, p_apart = 0.0, p
    if inside.any():
        share = 100 * float(np.average(inside, weights=profiles["count"]))
        counts = pairs.counts(profiles[~inside])
        totals = inference.coreferent_totals(pairs, counts, expectation.fit(counts))
        p_apart = inference.look_test(*totals).p
    doubtful = p < inference.ALPHA and not p_apart < inference.ALPHA
    return {"overlap": share, "p_apart": p_apart, "doubtful": doubtful}


def _holding_answers(windows: pd.DataFrame) -> pd.DataFrame:
    # Under the other rules a window opens after the previous answer, or there are no answers.
    found = windows[(windows["status"] == "ok") & (windows["rule"] == "first-fixation")]
    found = found.sort_values("end", kind="stable")
    previous_answer = found.groupby(TRIAL, observed=True)["end"].shift()
    return found[previous_answer > found["start"]]
