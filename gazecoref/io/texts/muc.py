"""Reads the SGML of MUC-6 and MUC-7: `<COREF ID="2" REF="1">it</COREF>`."""

import html
import re
from collections.abc import Hashable

from gazecoref.core.document import Document
from gazecoref.errors import InputError, warn
from gazecoref.io.texts.spans import FileDocuments, build_document, check_limits, fallback_name
from gazecoref.io.texts.tokenising import tokenise

# MUC leaves <p> open and has bare & and <, so neither an XML nor an HTML parser reads it as meant.
_TAG = re.compile(r"<(/?)([A-Za-z]\w{0,30})((?:\s[^<>]{0,2000})?)>|<[!?][^<>]{0,2000}>")
_ATTRIBUTE = re.compile(r"""\b(\w{1,30})\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
_REFERENCE = re.compile(r"&(?:\w{1,10}|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_NAME_TAGS = ("DOCNO", "DOCID")
_OTHER_MENTION_TAGS = ("MARKABLE", "MENTION", "ENTITY", "RS")
_INLINE_TAGS = (
    "COREF", "S", "ENAMEX", "TIMEX", "NUMEX", "PERSON", "ORGANIZATION", "LOCATION", "MONEY",
    "PERCENT", "B", "I", "U", "EM",
)  # fmt: skip


def parse_muc(text: str, name: str, source: str) -> list[Document]:
    """Return a document for each `<DOC>`, named by its `<DOCNO>` or `<DOCID>`."""
    documents = FileDocuments(source)
    reader = _DocumentReader(source)
    position, line, inside = 0, 1, False
    for tag in _TAG.finditer(text):
        reader.add_text(text[position : tag.start()])
        line += text.count("\n", position, tag.end())
        position = tag.end()
        closing, element = bool(tag[1]), (tag[2] or "").upper()
        if element == "DOC":
            if closing or reader.marks or reader.opened or reader.name:
                documents.append(reader.finish(name, len(documents)))
            reader, inside = _DocumentReader(source), not closing
        elif element:
            reader.add_tag(element, closing, tag[3], line)
    if inside:
        raise InputError(
            f"{source}: the last <DOC> has no </DOC>. Add it, or copy the file again if it is "
            "cut off."
        )
    reader.add_text(text[position:])
    if reader.marks or reader.opened or reader.name or not documents:
        documents.append(reader.finish(name, len(documents)))
    return list(documents)


class _DocumentReader:
    def __init__(self, source: str) -> None:
        self.source = source
        self.name = ""
        self.naming = False
        self.pieces: list[str] = []
        self.length = 0
        self.opened: list[tuple[int, str, int]] = []
        self.marks: list[tuple[int, int, str]] = []
        self.links: dict[str, list[str]] = {}

    def add_text(self, text: str) -> None:
        text = _REFERENCE.sub(lambda reference: html.unescape(reference[0]), text)
        if self.naming:
            self.name = self.name or text.strip()
        else:
            # Line ends around tags are layout; only tags and blank lines start a paragraph.
            is_layout = text.isspace() and text.count("\n") < 2
            self.pieces.append(" " if is_layout else text)
            self.length += len(self.pieces[-1])

    def add_tag(self, element: str, closing: bool, attributes: str, line: int) -> None:
        self.naming = element in _NAME_TAGS and not closing
        place = f"{self.source}, line {line}"
        if element in _OTHER_MENTION_TAGS:
            raise InputError(
                f"{place}: mentions in <{element}> are not read. Write them as <COREF ID REF>, or "
                "export the file as CoNLL-U or CoNLL-2012."
            )
        if element not in _INLINE_TAGS:
            self.pieces.append("\n\n")
            self.length += 2
        elif element == "S":
            self.add_text(" ")
        elif element == "COREF" and not closing:
            self._open(attributes, place, line)
        elif element == "COREF":
            if not self.opened:
                raise InputError(f"{place}: </COREF> closes nothing. Add its <COREF> or remove it.")
            start, label, _ = self.opened.pop()
            self.marks.append((start, self.length, label))

    def _open(self, attributes: str, place: str, line: int) -> None:
        values = {key.upper(): "".join(value) for key, *value in _ATTRIBUTE.findall(attributes)}
        label = values.get("ID", "").strip()
        if not label or label in self.links:
            raise InputError(
                f"{place}: <COREF> has no ID of its own. Give it one, and name its antecedent in "
                "REF. For OntoNotes, use the CoNLL-2012 files."
            )
        self.links[label] = values.get("REF", "").split()
        self.opened.append((self.length, label, line))
        check_limits(place, mentions=len(self.links), nesting=len(self.opened))

    def finish(self, default_name: str, earlier: int) -> Document:
        if self.opened:
            raise InputError(
                f"{self.source}, line {self.opened[-1][2]}: <COREF> never closes. Add </COREF>."
            )
        name = self.name or fallback_name(default_name, earlier)
        chain_of = self._chains(name)
        marks = [(start, stop, chain_of[label]) for start, stop, label in self.marks]
        tokens, spans = tokenise("".join(self.pieces), marks, self.source)
        return build_document(self.source, name, tokens, spans, sentences_guessed=True)

    def _chains(self, name: str) -> dict[str, Hashable]:
        from scipy.cluster.hierarchy import DisjointSet

        chains = DisjointSet(self.links)
        pairs = [(label, target) for label, targets in self.links.items() for target in targets]
        unknown = [target for _, target in pairs if target not in self.links]
        if unknown:
            warn(
                f"{self.source}, document {name}: {len(unknown)} REF(s) name no ID, first "
                f"{unknown[0]!r}. Mentions with the same REF still share a chain."
            )
        for label, target in pairs:
            chains.add(target)
            chains.merge(label, target)
        return {label: chains[label] for label in self.links}
