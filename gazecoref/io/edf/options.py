"""The switches of the conversion from EDF to ASC."""

from dataclasses import dataclass
from typing import Literal

from gazecoref.errors import InputError


@dataclass(frozen=True)
class AscOptions:
    """What the text holds. The defaults are edf2asc's; its flag stands beside each switch."""

    events_only: bool = False  # -e, -ns
    samples_only: bool = False  # -s, -ne
    resolution: bool = False  # -res
    input: bool = False  # -input
    float_time: bool = False  # -ftime
    href: bool = False  # -sh
    tabs: bool = False  # -t
    round_to_even: bool = False  # as on macOS and Linux; on Windows edf2asc rounds halves up
    eye: Literal["left", "right"] | None = None  # -l, -r

    def __post_init__(self) -> None:
        if self.events_only and self.samples_only:
            raise InputError("Events only and samples only leave nothing to write. Choose one.")
        if self.eye not in (None, "left", "right"):
            raise InputError(f"The eye to write is 'left' or 'right', not {self.eye!r}.")
