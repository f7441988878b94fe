"""A participant's progress, on disk after every answer, so that a session can resume."""

import hashlib
import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from gazecoref.document import Document
from gazecoref.errors import InputError
from gazecoref.gaze.looks import WITHDRAWN
from gazecoref.io.source import read_text

FORMAT_VERSION = 1


class Run(NamedTuple):
    """One start of the program, and so one recording."""

    tracker: str
    number: int  # The participant's row of the Latin square.
    recording: str
    host_file: str  # The recording's name on the tracker's own computer.


class Journal:
    """A file of JSON lines that only grows."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.runs: list[Run] = []
        self.finished: set[str] = set()
        self._answers: defaultdict[str, dict[int, str]] = defaultdict(dict)
        text = read_text(path) if path.exists() else ""
        self._is_torn = bool(text) and not text.endswith("\n")
        for number, line in enumerate(text.split("\n"), 1):
            try:
                self._apply(json.loads(line))
            except (ValueError, KeyError, TypeError) as error:
                # A crash can cut an entry short, and then it never took effect.
                is_cut = isinstance(error, json.JSONDecodeError) and not line.endswith("}")
                if not is_cut:
                    raise InputError(
                        f"{path}, line {number}: is not an entry that this version of gazecoref "
                        "wrote. Restore the file, or give the participant a new id."
                    ) from error

    def answers(self, document: Document) -> dict[int, str]:
        """Return the ids given so far, unless the text or its mentions have changed since."""
        given = self._answers[_fingerprint(document)]
        return {mention: chain for mention, chain in given.items() if chain != WITHDRAWN}

    def add_run(self, run: Run) -> None:
        """Note that a recording was opened."""
        self._append(event="run", version=FORMAT_VERSION, **run._asdict())

    def add_answer(self, document: Document, mention: int, chain: str) -> None:
        """Note an id, or that one was taken back."""
        place = {"document": document.name, "text": _fingerprint(document), "mention": mention}
        self._append(event="answer", **place, chain=chain)

    def add_finished(self, document: Document) -> None:
        """Note that a document's trial is complete."""
        self._append(event="finished", document=document.name)

    def _append(self, **entry: Any) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8", newline="\n") as file:
            file.write("\n" * self._is_torn + json.dumps(entry) + "\n")
            file.flush()
            os.fsync(file.fileno())
        self._is_torn = False
        self._apply(entry)

    def _apply(self, entry: dict[str, Any]) -> None:
        if entry["event"] == "run" and entry["version"] <= FORMAT_VERSION:
            self.runs.append(Run(*(entry[field] for field in Run._fields)))
        elif entry["event"] == "answer":
            self._answers[entry["text"]][entry["mention"]] = entry["chain"]
        elif entry["event"] == "finished":
            self.finished.add(entry["document"])
        else:
            raise ValueError(entry)


def _fingerprint(document: Document) -> str:
    content = json.dumps([document.name, document.words, document.mentions])
    return hashlib.sha256(content.encode()).hexdigest()[:12]
