"""Interest areas from `.ias` files and from a trial's messages."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazecoref._util.arrays import EDGES
from gazecoref._util.faults import Fault, Faults, tell_once_each
from gazecoref.core.scanpaths import Scanpaths
from gazecoref.errors import InputError
from gazecoref.io.files import StrPath, read_text

__all__ = ["read_areas", "read_ias"]

MAX_AREA_FILE_BYTES = 16 << 20
NAMES_A_FILE = re.compile(r"!V\s+IAREA\s+FILE\s", re.IGNORECASE)

_NUMBER = r"[-+]?(?:\d{1,12}(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?"
# A decimal comma is accepted, but not where it may well mark thousands.
_EDGE = r"(?![1-9],\d{3}\b)[-+]?(?:\d{1,12}(?:[.,]\d*)?|\.\d+)(?:e[-+]?\d{1,2})?"
_SHAPE = re.compile(
    rf"(?P<times>(?:{_NUMBER}\s+){{0,2}})(?P<shape>RECTANGLE|ELLIPSE|FREEHAND)"
    r"\s+(?P<id>\d{1,12})(?:\.0+)?\s+(?P<rest>.*)",
    re.I | re.S,
)
_EDGES_AND_LABEL = re.compile(
    rf"({_EDGE})\s+({_EDGE})\s+({_EDGE})\s+({_EDGE})(?:\s(.*))?", re.I | re.S
)
_POINT = re.compile(rf"\s*({_NUMBER}), ?({_NUMBER})(?:\s|$)", re.I)
_STARTS_AREA = re.compile(r"(?:\S+\s+){0,2}(?:RECTANGLE|ELLIPSE|FREEHAND)\W+\d", re.I)
_MESSAGE = re.compile(
    rf"\s*(?:(?P<times>(?:{_NUMBER}\s+){{2}})?!V\s+IAREA\s+(?:FILE\s(?P<file>.*)|(?P<area>.*))"
    r"|REGION CHAR\s(?P<character>.*)|PAGE\s+(?P<page>\d{1,9})\s*)",
    re.I | re.S,
)
_PAGE_TURN = re.compile(r"PAGE ([0-9]{1,9})")
# Heads a page in the files that `collect` writes. PAGE messages say exactly when it was shown.
PAGE_HEADING = "# gazecoref page"
_PAGE_HEADING = re.compile(rf"{PAGE_HEADING} (\d{{1,9}})\s*")
_LAST_EDGE_HEADING = re.compile(r"\b(?:\w*bottom|end_y|y_?(?:2|end|max))\s", re.I)
_OTHER_EDGE_HEADINGS = re.compile(
    r"(?:y|top)\s+\w*width\s+\w*height|left\s+\w*right\s+\w*top|start_x\s+end_x|x1\s+x2|x_?min\s+x_?max",
    re.I,
)
_LABEL_HEADING = re.compile(r"(?:ia_|aoi_)?(?:label|char|character|letter|word|text|name)", re.I)
_SURELY_A_COLUMN = 5  # So many labels that end in their line's number are no coincidence.
_FORMS = "RECTANGLE or ELLIPSE id left top right bottom label, or FREEHAND id x,y x,y x,y label"


class Area(NamedTuple):
    """One area. The edges of a polygon are those of the box around its `points`."""

    id: int
    shape: str  # rectangle, ellipse, freehand, or character (from `REGION CHAR`).
    label: str
    left: float
    top: float
    right: float
    bottom: float
    points: tuple[tuple[float, float], ...] = ()
    start: float = -math.inf  # When it is there, in ms after the message that gives it.
    end: float = math.inf


_Pages = dict[int | None, list[Area]]  # None where a file does not say the page.


def read_ias(path: StrPath) -> pd.DataFrame:
    """Return the interest areas of an `.ias` file, a row for each line, in file order.

    Parameters
    ----------
    path : path
        The file.

    Returns
    -------
    pandas.DataFrame
        `id`, `shape`, `label`, `left`, `top`, `right`, `bottom`, a polygon's `points`, and `start`
        and `end`: when the area is there, in ms after the message that names the file. They are
        infinite where the file sets no limit.

    Examples
    --------
    >>> from pathlib import Path
    >>> from gazecoref.io.interest_areas import read_ias
    >>> _ = Path("page.ias").write_text("RECTANGLE 1 100 80 160 120 Mary")
    >>> read_ias("page.ias")[["id", "label", "left", "right"]]
       id label   left  right
    0   1  Mary  100.0  160.0
    """
    return _frame(area for areas in _areas_in_file(path).values() for area in areas)


def areas_in_messages(
    texts: Sequence[str],
    *,
    recording_path: StrPath,
    folder: StrPath | None = None,
    times: Sequence[float] | None = None,
) -> tuple[pd.DataFrame, list[Path]]:
    """Return one trial's areas, with their `page`, and the files that they came from.

    `texts` are the trial's messages without offsets; `start` and `end` are on the clock of their
    `times`. `folder` is a further place to look for the files that they name. An area that is
    sent again for the same page counts once.
    """
    placed: dict[tuple[int, Area], None] = {}
    files: dict[Path, _Pages] = {}
    page = last_page = 1
    for text, time in zip(texts, times or [0.0] * len(texts), strict=True):
        message = _MESSAGE.fullmatch(text)
        if not message:
            continue
        if message["page"]:
            page = int(message["page"])
            last_page = max(last_page, page)
        elif message["file"] is not None:
            file = _named_file(message, recording_path, folder)
            if file not in files:
                files[file] = _areas_in_file(file)
            placed |= dict.fromkeys(_shown_from_file(files[file], page, time))
        else:
            placed[page, _sent_at(time, _area_in_message(message, recording_path))] = None
    areas = _frame(area for _, area in placed)
    areas["page"] = pd.Series([page for page, _ in placed], dtype="int64")
    if last_page > 1 and {page for page, _ in placed} == {1}:
        # All pages were sent at once: each begins where the text starts again from the top.
        pages = 1 + (areas["bottom"] <= areas["top"].shift()).cumsum()
        if pages.iloc[-1] >= last_page and (areas["end"] == math.inf).all():
            areas["page"] = pages
    return areas, list(files)


def _shown_from_file(file: _Pages, page: int, time: float) -> Iterator[tuple[int, Area]]:
    """Yield page and area. Where a file says the page, PAGE messages time it, not the file."""
    for own_page, areas in file.items():
        for area in areas:
            if own_page is None:
                yield page, _sent_at(time, area)
            else:
                yield own_page, area._replace(start=-math.inf, end=math.inf)


def _sent_at(time: float, area: Area) -> Area:
    if area.start == -math.inf:
        return area
    return area._replace(start=time + area.start, end=time + area.end)


def _frame(areas: Iterable[Area]) -> pd.DataFrame:
    rows = list(areas)
    frame = pd.DataFrame(rows, columns=Area._fields)
    if rows:
        return frame
    numbers = dict.fromkeys((*EDGES, "start", "end"), float)
    return frame.astype({"id": "int64", "shape": str, "label": str, **numbers})


def _parse_file(path: StrPath) -> tuple[list[Area], list[int | None], str]:
    """Return the areas, the page of each, and the last line above the first of them."""
    areas: list[Area] = []
    pages: list[int | None] = []
    stray, header, page = None, "", None
    for number, raw in enumerate(read_text(path, limit=MAX_AREA_FILE_BYTES).split("\n"), 1):
        line = raw.strip()
        if area := _parse_area(line, f"{path}, line {number}"):
            areas.append(area)
            pages.append(page)
            continue
        if heading := _PAGE_HEADING.fullmatch(line):
            page = int(heading[1])
        elif line and not areas:
            header = line
        if not line or line.startswith("#"):
            continue
        error = InputError(
            f'{path}, line {number}: "{line[:80]}" is not an interest area. '
            f"Write {_FORMS}, with tabs or spaces between and no thousands separators; "
            "start a comment with #."
        )
        # A title or a header may stand above the areas; a damaged area may not.
        if areas or _STARTS_AREA.match(line) or len(re.findall(r"\s\d+", line)) > 3:
            raise error
        stray = stray or error
    if stray and not areas:
        raise stray
    return areas, pages, header


def _areas_in_file(path: StrPath) -> _Pages:
    areas, pages, header = _parse_file(path)
    if _OTHER_EDGE_HEADINGS.search(header):
        raise InputError(
            f'{path}: its header "{header[:80]}" does not give the edges as an .ias file has '
            "them. Write left, top, right and bottom, in that order."
        )
    # Experiment Builder dates every area. Only one that comes after the first screen is timed.
    first = min((area.start for area in areas), default=0)
    found: _Pages = {}
    for page, area, label in zip(pages, areas, _labels(areas, header, path), strict=True):
        start = -math.inf if (area.start, area.end) == (first, math.inf) else area.start
        found.setdefault(page, []).append(area._replace(label=label, start=start))
    return found


def _labels(areas: list[Area], header: str, path: StrPath) -> list[str]:
    """Return each area's label, out of the columns that follow its edges."""
    rests = [area.label for area in areas]
    _, *after_edges = _LAST_EDGE_HEADING.split(header, maxsplit=1)
    headings = "".join(after_edges).split("\t" if "\t" in header else None)
    named = [at for at, name in enumerate(headings) if _LABEL_HEADING.fullmatch(name.strip())]
    if any("\t" in rest.strip() for rest in rests):
        rows = [rest.split("\t") for rest in rests]
    elif named and len(headings) > 1 and all(len(r.split()) == len(headings) for r in rests):
        rows = [rest.split() for rest in rests]
    else:
        _refuse_line_numbers(areas, path)
        return [rest.strip() for rest in rests]
    if not named and all(row[0].strip().isdecimal() for row in rows):
        raise InputError(
            f"{path}: several columns follow the edges, and the first holds only numbers. "
            "Put the label first, or name its column `label` in a header."
        )
    column = named[0] if named else 0
    return [row[column].strip() if column < len(row) else "" for row in rows]


def _refuse_line_numbers(areas: list[Area], path: StrPath) -> None:
    """Between spaces, a further column cannot be told from a label's second word."""
    labels = [area.label.split() for area in areas]
    end_in_numbers = all(len(words) > 1 and words[-1].isdecimal() for words in labels)
    if len(areas) < _SURELY_A_COLUMN or not end_in_numbers:
        return
    numbered_lines = {(area.top, words[-1]) for area, words in zip(areas, labels, strict=True)}
    if len(numbered_lines) == len({area.top for area in areas}) <= len(areas) / 2:
        raise InputError(
            f'{path}: every label, such as "{areas[0].label.strip()[:40]}", ends in a number '
            "that seems to be a further column. Separate the columns with tabs, or remove it."
        )


def _parse_area(text: str, place: str) -> Area | None:
    """Return an area whose label is all that follows its edges."""
    parts = _SHAPE.fullmatch(text)
    if not parts:
        return None
    area = _outline(int(parts["id"]), parts["shape"].lower(), parts["rest"])
    if not area:
        return None
    # Like a message's offset, these are subtracted from the message's time.
    times = [0 - float(offset) for offset in parts["times"].split()]
    if not times:
        return area
    start, end = times[0], times[1] if len(times) > 1 else math.inf
    if end < start:
        raise InputError(
            f'{place}: the area "{text[:80]}" ends before it starts. Times after the message are '
            "negative: 0 -500 is its first half second."
        )
    return area._replace(start=start, end=end)


def _outline(number: int, shape: str, rest: str) -> Area | None:
    if shape != "freehand":
        edges = _EDGES_AND_LABEL.fullmatch(rest)
        return _box(number, shape, edges[5] or "", edges.groups()[:4]) if edges else None
    points, end = [], 0
    while point := _POINT.match(rest, end):
        points.append((float(point[1]), float(point[2])))
        end = point.end()
    if len(points) < 3:
        return None
    xs, ys = zip(*points, strict=True)
    return Area(number, shape, rest[end:], min(xs), min(ys), max(xs), max(ys), tuple(points))


def _box(number: int, shape: str, label: str, edges: Sequence[str]) -> Area:
    x1, y1, x2, y2 = (float(edge.replace(",", ".")) for edge in edges)
    return Area(number, shape, label, min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))


def _area_in_message(message: re.Match[str], recording_path: StrPath) -> Area:
    if message["area"] is not None:
        text = (message["times"] or "") + message["area"].strip()
        if area := _parse_area(text, str(recording_path)):
            start = area.start if area.end < math.inf else -math.inf
            return area._replace(label=area.label.strip().partition("\t")[0], start=start)
        form = f"!V IAREA and then {_FORMS}"
    else:
        if area := _parse_character(message["character"]):
            return area
        form = "REGION CHAR index 1 character left top right bottom"
    raise InputError(
        f'{recording_path}: the message "{message[0][:80]}" is not an interest area. '
        f"It should be {form}. Give the study a table of boxes instead."
    )


def _parse_character(text: str) -> Area | None:
    head, *edges = text.rsplit(None, 4) or [""]
    fields = head.split(None, 2)
    if (
        len(fields) < 2
        or not fields[0].isdecimal()
        or not _EDGES_AND_LABEL.fullmatch(" ".join(edges))
    ):
        return None
    # Where the character is a space, splitting has left no field for it.
    return _box(int(fields[0]), "character", "".join(fields[2:]) or " ", edges)


def _named_file(message: re.Match[str], recording: StrPath, folder: StrPath | None) -> Path:
    """Look where a file may lie after the recording was moved. Its name alone is not enough."""
    if message["times"]:
        raise InputError(
            f'{recording}: the message "{message[0][:80]}" has two time offsets. '
            "Give the message one, and put each area's start and end in the file."
        )
    name = message["file"].strip().strip('"').replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".", "..")]
    here = Path(recording).parent
    places = [here / name, here.joinpath(*parts)]
    if folder is not None:
        # Every participant has an `aoi/IA_1.ias`, so a tail keeps the folder above that.
        tails = [parts[start:] for start in range(max(1, len(parts) - 2))]
        places += [Path(folder, *tail) for tail in tails]
    for place in places:
        if place.is_file():
            return place
    tried = ", ".join(dict.fromkeys(map(str, places)))
    raise InputError(
        f'{recording}: its interest-area file "{name}" was not found. Looked for {tried}. '
        "Copy the experiment's area files there, name their folder, or give a table of boxes."
    )


def read_areas(paths: Scanpaths, folder: StrPath | None = None) -> dict[int, pd.DataFrame]:
    """Return the interest areas of each trial that has some, by `trial_key`, for `gaze.place`.

    Parameters
    ----------
    paths : Scanpaths
        From `gaze.split_trials`.
    folder : path, optional
        A further place to look for `.ias` files, apart from the recording's own folder.

    Examples
    --------
    >>> file = "gazecoref-demo/recordings/sim01.asc"
    >>> paths = gazecoref.gaze.split_trials(gazecoref.read(file), file)
    >>> list(gazecoref.io.read_areas(paths)) == list(paths.trials.index)
    True
    """
    return areas_and_files(paths, folder)[0]


def areas_and_files(
    paths: Scanpaths, folder: StrPath | None
) -> tuple[dict[int, pd.DataFrame], list[Path]]:
    """Return what `read_areas` does, and the files that it read."""
    found: dict[int, pd.DataFrame] = {}
    read: list[Path] = []
    if paths.area_messages.empty:
        return found, read
    by_trial = {}
    for _, messages in paths.area_messages.groupby("trial_key", sort=False):
        key = int(messages["trial_key"].iloc[0])
        texts, file = tuple(messages["text"].tolist()), messages["file"].iloc[0]
        faults = Faults()
        with faults.gathering():
            areas = _fixed_areas(_without_idle_turns(texts))
            if areas is None:
                times = messages["time"].tolist()
                areas, files = areas_in_messages(
                    texts, recording_path=file, folder=folder, times=times
                )
                read += files
            if len(areas):
                found[key] = areas.copy(deep=False)
        place = paths.trials["recording"][key], paths.trials["trial"][key]
        by_trial[place] = Faults(
            {Fault(level, text.removeprefix(f"{file}: ")): None for level, text in faults.found}
        )
    tell_once_each(by_trial)
    return found, read


def _without_idle_turns(texts: Sequence[str]) -> tuple[str, ...]:
    """Leave out the page turns that no area follows, in which participants differ."""
    turns = [_PAGE_TURN.fullmatch(text) for text in texts]
    is_idle = [bool(turn and following) for turn, following in pairwise([*turns, True])]
    last_page = max((int(turn[1]) for turn in turns if turn), default=1)
    kept = (text for text, idle in zip(texts, is_idle, strict=True) if not idle)
    return *kept, f"PAGE {last_page}"


# Every participant's recording sends the same messages for a text.
@lru_cache(maxsize=1000)
def _fixed_areas(texts: tuple[str, ...]) -> pd.DataFrame | None:
    """Return the areas if they are faultless, and depend on no file and no time."""
    if any(map(NAMES_A_FILE.search, texts)):
        return None
    faults = Faults()
    with faults.gathering():
        areas, _ = areas_in_messages(texts, recording_path="")
    return None if faults.found or np.isfinite(areas["start"]).any() else areas
