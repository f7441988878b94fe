"""Tables and notes on the terminal."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd


def note(message: str) -> None:
    """Say something that is not a result."""
    click.echo(message, err=True)


def print_table(table: "pd.DataFrame", title: str | None = None, *, decimals: int = 2) -> None:
    """Print a table whole: a narrow terminal wraps it, and never cuts a number short."""
    if title:
        click.secho(title, bold=True)
    click.echo(table.to_string(index=False, na_rep="-", float_format=f"{{:.{decimals}f}}".format))
