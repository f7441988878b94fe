"""The tables of `pronouns`: each pronoun's answer and cost, and its distribution over chains."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazecoref.core.document import Document
from gazecoref.coref.syntax.language import not_english
from gazecoref.errors import warn
from gazecoref.pronoun_cost.candidates import (
    Candidates,
    CandidateSet,
    WordCandidates,
    gold_labels,
    pronoun_mentions,
)
from gazecoref.pronoun_cost.decisions import Decision, PronounModel, decide
from gazecoref.pronoun_cost.evaluation import BASELINE, NearestAgreeing, Tally

MIN_LISTED = 0.001

_PRONOUN_COLUMNS = {
    "document": "str",
    "mention": "int64",
    "token": "int64",
    "pronoun": "str",
    "antecedent": "Int64",
    "antecedent_first": "Int64",
    "antecedent_last": "Int64",
    "correct": "boolean",
    "entropy": "float64",
    "surprisal": "float64",
    "resolved": "bool",
    "antecedent_text": "str",
    "probability": "float64",
    "pooling": "str",
    "candidates": "str",
    "model": "str",
}
_DISTRIBUTION_COLUMNS = {
    "document": "str",
    "mention": "int64",
    "chain": "Int64",
    "candidate": "Int64",
    "candidate_first": "Int64",
    "candidate_last": "Int64",
    "candidate_text": "str",
    "probability": "float64",
    "true_chain": "boolean",
}


class PronounAnalysis(NamedTuple):
    """All that a model finds in some texts, as `analyse_pronouns` returns it.

    Attributes
    ----------
    pronouns
        A row per pronoun, with its answer and cost.
    distributions
        A row per pronoun and chain, with the chain's probability.
    accuracy
        The model's beside the baseline's. It is empty without gold chains.
    unmarked
        How many pronoun forms are no mention, and so have no row.

    Examples
    --------
    >>> gazecoref.analyse_pronouns("gazecoref-demo/texts")
    <PronounAnalysis of ... pronouns: pronouns, distributions, accuracy, unmarked>
    """

    pronouns: pd.DataFrame
    distributions: pd.DataFrame
    accuracy: pd.DataFrame
    unmarked: int

    def __repr__(self) -> str:
        return f"<PronounAnalysis of {len(self.pronouns):,} pronouns: {', '.join(self._fields)}>"


def pronoun_table(documents: Sequence[Document], model: PronounModel) -> pd.DataFrame:
    """Return a model's table for parsed documents, which may well have no pronoun."""
    foreign = {document.name for document in not_english(documents)}
    if foreign:
        warn(
            f"{len(foreign):,} text(s), such as {min(foreign)!r}, are not English and get no costs."
        )
    english = [document for document in documents if document.name not in foreign]
    return analyse_documents(english, model).pronouns


def analyse_documents(
    documents: Sequence[Document], model: PronounModel, *, candidates: CandidateSet = "auto"
) -> PronounAnalysis:
    """Run a model on parsed documents."""
    rows: list[dict[str, object]] = []
    shares: list[tuple[object, ...]] = []
    tally, baseline = Tally(model), Tally(NearestAgreeing(name=BASELINE))
    for document in filter(pronoun_mentions, documents):
        spans = model.candidates(document, candidates)
        gold = gold_labels(spans)
        for decision in decide(model, spans, gold):
            rows.append(_pronoun_row(spans, decision) | {"model": model.name})
            shares += _distribution_rows(spans, decision)
            if gold is not None:
                tally.add(spans, decision)
        if isinstance(spans, WordCandidates):  # The baseline chooses among phrases.
            spans = Candidates(document, model.lexicon, candidates)
            gold = gold_labels(spans)
        if gold is not None:
            baseline.add_all(spans, gold)
    accuracy = pd.DataFrame([tally.summary(), baseline.summary()])
    return PronounAnalysis(
        pd.DataFrame(rows, columns=list(_PRONOUN_COLUMNS)).astype(_PRONOUN_COLUMNS),
        pd.DataFrame(shares, columns=list(_DISTRIBUTION_COLUMNS)).astype(_DISTRIBUTION_COLUMNS),
        accuracy[accuracy["pronouns"] > 0],
        unmarked=0,
    )


def _pronoun_row(spans: Candidates, decision: Decision) -> dict[str, object]:
    mention, token, _, form = spans.locate(decision.pronoun)
    answer = decision.answer
    antecedent, first, last, text = spans.locate(answer)
    return {
        "document": spans.document.name,
        "mention": mention,
        "token": token,
        "pronoun": form,
        "antecedent": antecedent,
        "antecedent_first": first,
        "antecedent_last": last,
        "correct": decision.correct,
        "entropy": decision.entropy,
        "surprisal": decision.surprisal,
        "resolved": answer is not None,
        "antecedent_text": text,
        "probability": np.nan if answer is None else decision.distribution[decision.chains[answer]],
        "pooling": "model" if decision.truth is None else "gold",
        "candidates": spans.kind,
    }


def _distribution_rows(spans: Candidates, decision: Decision) -> Iterator[tuple[object, ...]]:
    """Yield each chain that has some probability, under its best candidate, and the empty one."""
    document = spans.document
    shares, empty = decision.distribution, len(decision.distribution) - 1
    if np.isnan(shares[empty]):
        return
    listed = np.flatnonzero(shares[:empty] >= MIN_LISTED)
    members = np.flatnonzero(np.isin(decision.chains, listed))
    probabilities, chains = decision.probabilities[members], decision.chains[members]
    for entry in [*listed[np.argsort(-shares[listed], kind="stable")].tolist(), empty]:
        best = None
        if entry != empty:
            best = int(members[(probabilities * (chains == entry)).argmax()])
        place = spans.locate(best)
        chain = document.chains[place[0] - 1] if document.chains and place[0] else None
        is_true = None if decision.truth is None else entry == decision.truth
        yield document.name, spans.mention[decision.pronoun], chain, *place, shares[entry], is_true
