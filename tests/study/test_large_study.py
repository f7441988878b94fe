"""A large study's longest tables come in pieces. The same study, held whole, is the reference."""

import io
import sys

import pandas as pd
import pytest

import gazecoref
from gazecoref._util.parallel import tracked, working
from gazecoref.collect.demo import write_demo


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = write_demo(tmp_path_factory.mktemp("large") / "demo", 2, samples=False)
    (folder / "study.toml").write_text('recordings = "recordings/*.asc"\ntask = "reading"\n')
    return folder


@pytest.mark.parametrize("limit", ["_MOST_FIXATIONS_AT_ONCE", "_MOST_WORDS_AT_ONCE"])
def test_pieces_and_threads_change_no_result(study, limit, tmp_path, monkeypatch):
    whole = gazecoref.profile(study, tmp_path / "whole")
    monkeypatch.setattr(f"gazecoref.study.profiling.{limit}", 1000)
    monkeypatch.setattr("gazecoref.core.scanpaths.BATCH_FIXATIONS", 5000)

    pieced = gazecoref.profile(study, tmp_path / "pieced", jobs=2)

    assert not pieced.tables.are_made
    assert list(pieced) == list(whole)
    for name in [*(f"{stem}.csv" for stem in whole), "report.html"]:
        is_same = (pieced.folder / name).read_bytes() == (whole.folder / name).read_bytes()
        assert is_same, name
    for stem, table in whole.items():
        pd.testing.assert_frame_equal(pieced[stem], table)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(monkeypatch, capsys, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")

    with working("Running"):
        for number in tracked(range(2), "Reading", 2):
            print(number)

    assert ("Running" in screen.getvalue()) == ("Reading" in screen.getvalue()) == is_terminal
    assert capsys.readouterr().out == "0\n1\n"
