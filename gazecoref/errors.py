"""The errors and warnings that users see."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message names the file, the place, the cause and the fix."""


class InputWarning(UserWarning):
    """Input that was read, but with something lost or doubtful. The message says what."""


class MissingExtraError(ImportError):
    """An optional dependency is needed and is not installed."""


def import_extra(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {module}, which could not be imported ({error}). "
            f'Install gazecoref with the extra [{extra}]; in a clone: pip install ".[{extra}]"'
        ) from error
