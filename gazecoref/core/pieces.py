"""Tables with a row for every fixation or word, which a large study does not hold at once."""

from collections import UserDict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from numpy.typing import ArrayLike

from gazecoref.core.scanpaths import Scanpaths


class Recipe(NamedTuple):
    """How to make a table, whole or for a few trials at a time."""

    make: Callable[[Scanpaths], pd.DataFrame]
    paths: Scanpaths
    rows: ArrayLike = 0  # Of each trial, where they may outnumber its fixations.

    def then(self, step: Callable[[pd.DataFrame], pd.DataFrame]) -> "Recipe":
        return self._replace(make=lambda paths: step(self.make(paths)))


class LazyTables(UserDict[str, Any]):
    """Tables by name. One that is given as a `Recipe` is made when it is first asked for."""

    def __getitem__(self, name: str) -> pd.DataFrame:
        if isinstance(recipe := self.data[name], Recipe):
            self.data[name] = recipe.make(recipe.paths)
        return self.data[name]

    @property
    def are_made(self) -> bool:
        return not any(isinstance(table, Recipe) for table in self.data.values())

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def changed(
    tables: Mapping[str, pd.DataFrame], change: Callable[[str, pd.DataFrame], pd.DataFrame]
) -> LazyTables:
    """Return `change(name, table)` for each table, without making any."""
    held = tables.data if isinstance(tables, LazyTables) else tables
    return LazyTables(
        (name, own.then(partial(change, name)) if isinstance(own, Recipe) else change(name, own))
        for name, own in held.items()
    )


def pieces(tables: Mapping[str, pd.DataFrame], name: str) -> Iterable[pd.DataFrame]:
    """Return a table in consecutive pieces, none of which is kept."""
    if isinstance(tables, LazyTables) and isinstance(recipe := tables.data[name], Recipe):
        batches = recipe.paths.batches(recipe.rows)
        return (recipe.make(batch) for batch in batches if len(batch.used().trials))
    return [tables[name]]
