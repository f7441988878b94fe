"""The verdict against simulated habits. `benchmarks.verdict` measures the rates at length."""

from dataclasses import replace
from itertools import groupby
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from gazecoref.analysis import verdict
from gazecoref.analysis.annotators import answer_scores
from gazecoref.analysis.expected import Expectation
from gazecoref.analysis.guards import guard_looks
from gazecoref.analysis.look_test import Evidence
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.collect.settings import Habit, SimulationSettings
from gazecoref.collect.simulation.laboratory import Laboratory
from gazecoref.coref.resolvers.base import Baseline
from gazecoref.errors import InputError
from gazecoref.gaze.looks import Looks
from gazecoref.gaze.textmap import map_text
from gazecoref.models import load_model
from tests.analysis.studies import letters, run, simulated_looks, texts

COPYING = [
    {"id_reading": 1},
    {"id_reading": 1, "style": "afterwards"},
    {"id_reading": 1, "id_rereading": 0.5},
    {"id_reading": 0.7, "stray_rate": 0.3, "habit_spread": 1},
    {"last_label": 0.5, "style": "by-chain"},
]


@pytest.fixture(scope="module")
def laboratory():
    return Laboratory(texts(), [load_model("ranker")])


def blind(**habits):
    return SimulationSettings(hit_rate=0, **habits)


def test_habits_of_the_eye_are_rarely_said_to_carry_coreference(laboratory):
    settings = [blind(procedure="guided", habits={habit: 0.5}) for habit in get_args(Habit)]

    verdicts = [laboratory.verdict(one, seed) for seed, one in enumerate(settings)]

    # At a true 5%, more than 2 of 13 has a probability of 0.025.
    assert verdicts.count("carries") <= 2
    assert verdicts[:2] == ["explained-by-text"] * 2


@pytest.mark.parametrize("habits", COPYING, ids=str)
def test_eyes_that_copy_the_answers_are_said_to(laboratory, habits):
    assert laboratory.verdict(blind(**habits), seed=1) == "may-copy-answers"


def verdict_of_paths(laboratory, path_of):
    """`path_of(anaphor, antecedents)` lists the mentions that a window's looks go to."""
    looks = laboratory.looks(blind(), seed=1, annotators=8)
    chains = {text.name: text.chains for text in texts()}
    visits = []
    for window in looks.windows.query("status == 'ok' and anaphor > 1").itertuples():
        *earlier, own = chains[window.document][: window.anaphor]
        antecedents = [number for number, chain in enumerate(earlier, 1) if chain == own]
        for seen, _ in groupby(path_of(window.anaphor, antecedents)):
            visits.append((window.participant, window.document, window.anaphor, seen))
    keys = ["participant", "document", "anaphor", "candidate"]
    visits = pd.DataFrame(visits, columns=keys).assign(count=1)
    looks = replace(looks, visits=visits, profiles=visits.groupby(keys, as_index=False).sum())
    return Evidence(laboratory.expectation, looks).verdict


@pytest.mark.parametrize(("before", "after"), [(2, 3), (1, 5), (0, 1), (0, 4)])
def test_an_id_is_no_search_however_many_stray_looks_follow_it(laboratory, before, after):
    random = np.random.default_rng(0)

    def path_of(anaphor, antecedents):
        strays = random.integers(1, anaphor, before + after).tolist()
        return strays[:before] + antecedents[:1] + strays[before:]

    assert verdict_of_paths(laboratory, path_of) == "may-copy-answers"


def test_a_search_is_found_though_its_last_look_runs_into_reading_the_id(laboratory):
    random = np.random.default_rng(0)

    def path_of(anaphor, antecedents):
        path = random.integers(1, anaphor, random.geometric(0.3)).tolist()
        if not antecedents:
            return path
        closest = antecedents[-1]
        return [*(closest if random.random() < 0.1 else seen for seen in path), closest]

    assert verdict_of_paths(laboratory, path_of) == "carries"


@pytest.mark.parametrize(
    "choices",
    [{"procedure": "guided"}, {"procedure": "ids"}, {"id_reading": 1, "hit_rate": 0.15}],
    ids=str,
)
def test_a_faint_signal_is_found_among_habits(laboratory, choices):
    habits = {"hit_rate": 0.07, "habits": {"repeated-word": 0.2, "like-to-like": 0.2}}

    evidence = laboratory.evidence(SimulationSettings(**habits | choices), seed=1)

    assert evidence.verdict == "carries"


def test_gaze_beats_its_control_with_a_faint_signal_and_not_with_a_habit(laboratory):
    def p_control(settings):
        table = laboratory.scores(laboratory.evidence(settings, seed=1), soft=False)
        (row,) = table[table["pruner"] == "gaze"].itertuples()
        return row.p_control if row.over_control > 0 else 1

    assert p_control(SimulationSettings(hit_rate=0.15, procedure="guided")) < 0.05
    assert p_control(blind(habits={"repeated-word": 0.4})) > 0.05


def test_one_odd_annotator_does_not_decide(laboratory):
    others = laboratory.looks(blind(procedure="guided"), seed=1, annotators=6)
    odd = laboratory.looks(SimulationSettings(hit_rate=0.9, procedure="guided"), 2, annotators=1)
    joined = {
        name: pd.concat([getattr(others, name), getattr(odd, name).assign(participant="odd")])
        for name in ("windows", "profiles", "answers", "visits")
    }

    result = run(texts(), replace(others, **joined), pruners=["soft"])

    test, each = result["look_test"].iloc[0], result["look_test_participants"]
    assert test["guarded_p"] < 0.001 < 0.05 < test["p_participants"]
    assert test["verdict"] != "carries"
    assert each.loc[each["p_without"] > 0.05, "participant"].tolist() == ["odd"]
    assert not result["soft"]["applied"].any()


@pytest.mark.parametrize("habits", COPYING[::2], ids=str)
def test_soft_does_not_recover_random_chains_from_what_was_typed(habits):
    random = np.random.default_rng(0)
    permuted = [text.with_chains(random.permutation(text.chains).tolist()) for text in texts()]
    laboratory = Laboratory(permuted, [Baseline()])

    evidence = laboratory.evidence(blind(answer_error=0, **habits), seed=1)

    assert evidence.plain_test.p < 0.001
    assert laboratory.scores(evidence).query("pruner == 'soft'")["over_control"].item() < 1


def test_the_share_called_detectable_is_found_and_a_third_of_it_is_not(laboratory):
    settings = blind(procedure="guided")
    share = verdict(texts(), laboratory.looks(settings, 1, annotators=4))[
        "guarded_detectable"
    ].item()

    def found(percent):
        # Only the 72% of anaphors that have an antecedent can aim at one.
        aimed = settings.model_copy(update={"hit_rate": percent / 72})
        return sum(laboratory.evidence(aimed, seed, 4).guarded_test.p < 0.05 for seed in range(10))

    assert found(share) >= 7 > found(share / 3)


def test_the_public_call_gives_the_benchmarks_row():
    looks = simulated_looks(0.35)

    row = verdict(texts(), looks)

    pd.testing.assert_frame_equal(row, run(texts(), looks, pruners=["gaze"])["look_test"])
    with pytest.raises(InputError, match="No document has gold chains"):
        verdict([text.with_chains(None) for text in texts()], looks)


def test_rows_taken_out_of_the_profiles_are_out_of_the_guarded_counts(laboratory):
    looks = simulated_looks(0.35)
    own = replace(looks, profiles=looks.profiles.query("participant == 'sim01'"))

    assert set(Evidence(laboratory.expectation, own).guarded.visits["participant"]) == {0}


def test_leaving_one_out_is_testing_the_others_though_one_never_looked_back(laboratory):
    looks = simulated_looks(0.35)
    looks = replace(looks, profiles=looks.profiles.query("participant != 'sim02'"))
    evidence = Evidence(laboratory.expectation, looks)
    everyone = evidence.guarded.participants

    assert evidence.without_each == [evidence.test_of(everyone != one) for one in everyone]
    assert evidence.without_each[1].count == evidence.guarded_test.count


def guarded(ids, order, rule="first-fixation"):
    """One annotator answers in this order, and from each mention looks at the first and last."""
    keys = {"participant": "p", "document": "d"}
    windows = {"anaphor": order, "end": range(len(order)), "status": "ok", "rule": rule}
    visits = [(m, c) for m in range(3, len(ids) + 1) for c in (1, m - 1)]
    visits = pd.DataFrame(visits, columns=["anaphor", "candidate"]).assign(count=1, **keys)
    answers = pd.DataFrame(keys | {"mention": range(1, len(ids) + 1), "chain": list(ids)})
    looks = Looks(pd.DataFrame(keys | windows), visits, answers, visits=visits)
    text = letters(range(len(ids)))
    pairs = StudyPairs([text])
    found = guard_looks(Expectation(pairs, {"d": map_text(text)}), looks, np.ones(len(pairs)))
    kept = found.visits["pair"]
    return list(zip(pairs.anaphor[kept], pairs.candidate[kept], strict=True)), found


def test_the_last_look_is_left_out_unless_the_window_closed_at_the_decision():
    assert guarded("abab", [1, 2, 3, 4])[0] == [(3, 1), (4, 1)]
    assert guarded("abab", [1, 2, 3, 4], "decided")[0] == [(3, 1), (3, 2), (4, 1), (4, 3)]


def test_a_trial_worked_by_chain_is_left_out():
    kept, found = guarded("abab", [1, 3, 2, 4])

    assert (kept, found.by_chain_trials) == ([], 1)


def test_a_single_jump_ahead_along_a_chain_costs_that_window():
    # One more repeated id in nine steps is under the limit for a trial.
    kept, found = guarded("abcdefghia", [1, 10, 2, 3, 4, 5, 6, 7, 8, 9])

    assert ([anaphor for anaphor, _ in kept], found.by_chain_trials) == ([*range(3, 10)], 0)


def test_the_answers_are_scored_alone_and_by_majority():
    given = {"p": "aabb", "q": "xxyy", "r": "aaab"}
    rows = [(who, "d", n, i) for who, ids in given.items() for n, i in enumerate(ids, 1)]
    answers = pd.DataFrame(rows, columns=["participant", "document", "mention", "chain"])

    table = answer_scores(StudyPairs([letters([1, 1, 2, 2])]), answers).set_index("answers")

    assert table.loc["majority", "conll"] == pytest.approx(100)
    # r finds one of the two links.
    assert table.loc["mean annotator", "muc_recall"] == pytest.approx((100 + 100 + 50) / 3)
