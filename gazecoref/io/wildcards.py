"""Expands wildcards in one way on every system, whether or not a shell would."""

import glob
import os
import re
from pathlib import Path
from unicodedata import normalize

_SYSTEM_NAMES = re.compile(r"~\$|thumbs\.db$|desktop\.ini$|__MACOSX$", re.IGNORECASE)


def natural_order(path: Path) -> list[str | int]:
    """Sort key that puts `P2` before `P10`."""
    parts = re.split(r"([0-9]+)", path.as_posix().casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def matches(folder: Path, pattern: str) -> list[Path]:
    """Return what a pattern matches from a folder, in any letter case, without hidden files."""
    found = (_matches(folder, spelling) for spelling in spellings(pattern))
    return next(filter(None, found), [])


def spellings(path: str) -> list[str]:
    """Return a path as written, then with its accents as macOS or other systems store them."""
    path = Path(os.path.expanduser(path)).as_posix()  # noqa: PTH111 (pathlib's raises for `~name`)
    return list(dict.fromkeys([path, normalize("NFC", path), normalize("NFD", path)]))


def _matches(folder: Path, pattern: str) -> list[Path]:
    if os.path.lexists(folder / pattern):
        return [folder / pattern]
    # Unlike Path.glob, this takes absolute patterns and leaves hidden files out.
    names = glob.glob(_in_any_case(pattern), root_dir=folder, recursive=True)  # noqa: PTH207
    paths = (folder / name for name in names)
    return sorted((path for path in paths if not _SYSTEM_NAMES.match(path.name)), key=natural_order)


def _in_any_case(pattern: str) -> str:
    """Make the file name match as it does on Windows, so that `*.edf` finds `P1.EDF`."""
    folder, slash, name = pattern.rpartition("/")
    either = re.sub(
        r"\[[^\]]+\]|([A-Za-z])",
        lambda part: f"[{part[1].lower()}{part[1].upper()}]" if part[1] else part[0],
        name,
    )
    return folder + slash + either
