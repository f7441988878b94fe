"""A document's pronouns and the spans that they may refer to. Nothing here reads a chain."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from gazecoref.coref.lexicon import Lexicon
from gazecoref.coref.mentions import describe_mentions
from gazecoref.coref.pronouns.repair import split_false_lists
from gazecoref.coref.tree import Tree
from gazecoref.document import Document, Mention, Token, mention_order

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

FORMS = frozenset({"he", "him", "his", "she", "her", "hers", "it", "its"})
BLOCK_PAIRS = 1 << 17

_PARTS_OF_OTHERS = {"compound", "amod", "det", "nummod", "fixed", "goeswith", "case", "advmod"}
_IN_THE_PHRASE = {
    *("det", "amod", "compound", "nummod", "nmod", "nmod:poss", "acl", "acl:relcl"),
    *("appos", "conj", "goeswith"),
}


def is_pronoun(token: Token) -> bool:
    """Whether a token is a third-person singular pronoun. `IT` tagged as a noun is none."""
    is_acronym = token.form.isupper() and token.upos in ("NOUN", "PROPN")
    return token.form.lower() in FORMS and not is_acronym


def pronoun_mentions(document: Document) -> list[int]:
    """Return the numbers of the mentions that are such a pronoun."""
    return [
        number
        for number, (first, last) in enumerate(document.mentions, 1)
        if first == last and is_pronoun(document.tokens[first])
    ]


class Candidates:
    """The marked mentions and the added noun phrases, in mention order.

    A pronoun is one of them, and those before it are its candidates. `mention` holds each one's
    number, or 0 if it was added: it is for reporting, and no feature may read it.
    """

    def __init__(
        self, document: Document, lexicon: Lexicon | None = None, *, marked_only: bool = False
    ) -> None:
        document = split_false_lists(document)
        self.tokens = document.tokens
        self.tree = Tree(document)
        added = [] if marked_only else unmarked_phrases(self.tokens, self.tree, document.mentions)
        self.spans = sorted([*document.mentions, *added], key=mention_order)
        numbers = {span: number for number, span in enumerate(document.mentions, 1)}
        self.mention = np.array([numbers.get(span, 0) for span in self.spans], np.intp)
        self.pronouns = np.flatnonzero(np.isin(self.mention, pronoun_mentions(document)))
        self.described = describe_mentions(document, self.spans, lexicon=lexicon, tree=self.tree)
        self.first, self.last = np.array(self.spans, np.intp).reshape(-1, 2).T
        self._columns: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, field: str) -> np.ndarray:
        """Return one field of every span's `Description`."""
        if field not in self._columns:
            self._columns[field] = np.array([getattr(span, field) for span in self.described])
        return self._columns[field]

    def blocks(self) -> Iterator[Indices]:
        """Yield the pronouns in groups whose pairs take little memory."""
        step = max(BLOCK_PAIRS // max(len(self), 1), 1)
        for start in range(0, len(self.pronouns), step):
            yield self.pronouns[start : start + step]

    def precedes(self, pronouns: Indices) -> Flags:
        """Return [pronouns, spans]: whether the span is a candidate of the pronoun."""
        return np.arange(len(self)) < pronouns[:, None]

    def same(self, field: str, pronouns: Indices) -> Flags:
        """Return [pronouns, spans]: whether the two have the same value in a field."""
        if f"{field} code" not in self._columns:
            self._columns[f"{field} code"] = np.unique(self[field], return_inverse=True)[1]
        code = self._columns[f"{field} code"]
        return code[pronouns, None] == code

    def gender_fits(self, pronouns: Indices) -> Flags:
        """The same gender, or `he` or `she` with a being whose gender the words leave open."""
        is_open = (self["gender"] == "unknown") & (self["animacy"] == "animate")
        is_open &= self["kind"] != "pronoun"
        return self.same("gender", pronouns) | (
            is_open & (self["gender"] != "neuter")[pronouns, None]
        )

    def agrees(self, pronouns: Indices) -> Flags:
        """Whether gender and number fit."""
        return self.gender_fits(pronouns) & self.same("number", pronouns)

    @cached_property
    def paths(self) -> tuple[Indices, Indices]:
        """Each span's syntactic path: a number that is equal where paths are, and its length."""
        numbers: dict[tuple[str, int], int] = {}
        known = {-1: (0, 0)}
        for head in self["head"].tolist():
            climbed = []
            for index in _upwards(self.tree, head):
                if index in known:
                    break
                climbed.append(index)
            for index in reversed(climbed):
                path, length = known.get(self.tree.heads[index], (0, 0))
                if not self._is_conjoined_clause(index):
                    path = numbers.setdefault((self.tree.relations[index], path), len(numbers) + 1)
                    length += 1
                known[index] = path, length
        found = np.array([known[head] for head in self["head"].tolist()], np.intp).reshape(-1, 2)
        return found[:, 0], found[:, 1]

    def _is_conjoined_clause(self, index: int) -> bool:
        return self.tree.relations[index] == "conj" and (
            self.tokens[index].upos in ("VERB", "AUX")
            or bool(self.tree.dependents(index, "nsubj", "nsubj:pass", "cop"))
        )

    @cached_property
    def occurrences(self) -> Indices:
        """How often each span's head word has stood in the text, up to and including the span."""
        seen = Counter[str]()
        counts = []
        for token in self.tokens:
            word = token.form.lower()
            seen[word] += 1
            counts.append(seen[word])
        return np.array(counts, np.intp)[self["head"]]


def _upwards(tree: Tree, index: int) -> Iterator[int]:
    yield index
    yield from tree.ancestors(index)


def unmarked_phrases(
    tokens: Sequence[Token], tree: Tree, mentions: Sequence[Mention]
) -> list[Mention]:
    """Return the largest noun phrases that are no pronoun and overlap no mention."""
    is_marked = [False] * len(tokens)
    for first, last in mentions:
        is_marked[first : last + 1] = [True] * (last - first + 1)
    marked_before = [0, *accumulate(is_marked)]
    extents = _extents(tokens, tree)
    phrases = [
        _phrase(tokens, tree, extents, head)
        for head, token in enumerate(tokens)
        if token.upos in ("NOUN", "PROPN")
        and not is_marked[head]
        and tree.relations[head] not in _PARTS_OF_OTHERS
    ]
    kept: list[Mention] = []
    for first, last in sorted(phrases, key=mention_order):
        if marked_before[first] == marked_before[last + 1] and (not kept or first > kept[-1].last):
            kept.append(Mention(first, last))
    return kept


def _extents(tokens: Sequence[Token], tree: Tree) -> tuple[list[int], list[int]]:
    """Return the first and the last word under each token, punctuation aside."""
    firsts = [len(tokens) if t.upos == "PUNCT" else index for index, t in enumerate(tokens)]
    lasts = [-1 if t.upos == "PUNCT" else index for index, t in enumerate(tokens)]
    top_down = [index for index, head in enumerate(tree.heads) if head < 0]
    for index in top_down:
        top_down += tree.children[index]
    for index in reversed(top_down):
        if (head := tree.heads[index]) >= 0:
            firsts[head] = min(firsts[head], firsts[index])
            lasts[head] = max(lasts[head], lasts[index])
    return firsts, lasts


def _phrase(
    tokens: Sequence[Token], tree: Tree, extents: tuple[list[int], list[int]], head: int
) -> Mention:
    """As in OntoNotes: with modifiers and a possessive `'s`, without a preposition or copula."""
    first = last = head
    for child in tree.children[head]:
        relation = tree.relations[child]
        joins_clause = relation == "conj" and tokens[child].upos not in ("NOUN", "PROPN", "PRON")
        if (relation in _IN_THE_PHRASE and not joins_clause) or tokens[child].xpos == "POS":
            first, last = min(first, extents[0][child]), max(last, extents[1][child])
    return Mention(first, last)
