"""The `gazecoref` command: argument parsing and printing only."""

import importlib
import pkgutil
import sys
import warnings
from typing import Any

import click

from gazecoref import __version__
from gazecoref.cli import commands
from gazecoref.errors import InputError, InputWarning, MissingExtraError


class _Commands(click.Group):
    """Turns bad input into one message and exit status 1."""

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("always", InputWarning)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise
            except (InputError, MissingExtraError, OSError) as error:
                raise click.ClickException(str(error)) from error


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


for _module in pkgutil.iter_modules(commands.__path__):
    main.add_command(importlib.import_module(f"{commands.__name__}.{_module.name}").command)
