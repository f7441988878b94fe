"""Whole studies, from files in several labs' styles, against a plain loop over the method."""

import random
from collections import Counter

import pytest

import gazecoref
from tests.study.lab import STYLES, plain_counts, write_random_study

pytestmark = pytest.mark.filterwarnings("ignore::gazecoref.errors.InputWarning")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("style", STYLES)
def test_profiles_answers_and_transitions(tmp_path, style, seed):
    rng = random.Random(f"{seed}{style}")
    task = "annotation" if seed % 3 else "reading"
    window = rng.choice(["auto", "auto", "first-fixation", "after-previous"])
    count = rng.choice(["visits", "direct", "fixations"])
    settings = f'task = "{task}"\n[gaze]\nwindow = "{window}"\ncount = "{count}"'
    readings = write_random_study(tmp_path, rng.random(), style, settings)

    result = gazecoref.profile(tmp_path, write=False)

    profiles, totals, answers = {}, Counter(), {}
    for (participant, document), reading in readings.items():
        for pair, number in plain_counts(reading, task, window, count).items():
            profiles[participant, document, *pair] = number
            totals[document, *pair] += number
        if task == "annotation":
            answers |= {(participant, document, m): chain for _, m, chain in reading.answers}
    pair = ["document", "anaphor", "candidate"]
    assert profiles
    assert result["profiles"].set_index(["participant", *pair])["count"].to_dict() == profiles
    given = result["answers"].set_index(["participant", "document", "mention"])
    assert given["chain"].to_dict() == answers
    for row in result["transitions"].itertuples():
        own = [totals[row.document, row.anaphor, n] for n in range(1, row.anaphor)]
        assert row.count == own[row.candidate - 1]
        assert row.kept == (row.count * len(own) >= sum(own))
    assert result["transitions"]["count"].sum() == totals.total()
