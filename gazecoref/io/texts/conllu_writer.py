"""Writes CoNLL-U in CorefUD's form, keeping what else a document's own file held."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, groupby
from pathlib import Path

from gazecoref.core.document import Document, Mention, Token
from gazecoref.io.files import StrPath
from gazecoref.io.output import write_text
from gazecoref.io.texts.conllu_entities import WRITTEN_FIELDS, entity_values
from gazecoref.io.texts.conllu_reader import CHAINLESS, NEW_LINE, split_comment

_FIRST_ROW = re.compile(r"1[-\t]|0\.")
_ENTITY_ID = re.compile(r"(?:Entity=|[)\d-])\(([^-()|\n]+)")
# These follow from the chains or name their ids, so they go when the chains change.
_ENTITY_ATTRIBUTES = {
    "entity", "bridge", "splitante", "split",
    "clusterid", "clustertype", "mentionspan", "mentionmisc", "bridging",  # CorefUD before 1.0.
}  # fmt: skip
_ENTITY_COMMENTS = {"transition", "meta::salientEntities"}


def write_conllu(documents: Document | Iterable[Document], path: StrPath) -> None:
    """Write documents to one file."""
    write_text(format_conllu(documents), path)


def write_chain_versions(files: Mapping[Path, Sequence[Document]]) -> None:
    """Write files whose documents of one name differ only in their chains and metadata."""
    named = {document.name: document for documents in files.values() for document in documents}
    bodies = {name: _Body(document) for name, document in named.items()}
    for path, documents in files.items():
        write_text(_format(documents, [bodies[document.name] for document in documents]), path)


def format_conllu(documents: Document | Iterable[Document]) -> str:
    """Return the file's text. Entity annotation that was read stays, unless chains changed."""
    documents = [documents] if isinstance(documents, Document) else list(documents)
    return _format(documents, [_Body(document) for document in documents])


class _Body:
    """A document's lines below its header."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.original = _original_lines(document)

    def as_read(self) -> Iterator[str]:
        return _with_parse(self._document, self.original, keeps_entities=True)

    def with_chains_of(self, document: Document, ids_used: int) -> list[str]:
        chainless, word_rows, empty_nodes = self._chainless
        lines = chainless.copy()
        for index, value in entity_values(document, ids_used, empty_nodes).items():
            cells, _, misc = lines[word_rows[index]].rpartition("\t")
            attributes = _in_order([*_attributes(misc), f"Entity={value}"])
            lines[word_rows[index]] = f"{cells}\t{'|'.join(attributes)}"
        return lines

    @cached_property
    def _chainless(self) -> tuple[list[str], list[int], list[int]]:
        """The lines without entities, each word's place among them, and the empty nodes."""
        given = self.original or _bare_lines(self._document)
        lines = list(_with_parse(self._document, given, keeps_entities=False))
        word_rows = [row for row, line in enumerate(lines) if line.partition("\t")[0].isdecimal()]
        return lines, word_rows, _empty_nodes(self.original)


def _format(documents: Sequence[Document], bodies: Sequence[_Body]) -> str:
    kept_fields = _kept_entity_fields(documents) if all(body.original for body in bodies) else ""
    lines: list[str] = []
    ids_used = 0
    for document, body in zip(documents, bodies, strict=True):
        lines += _header(document, kept_fields)
        lines += body.as_read() if kept_fields else body.with_chains_of(document, ids_used)
        ids_used += max(document.chains or [len(document.mentions)])
    return "\n".join([*lines, ""])


def _original_lines(document: Document) -> list[str]:
    """Return the lines that were read, if they still hold the document's words and sentences."""
    lines = document.origin.text.split("\n") if document.origin else []
    words = [cells[:2] for line in lines if (cells := line.split("\t", 2))[0].isdecimal()]
    numbered = [
        [str(number), token.form]
        for _, sentence in groupby(document.tokens, lambda token: token.sentence)
        for number, token in enumerate(sentence, 1)
    ]
    return list(_in_sentences(lines)) if words == numbered else []


def _in_sentences(lines: Iterable[str]) -> Iterator[str]:
    """Yield comments only above a sentence, and one blank line below it."""
    comments: list[str] = []
    has_words = False
    for line in filter(None, lines):
        if line.startswith("#"):
            comments.append(line)
            continue
        if has_words and _FIRST_ROW.match(line):
            has_words = False
            yield ""
        if not has_words:
            yield from comments
            comments = []
        has_words = has_words or line.partition("\t")[0].isdecimal()
        yield line
    yield ""


def _empty_nodes(lines: Iterable[str]) -> list[int]:
    """Return how many words precede each empty node."""
    labels = [line.partition("\t")[0] for line in lines if not line.startswith("#")]
    words = accumulate(label.isdecimal() for label in labels)
    return [count for count, label in zip(words, labels, strict=True) if "." in label]


def _kept_entity_fields(documents: Sequence[Document]) -> str:
    """Return the files' shared `global.Entity` if their entity annotation still holds."""
    fields = {
        document.origin.entity_fields
        if document.origin and document.origin.coreference == (document.mentions, document.chains)
        else ""
        for document in documents
    }
    shared = fields.pop() if len(fields) == 1 else ""
    if not shared or shared.startswith("GRP"):
        return shared
    # Unlike GRP, an eid must be unique in the file, and the documents may come from several.
    ids = [_entity_ids(document) for document in documents]
    return shared if sum(map(len, ids)) == len(set().union(*ids)) else ""


def _entity_ids(document: Document) -> set[str]:
    return set(_ENTITY_ID.findall(document.origin.text)) if document.origin else set()


def _header(document: Document, kept_fields: str) -> list[str]:
    comments = {"newdoc id": document.name}
    if document.mentions or document.chains is not None:
        comments["global.Entity"] = kept_fields or WRITTEN_FIELDS
    comments |= {f"meta::{key}": value for key, value in document.metadata.items()}
    if document.mentions and document.chains is None:
        comments[f"meta::{CHAINLESS[0]}"] = CHAINLESS[1]
    return [
        f"# {key} = {_one_line(value)}"
        for key, value in comments.items()
        if kept_fields or key not in _ENTITY_COMMENTS
    ]


def _bare_lines(document: Document) -> Iterator[str]:
    """Yield comments, and rows with only words and spacing."""
    start, paragraph = 0, None
    prefix = "_".join(document.name.replace("/", " ").split())
    for number, (_, group) in enumerate(groupby(document.tokens, lambda token: token.sentence), 1):
        tokens = list(group)
        if tokens[0].paragraph != paragraph:
            paragraph = tokens[0].paragraph
            yield "# newpar"
        yield f"# sent_id = {prefix}-{number}"
        if tokens[0].speaker:
            yield f"# speaker = {_one_line(tokens[0].speaker)}"
        yield f"# text = {_one_line(document.span_text(Mention(start, start + len(tokens) - 1)))}"
        fused_until = -1
        for index, token in enumerate(tokens):
            if token.surface and index > fused_until:
                fused_until = index
                while fused_until + 1 < len(tokens) and tokens[fused_until + 1].surface == "":
                    fused_until += 1
                label = f"{index + 1}-{fused_until + 1}"
                if fused_until > index:
                    yield _bare_row(label, token.surface, tokens[fused_until].space_after)
                else:
                    fused_until = -1
            yield _bare_row(str(index + 1), token.form, token.space_after or index <= fused_until)
        yield ""
        start += len(tokens)


def _bare_row(label: str, form: str, space_after: bool) -> str:
    return "\t".join([label, _one_line(form), *"_______", "_" if space_after else "SpaceAfter=No"])


def _with_parse(document: Document, lines: Iterable[str], *, keeps_entities: bool) -> Iterator[str]:
    """Yield the lines with the document's parse and named entities."""
    index = 0
    for line in lines:
        if line.startswith("#"):
            key = split_comment(line)[0]
            in_header = key.lower().startswith(("newdoc", "global.entity", "meta::"))
            if not in_header and (keeps_entities or key not in _ENTITY_COMMENTS):
                yield line
            continue
        if not line:
            yield line
            continue
        cells = line.split("\t")
        misc = _attributes(cells[9])
        if not keeps_entities:
            misc = [item for item in misc if _attribute_name(item) not in _ENTITY_ATTRIBUTES]
        if cells[0].isdecimal():
            token = document.tokens[index]
            cells[2:8] = _parse_cells(token, offset=index - int(cells[0]))
            misc = [attribute for attribute in misc if not attribute.startswith("NER=")]
            misc += [f"NER={token.ner}"] if token.ner else []
            misc += [NEW_LINE] if token.starts_line and NEW_LINE not in misc else []
            misc = _in_order(misc)
            index += 1
        yield "\t".join([*cells[:9], "|".join(misc) or "_"])


def _attributes(misc: str) -> list[str]:
    return [] if misc == "_" else misc.split("|")


def _in_order(attributes: list[str]) -> list[str]:
    return sorted(attributes, key=lambda attribute: attribute.partition("=")[0].lower())


def _parse_cells(token: Token, offset: int) -> list[str]:
    head = str(token.head - offset) if token.head >= 0 else "0" if token.deprel else ""
    cells = token.lemma, token.upos, token.xpos, token.feats, head, token.deprel
    return [cell or "_" for cell in cells]


def _attribute_name(attribute: str) -> str:
    """Return `clusterid` for `ClusterId[2]=c4`."""
    return attribute.partition("=")[0].partition("[")[0].strip().lower()


def _one_line(text: str) -> str:
    return " ".join(text.split())
