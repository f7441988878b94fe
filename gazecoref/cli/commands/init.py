from pathlib import Path

import click

from gazecoref.cli import options
from gazecoref.cli.printing import note


@click.command("init")
@click.argument("folder", metavar="DIR", type=options.PATH)
@options.force
def command(folder: Path, force: bool) -> None:
    """Write a commented study.toml.

    \b
    Example:
      gazecoref init my-study
    """
    from gazecoref.study.config.template import init

    file = init(folder, force=force)
    note(f"Wrote {file}. Add texts and recordings, then run `gazecoref check`.")
