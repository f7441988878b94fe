"""A job that may take long shows that it is at work before it reads its inputs."""

import io
import sys

import pytest

import gazecoref

FURTHER_ARGUMENTS = {
    "check": [], "explain_pronoun": [1], "inspect": [], "plan": [], "prepare": ["out"],
    "profile": [], "pronouns": [], "reading_times": [], "resolve": [], "run": [], "run_items": [],
    "score": ["missing"], "stimuli": [], "surprisal": [], "train": [],
}  # fmt: skip


@pytest.mark.parametrize("job", FURTHER_ARGUMENTS)
def test_a_bar_is_there_before_the_first_file_is_opened(job, tmp_path, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.chdir(tmp_path)

    with pytest.raises(gazecoref.InputError, match="missing"):
        getattr(gazecoref, job)("missing", *FURTHER_ARGUMENTS[job])

    assert "0:00:00" in screen.getvalue()


def test_the_benchmark_shows_a_bar_outside_a_study_too(monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")

    with pytest.raises(gazecoref.InputError, match="no models"):
        gazecoref.analysis.benchmark([], None, [])

    assert "Benchmarking" in screen.getvalue()
