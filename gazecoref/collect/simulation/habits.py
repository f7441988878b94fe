"""Ordinary habits of the eye: what draws a look-back that is no search for an antecedent.

Most go to pairs that often corefer, which is what makes them a test of the verdict.
"""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from gazecoref._util.arrays import Flags, Floats
from gazecoref.collect.settings import Habit
from gazecoref.core.document import Document
from gazecoref.coref.mentions.describe import describe_mentions

_CONTENT_TAGS = ("NOUN", "PROPN", "PRON", "ADJ", "NUM", "VERB")
_LETTERS = 3  # A run of this many makes two words look alike.


def habit_pulls(
    document: Document, habits: Collection[Habit], rng: np.random.Generator
) -> dict[Habit, Floats]:
    """Return how strongly each habit favours each pair, in pair order. 0 is never."""
    described = describe_mentions(document)
    size = len(described)
    number = np.arange(size)
    earlier = number[None, :] < number[:, None]  # As all grids here: [anaphor, candidate].
    tokens = [document.tokens[span.first : span.last + 1] for span in document.mentions]
    sentence = np.array([mention.sentence for mention in described])
    chains = np.array(document.chains)

    def chain_size_so_far() -> np.ndarray:
        same_chain = chains[:, None] == chains
        return same_chain.cumsum(axis=0, dtype=np.int32) - same_chain

    def trait(name: str) -> np.ndarray:
        return np.array([getattr(mention, name) for mention in described])

    def same(name: str) -> Flags:
        return trait(name)[:, None] == trait(name)

    def agree() -> Flags:
        unknown = trait("gender") == "unknown"
        return same("number") & (same("gender") | unknown | unknown[:, None])

    def nearest(grid: Flags) -> Flags:
        among = np.where(grid & earlier, number, -1)
        return number == among.max(axis=1, keepdims=True, initial=-1)

    def pull(habit: Habit) -> np.ndarray:
        match habit:
            case "repeated-word":
                words = [{t.form.lower() for t in own if t.upos in _CONTENT_TAGS} for own in tokens]
                return _shared(words) > 0
            case "like-to-like":
                return same("kind") & agree()
            case "subjects":
                return trait("role") == "subject"
            case "similar-spelling":
                forms = [" ".join(token.form.lower() for token in own) for own in tokens]
                return _shared([_runs_of_letters(form) for form in forms]) ** 2
            case "same-role":
                return same("role")
            case "nearest-agreeing":
                return nearest(agree())
            case "last-name":
                return nearest(trait("kind") == "name")
            case "first-mentions":
                return number == (chains[:, None] == chains).argmax(axis=1)
            case "latest-mentions":
                return chain_size_so_far() == (np.tril(chains[:, None] == chains)).sum(axis=1)
            case "main-character":
                so_far = chain_size_so_far()
                return so_far == so_far.max(axis=1, keepdims=True)
            case "previous-sentence":
                return sentence[:, None] - sentence == 1
            case "sentence-starts":
                return np.diff(sentence, prepend=-1) > 0
            case "shared-quirks":
                return rng.lognormal(0, 3, (size, size))

    return {
        habit: np.broadcast_to(pull(habit), earlier.shape)[earlier].astype(float)
        if size
        else np.zeros(0)
        for habit in habits
    }


def _shared(sets: list[set[str]]) -> Floats:
    """Return how many members each two sets have in common."""
    holders = defaultdict(list)
    for row, members in enumerate(sets):
        for member in members:
            holders[member].append(row)
    counts = np.zeros((len(sets), len(sets)))
    for rows in holders.values():
        counts[np.ix_(rows, rows)] += 1
    return counts


def _runs_of_letters(text: str) -> set[str]:
    padded = f" {text} "
    return {padded[at : at + _LETTERS] for at in range(len(padded) - _LETTERS + 1)}
