"""The methods paragraph follows the settings, and names only what ran."""

import pytest

from tests.report.reading import methods
from tests.report.test_kinds_of_study import READING, word_table
from tests.study.builders import A, D, asc, trial


@pytest.mark.parametrize(
    ("study", "said", "unsaid"),
    [
        (
            {},
            ["1 trial of 1 participant", "after correction", "under 80 ms", "each run of"],
            ["resolver", "bootstrap", "blink", "validation", "simulated", "entropy", "by a model"],
        ),
        (
            {
                "settings": '[gaze]\ncorrect_drift = false\ncount = "direct"\n'
                'window = "after-previous"'
            },
            ["without correction", "directly followed", "after the previous answer"],
            ["after correction", "each run of"],
        ),
        (
            {"settings": "[cleaning]\nmerge_below = 0\nmin_duration = 0\nmax_duration = 900"},
            ["over 900 ms (n = 0)"],
            ["merged", "under"],
        ),
        ({"settings": '[measures]\nconventions = "dataviewer"'}, ["Data Viewer"], ["We removed"]),
        ({"settings": 'source = "mouse"'}, ["not gaze", "without correction"], ["tracker"]),
        ({"settings": 'source = "simulated"'}, ["was simulated"], ["tracker"]),
        ({"texts": False}, ["10 fixations"], ["window", "Ross"]),
        (
            {
                "files": word_table(),
                "settings": f"{READING}\n[gaze]\nspillover = 1\n[cleaning]\nnear_blink = true",
            },
            ["taken from the input table", "the 1 word after it"],
            ["drift", "merged", "onset", "blink", "tracker", "annotated"],
        ),
        (
            {
                "models": ["baseline"],
                "settings": '[benchmark]\nlinking = "best"\npruners = ["soft"]',
            },
            ["1 resolver (baseline)", "highest-scoring", "shuffled", "too few documents"],
            ["Soft", "bootstrap", "t-test", "nearest", "answers"],
        ),
        (
            {
                "files": {"recordings/p2.asc": asc(trial([D, A, "ANNOTATE m4 1"]))},
                "settings": "[exclusion]\nmin_fixations = 3\nmax_validation_mean = 1",
            },
            ["left out 1 trial (min_fixations = 3)"],
            ["validation"],
        ),
    ],
)
def test_it_follows_the_study(small, study, said, unsaid):
    paragraph = methods(small(**study))

    assert [phrase for phrase in said if phrase not in paragraph] == []
    assert [phrase for phrase in unsaid if phrase in paragraph] == []


def test_a_whole_run_names_its_tests_and_its_labels(demo):
    paragraph = methods(demo)

    assert paragraph.startswith("The gaze was simulated")
    for phrase in ("66 trials", "labelled by a model", "Soft pruning", "t-test", "Holm", "seed 0"):
        assert phrase in paragraph
