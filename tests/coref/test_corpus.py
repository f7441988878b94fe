"""Answers as chains, on worked cases."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from nltk.metrics.agreement import AnnotationTask
from nltk.metrics.distance import masi_distance

from gazecoref.coref import annotator_chains, chain_agreement, majority_chains
from gazecoref.io.texts.bracketed import parse_bracketed

TEXT = parse_bracketed("[A] [B] [C] [D]", "d")


def answers_of(*annotators):
    """A letter is an id, a capital one an unsure answer, and a dot no answer."""
    return pd.DataFrame(
        [
            (f"p{number}", "d", mention, chain.lower(), chain.isupper())
            for number, given in enumerate(annotators, 1)
            for mention, chain in enumerate(given, 1)
            if chain != "."
        ],
        columns=["participant", "document", "mention", "chain", "unsure"],
    )


def majority(*annotators):
    (text,) = majority_chains([TEXT], answers_of(*annotators))
    return text.chains


def test_each_annotator_has_their_own_chains():
    chains = annotator_chains([TEXT], answers_of("xyxy", "a.Bb"))

    assert {name: texts[0].chains for name, texts in chains.items()} == {
        "p1": (1, 2, 1, 2),
        "p2": (1, 2, 3, 3),
    }


def test_the_majority_outvotes_each_ones_error():
    assert majority("aaac", "xyxy", "abab", "abcb") == (1, 2, 1, 2)


def test_a_tie_links_nothing():
    assert majority("abab", "abcd") == (1, 2, 3, 4)


def test_unsure_and_missing_answers_are_no_votes():
    assert majority("abab", "abC.", "abC.") == (1, 2, 1, 2)


def test_a_text_without_answers_has_no_majority():
    assert majority_chains([parse_bracketed("[A]", "other")], answers_of("abab")) == []


def alpha(*annotators, text=TEXT):
    return chain_agreement([text], answers_of(*annotators))["alpha"].item()


def test_alpha_of_a_worked_case():
    # The labels of A, B, C, D are {B,C} {A,C} {A,B} {} and {B} {A} {} {}. MASI similarities are
    # 1/2 * 2/3 for A and B, 0 for C and 1 for D, so the observed disagreement is 7/12.
    # Among the 28 pairs of ratings, three are both empty (1), four are a set and its subset (1/3),
    # and three are two sets that cross (1/3 * 1/3), so the expected one is 1 - (14/3) / 28 = 5/6.
    assert alpha("aaad", "aacd") == pytest.approx(1 - (7 / 12) / (5 / 6))


def test_alpha_is_1_for_the_same_chains_and_missing_where_it_means_nothing():
    assert alpha("abab", "xyxy") == 1
    assert np.isnan(alpha("abab"))
    assert np.isnan(alpha("abcd", "abcd"))


def alpha_by_nltk(annotators):
    ratings = [
        (who, at, frozenset(n for n, its in enumerate(given) if n != at and its.lower() == own))
        for who, given in enumerate(annotators)
        for at, own in enumerate(given)
        if own.islower() and sum(other[at].islower() for other in annotators) > 1
    ]
    # MASI is not defined for the empty set.
    ratings = [(who, at, label or frozenset("0")) for who, at, label in ratings]
    return AnnotationTask(ratings, distance=masi_distance).alpha()


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("ids", ["aabcdefghi.", "aaab..", "abcdefghijklmnopq..AB"])
def test_agreement_is_what_nltk_gives(ids, seed):
    text = parse_bracketed("[w] " * 25, "d")
    random = np.random.default_rng(seed)
    annotators = ["".join(random.choice(list(ids), 25)) for _ in range(2 + seed % 5)]

    assert alpha(*annotators, text=text) == pytest.approx(alpha_by_nltk(annotators))


def crowd(size):
    """Annotators of twelve mentions who mostly agree, so that many give the same chain."""
    random = np.random.default_rng(size)
    errors = random.choice(list("abcdeA."), (size, 12))
    answers = np.where(random.random((size, 12)) < 0.3, errors, list("abcaabcdbaec"))
    return ["".join(row) for row in answers]


def test_agreement_of_a_crowd_is_what_nltk_gives():
    annotators = crowd(150)  # They give more distinct chains than are compared at once.

    assert alpha(*annotators, text=parse_bracketed("[w] " * 12, "d")) == pytest.approx(
        alpha_by_nltk(annotators)
    )


def test_agreement_of_thousands_needs_little_memory():
    answers, text = answers_of(*crowd(3000)), parse_bracketed("[w] " * 12, "d")

    tracemalloc.start()
    chain_agreement([text], answers)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < 50e6  # A number for every two of their 10,000 chains would take 800 MB.
