import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import gazecoref
from gazecoref.errors import InputWarning, held_warnings, warn
from tests.support import FIXTURES, cli


def test_a_warning_from_deep_in_the_package_points_at_the_users_line():
    with pytest.warns(InputWarning) as caught:
        gazecoref.read(FIXTURES / "asc" / "cut_off_mid_line.asc")

    assert {warning.filename for warning in caught} == {__file__}


def test_so_does_one_from_a_call_that_shows_progress():
    texts = gazecoref.collect.demo.demo_documents()[:2]

    with pytest.warns(InputWarning, match="lacks 1 of the key's 2") as caught:
        gazecoref.score(texts, texts[:1])

    assert {warning.filename for warning in caught} == {__file__}


def test_only_input_warnings_are_held_back():
    with pytest.warns(FutureWarning) as passed_on, held_warnings() as held:
        warn("ours")
        warnings.warn("a library's", FutureWarning, stacklevel=1)

    assert held == ["ours"]
    assert [str(warning.message) for warning in passed_on] == ["a library's"]


def test_a_file_that_ends_early_is_not_taken_for_the_users_abort(monkeypatch):
    def ends_early(*_, **__):
        raise EOFError("Ran out of input")

    monkeypatch.setattr("gazecoref.jobs.convert.convert", ends_early)

    result = cli("convert", "p01.edf", "--to", "csv", "--out", "tables")

    assert result.exit_code == 1
    assert "A file ends too early (Ran out of input)" in result.stderr


def test_each_thread_holds_only_its_own_warnings():
    names = ["a.asc", "b.asc", "c.asc", "d.asc"]
    together = threading.Barrier(len(names), timeout=10)

    def read(name):
        with held_warnings() as held:
            together.wait()
            warn(name)
            together.wait()
        return held

    with ThreadPoolExecutor(len(names)) as pool:
        assert list(pool.map(read, names)) == [[name] for name in names]
