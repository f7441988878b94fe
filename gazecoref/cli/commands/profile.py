from pathlib import Path

import click

from gazecoref._util.parallel import cores
from gazecoref.cli import options
from gazecoref.cli.printing import print_result


@click.command("profile")
@click.argument("study", type=options.PATH)
@options.study_out
@options.jobs
@options.scheduler
@options.force
def command(study: Path, out: Path | None, jobs: int, scheduler: str | None, force: bool) -> None:
    """Write a study's reading measures and look-backs.

    This is the gaze half of `run`. Without `texts` in study.toml it gives the word measures of any
    reading study.

    \b
    Example:
      gazecoref profile my-study --out profiles
    """
    with cores(jobs, loading="gazecoref.study.run"):
        from gazecoref.study.run import profile

        result = profile(study, out, jobs=jobs, scheduler=scheduler, force=force)
    print_result(result)
