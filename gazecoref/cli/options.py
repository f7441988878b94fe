"""Options that several commands share."""

from pathlib import Path

import click

# Readers report a missing input themselves, as bad input and not as a wrong call.
PATH = click.Path(path_type=Path)

jobs = click.option(
    "--jobs", type=click.IntRange(min=1), default=1, show_default=True, help="Processes to use."
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Send the work to the Dask scheduler at this address."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
study_out = click.option(
    "--out", type=PATH, metavar="DIR", help="Folder for the results. [default: STUDY/results]"
)
