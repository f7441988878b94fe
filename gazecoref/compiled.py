"""The one way in which this package compiles a loop."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, with every index checked.

    Numba caches the result beside the source or, where that is read-only, in the user's cache.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, boundscheck=True)(function))


class _CompileNotice(event.Listener):
    """Explains the pause, once per process."""

    shown = False

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("gazecoref.")
        if ours and not self.shown and sys.stderr is not None and sys.stderr.isatty():
            self.shown = True
            print("Compiling for this machine; later runs skip this step.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        """Nothing to say."""


event.register("numba:compile", _CompileNotice())
