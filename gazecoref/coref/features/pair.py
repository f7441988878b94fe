"""The pair table: the features of every mention pair, a block of anaphors at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, islice, repeat
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gazecoref.core.document import Document
from gazecoref.core.pairs import reach
from gazecoref.coref.features.mention import mention_attributes
from gazecoref.coref.features.scheme import SchemeSigns, scheme_signs
from gazecoref.coref.features.string_match import Grid, Match, Words, codes, first_true
from gazecoref.coref.mentions.describe import describe_mentions
from gazecoref.coref.mentions.lexicon import Lexicon
from gazecoref.coref.mentions.voices import find_voices
from gazecoref.coref.syntax.tree import Tree

LEVELS = 12  # A pair feature is a whole number below this.
BLOCK_PAIRS = 1 << 16
_LONG_TEXT_ROWS = 48  # Anaphors per block. More would add candidates that few of them consider.

Columns = slice | NDArray[np.intp]  # The candidates of a block of anaphors.

_MENTION_GAPS = (2, 3, 4, 5, 7, 10, 15, 25, 50, 100)
_SENTENCE_GAPS = (1, 2, 3, 4, 6, 10, 20)
_TOKEN_GAPS = (1, 2, 3, 5, 10, 20, 40, 80, 160)
_REMAINING = (1, 2, 4, 8, 16, 32)
_ANCESTORS = 4
_NO_TOKEN = -2  # Nor a root's head, which is -1.
RANKS = (0, 1, 2, 3, 5, 9)
NEAR = 8  # Mentions.
_RANKINGS = ("agreeing_rank", "sure_rank", "lone_rank", "head_rank", "best_rank", "similar_rank")
_EARLY_RANK = 4  # Ranks are binned, and this bin ends with the fifth nearest.
_SIMILAR_REACH = 300


# Stored models weigh the levels below by their numbers, which must therefore never change.
class Agreement(IntEnum):
    """Whether two mentions have the same gender, number or other trait."""

    UNKNOWN = 0  # For either.
    SAME = 1
    DIFFERENT = 2


class Syntax(IntEnum):
    """The closest way in which the parse relates a candidate to the anaphor."""

    OTHER_SENTENCE = 0
    SAME_HEAD = 1
    APPOSITION = 2
    CONJUNCT = 3
    NESTED = 4
    PREDICATE = 5
    ITS_SUBJECT = 6
    CO_ARGUMENT = 7
    SUBJECT_ABOVE = 8
    ARGUMENT_ABOVE = 9
    SAME_SENTENCE = 10


class Speaker(IntEnum):
    """Who says the two mentions, in a text with speakers."""

    NO_SPEAKERS = 0
    SAME_TURN = 1
    SAME_SPEAKER = 2
    PREVIOUS_TURN = 3
    ADDRESSEE = 4
    OTHER = 5


class Quotation(IntEnum):
    """Which of the two mentions stand in quotations, and how far apart those are."""

    NEITHER = 0
    SAME = 1
    PREVIOUS = 2
    LAST_BUT_ONE = 3
    FURTHER = 4
    ONLY_ANAPHOR = 5
    ONLY_CANDIDATE = 6


class Utters(IntEnum):
    """How one mention names whoever says the other."""

    NEITHER = 0
    CANDIDATE_UTTERS = 1
    ANAPHOR_UTTERS = 2
    SAME_UTTERER = 3
    OTHER_UTTERERS = 4
    CANDIDATE_LIKE_UTTERER = 5  # It has the head of the mention that utters the anaphor.
    ANAPHOR_LIKE_UTTERER = 6
    CANDIDATE_NAMES_SPEAKER = 7
    ANAPHOR_NAMES_SPEAKER = 8
    CANDIDATE_NAMES_ADDRESSEE = 9
    NAMES_OTHER_SPEAKER = 10


@dataclass(frozen=True)
class PairTable:
    """Some pairs of one document, in pair order. Mentions are indices from 0."""

    anaphor: NDArray[np.intp]
    candidate: NDArray[np.intp]
    columns: dict[str, NDArray[np.int8]]

    def take(self, rows: NDArray[np.bool_]) -> "PairTable":
        """Return the chosen pairs."""
        columns = {name: values[rows] for name, values in self.columns.items()}
        return PairTable(self.anaphor[rows], self.candidate[rows], columns)

    def is_plausible(self) -> NDArray[np.bool_]:
        """Whether each candidate is near, has like words, or comes early in some ranking."""
        columns, gap = self.columns, self.anaphor - self.candidate
        ranks = (columns[name] for name in _RANKINGS if name in columns)
        is_early = np.any([(rank > 0) & (rank <= _EARLY_RANK) for rank in ranks], axis=0)
        is_similar = (columns["match"] > Match.WORD) & (columns["head_rank"] < len(RANKS))
        return (gap <= NEAR) | is_early | (is_similar & (gap <= _SIMILAR_REACH))

    @staticmethod
    def join(tables: Sequence["PairTable"]) -> "PairTable":
        """Return the pairs of all the tables, one after the other."""
        return PairTable(
            np.concatenate([table.anaphor for table in tables]),
            np.concatenate([table.candidate for table in tables]),
            {name: np.concatenate([t.columns[name] for t in tables]) for name in tables[0].columns},
        )


class PairFeatures(Protocol):
    """What a model is given of a document."""

    mentions: int
    attributes: dict[str, list[str]]  # A label per mention, for each mention feature.
    signs: SchemeSigns
    vectors: NDArray[np.float16]  # A row per mention, which is empty without an encoder.

    def blocks(self) -> Iterator[PairTable]:
        """Yield the pairs that a model considers, in pair order."""

    def measures(self, pairs: PairTable) -> NDArray[np.int8]:
        """Return a row of an encoder's numbers for each pair."""


class DocumentFeatures:
    """A document's mention features (`attributes`) and pair features (`blocks`).

    It is built from the tokens and the mentions' spans alone.
    """

    def __init__(self, document: Document, lexicon: Lexicon | None = None) -> None:
        tree = Tree(document)
        described = describe_mentions(document, lexicon=lexicon, tree=tree)
        self.mentions = len(described)
        self._voices = find_voices(document.tokens, tree, described)
        self.attributes = mention_attributes(document, tree, described, self._voices)
        self.vectors = np.zeros((self.mentions, 0), np.float16)
        # Most documents are one block. It is kept, since every pass and every model asks for it.
        self._first_block: PairTable | None = None
        self._first_words: dict[str, Grid] = {}
        if not described:
            return
        self._words = Words(document, tree, described, self.attributes["voice"])
        self._first, self._last = np.array(document.mentions, np.int32).T.copy()
        self._head = np.array([mention.head for mention in described], np.int32)
        self._sentence = np.array([mention.sentence for mention in described], np.int32)
        self._person = np.array([mention.person for mention in described], np.int8)
        self._labels = {
            name: np.array(self.attributes[name]) for name in ("role", "type", "kind", "noun_class")
        }
        self._governor = np.array(tree.heads, np.int32)[self._head]
        self._relation = np.array(self.attributes["relation"])
        # The nearest words above each head.
        padded = (chain(tree.ancestors(mention.head), repeat(_NO_TOKEN)) for mention in described)
        above = [list(islice(ancestors, _ANCESTORS)) for ancestors in padded]
        self._above = np.array(above, np.int32).T.copy()
        self._codes = {
            name: codes(self.attributes[name]) * (np.array(self.attributes[name]) != "unknown")
            for name in ("gender", "number", "animacy", "noun_class", "role", "governor", "voice")
        }
        self._reach = reach(self.mentions)
        self._far = self._words.far_matches(self._reach) if self._reach < self.mentions else None
        self._add_best_matches()
        self.signs = scheme_signs(document, tree, described, self.attributes)
        self.attributes["scheme"] = [self.signs.label] * self.mentions
        remaining = binned(np.arange(self.mentions)[::-1], _REMAINING)
        self.attributes["remaining"] = remaining.astype(str).tolist()

    def measures(self, pairs: PairTable) -> NDArray[np.int8]:
        """Return an empty row for each pair: there is no encoder."""
        return np.zeros((len(pairs.anaphor), 0), np.int8)

    def _row_blocks(self) -> Iterator[slice]:
        step = max(BLOCK_PAIRS // max(self.mentions, 1), 8)
        if reach(self.mentions) < self.mentions:
            step = _LONG_TEXT_ROWS
        for start in range(1, self.mentions, step):
            yield slice(start, min(start + step, self.mentions))

    def _candidates(self, rows: slice) -> tuple[Columns, Grid]:
        """Return the mentions that these anaphors consider, and which of them each one does."""
        anaphors = np.arange(rows.start, rows.stop)[:, None]
        if self._far is None:
            return slice(rows.stop), anaphors > np.arange(rows.stop)
        far = self._far[rows]
        columns = np.union1d(far.indices, np.arange(max(rows.start - self._reach, 0), rows.stop))
        gap = anaphors - columns
        return columns, ((gap > 0) & (gap <= self._reach)) | far[:, columns].toarray()

    def _add_best_matches(self) -> None:
        """Label each mention with its strongest match among the earlier and the later ones."""
        self._best_earlier = np.zeros(self.mentions, np.int8)
        self._best_later = np.zeros(self.mentions, np.int8)
        for rows in self._row_blocks():
            c, is_pair = self._candidates(rows)
            apart = is_pair & (self._first[rows, None] > self._last[c])
            words = self._words.compare(rows, c)
            if rows.start == 1:
                self._first_words = words
            match = words["match"] * apart
            self._best_earlier[rows] = match.max(axis=1)
            self._best_later[c] = np.maximum(self._best_later[c], match.max(axis=0))
        earlier, later = self._best_earlier, self._best_later
        names = np.array([level.name.lower() for level in Match])
        self.attributes["match_earlier"] = names[earlier].tolist()
        self.attributes["match_later"] = names[later].tolist()
        sides = (earlier >= Match.ALIAS) + 2 * (later >= Match.ALIAS)
        self.attributes["matched"] = np.array(["no", "earlier", "later", "both"])[sides].tolist()

    def blocks(self) -> Iterator[PairTable]:
        """Yield the pairs in pair order, never splitting an anaphor's.

        Of a long text these are the near pairs and the far matches, and otherwise all.
        """
        for rows in self._row_blocks():
            if rows.start == 1:
                self._first_block = self._first_block or self._block(rows)
                yield self._first_block
            else:
                yield self._block(rows)

    def _block(self, rows: slice) -> PairTable:
        c, is_pair = self._candidates(rows)
        numbers = np.arange(self.mentions)
        gap = numbers[rows, None] - numbers[c]
        words = self._first_words if rows.start == 1 else self._words.compare(rows, c)
        grids = words | self._position(rows, c, gap)
        grids |= self._agreement(rows, c) | self._voice(rows, c)
        grids |= self._competition(rows, c, grids, is_pair)
        anaphor, candidate = np.nonzero(is_pair)
        columns = {name: grid[is_pair].astype(np.int8) for name, grid in grids.items()}
        return PairTable(anaphor + rows.start, numbers[c][candidate], columns)

    def _position(self, rows: slice, c: Columns, gap: Grid) -> dict[str, Grid]:
        a = (rows, None)
        tokens = self._first[a] - self._last[c]
        governs = self._governor[c] >= 0
        siblings = governs & (self._governor[a] == self._governor[c])
        commands = governs & (self._above[1:, rows, None] == self._governor[c]).any(axis=0)
        under = self._governor[a] == self._head[c]
        role = self._labels["role"]
        is_subject, is_predicate = role == "subject", role == "predicate"
        apposed = under & (self._relation == "appos")[a]
        syntax = {
            Syntax.SAME_HEAD: self._head[a] == self._head[c],
            Syntax.APPOSITION: apposed,
            Syntax.CONJUNCT: (self._relation == "conj")[a] & (under | siblings),
            Syntax.NESTED: tokens <= 0,
            Syntax.PREDICATE: is_predicate[a] & (self._governor[c] == self._head[a]),
            Syntax.ITS_SUBJECT: siblings & is_subject[c],
            Syntax.CO_ARGUMENT: siblings,
            Syntax.SUBJECT_ABOVE: commands & is_subject[c],
            Syntax.ARGUMENT_ABOVE: commands,
            Syntax.SAME_SENTENCE: self._sentence[a] == self._sentence[c],
        }
        same_role, same_verb = (
            self._codes[n][a] == self._codes[n][c] for n in ("role", "governor")
        )
        return {
            "distance": binned(gap, _MENTION_GAPS),
            "sentences": binned(self._sentence[a] - self._sentence[c], _SENTENCE_GAPS),
            "tokens": binned(tokens, _TOKEN_GAPS),
            "syntax": first_true(syntax),
            "apposition": apposed,
            "nested": tokens <= 0,
            "parallel": same_role + 2 * same_verb,
        }

    def _agreement(self, rows: slice, c: Columns) -> dict[str, Grid]:
        grids = {}
        for name in ("gender", "number", "animacy", "noun_class", "voice"):
            ours, theirs = self._codes[name][rows, None], self._codes[name][c]
            cases = {Agreement.UNKNOWN: (ours == 0) | (theirs == 0), Agreement.SAME: ours == theirs}
            grids[f"{name}_agrees"] = first_true(cases, otherwise=Agreement.DIFFERENT)
        return grids

    def _voice(self, rows: slice, c: Columns) -> dict[str, Grid]:
        a = (rows, None)
        speaker, addressee, turn, named, quotation, utterer = self._voices
        numbers = np.arange(self.mentions)
        key = self._words.key
        utterer_key = np.where(utterer >= 0, key[utterer], 0)
        quoted, attributed = quotation > 0, (utterer[a] >= 0) & (utterer[c] >= 0)
        both_quoted, step = quoted[a] & quoted[c], quotation[a] - quotation[c]
        speakers = {
            Speaker.NO_SPEAKERS: (speaker[a] == 0) & (speaker[c] == 0),
            Speaker.SAME_TURN: turn[a] == turn[c],
            Speaker.SAME_SPEAKER: speaker[a] == speaker[c],
            Speaker.PREVIOUS_TURN: turn[a] == turn[c] + 1,
            Speaker.ADDRESSEE: addressee[a] == speaker[c],
        }
        quotations = {
            Quotation.SAME: both_quoted & (step == 0),
            Quotation.PREVIOUS: both_quoted & (step == 1),
            Quotation.LAST_BUT_ONE: both_quoted & (step == 2),
            Quotation.FURTHER: both_quoted,
            Quotation.ONLY_ANAPHOR: quoted[a],
            Quotation.ONLY_CANDIDATE: quoted[c],
        }
        utters = {
            Utters.CANDIDATE_UTTERS: utterer[a] == numbers[c],
            Utters.ANAPHOR_UTTERS: utterer[c] == numbers[a],
            Utters.SAME_UTTERER: attributed & (utterer_key[a] == utterer_key[c]),
            Utters.OTHER_UTTERERS: attributed,
            Utters.CANDIDATE_LIKE_UTTERER: utterer_key[a] == key[c],
            Utters.ANAPHOR_LIKE_UTTERER: utterer_key[c] == key[a],
            Utters.CANDIDATE_NAMES_SPEAKER: (named[c] > 0) & (named[c] == speaker[a]),
            Utters.ANAPHOR_NAMES_SPEAKER: (named[a] > 0) & (named[a] == speaker[c]),
            Utters.CANDIDATE_NAMES_ADDRESSEE: (named[c] > 0) & (named[c] == addressee[a]),
            Utters.NAMES_OTHER_SPEAKER: (named[a] > 0) | (named[c] > 0),
        }
        return {
            "speaker": first_true(speakers, otherwise=Speaker.OTHER),
            "quotation": first_true(quotations),
            "utters": first_true(utters),
        }

    def _competition(
        self, rows: slice, c: Columns, grids: dict[str, Grid], is_pair: Grid
    ) -> dict[str, Grid]:
        """Where a candidate stands among the anaphor's other candidates."""
        a = (rows, None)
        match, free = grids["match"], is_pair & ~grids["nested"]
        is_pronoun = self._labels["kind"] == "pronoun"
        agrees = free & (self._person[a] == self._person[c])
        for name in ("gender", "animacy"):
            agrees &= grids[f"{name}_agrees"] != Agreement.DIFFERENT
        # A firm or a crowd is often "they".
        is_group = (self._labels["type"] == "they")[a] & (self._labels["noun_class"] == "group")[c]
        agrees &= (grids["number_agrees"] != Agreement.DIFFERENT) | is_group
        agrees &= (
            (grids["noun_class_agrees"] != Agreement.DIFFERENT) | is_pronoun[a] | is_pronoun[c]
        )
        same_voice = grids["speaker"] <= Speaker.SAME_SPEAKER
        same_voice &= grids["quotation"] <= Quotation.SAME
        agrees &= (self._person[a] == 3) | same_voice
        sure = agrees & np.where(
            is_pronoun[a],
            grids["gender_agrees"] == Agreement.SAME,
            grids["noun_class_agrees"] == Agreement.SAME,
        )
        # A mention that repeats nothing and that nothing repeats is there to be referred to.
        lone = (np.maximum(self._best_earlier, self._best_later) < Match.ALIAS)[c]
        return {
            "agrees": agrees.astype(np.int8) + sure,
            "agreeing_rank": _rank(agrees),
            "agreeing_between": binned(_nearer(agrees), RANKS),
            "sure_rank": _rank(sure),
            "subject_rank": _rank(agrees & (self._labels["role"] == "subject")[c]),
            "full_rank": _rank(agrees & ~is_pronoun[c]),
            "lone_rank": _rank(agrees & lone),
            "lone_between": binned(_nearer(agrees & lone), RANKS),
            "head_rank": _rank(
                free & grids["same_head"] & (grids["voice_agrees"] != Agreement.DIFFERENT)
            ),
            "best_rank": _rank(free & (match > Match.NONE) & (match == self._best_earlier[a])),
        }


def binned(values: Grid, edges: tuple[int, ...]) -> Grid:
    """Return how many of the edges each value reaches."""
    table = np.searchsorted(edges, np.arange(edges[-1] + 1), side="right").astype(np.int8)
    return table.take(values, mode="clip")


def _nearer(chosen: Grid) -> Grid:
    """Count the chosen candidates between each candidate and the anaphor."""
    so_far = chosen.cumsum(axis=1, dtype=np.int32)
    return so_far[:, -1:] - so_far


def _rank(chosen: Grid) -> Grid:
    """1 for the nearest chosen candidate, 2 for the next, then in bins; 0 for the others."""
    return binned(_nearer(chosen), RANKS) * chosen
