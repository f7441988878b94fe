"""The one way in which this package compiles a loop."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, with every index checked.

    The result is cached beside the source or, where that is read-only, in the user's cache.
    """
    dispatcher: Any = numba.njit(nogil=True, boundscheck=True)(function)
    with suppress(RuntimeError):  # No folder can be written to, so every run compiles.
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own method first imports the whole compiler and SciPy, which doubles start-up."""
        rtsys.initialize(target_context)
        with suppress(OSError):  # Another user's cache may be unreadable.
            return self._load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        """A full disk is no reason to stop."""
        with suppress(OSError):
            super().save_overload(sig, data)


class _CompileNotice(event.Listener):
    """Explains the pause, once per process."""

    shown = False

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("gazecoref.")
        # A progress bar puts its own stream, which is no terminal, in the place of sys.stderr.
        if ours and not self.shown and sys.__stderr__ is not None and sys.__stderr__.isatty():
            self.shown = True
            print("Compiling for this machine; later runs skip this step.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        """Nothing to say."""


event.register("numba:compile", _CompileNotice())
