"""Reads CoNLL-U, with coreference in `Entity=` as CorefUD and GUM write it."""

import re
from dataclasses import replace

from gazecoref.document import MAX_TOKENS, Document, Origin, Token
from gazecoref.errors import InputError
from gazecoref.io.spans import Brackets, Span, build_document, check_limits, warn

# A file needs an id for each mention. This metadata says that the ids mean nothing.
CHAINLESS = ("chains", "none")
# Brackets cannot tell crossing mentions of one chain from nested ones, so those give their length.
LENGTH_FIELD = "Tokens:"

_BRACKET = re.compile(r"\(([^()]+)(\)?)|([^()]+)\)|(.)")
_PART = re.compile(r"(.+)\[(\d{1,4})/(\d{1,4})\]")
_LENGTH = re.compile(rf"-{LENGTH_FIELD}(\d{{1,6}})$")
_RANGE = re.compile(r"(\d{1,6})-(\d{1,6})")
_EMPTY_NODE = re.compile(r"\d+\.\d+")
_COLUMNS = 10


def parse_conllu(text: str, name: str, source: str) -> list[Document]:
    """Return a file's documents. One without `# newdoc id` is called `name`."""
    documents: list[Document] = []
    reader = _DocumentReader(source, "")
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip(" \t\ufeff")
        if not line:
            reader.end_sentence()
        elif line[0] != "#":
            reader.add_row(line, number)
        else:
            key, value = split_comment(line)
            if key in ("newdoc", "newdoc id") and reader.has_rows:
                documents.append(reader.finish(name))
                reader = _DocumentReader(source, reader.entity_fields, len(documents) + 1)
            reader.add_comment(line, key, value)
    return [*documents, reader.finish(name)]


def split_comment(line: str) -> tuple[str, str]:
    """Return the key and the value of `# key = value`."""
    key, _, value = line[1:].partition("=")
    return key.strip(), value.strip()


class _DocumentReader:
    def __init__(self, source: str, entity_fields: str, position: int = 1) -> None:
        self.source = source
        self.entity_fields = entity_fields
        self.position = position
        self.name = ""
        self.metadata: dict[str, str] = {}
        self.lines: list[str] = []
        self.tokens: list[Token] = []
        self.brackets = Brackets(source)
        self.lengths: dict[int, int] = {}
        self.rows: list[tuple[list[str], int]] = []
        self.multiwords: list[tuple[int, int, list[str], int]] = []
        self.sentence = self.paragraph = 0
        self.speaker = ""
        self.new_paragraph = False

    @property
    def has_rows(self) -> bool:
        return bool(self.tokens or self.rows)

    def add_comment(self, line: str, key: str, value: str) -> None:
        self.end_sentence()
        self.lines.append(line)
        if key == "newdoc id":
            self.name = value
        elif key in ("newpar", "newpar id"):
            self.new_paragraph = True
        elif key in ("speaker", "speaker_id"):
            self.speaker = value
        elif key.lower() == "global.entity":
            self.entity_fields = value
        elif key.startswith("meta::"):
            self.metadata[key.removeprefix("meta::")] = value

    def add_row(self, line: str, number: int) -> None:
        cells = line.split("\t")
        if len(cells) != _COLUMNS or "" in cells or " \t" in line or "\t " in line:
            cells = self._untidy_cells(line, number)
            line = "\t".join(cells)
        label = cells[0]
        if self.rows and (label == "1" or label.startswith("1-")):
            self.end_sentence()
        self.lines.append(line)
        first = last = len(self.tokens) + len(self.rows)
        if label == str(len(self.rows) + 1):
            self.rows.append((cells, number))
            if first >= MAX_TOKENS:
                check_limits(f"{self.source}, line {number}", tokens=first + 1)
        elif words := _RANGE.fullmatch(label):
            self.multiwords.append((int(words[1]) - 1, int(words[2]) - 1, cells, number))
            first, last = (len(self.tokens) + int(end) - 1 for end in words.groups())
        elif _EMPTY_NODE.fullmatch(label):
            last -= 1  # It lies between two tokens, and mentions shrink to those they hold.
        else:
            raise self._error(
                number,
                f"the ID is {label[:20]!r} where {len(self.rows) + 1} was expected. Number each "
                "sentence's words from 1, and start comments with #",
            )
        if "ntity=" in cells[9]:
            self._add_entities(_attribute(cells[9], "Entity"), first, last, number)

    def _untidy_cells(self, line: str, number: int) -> list[str]:
        """Split a row that has padding, empty cells, or spaces in place of tabs."""
        cells = [cell.strip() or "_" for cell in line.split("\t")]
        if len(cells) != _COLUMNS:
            cells = line.split(None, -1 if "\t" in line else _COLUMNS - 1)
        if len(cells) != _COLUMNS:
            raise self._error(
                number,
                f"has {len(cells)} column(s), and CoNLL-U has {_COLUMNS}. Separate them by tabs, "
                "write _ in empty ones, and start comments with #",
            )
        return cells

    def _add_entities(self, value: str, first: int, last: int, number: int) -> None:
        for opening, closed, closing, stray in _BRACKET.findall(value):
            if stray:
                raise self._error(
                    number, f"Entity={value[:60]} is not made of (id, id) and (id). Correct it"
                )
            if opening:
                chain = opening.partition("-")[0]
                if LENGTH_FIELD in opening and (length := _LENGTH.search(opening)):
                    self.lengths[len(self.brackets.spans)] = int(length[1])
                self.brackets.open(chain, first, number)
                if closed:
                    self.brackets.close(chain, last, number)
            else:
                self.brackets.close(closing.partition("-")[0], last, number)

    def end_sentence(self) -> None:
        if not (self.rows or self.multiwords):
            return
        start = len(self.tokens)
        if self.new_paragraph and start:
            self.paragraph += 1
        heads = {str(word + 1): start + word for word in range(len(self.rows))} | {"0": -1, "_": -1}
        for (_, form, lemma, upos, xpos, feats, head, deprel, _, misc), number in self.rows:
            if head not in heads:
                raise self._error(
                    number,
                    f"the HEAD {head[:20]!r} is no word of this sentence. Correct it, or remove "
                    "any blank line or comment inside the sentence",
                )
            self.tokens.append(
                Token(
                    form,
                    self.sentence,
                    "SpaceAfter=No" not in misc,
                    "" if lemma == "_" else lemma,
                    "" if upos == "_" else upos,
                    "" if xpos == "_" else xpos,
                    "" if feats == "_" else feats,
                    heads[head],
                    "" if deprel == "_" else deprel,
                    _attribute(misc, "NER") if "NER=" in misc else "",
                    self.speaker,
                    self.paragraph,
                )
            )
        self._refuse_cycles(start)
        self._join_multiwords(start)
        self.lines.append("")
        self.sentence += 1
        self.rows, self.multiwords, self.speaker, self.new_paragraph = [], [], "", False

    def _refuse_cycles(self, start: int) -> None:
        tokens = self.tokens
        reached_from = {-1: -1}
        for word in range(start, len(tokens)):
            node = word
            while node not in reached_from:
                reached_from[node] = word
                node = tokens[node].head
            if reached_from[node] == word:
                number = self.rows[node - start][1]
                raise self._error(number, "the HEADs lead in a circle. Correct the parse")

    def _join_multiwords(self, start: int) -> None:
        reached = -1
        for first, last, cells, number in self.multiwords:
            if not reached < first <= last < len(self.rows):
                raise self._error(number, f"the range {cells[0]} does not fit. Correct it")
            reached = last
            parts = self.tokens[start + first : start + last + 1]
            fused = "".join(part.form for part in parts) != cells[1]
            for index, part in enumerate(parts, first):
                self.tokens[start + index] = part._replace(
                    space_after=index == last and "SpaceAfter=No" not in cells[9],
                    surface=cells[1] * (index == first) if fused else None,
                )

    def finish(self, default_name: str) -> Document:
        self.end_sentence()
        name = self.name or default_name + f"_{self.position}" * (self.position > 1)
        spans = self._plain_spans(f"{self.source}, document {name}")
        # Ids that the user has since made equal outweigh the mark.
        marked = self.metadata.pop(CHAINLESS[0], None) == CHAINLESS[1]
        chainless = marked and len({span.chain for span in spans}) == len(spans)
        chained = bool(spans or self.entity_fields) and not chainless
        document = build_document(
            self.source, name, self.tokens, spans, chained=chained, metadata=self.metadata
        )
        coreference = document.mentions, document.chains
        return replace(
            document, origin=Origin("\n".join(self.lines), self.entity_fields, coreference)
        )

    def _plain_spans(self, place: str) -> list[Span]:
        """Join the parts of discontinuous mentions, and leave out those without a word."""
        spans: list[Span] = []
        begun: dict[tuple[str, int, int], list[int]] = {}
        joined = 0
        for index, span in enumerate(self.brackets.finish()):
            if index in self.lengths:
                span = span._replace(last=span.first + self.lengths[index] - 1)
            if span.first < 0 or span.last >= len(self.tokens):
                raise InputError(f"{place}: a mention runs past the text. Correct its Entity=.")
            part = _PART.fullmatch(str(span.chain))
            if not part:
                spans.append(span)
                continue
            chain, number, parts = part[1], int(part[2]), int(part[3])
            if number == 1:
                whole = len(spans)
                spans.append(span._replace(chain=chain))
                joined += 1
            elif begun.get((chain, number - 1, parts)):
                whole = begun[chain, number - 1, parts].pop()
                spans[whole] = spans[whole]._replace(last=max(span.last, spans[whole].last))
            else:
                raise InputError(f"{place}: {span.chain} follows no earlier part. Add that part.")
            begun.setdefault((chain, number, parts), []).append(whole)
        with_words = [span for span in spans if span.first <= span.last]
        if joined:
            warn(f"{place}: {joined} discontinuous mention(s) read from first word to last.")
        if len(with_words) < len(spans):
            warn(f"{place}: {len(spans) - len(with_words)} mention(s) of empty nodes left out.")
        return with_words

    def _error(self, number: int, cause: str) -> InputError:
        return InputError(f"{self.source}, line {number}: {cause}.")


def _attribute(misc: str, name: str) -> str:
    for attribute in misc.split("|"):
        key, _, value = attribute.partition("=")
        if key.strip().lower() == name.lower():
            return value.strip()
    return ""
