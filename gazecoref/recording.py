"""An eye-tracking recording as tables."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

FIXATION_COLUMNS = ("eye", "start", "end", "duration", "x", "y", "pupil")
SACCADE_COLUMNS = (
    *("eye", "start", "end", "duration", "x_start", "y_start", "x_end", "y_end"),
    *("amplitude", "peak_velocity"),
)
BLINK_COLUMNS = ("eye", "start", "end", "duration")
MESSAGE_COLUMNS = ("time", "text")
BLOCK_COLUMNS = ("start", "end", "rate", "eyes", "sample_units", "event_units", "pupil_units")
INPUT_COLUMNS = ("time", "value")
BUTTON_COLUMNS = ("time", "button", "pressed")


@dataclass(frozen=True, eq=False)
class Recording:
    """What an EyeLink file holds.

    Times are float64 ms on the tracker's clock, positions are screen pixels, and a missing value
    is NaN. `eye` is `left` or `right`; `blocks.eyes` may also be `both`. `blocks.sample_units` and
    `event_units` are `gaze` (pixels), `href` or `raw`, and `pupil_units` is `area` or `diameter`.
    """

    samples: pd.DataFrame
    fixations: pd.DataFrame
    saccades: pd.DataFrame
    blinks: pd.DataFrame
    messages: pd.DataFrame
    blocks: pd.DataFrame
    inputs: pd.DataFrame
    buttons: pd.DataFrame
    metadata: dict[str, Any] = field(default_factory=dict)
