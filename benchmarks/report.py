"""What the report costs to write and to open, from the demo to 1,400 participants."""

import tempfile
import tracemalloc
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import gazecoref
from benchmarks.timing import SHARED, cpu_seconds, print_rows
from gazecoref.collect.demo import write_demo
from gazecoref.report.content import ReportContent
from gazecoref.report.html.page import render_report
from harness.browser import new_page

COPIES = 234  # Of the demo's 6 participants.
UNREAD = ("saccades", "words", "mentions", "answers")
DRAWN = (
    "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
)


def content_of(study: Path, out: Path) -> ReportContent:
    with mock.patch("gazecoref.study.output.write.render_report", return_value="") as render:
        gazecoref.run(study, out)
    return render.call_args.args[0]


def multiplied(content: ReportContent, copies: int) -> ReportContent:
    """Repeat every participant under new names, which is quicker than running so large a study."""
    tables = {stem: table for stem, table in content.tables.items() if stem not in UNREAD}
    tables["trial_layouts"] = content.trial_layouts
    for stem, table in tables.items():
        if "participant" in table:
            codes, names = table["participant"].factorize()
            tables[stem] = pd.concat([table] * copies, ignore_index=True).assign(
                participant=pd.Categorical.from_codes(
                    np.add.outer(len(names) * np.arange(copies), codes).ravel(),
                    [f"{copy}-{name}" for copy in range(copies) for name in names],
                )
            )
    trial_layouts = tables.pop("trial_layouts")
    return replace(content, tables=tables, trial_layouts=trial_layouts)


def measured(name: str, content: ReportContent, file: Path) -> list[object]:
    seconds = cpu_seconds(lambda: render_report(replace(content)))
    tracemalloc.start()
    size = file.write_bytes(render_report(replace(content)).encode())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    with new_page() as page:
        page.goto(file.as_uri())
        opened = page.evaluate(DRAWN) / 1000
    fixations = len(content.tables["fixations"])
    return [name, f"{fixations:,}", seconds, round(peak / 1e6), size / 1e6, opened]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        demo = content_of(write_demo(folder / "demo", samples=False), folder / "results")
        studies = {
            "Demo": demo,
            "Provo": content_of(SHARED / "studies" / "provo", folder / "provo"),
            f"Demo's tables, repeated for {6 * COPIES:,} participants": multiplied(demo, COPIES),
        }
        print_rows(
            ["Study", "Fixations", "Writing, CPU s", "Added memory, MB", "File, MB", "Opening, s"],
            [measured(name, content, folder / "report.html") for name, content in studies.items()],
        )
