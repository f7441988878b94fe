"""A document's pronouns and the spans that they may refer to."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from gazecoref._util.arrays import Flags, Indices
from gazecoref.core.document import Document, Mention, Token, mention_order
from gazecoref.coref.features.string_match import codes
from gazecoref.coref.mentions.describe import describe_mentions
from gazecoref.coref.mentions.lexicon import PRONOUNS, Lexicon
from gazecoref.coref.syntax.phrases import marks_singletons, unmarked_phrases
from gazecoref.coref.syntax.tree import Tree
from gazecoref.errors import InputError
from gazecoref.pronoun_cost.repair import retag_first_names, split_false_lists

# The marked mentions, or `all` with unmarked noun phrases; `auto` decides per document.
CandidateSet = Literal["auto", "marked", "all"]

FORMS = frozenset({"he", "him", "his", "she", "her", "hers", "it", "its"})
BLOCK_PAIRS = 1 << 17
MAX_CANDIDATE_PAIRS = 1_000_000_000  # In one text. A pronoun's cost depends on all earlier spans.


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
    number, or 0 if it was added: it is for reporting, and no feature may read it. Chains are
    read only to tell whether the document marks singletons.
    """

    def __init__(
        self, document: Document, lexicon: Lexicon | None = None, candidates: CandidateSet = "auto"
    ) -> None:
        if candidates not in get_args(CandidateSet):
            raise InputError(f"`candidates` is {candidates!r}. Use auto, marked or all.")
        pronouns = pronoun_mentions(document)
        if candidates == "auto":
            is_item = document.metadata.get("candidates") == "marked"
            candidates = "marked" if is_item or self._marks_enough(document) else "all"
        self.kind = candidates
        self.document = document
        self.lexicon = lexicon or {}
        document = split_false_lists(retag_first_names(document, set(pronouns)))
        self.tokens = document.tokens
        self.tree = Tree(document)
        self.spans = list(document.mentions)
        if candidates == "all":
            self.spans += self._unmarked()
            self.spans.sort(key=mention_order)
        if len(pronouns) * len(self.spans) > MAX_CANDIDATE_PAIRS:
            raise InputError(
                f"Document {document.name}: {len(pronouns):,} pronouns times {len(self.spans):,} "
                f"candidates are over the limit of {MAX_CANDIDATE_PAIRS:,}. Split it into shorter "
                "documents, such as chapters."
            )
        numbers = {span: number for number, span in enumerate(document.mentions, 1)}
        self.mention = np.array([numbers.get(span, 0) for span in self.spans], np.intp)
        self.pronouns = np.flatnonzero(np.isin(self.mention, pronouns))
        self.described = describe_mentions(document, self.spans, lexicon=lexicon, tree=self.tree)
        self.first, self.last = np.array(self.spans, np.intp).reshape(-1, 2).T
        self._columns: dict[str, np.ndarray] = {}

    def _marks_enough(self, document: Document) -> bool:
        return marks_singletons(document, pronoun_mentions(document))

    def _unmarked(self) -> Iterable[Mention]:
        return unmarked_phrases(self.tokens, self.tree, self.document.mentions)

    def repeated_words(self) -> Indices:
        """Give one label to names with the same last word, and to nouns with the same modifiers."""
        return codes(map(self._wording, range(len(self)))).astype(np.intp) - 1

    def _wording(self, index: int) -> Hashable:
        span = self.described[index]
        if span.pronoun or span.coordinated:
            return index
        modifiers = self.tree.dependents(span.head, "amod", "compound", "nummod", "nmod:poss")
        words = frozenset(self.tokens[i].form.lower() for i in modifiers if span.kind != "name")
        return span.lemma, span.number, span.gender, words

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, field: str) -> np.ndarray:
        """Return one field of every span's `Description`."""
        if field not in self._columns:
            self._columns[field] = np.array([getattr(span, field) for span in self.described])
        return self._columns[field]

    def locate(self, index: int | None) -> tuple[int | None, int | None, int | None, str | None]:
        """Return a span's mention number, its first and last token from 1, and its text."""
        if index is None:
            return None, None, None, None
        span, number = self.spans[index], int(self.mention[index]) or None
        return number, span.first + 1, span.last + 1, self.document.span_text(span)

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
        """The same gender, or one that the words leave open.

        `he` and `she` fit a being of unknown gender. `it` fits an unlisted noun that only may be
        a person, such as "container", since three in four of those are things.
        """
        is_open = (self["gender"] == "unknown") & (self["kind"] != "pronoun")
        is_being = self["animacy"] == "animate"
        is_thing = (self["animacy"] == "unknown") & self.is_common_noun
        is_it = (self["gender"] == "neuter")[pronouns, None]
        return self.same("gender", pronouns) | (is_open & np.where(is_it, is_thing, is_being))

    @cached_property
    def is_common_noun(self) -> Flags:
        """Whether each span's head is one."""
        is_noun = [self.tokens[head].upos == "NOUN" for head in self["head"].tolist()]
        return (self["kind"] == "nominal") & np.array(is_noun, bool)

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


class WordCandidates(Candidates):
    """The marked mentions and, one by one, the other words. No later text bears on them."""

    def _marks_enough(self, document: Document) -> bool:
        return False

    def _unmarked(self) -> Iterable[Mention]:
        marked = {i for first, last in self.document.mentions for i in range(first, last + 1)}
        return [
            Mention(index, index)
            for index, token in enumerate(self.tokens)
            if index not in marked and any(map(str.isalnum, token.form))
        ]

    def _wording(self, index: int) -> Hashable:
        first, last = self.spans[index]
        words = [token.form.lower() for token in self.tokens[first : last + 1]]
        if not PRONOUNS.keys().isdisjoint(words):
            return index
        return tuple(word for word in words if word not in ("a", "an", "the"))


def _upwards(tree: Tree, index: int) -> Iterator[int]:
    yield index
    yield from tree.ancestors(index)


def gold_labels(spans: Candidates) -> Indices | None:
    """Label each span with its chain, from 0 in order of appearance. An added one is alone."""
    chains = spans.document.chains
    if chains is None:
        return None
    numbers = enumerate(spans.mention.tolist())
    return codes(chains[n - 1] if n else ("added", i) for i, n in numbers).astype(np.intp) - 1


# A document's candidates with their `gold_labels`.
GoldText = tuple[Candidates, Indices]


def gold_texts(documents: Iterable[Document], lexicon: Lexicon | None = None) -> list[GoldText]:
    """Return the candidates and gold chains of the documents that have pronouns and chains."""
    found = []
    for document in filter(pronoun_mentions, documents):
        spans = Candidates(document, lexicon)
        gold = gold_labels(spans)
        if gold is not None:
            found.append((spans, gold))
    return found
