"""Figures 2 and 3 of Seminck and Amsili (2017), from the result of `run_items`."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gazecoref.io.output import atomic_path
from gazecoref.io.source import StrPath
from gazecoref.plot.axes import new_axes, plain, rows_of
from gazecoref.report.figures import BLUE, ORANGE

if TYPE_CHECKING:
    from gazecoref.analysis.experiments import Experiment

_AMBIGUITY = {True: "ambiguous", False: "unambiguous"}


def cost_by_ambiguity(
    experiment: "Experiment",
    model: str | None = None,
    design: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw Figure 2: mean cost with its 95% interval, and reading times if the items have any.

    By default it shows the experiment's first model and design.
    """
    rows = _chosen(experiment, model, design)
    rows = rows[rows["assignment"] == "any"]
    return _draw(rows, [_AMBIGUITY[flag] for flag in rows["ambiguous"]], new_axes(ax, 4.5))


def cost_by_assignment(
    experiment: "Experiment",
    model: str | None = None,
    design: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw Figure 3: as Figure 2, split by whether the model chose the subject or the object."""
    rows = _chosen(experiment, model, design)
    rows = rows[rows["assignment"] != "any"]
    labels = [f"{row.assignment}\n{_AMBIGUITY[row.ambiguous]}" for row in rows.itertuples()]
    return _draw(rows, labels, new_axes(ax))


def save_figures(experiment: "Experiment", folder: StrPath) -> None:
    """Write figure2.png and figure3.png, with a panel for each model and design."""
    models, designs = (experiment.costs[name].unique() for name in ("model", "design"))
    for name, draw in (("figure2", cost_by_ambiguity), ("figure3", cost_by_assignment)):
        figure = Figure((5.5 * len(models), 3.4 * len(designs)), layout="constrained")
        panels = figure.subplots(len(designs), len(models), squeeze=False, sharey=True)
        for ax, (design, model) in zip(panels.flat, product(designs, models), strict=True):
            draw(experiment, model, design, ax=ax)
        with atomic_path(Path(folder, f"{name}.png")) as scratch:
            figure.savefig(scratch, dpi=150)


def _chosen(experiment: "Experiment", model: str | None, design: str | None) -> pd.DataFrame:
    costs = experiment.costs
    first = costs.iloc[0]
    rows = rows_of(costs, model=model or first["model"], design=design or first["design"])
    return rows.sort_values("ambiguous", ascending=False, kind="stable")


def _draw(rows: pd.DataFrame, labels: Sequence[str], ax: Axes) -> Axes:
    x = np.arange(len(rows))
    ax.bar(x, rows["cost"], 0.6, yerr=rows["cost_high"] - rows["cost"], color=BLUE, capsize=4)
    ax.set_xticks(x, [f"{text}\n(n = {n})" for text, n in zip(labels, rows["costed"], strict=True)])
    ax.set_ylabel("Cost (bits)")
    ax.set_title(plain(f"{rows['model'].iloc[0]}: {rows['design'].iloc[0]} items"))
    if rows["time"].notna().any():
        times = ax.twinx()
        times.plot(x, rows["time"], "D", color=ORANGE)
        times.set_ylabel("Reading time", color=ORANGE)
    return ax
