"""Each classifier is really trained by its library, and our arrays must predict the same."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp
from sklearn.metrics.pairwise import rbf_kernel

from gazecoref.collect.demo import demo_documents
from gazecoref.coref.resolvers.classifiers import CLASSIFIERS
from gazecoref.models import load_resolver
from gazecoref.stats import ranking

RANDOM = np.random.default_rng(0)
FEATURES = (RANDOM.random((700, 20)) < 0.3).astype(np.float32)
LABELS = FEATURES[:, :3].sum(axis=1) + RANDOM.normal(0, 0.3, 700) > 1.5


def library_scores(name, fitted, features):
    if name == "mlp":
        return np.asarray(fitted(features))[:, 0]
    if name == "naive-bayes":
        return np.diff(fitted.predict_log_proba(features))[:, 0]
    from libsvm.svmutil import svm_predict

    classes, _, values = svm_predict([], sparse.csr_matrix(features, dtype=float), fitted, "-q")
    assert np.array_equal(np.sign(values)[:, 0], classes)
    return np.ravel(values)


# libsvm orders its classes by the first row, so both orders are tried.
@pytest.mark.parametrize(
    ("name", "first_label"),
    [*((name, False) for name in CLASSIFIERS), ("svm-rbf", True), ("svm-linear", True)],
)
def test_arrays_predict_what_the_library_predicts(name, first_label):
    order = np.roll(np.arange(400), -np.argmax(LABELS == first_label))  # noqa: SIM300
    classifier = CLASSIFIERS[name](random_state=1)
    fitted = classifier.fit_library(FEATURES[order], LABELS[order])
    classifier.arrays_ = classifier.export(fitted, FEATURES[order])
    scores = classifier.decision_function(FEATURES[400:])

    assert scores == pytest.approx(library_scores(name, fitted, FEATURES[400:]), abs=2e-4)
    assert scores[LABELS[400:]].mean() > scores[~LABELS[400:]].mean()


def exact_scores(name, arrays, features):
    arrays = {key: array.astype(float) for key, array in arrays.items()}
    if name == "svm-rbf":
        features = rbf_kernel(features, arrays["vectors"], gamma=float(arrays["gamma"]))
    if name == "mlp":
        features = np.maximum(features @ arrays["hidden"] + arrays["hidden_bias"], 0)
    return features @ arrays["weights"] + arrays["bias"]


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_rounding_does_not_decide_a_pair_at_the_threshold(name):
    model, text = load_resolver(name), demo_documents()[0]
    features = model.features(text)
    (pairs,) = features.blocks()
    indicators = model.encoder.indicators(model.encoder.label_codes(features.attributes), pairs)
    exact = exact_scores(name, model.arrays, model.encoder.matrix(indicators).astype(float))

    for threshold in [*exact[:5] - 1e-9, *exact[:5] + 1e-9]:
        scores = replace(model, threshold=float(threshold)).score_features(features)
        assert np.array_equal(scores > 0, exact > threshold)


def test_the_rankers_gradient_is_that_of_the_softmax_margin_loss():
    anaphor = np.array([1, 2, 2, 3, 3, 3])
    correct = np.array([False, True, False, True, False, True])
    indicators = np.random.default_rng(1).integers(0, 5, (3, 6))
    log_weight = np.log([1, 1, 2, 1, 1, 3], dtype=np.float32)
    margin = ranking.RANKER_MARGIN

    def loss(weights):
        scores, total = weights[indicators].sum(axis=0) + log_weight, 0
        for mention in (1, 2, 3):
            own, right = scores[anaphor == mention], correct[anaphor == mention]
            if right.any():
                costed = [*own + margin.wrong_link * ~right, margin.false_new]
                total += logsumexp(costed) - logsumexp(own[right])
            else:
                total += logsumexp([*own + margin.false_anaphor, 0])
        return total

    weights = np.array([0.3, -0.2, 0.1, -0.5, 0.4], np.float32)
    slopes = [(loss(weights + step) - loss(weights - step)) / 2e-4 for step in np.eye(5) * 1e-4]
    choices = ranking.Choices(indicators, anaphor, correct, log_weight)
    assert ranking.loss_gradient(weights, choices) == pytest.approx(slopes, abs=1e-4)
