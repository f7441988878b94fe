"""Reads a table whose user may say which of its columns is which."""

from collections.abc import Mapping, Sequence

import pandas as pd

from gazecoref.errors import InputError
from gazecoref.io import dataviewer
from gazecoref.io.source import StrPath
from gazecoref.io.tables import Spellings, read_table, texts


def read_named_columns(
    path: StrPath, headings: Spellings, columns: Mapping[str, str], *, required: Sequence[str]
) -> pd.DataFrame:
    """Return a table with at least one row, its columns renamed to the keys of `headings`.

    The user's `columns` replace the usual `headings`. `"a + b"` joins the cells of two columns
    with `_`, and `""` leaves a name unused.
    """
    if unknown := sorted(set(columns) - set(headings)):
        raise InputError(
            f"{path}: `columns` has no key {unknown[0]!r}. Its keys are {', '.join(headings)}."
        )
    joined = {name: heading.split(" + ") for name, heading in columns.items() if " + " in heading}
    chosen = {name: [heading] for name, heading in columns.items() if heading}
    for name, parts in joined.items():
        chosen |= {name: parts[:1]} | {f"{name}+{n}": [part] for n, part in enumerate(parts)}
    usual = {name: spellings for name, spellings in headings.items() if name not in columns}
    table = read_table(path, required=list(chosen), optional=list(usual), spellings=usual | chosen)
    for name, parts in joined.items():
        first, *others = (texts(table, f"{name}+{n}") for n in range(len(parts)))
        table[name] = first.str.cat(others, sep="_")
        table = table.drop(columns=[f"{name}+{n}" for n in range(len(parts))])
    ignored = [name for name, heading in columns.items() if not heading]
    table = table.drop(columns=ignored, errors="ignore")
    if missing := [name for name in required if name not in table]:
        spare = [name for name in table if name not in headings]
        shown = [repr(name[:40]) for name in spare if not dataviewer.is_own_column(name)]
        raise InputError(
            f"{path}: has no column named {' or '.join(missing)}. Add it to the header row, or "
            f'name the column to use in `columns`, as in {missing[0]} = "item".'
            + (f" Unused columns: {', '.join(shown[:40])}." if shown else "")
        )
    if table.empty:
        raise InputError(f"{path}: has a header but no rows. Export the table again.")
    return table
