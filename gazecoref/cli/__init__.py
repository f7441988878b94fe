"""The `gazecoref` command: argument parsing and printing only."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
import warnings
from concurrent.futures import BrokenExecutor
from typing import Any

import click

from gazecoref import __version__
from gazecoref.cli import commands
from gazecoref.errors import InputError, InputWarning, MissingExtraError


class _Commands(click.Group):
    """Turns bad input into one message and exit status 1."""

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Piped on Windows, output is in a code page that lacks most of the world's letters.
            sys.stdout.reconfigure(errors="backslashreplace")
        with warnings.catch_warnings():
            warnings.simplefilter("always", InputWarning)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise
            except (InputError, MissingExtraError) as error:
                raise click.ClickException(str(error)) from error
            except OSError as error:
                raise click.ClickException(_worded(error)) from error
            except EOFError as error:
                # click would take it for the user's Ctrl-D, and print only "Aborted!".
                raise click.ClickException(
                    f"A file ends too early ({error}). It is empty or was cut off: copy it again."
                ) from error
            except UnicodeEncodeError as error:
                raise click.ClickException(
                    f"{error.object[:200]!a} is not valid text. If it is a file's name that was "
                    "written in another encoding, rename the file."
                ) from error
            except BrokenExecutor as error:
                raise click.ClickException(
                    "A worker process was ended from outside, most likely because the memory ran "
                    "out. Try again with fewer --jobs."
                ) from error
            except MemoryError as error:
                raise click.ClickException(
                    "The memory ran out. Give fewer or smaller files at a time, or fewer --jobs."
                ) from error


def _worded(error: OSError) -> str:
    path = error.filename2 or error.filename
    if path is None:
        return str(error)
    if isinstance(error, FileExistsError | NotADirectoryError):
        return f"{path}: a file stands where a folder is needed. Choose another path."
    return (
        f"{path}: {error.strerror}. Check the path and its permissions, "
        "and close the file if another program has it open."
    )


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gazecoref")
def main() -> None:
    """From EyeLink recordings to an answer: do readers' look-backs help resolve coreference?

    \b
    Example:
      gazecoref demo
    """
    # Python's last search for garbage takes a third of a short command's time, for nothing.
    atexit.register(gc.freeze)
    # So would its many searches while libraries load and files are read.
    gc.set_threshold(100_000)
    if click.get_current_context().invoked_subcommand in ("run", "profile"):
        # A study's matrices are small, and idle threads would spin on the cores of `--jobs`.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


for _module in pkgutil.iter_modules(commands.__path__):
    main.add_command(importlib.import_module(f"{commands.__name__}.{_module.name}").command)
