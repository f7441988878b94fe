"""The headline says what the tests found, and no more."""

import numpy as np
import pandas as pd
import pytest

from gazecoref.report.findings import headline


def headline_of(
    verdict="carries", delta=3, p=0.5, over_control=1, p_control=0.5, pruner="gaze", **changes
):
    test = {"documents": 10, "informative": 10, "p": 0.04, "doubtful": False, "overlap": 0}
    test |= {"ratio": 1.3, "ratio_low": 1.1, "ratio_high": 1.5, "text_ratio": 1.25, "text_p": 0.01}
    test |= {"guarded_ratio": 1.2, "guarded_ratio_low": 0.99, "guarded_ratio_high": 1.41}
    test |= {"guarded_p": 0.04 if verdict == "carries" else 0.3, "detectable": 7.2}
    test |= {"guarded_detectable": 12}
    test |= {"verdict": verdict, "id_guard": "last", "by_chain_trials": 0} | changes
    rows = {"model": ["a", "b"], "pruner": pruner, "control": "shuffled", "conll": 50, "p": p}
    rows |= {"delta": delta, "over_control": over_control, "p_control": p_control}
    tables = {"look_test": pd.DataFrame([test]), "benchmark": pd.DataFrame(rows)}
    return headline(tables, "eye tracker")


def test_an_interval_that_holds_1_comes_with_the_test_that_decided():
    verdict, detail = headline_of()

    assert verdict == "Look-backs carry coreference"
    assert "(95% interval 0.99 to 1.41; one-sided p = 0.040)" in detail


@pytest.mark.parametrize(("id_guard", "is_said"), [("last", True), ("late", True), ("none", False)])
def test_where_ids_were_typed_a_claim_states_what_it_assumes(id_guard, is_said):
    _, detail = headline_of(id_guard=id_guard)

    assert ("assumes that annotators read an id late" in detail) == is_said


@pytest.mark.parametrize(
    ("verdict", "title", "said"),
    [
        ("may-copy-answers", "Look-backs may only copy the answers", "guided procedure"),
        ("explained-by-text", "The text alone explains", "repeated words"),
        ("no-evidence", "No evidence", "about 7% of the look-backs"),
    ],
)
def test_a_significant_plain_test_is_no_claim(verdict, title, said):
    found = headline_of(verdict, p=0.01, p_control=0.01)

    assert found.verdict.startswith(title)
    assert said in found.detail
    assert "helped" not in found.detail


def test_a_surplus_that_rests_on_one_participant_is_not_blamed_on_copying():
    verdict, detail = headline_of("may-copy-answers", guarded_p=0.01)

    assert verdict.startswith("No firm evidence")
    assert "does not hold without each participant" in detail


def test_a_gain_that_may_come_from_the_order_of_work_is_no_verdict():
    assert "beat" not in headline_of("may-copy-answers", doubtful=True, p_control=0.01).detail


def test_without_a_verdict_only_the_informative_documents_are_counted():
    verdict, detail = headline_of("too-little-data", informative=3, guarded_p=np.nan)

    assert verdict.startswith("Too little data")
    assert "this study has 3." in detail


@pytest.mark.parametrize(
    ("delta", "over_control", "said"),
    [
        (-1.4, 24, "lowered the score of all 2 models (-1.40 points); it beat its control for all"),
        (2, -2, "raised the score of all 2 models (+2.00 points); it did worse than its control"),
        ((2, -1), (-2, 2), "(-1.00 to +2.00 points); it beat its control for 1 of 2 models and"),
    ],
)
def test_the_change_comes_first_and_one_half_is_no_help(delta, over_control, said):
    detail = headline_of(delta=delta, p=0.01, over_control=over_control, p_control=0.01).detail

    assert said in detail
    assert "helped" not in detail


def test_gaze_helped_a_model_that_gained_and_beat_its_control():
    assert (
        "so gaze helped 1 of 2 models" in headline_of(delta=(2, -1), p=0.01, p_control=0.01).detail
    )


def test_what_refitting_gains_is_not_credited_to_gaze():
    detail = headline_of(pruner="soft", delta=(6, 12), p=0.01, over_control=(1, 3)).detail

    assert "(+6.00 to +12.00 points, of which +1.00 to +3.00 from gaze)" in detail
