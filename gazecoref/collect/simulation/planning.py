"""What studies of several sizes would find on given texts, and how long a session takes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazecoref.analysis.look_test import Verdict
from gazecoref.collect.settings import CollectSettings, SimulationSettings
from gazecoref.collect.simulation.laboratory import Laboratory
from gazecoref.core.document import Document
from gazecoref.core.schema import Column, Table
from gazecoref.errors import InputError
from gazecoref.gaze.textmap import map_text
from gazecoref.stats.inference import t_margin

# Scoring costs more than a verdict, so only the first studies are scored.
SCORED_SHARE = 0.25
FEWEST_SCORED = 5

SET_UP_MINUTES = 8  # Instructions and the first calibration.
PRACTICE_MINUTES = 3
BREAK_MINUTES = 3  # With the calibration after it.
SECONDS_BETWEEN_TEXTS = 10


class Pace(NamedTuple):
    """How quickly an annotator works. These are guesses, fitted to no data."""

    words_per_minute: int
    seconds_per_answer: int


PACES = {"quick": Pace(250, 2), "typical": Pace(200, 3), "slow": Pace(150, 6)}
# Each change in score: its pruner, its column in the benchmark, and what it is.
_CHANGES = {
    "gaze_delta": ("gaze", "delta", "from the paper's rule"),
    "soft_delta": ("soft", "delta", "from soft pruning"),
    "soft_over_refit": ("soft", "over_control", "that soft pruning owes to gaze"),
}


def _estimate(name: str, meaning: str) -> tuple[Column, ...]:
    return (
        Column(name, "number", meaning),
        Column(f"{name}_low", "number", "The lower end of its 95% interval."),
        Column(f"{name}_high", "number", "The upper end."),
    )


_DOCUMENTS = Column("documents", "integer", "How many texts each annotator reads.")
_SOURCE = Column("source", "text", "Always `simulated`.")
PLAN = Table(
    "plan",
    "strength of signal, number of texts and number of annotators",
    (
        Column("signal", "number", "The percentage of look-backs that are aimed at an antecedent."),
        _DOCUMENTS,
        Column("annotators", "integer", "How many there are."),
        Column("studies", "integer", "How many were simulated."),
        *_estimate("carries", "The percentage of them with the verdict `carries`."),
        Column("scored", "integer", "How many of them the model was scored in."),
        *(
            column
            for name, (_, _, meaning) in _CHANGES.items()
            for column in _estimate(name, f"The mean change in CoNLL points {meaning}.")
        ),
        Column("model", "text", "The model that was scored."),
        Column("procedure", "text", "`guided` or `ids`."),
        _SOURCE,
    ),
    ("signal", "documents", "annotators"),
)
SESSION = Table(
    "session",
    "number of texts",
    (
        _DOCUMENTS,
        Column("words", "integer", "In so many texts of average length."),
        Column("mentions", "integer", "Likewise."),
        *(Column(f"{name}_minutes", "number", f"The session at a {name} pace.") for name in PACES),
        _SOURCE,
    ),
    ("documents",),
)


def hit_rate(documents: Sequence[Document], signal: float) -> float:
    """Return the `hit_rate` at which this percentage of all look-backs is aimed.

    A mention that opens a chain draws look-backs too, but has no antecedent to aim at.
    """
    anaphors = sum(len(text.mentions) - 1 for text in documents)
    with_antecedent = sum(len(text.mentions) - len(set(text.chains or ())) for text in documents)
    possible = 100 * with_antecedent / anaphors
    if signal > possible:
        raise InputError(
            f"A signal of {signal:g}% is impossible on these texts: only {possible:.1f}% of "
            "their mentions have an antecedent to look at. Ask for a weaker one with --signal, "
            "or check the texts' chain ids."
        )
    return signal / possible if signal else 0.0


def simulate_studies(
    documents: Sequence[Document],
    open_laboratory: Callable[[Sequence[Document]], Laboratory],
    behaviour: SimulationSettings,
    *,
    annotators: Sequence[int],
    sizes: Sequence[int],
    signals: Sequence[float],
    studies: int,
    seed: int,
) -> Iterator[dict[str, float]]:
    """Yield each simulated study's design, whether it says `carries`, and its changes in score."""
    by_signal = {
        signal: behaviour.model_copy(update={"hit_rate": hit_rate(documents, signal)})
        for signal in signals
    }
    scored = max(FEWEST_SCORED, SCORED_SHARE * studies)
    whole = open_laboratory(documents)
    for size, study in product(sizes, range(studies)):
        laboratory = whole
        if size < len(documents):
            drawn = np.random.default_rng([seed, study]).permutation(len(documents))[:size]
            laboratory = open_laboratory([documents[row] for row in sorted(drawn)])
        for signal, count in product(signals, annotators):
            evidence = laboratory.evidence(by_signal[signal], [seed, study, size, count], count)
            found = {"signal": signal, "documents": size, "annotators": count}
            found["carries"] = evidence.verdict == Verdict.CARRIES
            if study < scored:
                scores = laboratory.scores(evidence, study).set_index("pruner")
                for name, (pruner, column, _) in _CHANGES.items():
                    found[name] = scores[column].get(pruner, np.nan)
            yield found


def summarise_studies(studies: Iterable[dict[str, float]]) -> pd.DataFrame:
    """Return a row per design: Wilson's interval for the chance, and t intervals for the means."""
    from scipy.stats import binomtest  # Slow to import, which would put off the progress bar.

    rows = []
    for design, own in pd.DataFrame(list(studies)).groupby(list(PLAN.key)):
        test = binomtest(int(own["carries"].sum()), len(own))
        low, high = test.proportion_ci(method="wilson")
        row = {
            **dict(zip(PLAN.key, design, strict=True)),
            "studies": len(own),
            "carries": 100 * test.statistic,
            "carries_low": 100 * low,
            "carries_high": 100 * high,
            "scored": own["gaze_delta"].count(),
        }
        for name in _CHANGES:
            mean, margin = own[name].mean(), t_margin(own[name].sem(), own[name].count() - 1)
            row |= {name: mean, f"{name}_low": mean - margin, f"{name}_high": mean + margin}
        rows.append(row)
    return pd.DataFrame(rows)


def session_lengths(
    documents: Sequence[Document], sizes: Sequence[int], settings: CollectSettings
) -> pd.DataFrame:
    """Return the minutes that one annotator needs for so many texts, at each pace."""
    texts = np.array(sizes)
    words = texts * np.mean([len(map_text(text).labels) for text in documents])
    mentions = texts * np.mean([len(text.mentions) for text in documents])
    fixed = SET_UP_MINUTES + texts * SECONDS_BETWEEN_TEXTS / 60
    if settings.practice:
        fixed += PRACTICE_MINUTES
    if settings.break_every:
        fixed += BREAK_MINUTES * ((texts - 1) // settings.break_every)
    table = pd.DataFrame({"documents": texts, "words": words, "mentions": mentions})
    table = table.round().astype(int)
    for name, pace in PACES.items():
        working = words / pace.words_per_minute + mentions * pace.seconds_per_answer / 60
        table[f"{name}_minutes"] = fixed + working
    return table
