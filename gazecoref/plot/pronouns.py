"""Figures 2 and 3 of Seminck and Amsili (2017), from the result of `run_items`."""

from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.axes import Axes

from gazecoref.analysis.item_figures import draw_costs
from gazecoref.plot.axes import new_axes, rows_of

if TYPE_CHECKING:
    from gazecoref.analysis.experiments import Experiment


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
    return draw_costs(_chosen(experiment, model, design), new_axes(ax, 4.5), by_assignment=False)


def cost_by_assignment(
    experiment: "Experiment",
    model: str | None = None,
    design: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw Figure 3: as Figure 2, split by whether the model chose the subject or the object."""
    return draw_costs(_chosen(experiment, model, design), new_axes(ax), by_assignment=True)


def _chosen(experiment: "Experiment", model: str | None, design: str | None) -> pd.DataFrame:
    first = experiment.costs.iloc[0]
    return rows_of(
        experiment.costs, model=model or first["model"], design=design or first["design"]
    )
