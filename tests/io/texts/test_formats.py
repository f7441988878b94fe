import pytest
import udapi
from hypothesis import given
from hypothesis import strategies as st

from gazecoref.core.document import Document, Mention, Token, mention_order
from gazecoref.errors import InputError
from gazecoref.io.texts.bracketed import parse_bracketed
from gazecoref.io.texts.conllu_reader import parse_conllu
from gazecoref.io.texts.conllu_writer import format_conllu
from gazecoref.io.texts.reader import read_documents
from tests.support import cli, needs_parser

SAMPLES = {
    "txt": "[Mara]1 lost [[her]1 keys]2\n",
    "conll": "#begin document (a); part 000\na 0 0 Mara (1)\na 0 1 lost -\na 0 2 her (2|(1)\n"
    "a 0 3 keys 2)\n#end document\n",
    "jsonl": '{"sentences": [["Mara","lost","her","keys"]], "clusters": [[[0,0],[2,2]],[[2,3]]]}',
    "sgml": '<DOC><COREF ID="1">Mara</COREF> lost <COREF ID="2"><COREF ID="3" REF="1">her</COREF>'
    " keys</COREF></DOC>",
}
SAMPLES["conllu"] = format_conllu(parse_bracketed(SAMPLES["txt"], "a"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("suffix", SAMPLES)
def test_every_format_as_windows_saves_it(tmp_path, suffix, encoding):
    text = "\n" + SAMPLES[suffix].replace("\t", "  ") + "\n\n"
    (tmp_path / f"a.{suffix}").write_text(text, encoding=encoding, newline="\r\n")
    [document] = read_documents(tmp_path)
    assert document.words == ("Mara", "lost", "her", "keys")
    assert (document.mentions, document.chains) == (((0, 0), (2, 3), (2, 2)), (1, 2, 1))


@given(st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 4)), st.integers(0, 2)))
def test_any_mentions_survive_conllu_with_or_without_chains(spans):
    chain = {Mention(first, first + more): label for (first, more), label in spans.items()}
    mentions = tuple(sorted(chain, key=mention_order))
    bare = Document("a", (Token("w"),) * 10, mentions)
    for document in (bare, bare.with_chains([chain[mention] for mention in mentions])):
        assert parse_conllu(format_conllu(document), "x", "x") == [document]


@needs_parser
def test_prepare_parses_proposes_and_keeps_inputs_apart(tmp_path):
    for suffix in ("txt", "sgml"):
        (tmp_path / f"a.{suffix}").write_text(SAMPLES[suffix], encoding="utf-8")
    (tmp_path / "b.txt").write_text("Mara lost her keys.", encoding="utf-8")
    out = tmp_path / "out"
    assert cli("prepare", tmp_path, "--out", out).exit_code == 0
    assert "[Mara] lost [[her] keys]." in (out / "b.txt").read_text(encoding="utf-8")
    assert all(d.is_parsed for d in read_documents([out / "a.conllu", out / "a-2.conllu"]))
    entities = udapi.Document(str(out / "a.conllu")).coref_entities
    assert sorted(len(entity.mentions) for entity in entities) == [1, 2]
    assert "overwritten" in cli("prepare", out / "a.conllu", "--out", out).stderr


def test_tags_typed_in_lower_case_are_the_usual_tags():
    rows = "1 She she pron _ _ 2 nsubj _ _\n2 left leave Verb _ _ 0 root _ _\n".replace(" ", "\t")

    [document] = parse_conllu(rows, "a", "a.conllu")

    assert [token.upos for token in document.tokens] == ["PRON", "VERB"]


@pytest.mark.parametrize("content", ["", " \n\n"])
@pytest.mark.parametrize("suffix", SAMPLES)
def test_an_empty_file_is_refused_by_name(tmp_path, suffix, content):
    (tmp_path / f"empty.{suffix}").write_text(content)

    with pytest.raises(InputError, match=f"empty.{suffix}"):
        read_documents(tmp_path / f"empty.{suffix}")
