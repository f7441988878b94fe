"""Tables of word boxes, and Data Viewer's interest area reports."""

import warnings
from collections.abc import Mapping
from types import MappingProxyType

import numpy as np
import pandas as pd

from gazecoref.errors import InputWarning
from gazecoref.io.dataviewer import AREA_HEADINGS
from gazecoref.io.named_columns import read_named_columns
from gazecoref.io.source import StrPath
from gazecoref.io.tables import identifiers, numbers, refuse_rows, texts, whole_numbers

_EDGES = ("left", "top", "right", "bottom")
_REQUIRED = ("document", "word", "label", *_EDGES)
_HEADINGS = {name: [name, *AREA_HEADINGS.get(name, [])] for name in (*_REQUIRED, "page")}


def read_box_table(
    path: StrPath, *, columns: Mapping[str, str] = MappingProxyType({})
) -> pd.DataFrame:
    """Return `document`, `word`, `label`, `left`, `top`, `right`, `bottom` and `page`.

    Each document's words are numbered from 1 without gaps and come in that order. Repeated rows,
    which an interest area report has for every reader, count once. `columns` maps these names to
    the file's headings, as in `read_fixation_table`.
    """
    table = read_named_columns(path, _HEADINGS, columns, required=_REQUIRED)
    boxes = pd.DataFrame(
        {
            "document": identifiers(table, "document"),
            "word": whole_numbers(table, "word", minimum=0),
            "label": texts(table, "label", allow_empty=True),
            **{edge: numbers(table, edge) for edge in _EDGES},
            "page": whole_numbers(table, "page") if "page" in table else 1,
        }
    )
    for near, far in (("left", "right"), ("top", "bottom")):
        complaint = f"less than {near}. Give each edge in pixels from the screen's top left corner."
        refuse_rows(table, boxes[far] < boxes[near], far, complaint)
    boxes = boxes.drop_duplicates()
    refuse_rows(
        table.loc[boxes.index],
        boxes.duplicated(["document", "word"]),
        "word",
        "which this document already has, with another box or label. Number the words through "
        "all pages, and give each version or layout of a text its own document name.",
    )
    boxes = boxes.iloc[np.lexsort((boxes["word"], boxes["document"].factorize()[0]))]
    words = boxes.groupby("document", sort=False)["word"]
    from_zero = words.transform("min") == 0
    expected = words.cumcount() + 1
    refuse_rows(
        table.loc[boxes.index],
        boxes["word"] + from_zero != expected,
        "word",
        "but the word before it has no row. Number each document's words 1, 2, 3 and so on.",
    )
    if from_zero.any():
        warnings.warn(
            f"{path}: its words count from 0. They were renumbered from 1, which is how any "
            "fixation table and region must count them too.",
            InputWarning,
            stacklevel=2,
        )
    boxes.attrs = {}
    return boxes.assign(word=expected).reset_index(drop=True)
