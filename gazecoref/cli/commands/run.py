from pathlib import Path

import click

from gazecoref._util.parallel import cores
from gazecoref.cli import options
from gazecoref.cli.printing import print_result


@click.command("run")
@click.argument("study", type=options.PATH)
@options.study_out
@options.jobs
@options.scheduler
@options.force
def command(study: Path, out: Path | None, jobs: int, scheduler: str | None, force: bool) -> None:
    """Run a study: gaze profiles, the benchmark and the report.

    STUDY is a folder with a study.toml. A second run redoes only what changed.

    \b
    Example:
      gazecoref run my-study --jobs 4
    """
    with cores(jobs, loading="gazecoref.study.run"):
        from gazecoref.study.run import run

        result = run(study, out, jobs=jobs, scheduler=scheduler, force=force)
    print_result(result)
