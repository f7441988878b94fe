"""Fits the pair model by the paper's procedure: Soon's sampling, then two filters."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from gazecoref.coref.pronouns.evaluation import Labelled
from gazecoref.coref.pronouns.paper_features import FEATURES, INTERCEPT, PUBLISHED, paper_features
from gazecoref.errors import InputError

MIN_SHARE = 0.005
ALPHA = 0.05
_SEPARATED = 100  # A standard error that only a weight on its way to infinity has.
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))


def stars(p: float) -> str:
    """Return the paper's significance code."""
    return next((code for limit, code in _STARS if p < limit), "")


def soon_pairs(texts: Sequence[Labelled]) -> tuple[pd.DataFrame, np.ndarray]:
    """Pair each pronoun with its closest antecedent, and with every candidate after that."""
    parts, labels = [], []
    for spans, gold in texts:
        for block in spans.blocks():
            precedes, place = spans.precedes(block), np.arange(len(spans))
            corefers = precedes & (gold[block, None] == gold)
            closest = np.where(corefers, place, -1).max(axis=1, keepdims=True)
            sampled = precedes & (place >= closest) & (closest >= 0)
            features = paper_features(spans, block)
            columns = [np.broadcast_to(features[name], sampled.shape)[sampled] for name in FEATURES]
            parts.append(np.column_stack(columns))
            labels.append(corefers[sampled])
    return pd.DataFrame(np.concatenate(parts), columns=list(FEATURES)), np.concatenate(labels)


def select_and_fit(pairs: pd.DataFrame, coreferent: np.ndarray) -> pd.DataFrame:
    """Return the paper's Table 1, with a row for every feature and why it was dropped.

    The least significant feature goes first and the model is refitted, until all are significant.
    """
    decision = dict.fromkeys(pairs.columns, "keep")
    seen = (pairs != 0).sum()
    decision |= dict.fromkeys(seen.index[seen < MIN_SHARE * len(pairs)], "not enough data")
    products = pairs.T @ pairs
    kept: list[str] = []
    for name in [name for name, verdict in decision.items() if verdict == "keep"]:
        if np.linalg.matrix_rank(products.loc[[*kept, name], [*kept, name]]) > len(kept):
            kept.append(name)
        else:
            decision[name] = "follows from others"
    while True:
        fit = _regress(pairs[kept], coreferent)
        every_p = _p_values(fit, pairs[kept], coreferent)
        p = every_p.drop(INTERCEPT).fillna(1)
        if p.empty:
            raise InputError(
                f"No feature is significant in the {len(pairs):,} training pairs. "
                "Train on more texts, or use a shipped model."
            )
        if p.max() < ALPHA:
            break
        decision[p.idxmax()] = "not significant"
        kept.remove(p.idxmax())
    columns = {
        "estimate": fit.params,
        "standard_error": fit.bse,
        "p": every_p,
        "significance": every_p.map(stars),
        "published": pd.Series(PUBLISHED),
        "pairs": seen,
        "decision": pd.Series(decision),
    }
    return pd.DataFrame(columns, index=pairs.columns).reset_index(names="feature")


def _p_values(fit: Any, pairs: pd.DataFrame, coreferent: np.ndarray) -> pd.Series:
    """Wald's test, as in the paper; the likelihood ratio for a feature that separates the classes.

    If every antecedent of a small corpus agrees in gender, Wald's would drop the best feature.
    """
    p = fit.pvalues.copy()
    for name in pairs.columns[fit.bse > _SEPARATED].drop(INTERCEPT, errors="ignore"):
        without = _regress(pairs.drop(columns=name), coreferent)
        p[name] = chdtrc(1, max(without.deviance - fit.deviance, 0))
    return p


def _regress(pairs: pd.DataFrame, coreferent: np.ndarray) -> Any:
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    with warnings.catch_warnings(action="ignore"):  # Separation, which `_p_values` allows for.
        return GLM(coreferent.astype(np.float64), pairs, family=Binomial()).fit()
