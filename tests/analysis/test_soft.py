from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gazecoref.analysis import soft
from gazecoref.analysis.expected import Expectation
from gazecoref.analysis.look_test import Evidence, Verdict
from gazecoref.analysis.soft import fit_weights
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.analysis.systems import score_systems
from gazecoref.core.model_names import RESOLVER_NAMES
from gazecoref.coref.resolvers.base import Baseline
from gazecoref.gaze.textmap import map_text
from gazecoref.models import load_model
from tests.analysis.studies import Fixed, letters, rows, run, simulated_looks, texts


def test_soft_gains_four_points_over_refit_when_half_the_simulated_looks_hit():
    result = run(texts(), simulated_looks(0.5), [load_model(name) for name in RESOLVER_NAMES])

    for model in RESOLVER_NAMES:
        table = rows(result, model)
        assert table.loc["soft", "over_control"] >= max(4, table.loc["gaze", "delta"])


def test_soft_and_refit_change_nothing_without_a_signal():
    result = run(texts(), simulated_looks(0))

    assert list(rows(result).loc[["soft", "refit"], "delta"]) == [0, 0]
    assert not result.tables["soft"]["applied"].any()


def test_gaze_without_a_signal_earns_nothing_even_with_the_gate_forced_open(monkeypatch):
    monkeypatch.setattr(Evidence, "verdict", Verdict.CARRIES)
    monkeypatch.setattr(soft, "LOOK_ALPHA", 1)
    monkeypatch.setattr(soft, "MIN_GAIN", -100)

    table = rows(run(texts(), simulated_looks(0), [load_model("ranker")]), "ranker")

    assert table.loc["soft", "over_control_low"] < 0


def test_gaze_gets_no_credit_for_the_lengths_and_gaps_that_its_counts_echo(monkeypatch):
    monkeypatch.setattr(Evidence, "verdict", Verdict.CARRIES)
    monkeypatch.setattr(soft, "LOOK_ALPHA", 1)
    monkeypatch.setattr(soft, "MIN_GAIN", -100)

    # The baseline knows nothing of length or gap, so it has the most to gain from them.
    table = rows(run(texts(), simulated_looks(0)))

    assert table.loc["soft", "delta"] > 4
    assert table.loc["soft", "over_control"] < 1.5


def test_soft_leaves_a_perfect_model_alone():
    truth = {d.name: np.where(StudyPairs([d]).coreferent, 1, -1) for d in texts()}

    result = run(texts(), simulated_looks(0.5), [Fixed(lambda d: truth[d.name])])

    assert rows(result, "fixed").loc["soft", "conll"] == pytest.approx(100)
    assert "too little gain" in " ".join(result.findings)


def test_soft_ignores_the_annotators_answers():
    looks = simulated_looks(0.5)

    given = rows(run(texts(), looks))
    without = rows(run(texts(), replace(looks, answers=looks.answers[:0])))

    pd.testing.assert_frame_equal(given.drop("votes"), without)


def test_a_documents_own_gold_chains_do_not_reach_its_links():
    first = texts()[0]

    def links(chains):
        pairs = StudyPairs([first.with_chains(chains), *texts()[1:]])
        maps = {document.name: map_text(document) for document in texts()}
        evidence = Evidence(Expectation(pairs, maps), simulated_looks(0.5))
        (system,) = score_systems(pairs, [Baseline()])
        result = soft.SoftPruner(evidence, 0).apply(system)
        assert result.folds["applied"].all()
        return np.vstack([result.soft, result.refit])[:, : len(chains)]

    assert np.array_equal(links(first.chains), links([1] * len(first.chains)))


@pytest.mark.parametrize(("yes", "no"), [(1e-6, -1e-6), (1e300, -1e300), (1, -np.inf), (np.inf, 0)])
def test_an_outside_resolvers_scale_does_not_matter(yes, no):
    model = Fixed(lambda d: np.where(Baseline().score_pairs(d) > 0, yes, no))

    table = rows(run(texts(), simulated_looks(0.5), [model]), "fixed")

    assert table.loc["soft", "over_control"] > 4


def test_with_one_candidate_each_the_ranker_is_a_ridge_logistic_regression():
    from sklearn.linear_model import LogisticRegression

    random = np.random.default_rng(0)
    signal = random.normal(size=200)
    # Features that nearly repeat each other make a long valley, in which a fit can stop too early.
    features = 5 * signal + random.normal(size=(20, 200)) * np.geomspace(0.03, 3, 20)[:, None]
    same = signal + random.normal(size=200) > 0
    pairs = StudyPairs([letters([1, 2 - int(yes)], f"d{n}") for n, yes in enumerate(same)])

    reference = LogisticRegression(C=1, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    reference.fit(features.T, same)

    assert fit_weights(pairs, features) == pytest.approx(reference.coef_[0], abs=1e-5)
