"""What holds for every command, also in the consoles and shells of Windows."""

import os
import subprocess
import sys

import pytest

from gazecoref.cli import main
from tests.study.builders import conllu
from tests.support import ROOT, cli


@pytest.fixture
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "my téxts").mkdir()
    for file in ("a.conllu", "b.CONLLU", ".c.conllu", "~$a.conllu"):
        (folder / file).write_text(conllu(file.split(".")[-2]), encoding="utf-8")
    return folder


@pytest.mark.parametrize("command", main.commands)
def test_help_has_an_example(command):
    assert f"  gazecoref {command}" in cli(command, "--help").stdout.partition("Example")[2]


@pytest.mark.parametrize(
    "call",
    [
        "prepare --out out --no-entities",
        "resolve --out out --model baseline",
        "pronouns --out out.csv --model published",
        "explain --document b --mention 4 --model published",
        "score {}",
    ],
)
def test_a_wildcard_that_no_shell_expanded_names_the_visible_files(texts, call):
    command, *rest = (part.format(texts) for part in call.split())

    result, expected = (cli(command, files, *rest) for files in (f"{texts.name}/*.conllu", texts))

    assert (result.exit_code, result.output) == (0, expected.output)


def test_a_name_with_brackets_is_no_wildcard(texts):
    (texts / "[a].conllu").write_text(conllu("mine"), encoding="utf-8")

    assert "mine" in cli("prepare", texts / "[a].conllu", "--out", "out", "--no-entities").stdout


def test_words_outside_the_code_page_of_a_pipe_are_escaped(tmp_path):
    (file := tmp_path / "a.asc").write_text("MSG 1 Ω é\n", encoding="utf-8")
    command = [sys.executable, "-m", "gazecoref", "inspect", file]

    printed = subprocess.check_output(
        command, cwd=ROOT, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="cp1252"
    )

    assert "\\u03a9 é" in printed


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("init taken", "taken: a file stands where a folder is needed"),
        ("reading-times nowhere", "nowhere: does not exist"),
    ],
)
def test_a_wrong_path_is_named(texts, call, message):
    texts.with_name("taken").touch()

    result = cli(*call.split())

    assert result.exit_code == 1 and message in result.stderr


def test_running_out_of_memory_is_one_message(monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr("gazecoref.coref.scoring.score", exhausted)

    result = cli("score", "a", "b")

    assert result.exit_code == 1 and "memory ran out" in result.stderr
