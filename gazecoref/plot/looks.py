"""Figures of where participants looked back."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from gazecoref.errors import InputError
from gazecoref.plot.axes import Tables, mark_source, new_axes, plain, rows_of, table_of
from gazecoref.report import figures
from gazecoref.report.figures import BLUE, GREY, ORANGE

_SHADES = LinearSegmentedColormap.from_list("probability", ["#eef2f5", BLUE])
_PROBABILITY = "Transition probability"


def regressions_by_position(
    result: Tables, participant: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw Figure 1 of Ross et al. (2016) and, over it, one participant's regression profile."""
    return _profile(result, "by_position", "anaphor", participant, ax)


def regressions_by_distance(
    result: Tables, participant: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw how many mentions back the looks go, for all participants and for one."""
    return _profile(result, "by_distance", "distance", participant, ax)


def _profile(
    result: Tables, stem: str, column: str, participant: str | None, ax: Axes | None
) -> Axes:
    table = table_of(result, stem)
    own = None if participant is None else rows_of(table, participant=participant)
    ax = new_axes(ax)
    mean = figures.mean_over_participants(table, column)
    lines = ax.plot(mean.index, mean, "o-", color=BLUE, markersize=3, clip_on=False)
    if own is not None:
        lines += ax.plot(own[column], own["mean_regressions"], "s--", color=ORANGE, markersize=3)
        ax.legend(lines, [figures.MEAN, plain(participant)], frameon=False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel=figures.AXIS_NAMES[column], ylabel=figures.LOOKS_PER_WINDOW)
    ax.set_ylim(bottom=0)
    return mark_source(ax, result)


def transition_matrix(result: Tables, document: str, *, ax: Axes | None = None) -> Axes:
    """Draw a document's transition probabilities. A row without a look-back stays white."""
    pairs = rows_of(table_of(result, "transitions"), document=document)
    matrix = pairs.pivot(index="anaphor", columns="candidate", values="probability")
    ax = new_axes(ax, 5.2, 4.4)
    size = len(matrix)
    extent = (0.5, size + 0.5, size + 1.5, 1.5)
    image = ax.imshow(matrix, _SHADES, vmin=0, vmax=1, extent=extent, interpolation="none")
    ax.figure.colorbar(image, ax=ax, label=_PROBABILITY, shrink=0.7)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Candidate", ylabel="Anaphor")
    return mark_source(ax, result)


def candidates(result: Tables, document: str, anaphor: int, *, ax: Axes | None = None) -> Axes:
    """Draw the candidates that drew looks from one anaphor, against the pruning threshold."""
    pairs = rows_of(table_of(result, "transitions"), document=document, anaphor=anaphor)
    if (seen := figures.looked_at(pairs)).empty:
        raise InputError(f"Nobody looked back from mention {anaphor} of {document!r}.")
    texts = rows_of(table_of(result, "mentions"), document=document).drop_duplicates("mention")
    names = {
        row.mention: plain(f"{row.mention} {_shortened(row.text)}") for row in texts.itertuples()
    }
    ax = new_axes(ax, height=1.3 + 0.28 * len(seen))
    places, kept = np.arange(len(seen)), seen["kept"].to_numpy(bool)
    for label, rows, colour in (("kept", kept, BLUE), ("pruned", ~kept, "white")):
        if rows.any():
            ax.barh(places[rows], seen["probability"][rows], fc=colour, ec=BLUE, label=label)
    ax.axvline(seen["threshold"].iloc[0], color=ORANGE, linestyle="--", label="threshold")
    ax.set_yticks(places, [names[number] for number in seen["candidate"]])
    ax.set_ylim(len(seen) - 0.4, -0.6)
    ax.set_xlabel(f"{_PROBABILITY}\nfrom mention {names[int(anaphor)]}")
    ax.legend(frameon=False)
    return mark_source(ax, result)


def _shortened(text: object, size: int = 28) -> str:
    whole = str(text)
    return whole if len(whole) <= size else f"{whole[: size - 1]}…"


def scanpath(
    result: Tables,
    participant: str,
    document: str,
    *,
    page: int = 1,
    boxes: pd.DataFrame | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a trial's kept fixations, raw and corrected, over its word `boxes` if they are given.

    Without positions, it draws each fixation's word against its place in the trial.
    """
    trial = rows_of(table_of(result, "fixations"), participant=participant, document=document)
    kept = trial[trial["flag"].isna()]
    if kept["x"].isna().all():
        ax = new_axes(ax)
        words = kept["word"].to_numpy(float, na_value=np.nan)
        ax.plot(np.arange(1, len(kept) + 1), words, "o-", color=BLUE, markersize=3, linewidth=0.8)
        ax.set(xlabel="Fixation", ylabel="Word")
        return mark_source(ax, result)
    shown = rows_of(kept, page=page)
    ax = new_axes(ax, 9, 5)
    x, raw = shown["x"], shown["y"]
    y = shown["y_corrected"].fillna(raw)
    is_corrected = ((y - raw).abs() > 0.01).any()
    ax.plot(x, y, color=BLUE, linewidth=0.5, alpha=0.5)
    label = "corrected" if is_corrected else "raw"
    ax.scatter(x, y, shown["duration"] / 6, color=BLUE, alpha=0.4, linewidth=0, label=label)
    if is_corrected:
        ax.vlines(x, raw, y, color=GREY, linewidth=0.4)
        ax.scatter(x, raw, 6, facecolor="none", edgecolor=GREY, linewidth=0.5, label="raw")
        ax.legend(frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0)
    if boxes is not None:
        keys = {"document": document, "page": page}
        _draw_words(ax, rows_of(boxes, **{name: keys[name] for name in keys if name in boxes}))
    ax.set(xlabel="x (pixels)", ylabel="y (pixels)", aspect="equal")
    ax.yaxis.set_inverted(True)
    return mark_source(ax, result)


def _draw_words(ax: Axes, boxes: pd.DataFrame) -> None:
    width, height = boxes["right"] - boxes["left"], boxes["bottom"] - boxes["top"]
    ax.bar(boxes["left"], height, width, boxes["top"], align="edge", fc="#f5f7f9", ec="w", zorder=0)
    ax.use_sticky_edges = False
    # A monospaced letter is 0.6 of the font's size wide.
    points_per_pixel = 72 * ax.bbox.width / ax.figure.dpi / np.ptp(ax.get_xlim())
    labels = boxes["label"].fillna("").astype("str")
    size = points_per_pixel * (width / (labels.str.len() + 1)).median() / 0.6
    for label, x, y in zip(
        labels, boxes["left"] + width / 2, boxes["top"] + height / 2, strict=True
    ):
        ax.text(x, y, plain(label), ha="center", va="center", family="monospace", size=size)
