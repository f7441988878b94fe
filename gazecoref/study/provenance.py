"""What a reader needs in order to get the same numbers again."""

import os
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import gazecoref
from gazecoref.study.cache import code_hash, library_versions
from gazecoref.study.loading import LoadedStudy
from gazecoref.study.result import StudyResult


def provenance(
    command: str, loaded: LoadedStudy, result: StudyResult, files: Sequence[str]
) -> dict[str, Any]:
    """Return the content of provenance.json."""
    return {
        "format_version": 1,
        "command": command,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "source": result.source,
        "versions": {
            "gazecoref": gazecoref.__version__,
            "gazecoref_sha256": code_hash(),
            "python": platform.python_version(),
            **library_versions(),
        },
        "settings": loaded.study.settings.model_dump(mode="json"),
        "inputs": {
            _relative(path, loaded.study.folder): sha for path, sha in loaded.hashes.items()
        },
        "warnings": result.warnings,
        "findings": result.findings,
        "result_files": sorted(files),
    }


def _relative(path: str, folder: Path) -> str:
    """Results get published, and should not tell where on whose machine the study lay."""
    try:
        return Path(os.path.relpath(Path(path).resolve(), folder.resolve())).as_posix()
    except ValueError:  # On another Windows drive.
        return Path(path).name
