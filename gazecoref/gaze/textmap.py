"""Matches the words that a reader saw to a document's tokens and mentions."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from gazecoref.document import Document, Mention
from gazecoref.errors import InputError, InputWarning

Numbers = NDArray[np.int32]

_ESCAPES = {
    **{"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"},
    **{"\\/": "/", "\\*": "*", "/.": ".", "/?": "?", "/-": "-", "&amp;": "&", "-AMP-": "&"},
    **{"``": "'", "''": "'", "--": "-"},
}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)), re.IGNORECASE)
_ESCAPES_BY_UPPER_CASE = {escape.upper(): plain for escape, plain in _ESCAPES.items()}
_ONE_STYLE = str.maketrans(
    dict.fromkeys('"`´‘’‚‛“”„‟«»‹›′″ʼ＂「」『』', "'") | dict.fromkeys("‐‑‒–—―−־", "-")
)
# Styles differ in how many characters they spend on a quotation mark or a dash.
_UNIT = re.compile(r"'+|-+|.", re.DOTALL)
_CONTEXT_WORDS = 4
_CONTEXT_TOKENS = 10


@dataclass(frozen=True, eq=False)
class TextMap:
    """Where a document's mentions lie among the displayed words. Numbers start at 1; 0 is none."""

    labels: tuple[str, ...]
    first_word: Numbers  # Entry n - 1 is for mention n.
    last_word: Numbers
    word_mention: Numbers  # Indexed by word.
    word_sentence: Numbers  # Indexed by word.
    token_word: Numbers  # Indexed by token, from 0: the token's first word.


def map_text(document: Document, labels: Sequence[str] | None = None) -> TextMap:
    """Match displayed words to a document; without `labels`, its own words.

    The two are compared character by character, so they may put their spaces differently.
    A word's mention is the one with the fewest tokens that overlaps it, then the lowest number.
    """
    words = document.words if labels is None else _checked_labels(document, tuple(labels))
    token_first, token_last = _token_words(document, words)
    spans = np.array(document.mentions, dtype=np.intp).reshape(-1, 2)
    first_word, last_word = token_first[spans[:, 0]], token_last[spans[:, 1]]

    word_mention = np.zeros(len(words) + 1, dtype=np.int32)
    for index in np.argsort(spans[:, 1] - spans[:, 0], kind="stable")[::-1]:
        word_mention[first_word[index] : last_word[index] + 1] = index + 1

    sentences = np.array([token.sentence + 1 for token in document.tokens], dtype=np.int32)
    word_sentence = np.zeros(len(words) + 1, dtype=np.int32)
    if len(sentences):
        first_token = np.searchsorted(token_last, np.arange(1, len(words) + 1))
        word_sentence[1:] = sentences[np.minimum(first_token, len(sentences) - 1)]
    return TextMap(words, first_word, last_word, word_mention, word_sentence, token_first)


def _checked_labels(document: Document, labels: tuple[str, ...]) -> tuple[str, ...]:
    if labels and not any(label.strip() for label in labels):
        if len(labels) != len(document.words):
            raise InputError(
                f"Document {document.name}: its {len(labels)} boxes have no labels, and the text "
                f"has {len(document.words)} words. Label each box with the word that it shows."
            )
        message = (
            f"Document {document.name}: its boxes have no labels. There is one for each word, "
            "so they were matched in order, which could not be checked."
        )
        warnings.warn(message, InputWarning, stacklevel=3)
        return document.words
    if 4 * sum(len(label.split()) > 1 for label in labels) > len(labels):
        message = (
            f"Document {document.name}: many boxes hold several words. A look at such a box "
            "counts for its shortest mention only; give a box for each word to tell them apart."
        )
        warnings.warn(message, InputWarning, stacklevel=3)
    return labels


def _token_words(document: Document, words: tuple[str, ...]) -> tuple[Numbers, Numbers]:
    """Return each token's first and last word."""
    shown = [token.form if token.surface is None else token.surface for token in document.tokens]
    token_texts = ["".join(text.split()) for text in shown]
    word_texts = ["".join(text.split()) for text in words]
    if "".join(token_texts) != "".join(word_texts):
        token_texts, word_texts = list(map(_fold, shown)), list(map(_fold, words))
    owner = np.repeat(np.arange(1, len(words) + 1), [len(text) for text in word_texts])
    text, screen = "".join(token_texts), "".join(word_texts)
    if text != screen:
        matched, reached = _match(text, screen, owner)
        if len(matched) < len(text) or reached < len(screen):
            raise _mismatch(document, words, token_texts, owner, matched)
        owner = owner[matched]
    lengths = np.array([len(text) for text in token_texts], dtype=np.intp)
    ends = np.cumsum(lengths)
    # A token without characters (the `le` of `du`) lies in the word of the one before it.
    word_at = np.append(min(1, len(words)), owner).astype(np.int32)
    return word_at[np.minimum(ends - lengths + 1, ends)], word_at[ends]


@lru_cache(maxsize=1 << 16)
def _fold(text: str) -> str:
    """Return a word without what differs between typesetting styles."""
    plain = _ESCAPE.sub(lambda escape: _ESCAPES_BY_UPPER_CASE[escape[0].upper()], text)
    plain = unicodedata.normalize("NFKD", plain.translate(_ONE_STYLE)).translate(_ONE_STYLE)
    return "".join(c for c in plain if not c.isspace() and unicodedata.category(c) != "Cf")


def _match(text: str, screen: str, owner: NDArray[np.int64]) -> tuple[list[int], int]:
    """Return the place in `screen` of each character of `text`, and where matching stopped."""
    matched: list[int] = []
    for unit in _UNIT.finditer(screen):
        start, end = unit.span()
        expected = _UNIT.match(text, len(matched))
        if expected and expected[0][0] == unit[0][0]:
            count = len(expected[0])
            matched.extend(start + (end - start) * index // count for index in range(count))
        elif not _is_line_end_hyphen(screen, start, owner):
            return matched, start
    return matched, len(screen)


def _is_line_end_hyphen(screen: str, place: int, owner: NDArray[np.int64]) -> bool:
    return (
        screen[place] == "-"
        and 0 < place < len(screen) - 1
        and owner[place - 1] == owner[place] != owner[place + 1]
        and screen[place + 1].isalnum()
    )


def _mismatch(
    document: Document,
    words: tuple[str, ...],
    token_texts: list[str],
    owner: NDArray[np.int64],
    matched: list[int],
) -> InputError:
    # The difference begins after the last place where both a token and a word ended.
    word, token, following = 1, 0, np.append(owner[1:], len(words) + 1)
    for count, end in enumerate(accumulate(map(len, token_texts)), 1):
        if 0 < end <= len(matched) and following[matched[end - 1]] != owner[matched[end - 1]]:
            word, token = int(following[matched[end - 1]]), count
    box = f'word {word} is "{words[word - 1]}"' if word <= len(words) else f"word {word} is missing"
    text = "has ended"
    if rest := document.span_text(Mention(token, token + _CONTEXT_TOKENS)).split():
        text = f'has "{rest[0]}" (token {token + 1})'
    before = " ".join(words[max(0, word - 1 - _CONTEXT_WORDS) : word - 1])
    place = f'after "{before}"' if before else "at the start"
    return InputError(
        f"Document {document.name}: the displayed words do not match the text. On the screen "
        f"{box}, {place}, where the text {text}. Correct the labels or the text, "
        "or check that the trial names the right document."
    )
