"""The count that each pair would draw from eyes that knew nothing of coreference."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from gazecoref._util.arrays import Flags, Floats, Integers
from gazecoref._util.compiled import compiled
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.analysis.systems import System, label_chains, score_systems, unpruned_antecedents
from gazecoref.coref.mentions.describe import describe_mentions
from gazecoref.coref.resolvers.base import Resolver
from gazecoref.coref.resolvers.network import Ranker
from gazecoref.gaze.textmap import TextMap
from gazecoref.models import load_resolver

DISTANCE_EDGES = (2, 3, 4, 5, 7, 10, 15)
GAP_EDGES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96)
# Quantiles of the ranker's scores. Few pairs corefer, so the bins narrow towards the top.
SCORE_QUANTILES = (0.3, 0.5, 0.65, 0.77, 0.85, 0.9, 0.94, 0.97, 0.985)
OVERLAP_EDGES = (0.001, 0.1, 0.2, 0.35, 0.6, 0.999)
# Finer margins are added while each of their groups has this many pairs on average. With fewer,
# they would fit any looks at all, and leave nothing to test.
PAIRS_PER_GROUP = 12
ROUNDS = 30
REFIT_ROUNDS = 4  # Enough from a start that was fitted to most of the same looks.
_BLOCK_ANAPHORS = 256
_CONTENT_TAGS = ("NOUN", "PROPN", "PRON", "ADJ", "NUM", "VERB")

Margins = NDArray[np.uint8]  # [margins, pairs]: the group that each pair is in.


class Expectation:
    """Fits expected counts to observed ones by iterative proportional fitting.

    Every fit matches the totals by distance, candidate and anaphor. Further margins, such as
    `text_margins`, guard against habits of the eye.
    """

    def __init__(
        self, pairs: StudyPairs, text_maps: Mapping[str, TextMap], ranker: System | None = None
    ) -> None:
        self._ranker = ranker  # The shipped one's scores, if the caller has them already.
        maps = [text_maps[name] for name in pairs.names]
        first_word = np.concatenate([text_map.first_word for text_map in maps])
        self.last_word = np.concatenate([text_map.last_word for text_map in maps])
        self.pairs = pairs
        self._described = [one for text in pairs.documents for one in describe_mentions(text)]
        self.kinds = self._trait("kind")
        self.gap = first_word[pairs.anaphor_key] - self.last_word[pairs.candidate_key]
        self.own_words = np.concatenate(
            [
                _own_words(text_map, pairs.anaphor[span], pairs.candidate[span])
                for text_map, span in zip(maps, pairs.spans, strict=True)
            ]
        )
        self._layout = self._by_pronoun(
            [np.digitize(pairs.distance, DISTANCE_EDGES), np.digitize(self.gap, GAP_EDGES)]
        )

    def fit(
        self,
        counts: Integers | Floats,
        guards: Margins | None = None,
        start: Floats | None = None,
    ) -> Floats:
        """Return each pair's expected count. `start` is a fit to these looks and more."""
        counts = counts.astype(np.float64)
        margins = self._layout if guards is None else np.vstack([guards, self._layout])
        keys = np.array([self.pairs.candidate_key, self.pairs.anaphor_key])
        weights = self.own_words.astype(np.float64) if start is None else start
        expected = _rescale(weights, counts, margins, keys, 1)
        # A pair in a group that drew no look is now 0 for good; long texts have many.
        live = np.flatnonzero(expected)
        expected[live] = _rescale(
            expected[live],
            counts[live],
            margins.take(live, axis=1),
            keys.take(live, axis=1),
            (ROUNDS if start is None else REFIT_ROUNDS) - 1,
        )
        return expected

    @cached_property
    def ranker(self) -> System:
        """The shipped ranker's opinion, which stands for what a resolver knows from the text."""
        return self._ranker or score_systems(self.pairs, [load_resolver("ranker")])[0]

    @cached_property
    def text_margins(self) -> Margins:
        """Group the pairs by what the text shows of them. It reads no gold chain."""
        return self._affordable(self._by_pronoun(self._text_groups()), always=5)

    @cached_property
    def verdict_margins(self) -> Margins:
        """Add where each candidate stands in its gold chain before the anaphor is reached.

        Readers know that, and may go to a main character or to where each chain began or was last
        seen. Which chain the anaphor is in does not enter.
        """
        history = self._by_pronoun(self._history_groups())
        always = len(self.text_margins) + 1
        return self._affordable(np.vstack([self.text_margins, history]), always)

    def _affordable(self, margins: Margins, always: int) -> Margins:
        groups = np.cumsum([np.count_nonzero(np.bincount(margin)) for margin in margins])
        return margins[: max(always, np.count_nonzero(PAIRS_PER_GROUP * groups <= len(self.pairs)))]

    def _text_groups(self) -> Iterator[Integers | Flags]:
        """Yield the margins, those that matter most first."""
        pairs = self.pairs
        candidate, anaphor = pairs.candidate_key, pairs.anaphor_key
        kind = np.unique(self.kinds, return_inverse=True)[1]
        same_kind = self._same("kind")
        same_gender, same_number = self._agree("gender"), self._agree("number")
        agreeing = same_gender & same_number
        is_subject = (self._trait("role") == "subject")[candidate]
        words, letters = self.overlaps
        sentence = self._trait("sentence")
        opens_sentence = (np.diff(sentence, prepend=-1) != 0) | (pairs.mention_number == 1)
        sentences_back = np.minimum(sentence[anaphor] - sentence[candidate], 3)
        scores = self.ranker.scores

        yield self._same("lemma")
        yield is_subject
        yield agreeing
        yield 3 * kind[anaphor] + kind[candidate]
        yield np.digitize(scores, np.quantile(scores, SCORE_QUANTILES))

        yield np.digitize(words, OVERLAP_EDGES)
        for relation in (
            agreeing,
            agreeing & same_kind,
            words > 0,
            self._same("role"),
            self._same("lemma"),
            same_kind,
            agreeing & self._agree("animacy") & self._same("person"),
            agreeing & is_subject,
            is_subject,
            self._same("noun_class"),
            self._same("pronoun") & same_kind,
            (self.kinds == "name")[candidate],
        ):
            yield self._nearness(relation)
        yield np.digitize(letters, OVERLAP_EDGES)
        yield self._rank(letters)
        yield 2 * self._rank(scores) + (scores > 0)
        yield (3 * kind[anaphor] + kind[candidate]) * 4 + 2 * same_gender + same_number
        yield 9 * self._same("gender") + 3 * kind[anaphor] + kind[candidate]
        yield 4 * sentences_back + 2 * opens_sentence[candidate] + is_subject
        yield np.minimum(pairs.candidate, 4) * 2 + agreeing
        links = unpruned_antecedents(pairs, self.ranker)
        chains = label_chains(pairs, links[0])
        yield self._nearness(chains[anaphor] == chains[candidate])

    def _history_groups(self) -> Iterator[Integers]:
        pairs = self.pairs
        anaphor, candidate, count = pairs.anaphor_key, pairs.candidate_key, len(pairs.chains)
        chain = pd.MultiIndex.from_arrays([pairs.mention_document, pairs.chains]).factorize()[0]
        earlier = pd.Series(chain).groupby(chain).cumcount()  # The mentions before it in its chain.
        largest = earlier.groupby(pairs.mention_document).cummax().to_numpy() + 1
        by_chain = np.sort(chain * count + np.arange(count))
        size = np.searchsorted(by_chain, chain[candidate] * count + anaphor)
        size -= np.searchsorted(by_chain, chain * count)[candidate]
        place = earlier.to_numpy()[candidate]
        is_first, is_latest = place == 0, place == size - 1
        is_largest = size == largest[anaphor - 1]
        follows_on = chain[candidate] == chain[anaphor - 1]
        yield 2 * is_first + is_latest
        yield 4 * np.minimum(size, 5) + 2 * is_first + is_latest
        yield self._nearness(is_largest)
        yield self._nearness(follows_on)

    def _by_pronoun(self, groups: Iterable[Integers | Flags]) -> Margins:
        is_pronoun = (self.kinds == "pronoun")[self.pairs.anaphor_key]
        return np.array([(2 * group + is_pronoun).astype(np.uint8) for group in groups])

    def likeness(self) -> Floats:
        """Describe [features, pairs] how alike two mentions are, which draws the eye by habit."""
        agreeing = self._agree("gender") & self._agree("number")
        same_kind = self._same("kind")
        is_subject = (self._trait("role") == "subject")[self.pairs.candidate_key]
        alike = [self._same("lemma"), self._same("role"), same_kind, agreeing, same_kind & agreeing]
        return np.array([*self.overlaps, *alike, is_subject])

    def _trait(self, name: str) -> np.ndarray:
        return np.array([getattr(mention, name) for mention in self._described])

    def _same(self, name: str) -> Flags:
        codes = np.unique(self._trait(name), return_inverse=True)[1]
        return codes[self.pairs.anaphor_key] == codes[self.pairs.candidate_key]

    def _agree(self, name: str) -> Flags:
        unknown = self._trait(name) == "unknown"
        return (
            self._same(name) | unknown[self.pairs.anaphor_key] | unknown[self.pairs.candidate_key]
        )

    def _nearness(self, related: Flags) -> Integers:
        """Tell the unrelated candidates, the nearest related ones, near or far, and the rest.

        A habit sends a set share of the looks to the related candidates, however few or far.
        """
        pairs = self.pairs
        so_far = np.cumsum(related)
        nearer = pairs.spread(so_far[pairs.distance == 1]) - so_far
        far = np.digitize(pairs.distance, (3, 7))
        return related * np.where(nearer == 0, 1 + far, np.minimum(3 + nearer, 5))

    def _rank(self, values: Floats) -> Integers:
        """Return each pair's place among the anaphor's by a value: 0 for the highest, up to 4."""
        pairs = self.pairs
        order = np.lexsort((pairs.distance, -values, pairs.anaphor_key))
        rank = np.empty_like(order)
        rank[order] = np.arange(len(pairs)) - pairs.spread(pairs.starts)
        return np.minimum(rank, 4)

    @cached_property
    def overlaps(self) -> tuple[Floats, Floats]:
        """How far two mentions share content words, and runs of three letters."""
        words, letters = [], []
        for text, own in zip(self.pairs.documents, self.pairs.spans, strict=True):
            rows = self.pairs.anaphor[own] - 1, self.pairs.candidate[own] - 1
            spans = [text.tokens[span.first : span.last + 1] for span in text.mentions]
            content = [{t.form.lower() for t in span if t.upos in _CONTENT_TAGS} for span in spans]
            spelled = [f" {' '.join(token.form.lower() for token in span)} " for span in spans]
            words.append(_jaccard(content, *rows))
            runs = [{s[i : i + 3] for i in range(len(s) - 2)} for s in spelled]
            letters.append(_jaccard(runs, *rows))
        return np.concatenate(words), np.concatenate(letters)


def antecedent_share(pairs: StudyPairs, expected: Floats) -> Floats:
    """Return, for each pair, the share of its anaphor's expected looks that go to antecedents."""
    total = pairs.per_anaphor(expected)
    return pairs.spread(pairs.per_anaphor(expected * pairs.coreferent) / np.where(total, total, 1))


def _jaccard(sets: Sequence[set[str]], anaphor: Integers, candidate: Integers) -> Floats:
    """Return, for pairs in pair order, the share of two mentions' elements that both have."""
    sizes = np.array([len(own) for own in sets])
    distinct, column = np.unique([one for own in sets for one in own], return_inverse=True)
    row = np.repeat(np.arange(len(sets)), sizes)
    has = csr_array((np.ones(len(row)), (row, column)), shape=(len(sets), len(distinct)))
    both = np.empty(len(anaphor))
    for start in range(0, len(sets), _BLOCK_ANAPHORS):
        stop = start + _BLOCK_ANAPHORS
        own = slice(*np.searchsorted(anaphor, [start, stop]))
        first = candidate[own].min(initial=start)
        shared = (has[start:stop] @ has[first:stop].T).toarray()
        both[own] = shared[anaphor[own] - start, candidate[own] - first]
    return both / np.maximum(sizes[anaphor] + sizes[candidate] - both, 1)


@compiled
def _rescale(
    values: Floats, counts: Floats, margins: Margins, keys: Integers, rounds: int
) -> Floats:
    """Match the totals of `counts` in each margin's groups, and then by each row of `keys`."""
    values = values.copy()
    if not len(values):
        return values
    looked = np.flatnonzero(counts)
    margin_totals = [_totals(groups, counts, looked) for groups in margins]
    key_totals = [_totals(groups, counts, looked) for groups in keys]
    # Each pass over the pairs applies one margin's factors, and sums by the next one's groups.
    factors = np.ones(len(key_totals[-1]))
    for _ in range(rounds):
        factors = _match(values, keys[-1], factors, margins[0], margin_totals[0])
        for row in range(1, len(margins)):
            factors = _match(values, margins[row - 1], factors, margins[row], margin_totals[row])
        factors = _match(values, margins[-1], factors, keys[0], key_totals[0])
        for row in range(1, len(keys)):
            factors = _match(values, keys[row - 1], factors, keys[row], key_totals[row])
    return values * factors[keys[-1]]


@compiled
def _totals(groups: np.ndarray, counts: Floats, looked: Integers) -> Floats:
    totals = np.zeros(int(groups.max()) + 1)
    for pair in looked:
        totals[groups[pair]] += counts[pair]
    return totals


@compiled
def _match(
    values: Floats, earlier: np.ndarray, factors: Floats, groups: np.ndarray, totals: Floats
) -> Floats:
    """Scale by the factors of the `earlier` groups. Return those that then match the totals."""
    sums = np.zeros(len(totals))
    for pair in range(len(values)):
        value = values[pair] * factors[earlier[pair]]
        values[pair] = value
        sums[groups[pair]] += value
    for group in range(len(totals)):
        sums[group] = totals[group] / sums[group] if sums[group] > 0 else 0.0
    return sums


def _own_words(text_map: TextMap, anaphor: Integers, candidate: Integers) -> Integers:
    """Count, for each pair, the words before the anaphor that belong to the candidate."""
    length = len(text_map.word_mention) + 1
    words = np.flatnonzero(text_map.word_mention)
    by_mention = np.sort(text_map.word_mention[words].astype(np.int64) * length + words)
    before = np.searchsorted(by_mention, candidate * length + text_map.first_word[anaphor - 1])
    return before - np.searchsorted(by_mention, candidate * length)


def shipped_ranker_among(resolvers: Sequence[Resolver], systems: Sequence[System]) -> System | None:
    """Return the shipped ranker's scores if it is among the resolvers, to save scoring twice."""
    shipped = load_resolver("ranker")
    for resolver, system in zip(resolvers, systems, strict=True):
        if _is_same_ranker(resolver, shipped):
            return system._replace(linking=shipped.linking)
    return None


def _is_same_ranker(one: Resolver | None, other: Resolver | None) -> bool:
    if not (isinstance(one, Ranker) and isinstance(other, Ranker)):
        return one is other
    return (
        (one.threshold, one.lexicon) == (other.threshold, other.lexicon)
        and all(map(np.array_equal, one.weights, other.weights))
        and _is_same_ranker(one.first_pass, other.first_pass)
    )
