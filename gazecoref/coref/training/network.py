"""Fits a ranker's network by backpropagation, with dropout and AdamW."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gazecoref._util.parallel import tracked
from gazecoref.coref.features.encoding import Encoder
from gazecoref.coref.resolvers.network import (
    Array,
    MentionInputs,
    PairInputs,
    Roles,
    Weights,
    mention_roles,
    mention_states,
    pair_layers,
    scaled,
)
from gazecoref.stats.ranking import Choices, Margin, ranking_loss

MARGIN = Margin(false_anaphor=2.0, false_new=2.0, wrong_link=2.0)
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.1
_VECTOR_RATE = 0.1  # An encoder's vectors are learned more slowly, or they are learned by heart.
_MOMENTUM, _SQUARE_MOMENTUM = 0.9, 0.99
_WARM_UP_STEPS = 30
_MIN_STEPS = 150  # A small corpus gets smaller batches and more epochs.
_MIN_BATCHES = 16
_LABEL_DROPOUT, _VECTOR_DROPOUT, _STATE_DROPOUT = 0.3, 0.6, 0.3
_SIGN_NOISE = 0.2  # Without it the signs would tell the training texts apart.
_NEGLIGIBLE = 3e-3  # Most pairs are so clearly wrong that they teach nothing.


class Design(NamedTuple):
    """The sizes of a network's layers, and of its training."""

    state: int
    factors: int
    first: int
    second: int
    epochs: int
    batch: int  # Mentions, at least: documents are not split.


class Example(NamedTuple):
    """One document's mentions and sampled pairs, or those of a batch of documents."""

    mentions: MentionInputs
    choices: Choices
    candidate: NDArray[np.intp]
    measures: NDArray[np.int8]


def fit_network(
    examples: Sequence[Example], encoder: Encoder, design: Design, seed: int
) -> Weights:
    """Return the weights after a learning rate that rises briefly and then falls to 0."""
    random = np.random.default_rng(seed)
    weights = initial_weights(examples[0], encoder, design, random)
    means, squares = ([np.zeros_like(array) for array in weights] for _ in range(2))
    batches = list(_batches([len(example.mentions.signs) for example in examples], design, random))
    for step, members in enumerate(tracked(batches, "Fitting a network", len(batches)), 1):
        batch = _joined([examples[index] for index in members])
        noisy = batch._replace(mentions=_with_noise(batch.mentions, random))
        dropout = _dropout((len(batch.mentions.signs), design.state), _STATE_DROPOUT, random)
        _, gradient = loss_and_gradient(weights, noisy, encoder, dropout)
        rate = LEARNING_RATE * min(step / _WARM_UP_STEPS, 1) * (1 - step / (len(batches) + 1))
        correction = (1 - _SQUARE_MOMENTUM**step) ** 0.5 / (1 - _MOMENTUM**step)
        for array, slope, mean, square in zip(weights, gradient, means, squares, strict=True):
            # The small terms keep an idle weight's averages from denormal numbers, which are slow.
            mean *= _MOMENTUM
            mean += slope + 1e-20
            square *= _SQUARE_MOMENTUM
            square += slope * slope + 1e-6
            step_size = rate * correction * (_VECTOR_RATE if array is weights.vectors else 1)
            array *= 1 - rate * WEIGHT_DECAY
            array -= step_size * mean / np.sqrt(square)
    return Weights(*(array.astype(np.float16).astype(np.float32) for array in weights))


def initial_weights(
    example: Example, encoder: Encoder, design: Design, random: np.random.Generator
) -> Weights:
    """Return small random weights that fit the example's inputs."""
    labels, signs, vectors = (inputs.shape[1] for inputs in example.mentions)
    state = design.state + signs

    def normal(rows: int, columns: int, deviation: float | None = None) -> Array:
        deviation = deviation or max(rows, 1) ** -0.5
        return random.normal(0, deviation, (rows, columns)).astype(np.float32)

    factors = normal(state, design.factors)  # The same for both, so products start as similarity.
    return Weights(
        labels=normal(labels, design.state, 0.04),
        signs=normal(signs, design.state, 0.1),
        vectors=normal(vectors, design.state, 0.01),
        anaphor=normal(state, design.first),
        candidate=normal(state, design.first),
        anaphor_factors=factors,
        candidate_factors=factors.copy(),
        products=normal(design.factors, design.first),
        indicators=normal(encoder.width, design.first, 0.06),
        measures=normal(example.measures.shape[1], design.first, 0.06),
        hidden=normal(design.first, design.second),
        hidden_bias=np.zeros(design.second, np.float32),
        output=normal(design.second, 1).ravel(),
        anaphoricity=np.zeros(state, np.float32),
    )


def loss_and_gradient(
    weights: Weights, batch: Example, encoder: Encoder, dropout: Array
) -> tuple[float, Weights]:
    """Return a batch's loss and its gradient. `dropout` multiplies the mentions' hidden units."""
    mentions, choices = batch.mentions, batch.choices
    states = mention_states(weights, mentions)
    units = states[:, : dropout.shape[1]]
    units *= dropout
    roles = mention_roles(weights, states)
    indicators = encoder.matrix(choices.indicators)
    pairs = PairInputs(choices.anaphor, batch.candidate, indicators, scaled(batch.measures))
    first, second, scores = pair_layers(weights, roles, pairs)
    sizes = np.bincount(choices.anaphor)
    loss, slopes = ranking_loss(scores + choices.log_weight, choices.correct, sizes, MARGIN)

    # Backpropagation: `by_x` is the loss's derivative by x.
    informative = np.flatnonzero(np.abs(slopes) > _NEGLIGIBLE)
    pairs = PairInputs._make(part[informative] for part in pairs)
    first, second = first[informative], second[informative]
    by_score = slopes[informative].astype(scores.dtype)
    by_second = np.outer(by_score, weights.output) * (second > 0)
    by_first = by_second @ weights.hidden.T * (first > 0)
    by_product = by_first @ weights.products.T
    anaphor_factors = roles.anaphor_factors[pairs.anaphor]
    candidate_factors = roles.candidate_factors[pairs.candidate]
    per_anaphor = _summing(pairs.anaphor, len(states))
    per_candidate = _summing(pairs.candidate, len(states))
    by_role = Roles(
        anaphor=per_anaphor @ by_first,
        candidate=per_candidate @ by_first,
        anaphor_factors=per_anaphor @ (by_product * candidate_factors),
        candidate_factors=per_candidate @ (by_product * anaphor_factors),
        anaphoricity=per_anaphor @ by_score,
    )
    role_weights = np.column_stack([getattr(weights, name) for name in Roles._fields])
    by_state = np.column_stack(by_role) @ role_weights.T
    by_unit = by_state[:, : dropout.shape[1]] * dropout * (units > 0)
    return loss, Weights(
        labels=mentions.labels.T @ by_unit,
        signs=mentions.signs.T @ by_unit,
        vectors=mentions.vectors.T @ by_unit,
        **{name: states.T @ slope for name, slope in by_role._asdict().items()},
        products=(anaphor_factors * candidate_factors).T @ by_first,
        indicators=pairs.indicators.T @ by_first,
        measures=pairs.measures.T @ by_first,
        hidden=first.T @ by_second,
        hidden_bias=by_second.sum(axis=0),
        output=by_score @ second,
    )


def _summing(owners: NDArray[np.intp], mentions: int) -> sparse.csc_array:
    """Return the matrix that adds up a value per pair into one per mention."""
    ones = np.ones(len(owners), np.float32)
    return sparse.csc_array((ones, owners, np.arange(len(owners) + 1)), (mentions, len(owners)))


def _batches(sizes: list[int], design: Design, random: np.random.Generator) -> Iterator[list[int]]:
    """Yield the documents of each step, given how many mentions each has."""
    wanted = min(design.batch, sum(sizes) / _MIN_BATCHES)
    members: list[int] = []
    epochs = steps = 0
    while epochs < design.epochs or steps < _MIN_STEPS:
        epochs += 1
        for document in random.permutation(len(sizes)).tolist():
            members.append(document)
            if sum(sizes[member] for member in members) >= wanted:
                yield members
                members, steps = [], steps + 1


def _joined(examples: Sequence[Example]) -> Example:
    mentions = [example.mentions for example in examples]
    choices = [example.choices for example in examples]
    starts = np.cumsum([0, *(len(part.signs) for part in mentions[:-1])])
    shift = np.repeat(starts, [len(part.anaphor) for part in choices])
    return Example(
        MentionInputs(
            sparse.vstack([part.labels for part in mentions], format="csr"),
            np.concatenate([part.signs for part in mentions]),
            np.concatenate([part.vectors for part in mentions]),
        ),
        Choices(
            np.hstack([part.indicators for part in choices]),
            np.concatenate([part.anaphor for part in choices]) + shift,
            np.concatenate([part.correct for part in choices]),
            np.concatenate([part.log_weight for part in choices]),
        ),
        np.concatenate([example.candidate for example in examples]) + shift,
        np.concatenate([example.measures for example in examples]),
    )


def _with_noise(mentions: MentionInputs, random: np.random.Generator) -> MentionInputs:
    labels = mentions.labels.copy()
    labels.data *= _dropout(labels.data.shape, _LABEL_DROPOUT, random)
    noise = _SIGN_NOISE * random.standard_normal(mentions.signs.shape, np.float32)
    vectors = mentions.vectors * _dropout(mentions.vectors.shape, _VECTOR_DROPOUT, random)
    return MentionInputs(labels, mentions.signs + noise, vectors)


def _dropout(shape: tuple[int, ...], share: float, random: np.random.Generator) -> Array:
    """Return factors that drop this share of the values and keep their mean."""
    return (random.random(shape, np.float32) >= share) * np.float32(1 / (1 - share))
