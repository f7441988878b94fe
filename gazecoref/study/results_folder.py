"""Replaces a folder's results as one set, and leaves all else in it alone.

New files are written aside. Then the old set moves out, and only then does the new set move in,
so the two never mix. A swap that was cut short is undone, at once or by the next run.
"""

import errno
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gazecoref.errors import InputError
from gazecoref.io.output import refuse_overwriting, write_text

PROVENANCE = "provenance.json"
WORK_FOLDER = ".gazecoref"
_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


def result_files(folder: Path) -> set[str]:
    """Return the names of the files that an earlier run wrote here."""
    try:
        listed = json.loads((folder / PROVENANCE).read_bytes())["result_files"]
        return {path.name for path in folder.iterdir() if path.name in listed} | {PROVENANCE}
    except (OSError, ValueError, KeyError, TypeError):
        return set()


class ResultsFolder:
    """The folder that a run writes to."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.cache = path / WORK_FOLDER / "cache"
        self._new = path / WORK_FOLDER / "new"
        self._old = path / WORK_FOLDER / "old"
        # Exists while new files are moving in, and lists them.
        self._incoming = path / WORK_FOLDER / "incoming.json"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out, and undo whatever a killed run left half done."""
        try:
            (self.path / WORK_FOLDER).mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / WORK_FOLDER / "lock").acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"{self.path}: another run is writing here. Wait for it, or choose another --out."
            ) from None
        except OSError as error:
            raise InputError(
                f"{self.path}: results cannot be written here ({error.strerror}). "
                "Choose another folder with --out."
            ) from error
        with lock:
            self._undo()
            try:
                yield
            except OSError as error:
                if error.errno not in _NO_ROOM:
                    raise
                raise OSError(
                    f"{self.path}: no room for the results ({os.strerror(error.errno)}). Earlier "
                    "ones are unchanged. Free some space, or choose another --out.",
                ) from error

    @contextmanager
    def replacing(self, inputs: Iterable[Path]) -> Iterator[Path]:
        """Yield an empty folder. If the block succeeds, its files become the results."""
        self._new.mkdir()
        try:
            yield self._new
            self._swap(inputs)
        finally:
            self._undo()

    def _swap(self, inputs: Iterable[Path]) -> None:
        old = result_files(self.path)
        new = sorted((path.name for path in self._new.iterdir()), key=PROVENANCE.__eq__)
        refuse_overwriting([self.path / name for name in {*old, *new}], inputs)
        for name in new:
            if name not in old and (self.path / name).exists():
                raise InputError(
                    f"{self.path / name}: is not an earlier result, and would be overwritten. "
                    "Move it, or choose another --out."
                )
        self._old.mkdir()
        for name in sorted(old, key=PROVENANCE.__ne__):
            (self.path / name).rename(self._old / name)
        write_text(json.dumps(new), self._incoming)
        for name in new:
            (self._new / name).rename(self.path / name)

    def _undo(self) -> None:
        """Clear the work folders; unless the last new file moved in, put the old set back."""
        finished = self._incoming.exists() and not (self._new / PROVENANCE).exists()
        if not finished:
            if self._incoming.exists():
                for name in json.loads(self._incoming.read_bytes()):
                    (self.path / Path(name).name).unlink(missing_ok=True)
                self._incoming.unlink()
            for path in self._old.glob("*"):
                path.rename(self.path / path.name)
        shutil.rmtree(self._old, ignore_errors=True)
        self._incoming.unlink(missing_ok=True)
        shutil.rmtree(self._new, ignore_errors=True)
