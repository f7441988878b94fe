"""An eye-tracking recording as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from pandas.api.internals import create_dataframe_from_blocks

from gazecoref.core import messages as interpret
from gazecoref.core.trials import Trials
from gazecoref.errors import warn

EYES = ("left", "right")  # An eye's index is its code in the readers' arrays.
UNKNOWN_TIME = 2**32 - 1
_TEXT = pd.StringDtype("pyarrow", np.nan)

FIXATION_COLUMNS = ("eye", "start", "end", "duration", "x", "y", "pupil")
SACCADE_COLUMNS = (
    "eye",
    "start",
    "end",
    "duration",
    "x_start",
    "y_start",
    "x_end",
    "y_end",
    "amplitude",
    "peak_velocity",
)
BLINK_COLUMNS = ("eye", "start", "end", "duration")
INPUT_COLUMNS = ("time", "value")
BUTTON_COLUMNS = ("time", "button", "pressed")

STORED_TABLES = (
    "samples",
    "fixations",
    "saccades",
    "blinks",
    "messages",
    "blocks",
    "inputs",
    "buttons",
)
DERIVED_TABLES = ("trials", "calibrations", "validations", "drift_checks")
ALL_TABLES = (*STORED_TABLES, *DERIVED_TABLES)


class Block(NamedTuple):
    """One stretch of recording, from START to END. None or NaN: the file does not say."""

    start: float
    end: float
    rate: float = np.nan
    eyes: str | None = None  # left, right, both
    sample_units: str | None = None  # gaze, href, raw
    event_units: str | None = None
    pupil_units: str | None = None  # area, diameter
    tracking: str | None = None  # CR, P
    filter: float = np.nan
    complete: bool = True  # False if no END closed it


class Metadata(TypedDict, total=False):
    """What a recording's file says about itself. None: the file does not say."""

    name: str  # The file's name, without its folder.
    format: str
    tracker: str | None
    tracker_version: str | None
    serial_number: str | None
    date: str | None  # ISO 8601, on the tracker's clock.
    source: str  # eyelink, simulated or mouse
    screen: tuple[int, int] | None  # Width and height in pixels.
    calibrations: list[dict[str, Any]]  # The rows of `Recording.calibrations`.
    validations: list[dict[str, Any]]
    header: str
    warnings: list[str]
    events: dict[str, str | float]  # The method and settings of `detect_events`, if it was used.


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """What an EyeLink file holds.

    Times are float64 ms on the tracker's clock, positions are screen pixels, and a missing value
    is NaN. docs/reference/recordings.md lists every column.

    Attributes
    ----------
    samples : pandas.DataFrame
        `time`, and for each eye columns such as `x_left`, `y_left` and `pupil_left`.
    fixations, saccades, blinks : pandas.DataFrame
        Events in order of `start`. Their `eye` is `left` or `right`.
    messages : pandas.DataFrame
        `time` and `text`, as written. `timed_messages` has their offsets applied.
    blocks : pandas.DataFrame
        Each stretch of recording, with its rate, eyes and units where the file gives them.
    inputs, buttons : pandas.DataFrame
        Changes of the input port and of the buttons.
    metadata : dict
        The tracker, date, screen, calibrations and warnings.

    Examples
    --------
    >>> recording = gazecoref.read("p01.edf")
    >>> len(recording.trials), recording.metadata["format"]
    (2, 'edf')
    """

    samples: pd.DataFrame
    fixations: pd.DataFrame
    saccades: pd.DataFrame
    blinks: pd.DataFrame
    messages: pd.DataFrame
    blocks: pd.DataFrame
    inputs: pd.DataFrame
    buttons: pd.DataFrame
    metadata: Metadata = field(default_factory=lambda: Metadata())

    def __repr__(self) -> str:
        counts = ", ".join(f"{name}={len(getattr(self, name))}" for name in STORED_TABLES)
        return f"Recording({counts})"

    @cached_property
    def sample_rate(self) -> float:
        """The usual rate in Hz by the samples' times, or NaN. `blocks` has the stated rates."""
        steps = np.diff(self.samples["time"].to_numpy())
        steps = steps[steps > 0]
        return 1000 / float(np.median(steps, overwrite_input=True)) if len(steps) else np.nan

    def recorded(self, eye: str) -> NDArray[np.bool_]:
        """Tell for each sample whether its block tracked an eye, even if that eye was lost."""
        blocks = self.blocks.sort_values("start", kind="stable")
        tracks = (blocks["eyes"].isin([eye, "both"]) | blocks["eyes"].isna()).to_numpy()
        if f"x_{eye}" not in self.samples or tracks.all():
            return np.full(len(self.samples), f"x_{eye}" in self.samples)
        block = np.searchsorted(blocks["start"], self.samples["time"], side="right") - 1
        return tracks[np.maximum(block, 0)] | self.samples[f"x_{eye}"].notna().to_numpy()

    @cached_property
    def _timed(self) -> interpret.Messages:
        texts = self.messages["text"].to_numpy(object).tolist()  # Quicker than pandas' own tolist.
        return interpret.apply_offsets(self.messages["time"].to_numpy(), texts)

    @cached_property
    def timed_messages(self) -> pd.DataFrame:
        """The rows of `messages`, with a leading offset taken from the text and from the time."""
        times, texts = self._timed
        return pd.DataFrame({"time": times, "text": pd.array(texts, dtype="str")})

    @cached_property
    def trial_marks(self) -> Trials:
        """Where the trials lie among the messages."""
        return Trials(self._timed, self.messages["time"].to_numpy(), self.blocks)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row per trial, with a text column per trial variable. Blocks, if none is marked."""
        return self.trial_marks.table()

    @cached_property
    def calibrations(self) -> pd.DataFrame:
        """A row per calibration and eye."""
        return interpret.CALIBRATIONS.table(self._timed)

    @cached_property
    def validations(self) -> pd.DataFrame:
        """A row per validation and eye. Errors are in degrees."""
        return interpret.VALIDATIONS.table(self._timed)

    @cached_property
    def drift_checks(self) -> pd.DataFrame:
        """A row per drift check and eye. `offset` is in degrees, the rest in pixels."""
        return interpret.DRIFT_CHECKS.table(self._timed)


def event_table(
    events: Mapping[str, ArrayLike], names: Sequence[str], blocks: Sequence[Block]
) -> pd.DataFrame:
    """Return events in order of their start, with a duration that includes the last sample.

    `events` has the columns `names` and any further ones. Its `eye` is an index into `EYES`.
    """
    columns = {name: np.array(events.get(name, ()), dtype=np.float64) for name in (*names, *events)}
    start, end = columns["start"], columns["end"]
    start[start == UNKNOWN_TIME] = np.nan
    duration = end - start + sample_periods(end, blocks)
    if "duration" in events:
        # A written duration is kept where it is possible: it can be finer than whole stamps.
        written = columns["duration"]
        is_possible = np.where(
            np.isnan(duration),
            abs(written - (end - start) - 2) <= 2,
            abs(written - duration) <= 0.5,
        )
        duration = np.where(is_possible, written, duration)
    columns["duration"] = np.where(np.isnan(duration), end - start, duration)
    if "pupil" in columns:
        columns["pupil"][columns["pupil"] == 0] = np.nan
    order = np.lexsort((columns["eye"], np.fmin(start, end)))
    eye = text_array([EYES[code] for code in columns["eye"][order].astype(int).tolist()])
    ordered = {name: values[order] for name, values in columns.items()}
    return table_of({**ordered, "eye": eye})


def sample_periods(times: NDArray[np.float64], blocks: Sequence[Block]) -> NDArray[np.float64]:
    """Return the ms between samples at some times, or NaN if no block states a rate."""
    known = sorted((block.start, 1000 / block.rate) for block in blocks if block.rate > 0)
    starts, periods = np.array(known or [(0, np.nan)]).T
    return periods[np.maximum(np.searchsorted(starts, times, side="right") - 1, 0)]


def table_of(columns: Mapping[str, Any]) -> pd.DataFrame:
    """Wrap arrays of one length, with no copy and none of the inference that slows short reads."""
    blocks = [
        (values[None] if isinstance(values, np.ndarray) else values, np.array([place]))
        for place, values in enumerate(columns.values())
    ]
    (rows,) = {len(values) for values in columns.values()}
    names = pd.Index(text_array(list(columns)), copy=False)
    return create_dataframe_from_blocks(blocks, pd.RangeIndex(rows), names)


def text_array(texts: Sequence[str | None]) -> pd.api.extensions.ExtensionArray:
    """Return a column of pandas' `str` type, without its slow check of each value."""
    text = pa.chunked_array([texts], pa.large_string())
    return pd.arrays.ArrowStringArray(text, dtype=_TEXT)  # type: ignore[call-arg]  # Not in stubs.


def estimate_pixels_per_degree(saccades: pd.DataFrame) -> float:
    """Return the tracker's scale, from saccades that it gives in pixels and degrees, or NaN."""
    x_start, y_start, x_end, y_end, degrees = (
        saccades[name].to_numpy() for name in ("x_start", "y_start", "x_end", "y_end", "amplitude")
    )
    pixels = np.hypot(x_end - x_start, y_end - y_start)
    # Below one degree, the amplitude's rounding would bias the ratio.
    usable = (degrees >= 1) & (pixels > 0)
    return float(np.median(pixels[usable] / degrees[usable])) if usable.any() else np.nan


def report_losses(losses: Sequence[str], name: str) -> list[str]:
    """Warn of each loss, and return the warnings for the metadata, without the user's folders."""
    for loss in losses:
        warn(f"{name}: {loss}")
    return [f"{PurePath(name).name}: {loss}" for loss in losses]
