"""Fits the softmax model: the likelihood of the true chain, with a ridge penalty."""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np
from scipy import optimize, sparse

from gazecoref.arrays import Floats
from gazecoref.coref.pronouns.evaluation import Labelled
from gazecoref.coref.pronouns.models import JOIN, table_cells
from gazecoref.coref.pronouns.softmax_features import TEMPLATES, softmax_features

PENALTY = 10.0
# Beyond the nearest candidates, every few stand for the others: memory grows with the text alone.
NEAR = 40
FAR_SAMPLE = 10
MAX_STEPS = 200


class Choices:
    """Pronouns with a row of indicators for each of their candidates."""

    def __init__(self, texts: Sequence[Labelled], seed: int) -> None:
        random = np.random.default_rng(seed)
        cells, correct, weight, sizes = [], [], [], []
        self.shapes: dict[str, tuple[int, ...]] = {}
        for spans, gold in texts:
            for block in spans.blocks():
                features = softmax_features(spans, block)
                distance = block[:, None] - np.arange(len(spans))
                chance = np.where(
                    distance > NEAR, FAR_SAMPLE / np.maximum(block[:, None] - NEAR, FAR_SAMPLE), 1
                )
                corefers = gold[block, None] == gold
                # Sampling must not take away a pronoun's closest antecedent.
                gap = np.where(corefers & (distance > 0), distance, len(spans))
                chance[distance == gap.min(axis=1, keepdims=True)] = 1
                sampled = (distance > 0) & (random.random(distance.shape) < chance)
                columns = []
                for template in TEMPLATES:
                    parts = [features[name] for name in template]
                    self.shapes[JOIN.join(template)] = tuple(len(part.labels) for part in parts)
                    columns.append(np.broadcast_to(table_cells(parts), sampled.shape)[sampled])
                cells.append(np.column_stack(columns).astype(np.int32))
                correct.append(corefers[sampled])
                weight.append(-np.log(chance[sampled]))
                sizes.append(sampled.sum(axis=1))
        self.edges = np.cumsum([0, *map(prod, self.shapes.values())], dtype=np.int32)
        indices = np.concatenate(cells) + self.edges[:-1]
        self.indicators = sparse.csr_array(
            (
                np.ones(indices.size),
                indices.ravel(),
                np.arange(0, indices.size + 1, len(TEMPLATES)),
            ),
            shape=(len(indices), self.edges[-1]),
        )
        counts = np.concatenate(sizes)
        self.pronouns = len(counts)
        self.pronoun = np.repeat(np.arange(self.pronouns), counts)
        self.correct, self.log_weight = np.concatenate(correct), np.concatenate(weight)
        self.is_new = np.bincount(self.pronoun, self.correct, self.pronouns) == 0

    def loss(self, weights: Floats) -> tuple[float, Floats]:
        """Return the negative log likelihood of the true chains, and its gradient."""
        mass = np.exp(np.clip(self.indicators @ weights + self.log_weight, -200, 200))
        total = np.bincount(self.pronoun, mass, self.pronouns) + 1
        wanted = np.bincount(self.pronoun, mass * self.correct, self.pronouns) + self.is_new
        errors = mass * (1 / total[self.pronoun] - self.correct / wanted[self.pronoun])
        return float(np.log(total / wanted).sum()), self.indicators.T @ errors


def fit_softmax(choices: Choices, dev: Choices) -> Mapping[str, Floats]:
    """Return a table of weights per template, scaled by the temperature that suits `dev` best."""

    def penalised(weights: Floats) -> tuple[float, Floats]:
        loss, gradient = choices.loss(weights)
        return loss + PENALTY / 2 * float(weights @ weights), gradient + PENALTY * weights

    start, options = np.zeros(choices.edges[-1]), {"maxiter": MAX_STEPS, "ftol": 1e-7}
    weights = optimize.minimize(penalised, start, jac=True, method="L-BFGS-B", options=options).x
    scale = optimize.minimize_scalar(lambda s: dev.loss(s * weights)[0], bounds=(0.5, 2)).x
    tables = np.split(scale * weights, choices.edges[1:-1])
    return {
        template: table.reshape(shape)
        for (template, shape), table in zip(choices.shapes.items(), tables, strict=True)
    }
