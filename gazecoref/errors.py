"""The errors and warnings that users see."""

import importlib
import inspect
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message names the file, the place, the cause and the fix.

    Examples
    --------
    >>> gazecoref.read("missing.edf")
    Traceback (most recent call last):
    gazecoref.errors.InputError: missing.edf: ...
    """


class InputWarning(UserWarning):
    """Input that was read, but with something lost or doubtful. The message says what.

    Examples
    --------
    To stop on such input instead:

    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", gazecoref.InputWarning)
    ...     recording = gazecoref.read("gazecoref-demo/recordings/sim01.asc", samples=False)
    """


class MissingExtraError(ImportError):
    """An optional dependency is needed and is not installed."""


# Each thread has its own value, whereas the filters of `warnings` belong to the whole process.
_held: ContextVar[list[str] | None] = ContextVar("held_warnings", default=None)


def warn(message: str) -> None:
    """Give an InputWarning that points at the line from which the package was called."""
    held = _held.get()
    if held is not None:
        held.append(message)
        return
    stack = traceback.walk_stack(inspect.currentframe())
    modules = [frame.f_globals.get("__name__", "") for frame, _ in stack]
    depth = max(level for level, name in enumerate(modules, 1) if name.startswith("gazecoref."))
    depth += modules[depth : depth + 1] == ["contextlib"]  # The call's own progress decorator.
    warnings.warn(message, InputWarning, stacklevel=depth + 1)


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Keep back what a block says through `warn`, in this thread, and list the messages."""
    messages: list[str] = []
    token = _held.set(messages)
    try:
        yield messages
    finally:
        _held.reset(token)


def import_extra(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {module}, which could not be imported ({error}). "
            f'Install gazecoref with the extra [{extra}]; in a clone: pip install ".[{extra}]"'
        ) from error
