"""Reads a table of experimental items, and finds each one's pronoun, subject and object."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazecoref.coref.parsing import ensure_parsed
from gazecoref.coref.pronouns.candidates import Candidates, pronoun_mentions
from gazecoref.document import Document
from gazecoref.errors import InputError, warn
from gazecoref.io import tables
from gazecoref.io.bracketed import parse_bracketed
from gazecoref.io.source import StrPath
from gazecoref.io.texts import read_documents

SHIPPED = Path(__file__).with_name("item_sets") / "preferences.csv"
SHIPPED_PARSE = SHIPPED.with_suffix(".conllu")
KEYS = ["design", "item", "condition"]

_FLAGS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False, "": None}


class Item(NamedTuple):
    """One item in one condition. What the table leaves open is empty or None."""

    place: str  # The file and line, for messages.
    design: str
    item: str
    condition: str
    document: Document
    pronoun: int  # A mention number.
    subject: str
    object: str
    ambiguous: bool | None
    time: float


def read_items(source: StrPath | pd.DataFrame) -> list[Item]:
    """Return a table's items, not yet parsed."""
    optional = ["design", "subject", "object", "ambiguous", "target", "time"]
    table = tables.read_table(source, required=["item", "condition", "text"], optional=optional)
    path = table.attrs["path"]
    if table.empty:
        raise InputError(f"{path}: has no items. Add a row for each item and condition.")
    table = table.assign(**{name: "" for name in optional if name not in table})
    cells = pd.DataFrame(
        {name: tables.texts(table, name, allow_empty=True) for name in optional[:4]}
        | {name: tables.identifiers(table, name) for name in ("item", "condition")}
        | {
            "text": tables.texts(table, "text"),
            "target": tables.whole_numbers(table, "target", missing=0),
        }
        | {"time": tables.numbers(table, "time", allow_missing=True)}
    )
    tables.refuse_rows(
        table, cells.duplicated(KEYS), "item", "which is in this condition twice. Keep one row."
    )
    flags = cells["ambiguous"].str.lower()
    tables.refuse_rows(table, ~flags.isin(_FLAGS), "ambiguous", "but must be yes or no.")
    items = []
    for row in cells.itertuples():
        place = f"{path}, {table.index.name} {row.Index}"
        document = parse_bracketed(row.text, f"row{row.Index}", place)
        marked = pronoun_mentions(document)
        if not marked or row.target not in (0, *marked):
            fault = f"the target, mention {row.target}, is not" if marked else "no mention is"
            raise InputError(
                f"{place}: {fault} he, him, his, she, her, hers, it or its. "
                "Put the pronoun in brackets: [him]."
            )
        keys, roles = (row.design, row.item, row.condition), (row.subject, row.object)
        pronoun, ambiguous = row.target or marked[-1], _FLAGS[row.ambiguous.lower()]
        items.append(Item(place, *keys, document, pronoun, *roles, ambiguous, row.time))
    if split := [item.place for item in items if _splits_a_referent(item.document)]:
        warn(
            f"{split[0]}: two mentions read the same but share no id, so they compete as two "
            f"referents ({len(split):,} such rows). Give ids to all of a row's mentions or to none."
        )
    return items


def _splits_a_referent(document: Document) -> bool:
    pronouns = pronoun_mentions(document)
    chains = {
        (document.span_text(document.mentions[number - 1]).casefold(), chain)
        for number, chain in enumerate(document.chains or (), 1)
        if number not in pronouns
    }
    return len(chains) > len({text for text, _ in chains})


def parsed_items(source: StrPath | pd.DataFrame | None) -> list[Item]:
    """Return a table's items as spaCy parses them, or the shipped ones with their stored parse."""
    items = read_items(SHIPPED if source is None else source)
    if source is None:
        parsed = read_documents(SHIPPED_PARSE)
    else:
        parsed = ensure_parsed(item.document for item in items)
    return [
        item._replace(document=replace(item.document, tokens=new.tokens, metadata=new.metadata))
        for item, new in zip(items, parsed, strict=True)
    ]


def find_roles(item: Item, spans: Candidates) -> tuple[int, int, int]:
    """Return the pronoun, the subject and the object, as indices into `spans`."""
    pronoun = int(np.flatnonzero(spans.mention == item.pronoun)[0])
    earlier = np.flatnonzero(spans.mention[:pronoun]).tolist()
    if item.subject or item.object:
        subject, object_ = (_named(item, spans, earlier, role) for role in ("subject", "object"))
        return pronoun, subject, object_
    return pronoun, *_from_parse(item, spans, earlier, pronoun)


def _named(item: Item, spans: Candidates, earlier: Sequence[int], role: str) -> int:
    wanted = getattr(item, role)
    for index in reversed(earlier):
        text = item.document.span_text(spans.spans[index])
        if text.casefold().split() == wanted.casefold().split():
            return index
    raise InputError(
        f"{item.place}: the {role} is {wanted!r}, but no mention before the pronoun reads so. "
        "Give the words that are in its brackets."
    )


def _from_parse(
    item: Item, spans: Candidates, earlier: Sequence[int], pronoun: int
) -> tuple[int, int]:
    """Take the last other clause, in this sentence or the one before, that marks both."""
    described, tree, own = spans.described, spans.tree, spans.described[pronoun]
    near = [
        index
        for index in earlier
        if described[index].sentence >= own.sentence - 1
        and (own.pronoun == "it" or described[index].animacy != "inanimate")
    ]
    for subject in reversed(near):
        verb = tree.heads[described[subject].head]
        if described[subject].role != "subject" or verb == tree.heads[own.head]:
            continue
        for index in near:
            is_argument = described[index].role in ("object", "indirect", "oblique")
            # In "helped Julie change the wheel" the parser takes Julie for a subject.
            follows = spans.first[index] == verb + 1
            if index > subject and (
                follows or (is_argument and tree.heads[described[index].head] == verb)
            ):
                return subject, index
    raise InputError(
        f"{item.place}: the parse shows no clause before the pronoun whose subject and object are "
        "both in brackets. Bracket them, or name them in columns `subject` and `object`."
    )
