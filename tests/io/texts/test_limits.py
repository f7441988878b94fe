"""Input past a limit is refused, in a process whose CPU time and memory are capped."""

import json

import pytest

from gazecoref.errors import InputError
from gazecoref.io.files import MAX_TEXT_BYTES
from gazecoref.io.texts.bracketed import parse_bracketed
from gazecoref.io.texts.reader import read_documents
from gazecoref.io.texts.spans import MAX_IN_A_FILE
from tests.support import capped

CAPPED_READER = """
from gazecoref.errors import InputError
from gazecoref.io.texts.reader import read_documents
for path in sys.argv[1:]:
    try:
        print(len(read_documents(path)), "read")
    except InputError as error:
        print(error)
"""
TOKENS, MENTIONS, NESTING = "500,000 tokens", "20,000 mentions", "50 mentions lie inside"


def conllu(misc):
    return f"1\tw\t_\t_\t_\t_\t_\t_\t_\t{misc}\n"


def jsonlines(words, spans):
    return json.dumps({"sentences": [["w"] * words], "clusters": [spans]})


def oversized():
    yield "txt", "w " * 10_000_000, TOKENS
    yield "txt", "[w] " * 1_000_000, MENTIONS
    yield "txt", "[" * 10_000_000, NESTING
    yield "sgml", "w " * 10_000_000, TOKENS
    yield "sgml", "".join(f"<COREF ID={n}>w</COREF>" for n in range(20_001)), MENTIONS
    yield "sgml", "".join(f"<COREF ID={n}>" for n in range(51)), NESTING
    yield "conllu", conllu("_") * 500_001, TOKENS
    yield "conllu", conllu("Entity=(1)") * 20_001, MENTIONS
    yield "conllu", conllu("Entity=" + "(1" * 10_000_000), NESTING
    yield "conllu", conllu("Entity=" + "e" * 1_000_000), "is not made of"
    yield "conllu", "\n" * 20_000_000, "5,000,000 lines"
    yield "conll", "1 w -\n" * 500_001, TOKENS
    yield "conll", "1 w " + "(1)" * 10_000_000, MENTIONS
    yield "conll", "1 w (1\n" * 51, NESTING
    yield "conll", "1 w " + "1" * 1_000_000, "must hold the chains"
    yield "conll", "\n" * 20_000_000, "5,000,000 lines"
    yield "jsonl", jsonlines(500_001, []), TOKENS
    yield "jsonl", jsonlines(20_001, [[n, n] for n in range(20_001)]), MENTIONS
    yield "jsonl", jsonlines(51, [[n, 50] for n in range(51)]), NESTING
    yield "jsonl", '{"sentences": [[' + '"w",' * 10_000_000, "5,000,000 values"
    yield "jsonl", '{"sentences": [[' + "null," * 2_000_000 + "null]]}", "valid string"


def test_each_limit_in_each_format(tmp_path):
    causes = {}
    for number, (suffix, text, cause) in enumerate(oversized()):
        (path := tmp_path / f"{number}.{suffix}").write_text(text, encoding="utf-8")
        causes[path] = cause
    for (path, cause), message in zip(causes.items(), capped(CAPPED_READER, *causes), strict=True):
        assert path.name in message and cause in message
        path.unlink()


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="256 MB"):
        read_documents(tmp_path / "a.txt")


def test_input_at_the_limits_is_read():
    document = parse_bracketed("[w " * 50 + "]" * 50 + "[w] " * 19_950 + "w " * 480_000, "a")
    assert (len(document.tokens), len(document.mentions)) == (500_000, 20_000)


@pytest.mark.parametrize(("what", "total"), [("documents", 2), ("tokens", 4), ("mentions", 2)])
@pytest.mark.parametrize(
    ("suffix", "document"),
    [
        ("conllu", "# newdoc\n" + conllu("Entity=(1)") + "\n" + conllu("_") + "\n"),
        ("conll", "#begin document\n0 w (1)\n1 w -\n#end document\n"),
        ("jsonl", jsonlines(2, [[0, 0]]) + "\n"),
        ("sgml", "<DOC><COREF ID=1>w</COREF> w</DOC>\n"),
    ],
    ids=lambda value: value if len(value) < 7 else "",
)
def test_a_files_documents_count_together(suffix, document, what, total, tmp_path, monkeypatch):
    (path := tmp_path / f"a.{suffix}").write_text(document * 2, encoding="utf-8")

    monkeypatch.setitem(MAX_IN_A_FILE, what, total)
    assert len(read_documents(path)) == 2

    monkeypatch.setitem(MAX_IN_A_FILE, what, total - 1)
    with pytest.raises(InputError, match=f"more than {total - 1} {what}, the limit for one file"):
        read_documents(path)
