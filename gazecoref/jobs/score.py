"""Scores a response against a key, as the CoNLL reference scorer (v8.01) or CorefUD's does."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Literal

import pandas as pd

from gazecoref._util.parallel import working
from gazecoref._util.spelling import letters
from gazecoref._util.wording import some
from gazecoref.core.document import Document, Mention, refuse_repeated_names
from gazecoref.coref import alignment
from gazecoref.coref.metrics import Chains, score_chains
from gazecoref.errors import InputError, warn
from gazecoref.io.files import format_stem
from gazecoref.io.texts.conll2012 import UNKNOWN_WORD
from gazecoref.io.texts.conllu_reader import stated_heads
from gazecoref.io.texts.reader import read_file
from gazecoref.io.texts.tokenising import unescape
from gazecoref.jobs.inputs import Texts, read_texts

Matching = Literal["exact", "head"]

# Lemmas in the place of words differ less than this, and another text more.
_MAX_SHARE_OF_OTHER_WORDS = 0.5
_SHIFTS = (-2, -1, 1, 2)
_LINK_COLUMNS = ("document", "first", "last", "text", "chain")


@working("Scoring")
def score(
    key: Texts,
    response: Texts | pd.DataFrame,
    *,
    singletons: bool = True,
    match: Matching = "exact",
) -> pd.DataFrame:
    """Return `recall`, `precision` and `f1`, as fractions, indexed by `metric`.

    The rows are `muc`, `bcub`, `ceafm`, `ceafe`, `blanc`, `lea` and `conll`, which has only `f1`.

    Parameters
    ----------
    key
        Files, folders or documents with the true chains.
    response
        The same texts with a system's chains, as files or documents, which may be split into
        other tokens. Or the table that `resolve` returns for the key's texts.
    singletons
        If false, chains of one mention are first taken out of both.
    match
        Whether two mentions are the same by their `exact` span or, as in CorefUD, by their `head`.

    Examples
    --------
    >>> texts = gazecoref.read_documents("gazecoref-demo/texts")
    >>> scores = gazecoref.score(texts, gazecoref.resolve(texts))
    >>> print(f"CoNLL F1: {scores.loc['conll', 'f1']:.2f}")
    CoNLL F1: 0...
    """
    if match not in ("exact", "head"):
        raise InputError(f"match is {match!r}; it must be 'exact' or 'head'.")
    pairs = _pair_documents(key, response)
    return score_chains(_matched_chains(truth, guess, singletons, match) for truth, guess in pairs)


def _matched_chains(
    key: Document, response: Document, singletons: bool, match: Matching
) -> tuple[Chains, Chains]:
    """Return both sides' chains, with the response's mentions named as the key's."""
    same_tokens = _has_same_tokens(key, response)
    expected, given = _chains(key, "key", singletons), _chains(response, "response", singletons)
    if match == "head":
        matched = _match_by_head(key, response, expected, given, same_tokens)
    elif same_tokens:
        return expected, given
    else:
        matched = alignment.carried_over(response, key)
    return expected, {matched.get(span, ("spurious", span)): given[span] for span in given}


def _chains(document: Document, role: str, singletons: bool) -> dict[Mention, int]:
    if document.chains is None and (document.mentions or role == "key"):
        raise InputError(
            f"Document {document.name} has no chains in the {role}, so it cannot be scored. "
            "Give its mentions chain ids, or run `gazecoref resolve` on it."
        )
    chains = dict(zip(document.mentions, document.chains or (), strict=True))
    if singletons:
        return chains
    sizes = Counter(chains.values())
    return {mention: chain for mention, chain in chains.items() if sizes[chain] > 1}


def _match_by_head(
    key: Document,
    response: Document,
    expected: Mapping[Mention, int],
    given: Mapping[Mention, int],
    same_tokens: bool,
) -> dict[Mention, Mention]:
    """Take the heads that both files state, and else find them in the key's parse."""
    key_stated = stated_heads(key)
    response_stated = stated_heads(response) if key_stated and same_tokens else {}
    spans = {m: m for m in given} if same_tokens else alignment.covering_spans(response, key)

    def head(span: Mention) -> int:
        if span in key_stated:
            return key_stated[span]
        if span.first < span.last and not key.is_parsed:
            raise InputError(
                f"Document {key.name}: the key has no parse, from which to take the mentions' "
                "heads. Run `gazecoref prepare` on it first, or match exact spans."
            )
        return alignment.parse_head(key.tokens, span)

    response_heads = {
        mention: response_stated[mention] if mention in response_stated else head(spans[mention])
        for mention in given
        if mention in spans
    }
    return alignment.match_by_head({span: head(span) for span in expected}, response_heads, spans)


def _pair_documents(key: Texts, response: Texts | pd.DataFrame) -> list[tuple[Document, Document]]:
    keys = _by_name(key, "key")
    if isinstance(response, pd.DataFrame):
        response = _documents_of_links(response, keys)
    responses = _by_name(response, "response")
    unnamed = _is_unnamed(key, keys) or _is_unnamed(response, responses)
    if unnamed and len(keys) == len(responses) == 1:
        return list(zip(keys.values(), responses.values(), strict=True))
    paired = alignment.pair_texts(list(keys.values()), list(responses.values()))
    unanswered = sorted(keys.keys() - paired)
    unasked = sorted(responses.keys() - {document.name for document in paired.values()})
    if unanswered and unasked:
        raise InputError(
            f"The documents match neither by name nor by text: {len(unanswered)} only in the key "
            f"({', '.join(unanswered[:3])}); {len(unasked)} only in the response "
            f"({', '.join(unasked[:3])}). Give both sides the same documents, under the same names."
        )
    if unanswered:
        warn(
            f"The response lacks {len(unanswered)} of the key's {len(keys)} documents, first "
            f"{unanswered[0]}. All their mentions count as missed."
        )
    if unasked:
        warn(f"{len(unasked)} document(s) are not in the key and not scored, first {unasked[0]}.")
    paired |= {name: replace(keys[name], mentions=(), chains=None) for name in unanswered}
    return [(keys[name], paired[name]) for name in keys]


def _documents_of_links(links: pd.DataFrame, keys: Mapping[str, Document]) -> list[Document]:
    """Put the mentions and chains of `resolve`'s table on the key's tokens."""
    if any(name not in links or links[name].hasnans for name in _LINK_COLUMNS):
        raise InputError(
            f"A table as the response needs {', '.join(_LINK_COLUMNS)} in every row, as "
            "`gazecoref.resolve` returns them."
        )
    documents = {name: key for name, key in keys.items() if not key.mentions}  # These have no row.
    in_order = links.sort_values(["first", "last"], ascending=[True, False])
    for name, rows in in_order.groupby(in_order["document"].astype(str)):
        if (key := keys.get(str(name))) is None:
            raise InputError(
                f"The table's document {name} is not in the key, which has {some(list(keys))}. "
                "Resolve the key's own texts, or leave those rows out."
            )
        mentions = tuple(map(Mention, rows["first"] - 1, rows["last"] - 1))
        for span, text in zip(mentions, rows["text"], strict=True):
            is_inside = 0 <= span.first <= span.last < len(key.tokens)
            if not is_inside or _letters(key.span_text(span)) != _letters(str(text)):
                raise InputError(
                    f"Document {name}: the key does not have {text!r} at tokens {span.first + 1} "
                    f"to {span.last + 1}, as the table says. Resolve the key's own texts, or "
                    "score the files that `resolve` writes to `out`."
                )
        documents[key.name] = replace(key, mentions=mentions, chains=tuple(rows["chain"]))
    return list(documents.values())


def _by_name(texts: Texts, role: str) -> dict[str, Document]:
    found = read_texts(texts, gold=role == "key", read=partial(read_file, scoring=True))
    documents = [text.document for text in found]
    if not documents:
        raise InputError(f"The {role} has no documents. Give it at least one.")
    names = [document.name for document in documents]
    refuse_repeated_names(names, f"documents of the {role}", files=[text.file for text in found])
    return {document.name: document for document in documents}


def _is_unnamed(texts: Texts, documents: dict[str, Document]) -> bool:
    """Whether there is one document, which has only its file's name."""
    return isinstance(texts, str | os.PathLike) and list(documents) == [format_stem(texts)]


def _has_same_tokens(key: Document, response: Document) -> bool:
    """Whether tokens match by position, and not only by their characters. Refuse another text."""
    if key.tokens == response.tokens:
        return True
    expected, given = ([token.form for token in side.tokens] for side in (key, response))
    if expected == given:
        return True
    has_dummies = alignment.has_dummy_words(key) or alignment.has_dummy_words(response)
    differing = [] if has_dummies else _differing(expected, given)
    if len(expected) == len(given) and not differing:
        return True
    if has_dummies:
        in_key = in_response = min(len(expected), len(given))
    elif difference := alignment.first_difference(key, response):
        in_key, in_response = difference
    else:
        return False
    where = (
        f"token {in_key + 1} is {''.join(expected[in_key : in_key + 1])!r} in the key and "
        f"{''.join(given[in_response : in_response + 1])!r} in the response"
    )
    if (
        len(expected) != len(given)
        or len(differing) > _MAX_SHARE_OF_OTHER_WORDS * len(expected)
        or _is_shifted(expected, given, differing)
    ):
        raise InputError(
            f"Document {key.name}: the tokens do not match ({len(expected)} in the key, "
            f"{len(given)} in the response): {where}. Both need the same text."
        )
    warn(
        f"Document {key.name}: {len(differing)} token(s) differ, "
        f"and were matched by position: {where}."
    )
    return True


def _is_shifted(expected: list[str], given: list[str], differing: list[int]) -> bool:
    """Whether the same words stand at other positions, though the number of tokens agrees."""
    return any(
        given[index : index + 2] == expected[index + shift : index + shift + 2]
        for index, following in pairwise(differing)
        for shift in _SHIFTS
        if following == index + 1
    )


def _differing(expected: Sequence[str], given: Sequence[str]) -> list[int]:
    return [
        index
        for index, (one, other) in enumerate(zip(expected, given, strict=False))
        if one != other and UNKNOWN_WORD not in (one, other) and _letters(one) != _letters(other)
    ]


def _letters(word: str) -> str:
    """Return what is left of a word whichever way a format writes quotes and brackets."""
    return letters(unescape(word))
