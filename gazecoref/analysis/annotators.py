"""How well annotators answer, how far their looks agree, and what hard anaphors draw."""

from typing import cast

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gazecoref._util.arrays import Floats, Integers
from gazecoref.analysis.scores import CONLL_METRICS, SCORE_PLACES
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.coref.corpus import majority_chains
from gazecoref.coref.metrics import partition_sums, scores_from_sums
from gazecoref.stats.inference import MIN_DOCUMENTS, t_margin, two_sided_p

SPLITS = 50
LEVELS = ("pairs", "pairs_beyond_distance", "anaphors")
# The columns of the anaphor table that tell difficulty, and their names in the result.
DIFFICULTIES = {
    "error_rate": "errors",
    "disagreement": "disagreement",
    "window_median": "time_to_answer",
}
MIN_ANAPHORS = 8  # The controls take five degrees of freedom.


def answer_figures(
    pairs: StudyPairs, answers: pd.DataFrame, participants: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each participant's scores, and each answered mention's difficulty by its key.

    `answers` has numbers for `participant`, `document` and `chain`, and the mention's `number` in
    its document and `key` in the study. Ids are each annotator's own, so an answer is taken to
    point at the first mention that they gave the same id: at itself, if it opens a chain.
    An answer that is `unsure` is neither right nor wrong, and has no part in disagreement.
    """
    first_mention = answers.groupby(["participant", "document", "chain"])["key"].transform("min")
    answers = answers.assign(first_mention=first_mention)
    answers["wrong"] = _is_wrong(pairs, answers["key"].to_numpy(), first_mention.to_numpy())
    anaphors = answers[(answers["number"] > 1) & ~answers["unsure"]]

    scores = _own_scores(pairs, answers, participants)
    scores.insert(0, "answers", np.bincount(answers["participant"], minlength=participants))
    scores.insert(1, "error_rate", anaphors.groupby("participant")["wrong"].mean())
    unsure = answers.loc[answers["unsure"], "participant"]
    scores.insert(2, "unsure", np.bincount(unsure, minlength=participants))

    difficulty = anaphors.groupby("key").agg(
        answers=("wrong", "size"), error_rate=("wrong", "mean")
    )
    difficulty["new_chain"] = (
        (anaphors["first_mention"] == anaphors["key"]).groupby(anaphors["key"]).mean()
    )
    votes = anaphors.groupby(["key", "first_mention"]).size()
    agreeing = (votes * (votes - 1)).groupby(level="key").sum()
    voters = difficulty["answers"]
    difficulty["disagreement"] = 1 - agreeing / (voters * (voters - 1)).replace(0, np.nan)
    difficulty = difficulty.reindex(range(len(pairs.mention_number)))
    return scores, difficulty.fillna({"answers": 0}).astype({"answers": np.int64})


def _is_wrong(pairs: StudyPairs, key: Integers, first_mention: Integers) -> np.ndarray:
    """Return 1 for a link out of the gold chain or a missed link, else 0; NaN without gold."""
    gold_first_mention = np.full(len(pairs.mention_number), np.nan)
    for document, offset in zip(pairs.documents, pairs.mention_bounds, strict=False):
        if document.chains:
            _, first, chain = np.unique(document.chains, return_index=True, return_inverse=True)
            gold_first_mention[offset : offset + len(chain)] = offset + first[chain]
    gold = gold_first_mention[key]
    is_right = np.where(
        first_mention == key, gold == key, gold == gold_first_mention[first_mention]
    )
    return np.where(np.isnan(gold), np.nan, ~is_right)


def _own_sums(
    pairs: StudyPairs, answers: pd.DataFrame, participants: int
) -> tuple[Floats, Integers]:
    """Sum each participant's metrics over the gold documents in which they answered at all."""
    sums = np.zeros((participants, len(CONLL_METRICS), 4))
    scored = np.zeros(participants, np.int64)
    first = answers.groupby(["participant", "document", "chain"])["number"].transform("min")
    numbered = answers[["participant", "document", "number"]].assign(first=first)
    for _, own in numbered.groupby("document"):
        chains = pairs.documents[own["document"].iloc[0]].chains
        if chains:
            row, who = own["participant"].factorize()
            labels = np.tile(np.arange(len(chains)), (len(who), 1))  # Unanswered: a singleton.
            labels[row, own["number"].to_numpy() - 1] = own["first"].to_numpy() - 1
            sums[who] += partition_sums(chains, labels)
            scored[who] += 1
    return sums, scored


def _own_scores(pairs: StudyPairs, answers: pd.DataFrame, participants: int) -> pd.DataFrame:
    sums, scored = _own_sums(pairs, answers, participants)
    f1 = np.where(scored[:, None] > 0, 100 * scores_from_sums(sums)[..., 2], np.nan)
    columns = {f"{metric}_f1": f1[:, place] for place, metric in enumerate(CONLL_METRICS)}
    return pd.DataFrame({"scored_documents": scored} | columns | {"conll": f1.mean(axis=1)})


def answer_scores(pairs: StudyPairs, answers: pd.DataFrame) -> pd.DataFrame:
    """Score the `answers` of `Looks` as a resolver's: each annotator's, and the majority's."""
    participant, names = answers["participant"].factorize()
    document = pairs.names.get_indexer(pd.Index(answers["document"]))
    numbered = answers.assign(participant=participant, document=document, number=answers["mention"])
    own = scores_from_sums(_own_sums(pairs, numbered, len(names))[0]).mean(axis=0)

    gold = {document.name: document.chains for document in pairs.documents}
    voted = majority_chains(pairs.documents, answers)
    sums = [partition_sums(gold[text.name] or (), np.array([text.chains]))[0] for text in voted]
    scores = 100 * np.array([own, scores_from_sums(np.sum(sums, axis=0))])
    columns = {
        f"{metric}_{part}": scores[:, row, column]
        for row, metric in enumerate(CONLL_METRICS)
        for part, column in SCORE_PLACES.items()
    }
    conll = scores[..., SCORE_PLACES["f1"]].mean(axis=1)
    return pd.DataFrame({"answers": ["mean annotator", "majority"]} | columns | {"conll": conll})


def split_half_table(
    pairs: StudyPairs, windows: pd.DataFrame, counts: pd.DataFrame, participants: int, seed: int
) -> pd.DataFrame:
    """Correlate the regressions per window of two random halves of the participants.

    Everyone looks at what is near, so `pairs_beyond_distance` first takes out each distance's mean.
    """
    pair, column = np.unique(counts["pair"], return_inverse=True)
    looked = csr_array(
        (counts["count"].to_numpy(float), (counts["participant"], column)),
        shape=(participants, len(pair)),
    )
    opened = csr_array(
        (np.ones(len(windows)), (windows["participant"], windows["key"])),
        shape=(participants, len(pairs.mention_number)),
    )
    rng = np.random.default_rng(seed)
    correlations = []
    for _ in range(SPLITS):
        half = rng.permutation(participants) % 2
        halves = np.array([half, 1 - half], dtype=float)
        chances = halves @ opened
        is_shared = (chances > 0).all(axis=0) & (pairs.mention_number > 1)
        own = is_shared[pairs.anaphor_key[pair]]
        anaphor, distance = pairs.anaphor_key[pair[own]], pairs.distance[pair[own]]
        rates = (halves @ looked)[:, own] / chances[:, anaphor]
        # How many pairs there are at each distance, from 1.
        at_distance = np.bincount(pairs.mention_number[is_shared] - 2)[::-1].cumsum()[::-1]
        totals = [np.bincount(anaphor, rate, len(is_shared))[is_shared] for rate in rates]
        correlations.append(
            [
                _within_groups(rates, np.zeros_like(distance), np.array([at_distance.sum()])),
                _within_groups(rates, distance - 1, at_distance),
                _correlation(*totals),
            ]
        )
    by_split = pd.DataFrame(correlations)
    mean = by_split.mean().to_numpy()
    return pd.DataFrame(
        {
            "level": LEVELS,
            "participants": participants,
            "splits": by_split.count().to_numpy(),
            "correlation": mean,
            "correlation_min": by_split.min().to_numpy(),
            "correlation_max": by_split.max().to_numpy(),
            # Spearman-Brown, which has no meaning for halves that disagree.
            "reliability": 2 * mean / (1 + np.where(mean >= 0, mean, np.nan)),
        }
    )


def _within_groups(rates: Floats, group: Integers, sizes: Integers) -> float:
    """Correlate two rows without their groups' means. Zeros fill each group up to its size."""
    if sizes.sum() < 3:
        return np.nan
    means = np.array([np.bincount(group, rate, len(sizes)) for rate in rates]) / sizes
    zeros = sizes - np.bincount(group, minlength=len(sizes))
    centred = rates - means[:, group]
    products = centred @ centred.T + (means * zeros) @ means.T
    squares = products.diagonal()
    return float(products[0, 1] / np.sqrt(squares.prod())) if squares.min() > 1e-12 else np.nan


def _correlation(first: Floats, second: Floats) -> float:
    if len(first) < 3:
        return np.nan
    first, second = first - first.mean(), second - second.mean()
    squares = first @ first, second @ second
    return float(first @ second / np.sqrt(np.prod(squares))) if min(squares) > 1e-12 else np.nan


def difficulty_table(anaphors: pd.DataFrame) -> pd.DataFrame:
    """Relate regressions to each sign of difficulty within documents, and test across them."""
    rows = []
    for column, name in DIFFICULTIES.items():
        known = anaphors.dropna(subset=["mean_regressions", column])
        texts, controls = known.groupby("document"), _controls(known)
        ranks = texts[["mean_regressions", column]].rank().to_numpy()
        found = [
            (_partial_correlation(ranks[own], controls[own]), len(own))
            for own in texts.indices.values()
            if len(own) >= MIN_ANAPHORS
        ]
        usable = pd.DataFrame(found, columns=["r", "anaphors"], dtype=float).dropna()
        count, mean = len(usable), usable["r"].mean()
        margin = p = np.nan
        error = cast(float, usable["r"].sem())
        if count >= MIN_DOCUMENTS and error > 0:
            margin = t_margin(error, count - 1)
            p = two_sided_p(mean / error, count - 1)
        size = int(usable["anaphors"].sum())
        rows.append((name, count, size, mean, mean - margin, mean + margin, p))
    columns = ["documents", "anaphors", "correlation", "correlation_low", "correlation_high", "p"]
    return pd.DataFrame(rows, columns=["difficulty", *columns])


def _controls(anaphors: pd.DataFrame) -> Floats:
    """Return what is held fixed, with a row for each anaphor.

    Long mentions and first mentions draw more regressions and, for other reasons, other error
    rates. Holding only position fixed finds an effect in simulations that have none.
    """
    number, words = anaphors["anaphor"], anaphors["words"]
    is_new = (anaphors["antecedent"] == "none").mask(
        anaphors["antecedent"].isna(), anaphors["new_chain"] > 0.5
    )
    return np.column_stack([np.ones(len(number)), number, np.log(number), np.log1p(words), is_new])


def _partial_correlation(ranks: Floats, controls: Floats) -> float:
    """Return the correlation of two columns that the controls do not explain."""
    residuals = ranks - controls @ np.linalg.lstsq(controls, ranks)[0]
    return _correlation(residuals[:, 0], residuals[:, 1])
