from pathlib import Path

import click

from gazecoref.cli import options
from gazecoref.cli.printing import note


@click.command("init")
@click.argument("folder", metavar="DIR", type=options.PATH)
def command(folder: Path) -> None:
    """Write a commented study.toml.

    \b
    Example:
      gazecoref init my-study
    """
    from gazecoref.study.template import init

    note(f"Wrote {init(folder)}. Add texts and recordings, then run `gazecoref check`.")
