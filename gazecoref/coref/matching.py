"""How far two mentions' words agree."""

from collections.abc import Hashable, Iterable, Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gazecoref.coref.mentions import Description, plain
from gazecoref.coref.tree import Tree
from gazecoref.document import Document, Mention, Token, number_chains

Grid = NDArray[np.integer] | NDArray[np.bool_]  # Shape [anaphors, candidates].

_FUNCTION_TAGS = {"DET", "ADP", "PUNCT", "PART", "CCONJ", "SCONJ", "AUX", "PRON", "SYM"}
_EDGE_WORDS = {"the", "a", "an", "this", "that", "these", "those", "'s", "’s", "'", "’"}
_MAX_WORDS = 40  # Of a long mention, the words beyond these are not compared.


class Match(IntEnum):
    """The strongest way in which two mentions match."""

    NONE = 0
    WORD = 1  # They share a content word.
    STEM = 2  # Their heads begin alike: "decided", "the decision".
    INSIDE = 3  # One's head is among the other's words.
    HEAD_CLASH = 4  # The same head, and each has a modifier that the other lacks.
    ALIAS = 5  # An acronym, or a name that is part of a longer one.
    HEAD_MORE = 6  # The same head, and the anaphor adds a modifier.
    HEAD = 7
    CORE = 8  # The same words up to the head.
    STRING = 9  # The same words but for determiners.
    PRONOUN = 10  # Forms of one pronoun.


def codes(values: Iterable[Hashable]) -> NDArray[np.int32]:
    """Return numbers that are equal where the values are."""
    return np.array(number_chains(values), np.int32)


class Words:
    """The words of a document's mentions, ready to be compared a block at a time."""

    def __init__(self, document: Document, tree: Tree, described: Sequence[Description]) -> None:
        tokens = document.tokens
        self._ids: dict[str, int] = {}
        strings, cores, texts, content, modifiers, names, numbers, initials = ([] for _ in range(8))
        for span, mention in zip(document.mentions, described, strict=True):
            inside = range(span.first, min(span.last + 1, span.first + _MAX_WORDS))
            forms = {i: plain(tokens[i].form) for i in inside if tokens[i].upos != "PUNCT"}
            bare = {i: form for i, form in forms.items() if form not in _EDGE_WORDS}
            full = [i for i in bare if tokens[i].upos not in _FUNCTION_TAGS]
            lemmas = {i: plain(tokens[i].lemma or tokens[i].form) for i in full}
            others = [i for i in full if i != mention.head]
            texts.append(tuple(forms.values()) or span)
            strings.append(tuple(bare.values()) or texts[-1])
            cores.append(tuple(form for i, form in bare.items() if i <= mention.head) or texts[-1])
            content.append({*lemmas.values(), mention.lemma} if not mention.pronoun else set())
            modifiers.append({lemmas[i] for i in others if _is_close(tree, i, mention.head)})
            names.append({lemmas[i] for i in full if tokens[i].upos == "PROPN"})
            numbers.append({lemmas[i] for i in full if tokens[i].upos == "NUM"})
            initials.append(_initials(tokens, span))
        self._text, self._string, self._core = codes(texts), codes(strings), codes(cores)
        self._pronoun = np.array([bool(mention.pronoun) for mention in described], bool)
        self._is_name = np.array([mention.kind == "name" for mention in described], bool)
        self._coordinated = np.array([mention.coordinated for mention in described], bool)
        self.key = codes((bool(m.pronoun), m.pronoun or m.lemma) for m in described)
        self._stem = codes(mention.lemma[:4] for mention in described)
        acronyms = [_acronym(tokens[mention.head]) for mention in described]
        heads = [set() if mention.pronoun else {mention.lemma} for mention in described]
        sets = {
            "content": content,
            "modifiers": modifiers,
            "names": names,
            "numbers": numbers,
            "head": heads,
            "initials": initials,
            "acronym": acronyms,
        }
        listed = {name: [self._number(words) for words in rows] for name, rows in sets.items()}
        self._sets = {name: self._incidence(rows) for name, rows in listed.items()}
        self._transposed = {name: matrix.T.tocsr() for name, matrix in self._sets.items()}

    def _number(self, words: set[str]) -> list[int]:
        return [self._ids.setdefault(word, len(self._ids)) for word in words]

    def _incidence(self, rows: list[list[int]]) -> sparse.csr_array:
        columns = np.array([word for row in rows for word in row], np.int32)
        starts = np.cumsum([0, *map(len, rows)])
        shape = (len(rows), len(self._ids) + 1)
        return sparse.csr_array((np.ones(len(columns), np.int8), columns, starts), shape)

    def compare(self, rows: slice) -> dict[str, Grid]:
        """Compare the mentions of `rows` with every mention up to the last of them."""
        columns = slice(rows.stop)

        def same(values: NDArray[np.generic]) -> Grid:
            return values[rows, None] == values[columns]

        def shared(ours: str, theirs: str) -> Grid:
            return (self._sets[ours][rows] @ self._transposed[theirs]).toarray()[:, columns]

        def inclusion(name: str) -> Grid:
            """0, 1, 2: neither, only the anaphor, only the candidate has such words. Else 3 for the
            same words, 4 for fewer, 5 for more, 6 for some shared and 7 for none."""
            sizes = np.diff(self._sets[name].indptr)
            ours, theirs, both = sizes[rows, None], sizes[columns], shared(name, name)
            within, covers = both == ours, both == theirs
            cases = [ours + theirs == 0, theirs == 0, ours == 0, within & covers, within, covers]
            return np.select([*cases, both > 0], np.arange(7, dtype=np.int8), np.int8(7))

        content, modifiers, names = map(inclusion, ("content", "modifiers", "names"))
        ours_inside, theirs_inside = shared("head", "content") > 0, shared("content", "head") > 0
        acronym = (shared("acronym", "initials") + shared("initials", "acronym")) > 0
        full = ~self._pronoun[rows, None] & ~self._pronoun[columns]
        alike = same(self._coordinated)
        head = same(self.key) & alike
        both_names = self._is_name[rows, None] & self._is_name[columns] & alike
        part = both_names & (names >= 3) & (names <= 5) & ~head
        levels = {
            Match.PRONOUN: head & ~full,
            Match.STRING: full & same(self._string),
            Match.CORE: head & same(self._core) & (modifiers < 6),
            Match.HEAD_CLASH: head & (modifiers >= 6),
            Match.HEAD_MORE: head & ((modifiers == 1) | (modifiers == 5)),
            Match.HEAD: head,
            Match.ALIAS: full & (acronym | part),
            Match.INSIDE: ours_inside | theirs_inside,
            Match.STEM: full & same(self._stem),
            Match.WORD: (content >= 3) & (content <= 6),
        }
        return {
            "match": np.select(list(levels.values()), np.array(list(levels), np.int8), np.int8(0)),
            "same_text": same(self._text),
            "same_string": same(self._string),
            "same_head": head,
            "alias": levels[Match.ALIAS] | (both_names & head),
            "head_inside": ours_inside + 2 * theirs_inside.astype(np.int8),
            "words": content,
            "modifiers": modifiers,
            "names": names,
            "numerals": inclusion("numbers"),
        }


def _is_close(tree: Tree, index: int, head: int) -> bool:
    """Whether a word comes before the head, or names what the head is `of` or `in`."""
    is_complement = tree.heads[index] == head and tree.relations[index] in ("nmod", "nummod", "dep")
    return index < head or is_complement


def _initials(tokens: Sequence[Token], span: Mention) -> set[str]:
    """Return what a mention's acronym could be: `us` or `usa` for the United States of America."""
    words = [token for token in tokens[span.first : span.last + 1][:12] if token.form[:1].isalpha()]
    full = [token.form for token in words if token.upos not in _FUNCTION_TAGS]
    letters = "".join(form[0] for form in full).lower()
    capitals = "".join(form[0] for form in full if form[0].isupper()).lower()
    return {text[:end] for text in (letters, capitals) for end in range(2, len(text) + 1)}


def _acronym(token: Token) -> set[str]:
    letters = token.form.replace(".", "").removesuffix("s")
    return {letters.lower()} if letters.isupper() else set()
