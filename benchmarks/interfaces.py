"""Every command and public function, small and large: python -m benchmarks.interfaces [NAME ...].

A command is timed as a whole process, and a function after a first call on the small input.
`--list` only names what is timed and what is left out.
"""

import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from operator import attrgetter
from pathlib import Path

from matplotlib import pyplot

import gazecoref
from benchmarks.interface_inputs import SIZES, STORY, Inputs, both_sizes
from benchmarks.timing import ROOT, cpu_seconds, print_rows, process_usage
from gazecoref import gaze, io

Arguments = tuple[tuple[object, ...], dict[str, object]]

LEFT_OUT = {
    "gazecoref collect": "runs for as long as a person takes",
    "collect_annotations": "runs for as long as a person takes",
    "io.assumed_encoding": "only sets a variable",
    "io.edf.is_edf": "only looks at a file's first bytes",
    "io.edf.read_edf_recording": "is what `read` calls",
    "io.edf.write_asc": "is what `convert --to asc` calls",
    "gaze.measures.region_measures": "is what `gaze.word_measures` calls",
    "collect.demo.demo_documents": "only calls `read_documents`",
}
ONE_SIZE = {
    "--help",
    "init",
    "demo",
    "load_model",
    "plot.chance_of_carries",
    "plot.expected_change",
    "plot.cost_by_ambiguity",
    "plot.cost_by_assignment",
}
COMMANDS: dict[str, Callable[[Inputs], list[object]]] = {
    "--help": lambda i: [],
    "init": lambda i: [i.new()],
    "demo": lambda i: [i.new()],
    "inspect": lambda i: [i.recording],
    "convert --to parquet": lambda i: [i.recording, "--out", i.new()],
    "convert --to csv": lambda i: [i.recording, "--out", i.new()],
    "convert --to asc": lambda i: [i.recording, "--out", i.new()],
    "prepare": lambda i: [i.story, "--out", i.new()],
    "resolve": lambda i: [i.texts, "--out", i.new()],
    "resolve --find-mentions": lambda i: [i.texts, "--out", i.new()],
    "resolve --model neural": lambda i: [i.unrecorded / "texts", "--out", i.new()],
    "score": lambda i: [i.texts, i.texts],
    "train": lambda i: [i.corpus, "--out", i.new(".npz")],
    "pronouns": lambda i: [i.texts, "--out", i.new(".csv")],
    "explain": lambda i: [i.texts, "--document", i.pronoun[0], "--mention", i.pronoun[1]],
    "items": lambda i: [i.items],
    "surprisal": lambda i: [i.unrecorded / "texts", "--out", i.new(".csv")],
    "plan": lambda i: [i.study, "--out", i.new(), *(f"--{k}={v}" for k, v in i.design.items())],
    "stimuli": lambda i: [i.unrecorded],
    "check": lambda i: [i.study],
    "profile": lambda i: [i.study, "--out", i.new()],
    "run": lambda i: [i.study, "--out", i.new()],
    "reading-times": lambda i: [i.result.folder],
}


def given(*arguments: object, **keywords: object) -> Arguments:
    return arguments, keywords


# A command and its call share a row of the table. These pairs differ in name.
CALL_OF_COMMAND = {
    "convert --to parquet": "convert",
    "explain": "explain_pronoun",
    "items": "run_items",
    "reading-times": "reading_times",
}
CALLS: dict[str, Callable[[Inputs], Arguments]] = {
    "init": lambda i: given(i.new()),
    "demo": lambda i: given(i.new()),
    "inspect": lambda i: given(i.recording),
    "convert": lambda i: given(i.recording, "parquet", i.new()),
    "prepare": lambda i: given(i.story, i.new()),
    "resolve": lambda i: given(i.texts),
    "score": lambda i: given(i.texts, i.texts),
    "train": lambda i: given(i.corpus),
    "pronouns": lambda i: given(i.texts),
    "explain_pronoun": lambda i: given(i.texts, i.pronoun[1], document=i.pronoun[0]),
    "run_items": lambda i: given(i.items),
    "surprisal": lambda i: given(i.short_texts),
    "plan": lambda i: given(i.study, i.new(), **i.design),
    "stimuli": lambda i: given(i.unrecorded),
    "check": lambda i: given(i.study),
    "profile": lambda i: given(i.study, i.new()),
    "run": lambda i: given(i.study, i.new()),
    "reading_times": lambda i: given(i.result),
    # Those without a command.
    "read": lambda i: given(i.recording),
    "detect_events": lambda i: given(gazecoref.read(i.recording)),
    "assign_lines": lambda i: given(i.rereading[["x", "y"]], i.first_page),
    "read_ias": lambda i: given(i.area_file),
    "read_documents": lambda i: given(i.texts),
    "document_from_text": lambda i: given(STORY * i.copies),
    "load_model": lambda i: given(ROOT / "gazecoref/weights/ranker.npz"),
    "analyse_pronouns": lambda i: given(i.texts),
    "io.pyedfread.read_edf": lambda i: given(i.recording),
    "io.read_areas": lambda i: given(i.recorded),
    "io.read_box_table": lambda i: given(i.written("boxes.csv", i.boxes)),
    "io.read_corrections": lambda i: given(i.correction_file),
    "io.read_fixation_table": lambda i: given(i.fixation_file),
    "io.read_items": lambda i: given(i.items),
    "io.read_region_table": lambda i: given(i.written("regions.csv", i.regions)),
    "gaze.split_trials": lambda i: given(i.recordings[0]),
    "gaze.trials_from_table": lambda i: given(io.read_fixation_table(i.fixation_file)),
    "gaze.place": lambda i: given(i.recorded, areas=io.read_areas(i.recorded)),
    "gaze.set_line": lambda i: given(i.placed, i.placed.trials.index[0], fixation=5, line=2),
    "gaze.correct": lambda i: given(i.placed, io.read_corrections(i.correction_file)),
    "gaze.clean": lambda i: given(i.placed, min_duration=80),
    "gaze.choose_trials": lambda i: given(i.placed, i.study_texts),
    "gaze.exclude": lambda i: given(i.cleaned, max_off_text=0.5),
    "gaze.match_items": lambda i: given(i.item_trials, io.read_items(i.items)),
    "gaze.match_texts": lambda i: given(i.cleaned, i.study_texts),
    "gaze.textmap.map_text": lambda i: given(i.documents[0]),
    "gaze.quality_table": lambda i: given(i.cleaned),
    "gaze.fixation_table": lambda i: given(i.cleaned, i.study_texts),
    "gaze.saccade_table": lambda i: given(i.cleaned, i.study_texts),
    "gaze.word_measures": lambda i: given(i.cleaned, i.study_texts),
    "gaze.mention_measures": lambda i: given(i.cleaned, i.study_texts),
    "gaze.measure_regions": lambda i: given(i.cleaned, i.regions, i.study_texts),
    "gaze.region_looks": lambda i: given(i.cleaned, i.regions, i.study_texts),
    "gaze.condition_means": lambda i: given(i.region_measures),
    "gaze.find_looks": lambda i: given(i.cleaned, i.study_texts),
    "coref.resolve_documents": lambda i: given(i.documents, gazecoref.load_model("ranker")),
    "coref.annotator_chains": lambda i: given(i.study_texts, i.looks.answers),
    "coref.majority_chains": lambda i: given(i.study_texts, i.looks.answers),
    "coref.chain_agreement": lambda i: given(i.study_texts, i.looks.answers),
    "coref.outside.read_pair_scores": lambda i: given(i.pair_scores),
    "coref.outside.read_predicted_chains": lambda i: given(i.texts),
    "analysis.transitions": lambda i: given(i.looks.profiles, i.study_texts),
    "analysis.summarise": lambda i: given(i.study_texts, i.looks),
    "analysis.verdict": lambda i: given(i.study_texts, i.looks),
    "analysis.benchmark": lambda i: given(i.study_texts, i.looks, [gazecoref.load_model("ranker")]),
    "collect.demo.write_demo": lambda i: given(i.new(), i.participants),
    "collect.simulation.simulate_scanpaths": lambda i: given(
        i.short_texts, i.text_maps, i.participants
    ),
    "collect.simulation.render_trial": lambda i: given(
        i.rereading[["start", "word"]], i.first_page
    ),
    "plot.regressions_by_position": lambda i: given(i.result),
    "plot.regressions_by_distance": lambda i: given(i.result),
    "plot.gains": lambda i: given(i.result),
    "plot.annotator_curve": lambda i: given(i.result),
    "plot.transition_matrix": lambda i: given(i.result, "d01"),
    "plot.candidates": lambda i: given(i.result, "d01", 10),
    "plot.scanpath": lambda i: given(i.result, "sim01", "d01"),
    "plot.condition_means": lambda i: given(
        {"conditions": gaze.condition_means(i.region_measures), "quality": i.result["quality"]}
    ),
    "plot.cost_by_ambiguity": lambda i: given(i.experiment),
    "plot.cost_by_assignment": lambda i: given(i.experiment),
    "plot.chance_of_carries": lambda i: given(i.planned),
    "plot.expected_change": lambda i: given(i.planned),
}


def time_call(name: str, inputs: Inputs) -> float:
    arguments, keywords = CALLS[name](inputs)
    seconds = cpu_seconds(partial(attrgetter(name)(gazecoref), *arguments, **keywords), 1)
    pyplot.close("all")
    shutil.rmtree(inputs.folder / "out", ignore_errors=True)
    return seconds


def time_command(name: str, inputs: Inputs) -> tuple[float, float]:
    """Return the CPU seconds and the peak megabytes."""
    # A neural model keeps what it has encoded, and the first time is what is timed.
    os.environ["HF_ASSETS_CACHE"] = str(inputs.new())
    used = process_usage(sys.executable, "-m", "gazecoref", *name.split(), *COMMANDS[name](inputs))
    shutil.rmtree(inputs.folder / "out", ignore_errors=True)
    return used.cpu_seconds, used.peak_megabytes


def shown(times: list[float]) -> list[str]:
    """Return the cells for the small and the large input, with two digits that count."""
    cells = ["< 0.001" if time < 0.001 else f"{float(f'{time:.2g}'):g}" for time in times]
    return [*cells, "", ""][:2]


def measure(names: list[str], small: Inputs, large: Inputs) -> None:
    def sizes(name: str) -> list[Inputs]:
        return [small] if name in ONE_SIZE else [small, large]

    def chosen(name: str) -> bool:
        return not names or not {name.split()[0], name.partition(".")[0]}.isdisjoint(names)

    # Calls come first, so that the commands find their loops compiled.
    calls = {}
    for name in filter(chosen, CALLS):
        time_call(name, small)
        calls[name] = [time_call(name, inputs) for inputs in sizes(name)]
    rows = []
    for name in filter(chosen, COMMANDS):
        times, peaks = zip(*(time_command(name, inputs) for inputs in sizes(name)), strict=True)
        call = calls.pop(CALL_OF_COMMAND.get(name, name), [])
        rows.append([f"`{name}`", *shown(times), f"{peaks[-1]:,.0f}", *shown(call)])
    print(f"CPU seconds.\n{SIZES}\n")
    print_rows(["Command", "Small", "Large", "Peak MB", "Its call, small", "Large"], rows)

    others = [[f"`{name}`", *shown(times)] for name, times in calls.items()]
    half = (len(others) + 1) // 2
    side_by_side = zip_longest(others[:half], others[half:], fillvalue=["", "", ""])
    print_rows(["Call", "Small", "Large"] * 2, [left + right for left, right in side_by_side])


def main(names: list[str]) -> None:
    if names == ["--list"]:
        print(*(f"gazecoref {name}" for name in COMMANDS), *CALLS, sep="\n")
        print(*(f"{name} is not timed: it {why}." for name, why in LEFT_OUT.items()), sep="\n")
        return
    warnings.simplefilter("ignore")
    pyplot.switch_backend("agg")
    with tempfile.TemporaryDirectory() as scratch:
        measure(names, *both_sizes(Path(scratch)))


if __name__ == "__main__":
    main(sys.argv[1:])
