"""Collects EFIX, ESACC and EBLINK lines into columns."""

from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazecoref.io.asc.layout import number

FIXATION, SACCADE, BLINK = KINDS = (b"EFIX", b"ESACC", b"EBLINK")

_EYE_CODES = {b"L": 0.0, b"R": 1.0}
_TIMES = ("eye", "layout", "start", "end", "duration")
_MEASURES = {
    FIXATION: ("x", "y", "pupil"),
    SACCADE: ("x_start", "y_start", "x_end", "y_end", "amplitude", "peak_velocity"),
    BLINK: (),
}
_RESOLUTION = ("x_resolution", "y_resolution")
_LATEST_TIME = 1e12


class EventLayout(NamedTuple):
    """What a block's opening lines say of its events."""

    units: str | None = None
    prescaler: float = 1


def _field_names(kind: bytes) -> dict[int, tuple[str, ...]]:
    """Map a line's number of tokens to its fields. HREF lines give each measure twice."""
    measures = _MEASURES[kind]
    href = tuple(f"{name}_href" if name[0] in "xy" else "" for name in measures)
    forms = [measures, href + measures]
    forms += [form + _RESOLUTION for form in forms if form]
    return {len(_TIMES + form): _TIMES + form for form in forms}


_FIELDS = {kind: _field_names(kind) for kind in KINDS}


class EventColumns:
    """The events read so far, as a flat array for each kind and number of fields."""

    def __init__(self) -> None:
        self.count = 0
        self._values = {(kind, width): array("d") for kind in KINDS for width in _FIELDS[kind]}

    def add(self, tokens: list[bytes], layout: int) -> None:
        """Keep an event, with the number of its layout. A ValueError says that it is none."""
        try:
            numbers = list(map(float, tokens[2:]))
        except ValueError:
            numbers = list(map(number, tokens[2:]))
        values = self._values.get((tokens[0], len(tokens)))
        if values is None or tokens[1] not in _EYE_CODES or not 0 <= numbers[1] < _LATEST_TIME:
            raise ValueError(tokens[0])
        values.fromlist([_EYE_CODES[tokens[1]], layout, *numbers])
        self.count += 1

    def eyes(self) -> tuple[str, ...]:
        """Return the eyes that have events."""
        codes = {code for (_, width), flat in self._values.items() for code in flat[::width]}
        return tuple(eye for code, eye in enumerate(("left", "right")) if code in codes)

    def last_ends(self, layouts: int) -> NDArray[np.float64]:
        """Return when the last event of each layout ends, or 0."""
        ends = np.zeros(layouts)
        for (_, width), flat in self._values.items():
            np.maximum.at(ends, np.array(flat[1::width]).astype(np.intp), flat[3::width])
        return ends

    def layouts_with_pixels(self) -> set[int]:
        """Return the layouts in which HREF events also have their position on the screen."""
        return {
            int(layout)
            for (kind, width), flat in self._values.items()
            if any(name.endswith("_href") for name in _FIELDS[kind][width])
            for layout in set(flat[1::width])
        }

    def finish(self, kind: bytes, layouts: list[EventLayout]) -> dict[str, NDArray[np.float64]]:
        """Return the columns of one kind of event."""
        prescalers = np.array([layout.prescaler for layout in layouts])
        mixed = [n for n in self.layouts_with_pixels() if layouts[n].units == "href"]
        parts = []
        for width, names in _FIELDS[kind].items():
            rows = np.array(self._values[kind, width]).reshape(-1, width)
            rows[~(abs(rows) < _LATEST_TIME)] = np.nan
            part = dict(zip(names, rows.T, strict=True))
            layout = part.pop("layout").astype(np.intp)
            part.pop("", None)
            for name in [name for name in part if name[0] in "xy"]:
                part[name] = part[name] / prescalers[layout]
            # Some converters give pixels for fixations alone. A block never mixes units.
            href_only = np.isin(layout, mixed)
            for name in _MEASURES[kind]:
                if name[0] in "xy" and f"{name}_href" not in part and href_only.any():
                    part[f"{name}_href"] = np.where(href_only, part[name], np.nan)
                    part[name] = np.where(href_only, np.nan, part[name])
            if len(rows):
                parts.append(part)
        return {
            name: np.concatenate([p.get(name, np.full(len(p["end"]), np.nan)) for p in parts])
            for name in dict.fromkeys(name for part in parts for name in part)
        }
