"""Interest areas from `.ias` files and from a trial's messages."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gazecoref.errors import InputError
from gazecoref.io.source import StrPath, read_text

MAX_AREA_FILE_BYTES = 16 << 20

_NUMBER = r"[-+]?(?:\d{1,12}(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?"
# A decimal comma is accepted, but not where it may well mark thousands.
_EDGE = r"(?![1-9],\d{3}\b)[-+]?(?:\d{1,12}(?:[.,]\d*)?|\.\d+)(?:e[-+]?\d{1,2})?"
_SHAPE = re.compile(
    rf"(?:{_NUMBER}\s+){{0,2}}(RECTANGLE|ELLIPSE|FREEHAND)\s+(\d{{1,12}})(?:\.0+)?\s+(.*)",
    re.I | re.S,
)
_EDGES = re.compile(rf"({_EDGE})\s+({_EDGE})\s+({_EDGE})\s+({_EDGE})(?:\s(.*))?", re.I | re.S)
_POINT = re.compile(rf"({_NUMBER}), ?({_NUMBER})(?:\s+|$)", re.I)
_STARTS_AREA = re.compile(r"(?:\S+\s+){0,2}(?:RECTANGLE|ELLIPSE|FREEHAND)\W+\d", re.I)
_MESSAGE = re.compile(
    r"\s*(?:!V\s+IAREA\s+(?:FILE\s(?P<file>.*)|(?P<area>.*))"
    r"|REGION CHAR\s(?P<character>.*)|PAGE\s+(?P<page>\d{1,9})\s*)",
    re.I | re.S,
)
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


def read_ias(path: StrPath) -> pd.DataFrame:
    """Return the areas of an `.ias` file, in file order, with the columns of `Area`."""
    return _frame(_areas_in_file(path))


def areas_in_messages(
    texts: Sequence[str], *, recording_path: StrPath, folder: StrPath | None = None
) -> tuple[pd.DataFrame, list[Path]]:
    """Return one trial's areas, with their `page`, and the files that they came from.

    `texts` are the trial's messages without offsets. `folder` is a further place to look for
    the files that they name. An area that is sent again for the same page counts once.
    """
    placed: dict[tuple[int, Area], None] = {}
    files: dict[Path, list[Area]] = {}
    page = last_page = 1
    for message in filter(None, map(_MESSAGE.fullmatch, texts)):
        if message["page"]:
            page = int(message["page"])
            last_page = max(last_page, page)
        elif message["file"] is not None:
            file = _find_file(message["file"], Path(recording_path), folder)
            if file not in files:
                files[file] = _areas_in_file(file)
            placed.update(dict.fromkeys((page, area) for area in files[file]))
        else:
            placed[page, _area_in_message(message, recording_path)] = None
    areas = _frame(area for _, area in placed)
    areas["page"] = pd.Series([page for page, _ in placed], dtype="int64")
    if last_page > 1 and areas["page"].nunique() == 1 and areas["page"].iloc[0] == 1:
        # All pages were sent at once: each begins where the text starts again from the top.
        pages = 1 + (areas["bottom"] <= areas["top"].shift()).cumsum()
        if pages.iloc[-1] >= last_page:
            areas["page"] = pages
    return areas, list(files)


def _frame(areas: Iterable[Area]) -> pd.DataFrame:
    rows = list(areas)
    frame = pd.DataFrame(rows, columns=Area._fields)
    if rows:
        return frame
    edges = dict.fromkeys(("left", "top", "right", "bottom"), float)
    return frame.astype({"id": "int64", "shape": str, "label": str, **edges})


def _areas_in_file(path: StrPath) -> list[Area]:
    areas: list[Area] = []
    stray = None
    for number, raw in enumerate(read_text(path, limit=MAX_AREA_FILE_BYTES).split("\n"), 1):
        line = raw.strip()
        if not line or line.startswith("#"):
            continue
        if area := _parse_area(line):
            areas.append(area)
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
    return areas


def _parse_area(text: str) -> Area | None:
    start = _SHAPE.fullmatch(text)
    if not start:
        return None
    shape, number, rest = start[1].lower(), int(start[2]), start[3]
    if shape != "freehand":
        edges = _EDGES.fullmatch(rest)
        return edges and _box(number, shape, (edges[5] or "").strip(), edges.groups()[:4])
    points, end = [], 0
    while point := _POINT.match(rest, end):
        points.append((float(point[1]), float(point[2])))
        end = point.end()
    if len(points) < 3:
        return None
    xs, ys = zip(*points, strict=True)
    label = rest[end:].strip()
    return Area(number, shape, label, min(xs), min(ys), max(xs), max(ys), tuple(points))


def _box(number: int, shape: str, label: str, edges: Sequence[str]) -> Area:
    x1, y1, x2, y2 = (float(edge.replace(",", ".")) for edge in edges)
    return Area(number, shape, label, min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))


def _area_in_message(message: re.Match[str], recording_path: StrPath) -> Area:
    if message["area"] is not None:
        if area := _parse_area(message["area"].strip()):
            return area
        form = f"!V IAREA and then {_FORMS}"
    else:
        if fields := _parse_character(message["character"]):
            return fields
        form = "REGION CHAR index 1 character left top right bottom"
    raise InputError(
        f'{recording_path}: the message "{message[0][:80]}" is not an interest area. '
        f"It should be {form}. Give the study a table of boxes instead."
    )


def _parse_character(text: str) -> Area | None:
    head, *edges = text.rsplit(None, 4) or [""]
    fields = head.split(None, 2)
    if len(fields) < 2 or not fields[0].isdecimal() or not _EDGES.fullmatch(" ".join(edges)):
        return None
    # Where the character is a space, splitting has left no field for it.
    return _box(int(fields[0]), "character", "".join(fields[2:]) or " ", edges)


def _find_file(written: str, recording: Path, folder: StrPath | None) -> Path:
    """Look where a file may lie after the recording was moved. Its name alone is not enough."""
    name = written.strip().strip('"').replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".", "..")]
    here = recording.parent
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
