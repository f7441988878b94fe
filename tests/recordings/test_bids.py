import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import gazecoref
from gazecoref import InputError, InputWarning
from tests.recordings.support import CASES, block, read_lines
from tests.support import FIXTURES, cli

SCREEN = {"screen_size": (0.53, 0.3), "screen_distance": 0.6}
SAMPLE = "1.5 2.5 3.0 ..."


def write_two_rates(folder):
    lines = [
        *("MSG 1 DISPLAY_COORDS 0 0 1279 1023", "MSG 500 TRIALID 1"),
        "MSG 500 !V TRIAL_VAR =A1 x",
        *block(f"1000 {SAMPLE}", 'MSG 1000 -4 "a\tb', "EFIX R 1000 1100 102 1 2 3", end=2000),
        *("MSG 2001 !V TRIAL_VAR duration =1+2", "MSG 2500 TRIAL_RESULT 0", "MSG 2900 TRIALID 2"),
        *block("3000 . . 0.0 ...", rate=1000, start=3000, keywords="HREF RIGHT"),
    ]
    read_lines(folder, lines)
    return folder / "made.asc"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bids")
    names = ["tracked_eye_changes", "failed_then_good_calibration", "latin1_crlf"]
    files = [*(CASES / f"{name}.asc" for name in names), FIXTURES / "edf" / "two_trials.edf"]
    gazecoref.convert([*files, write_two_rates(folder)], "bids", folder / "out", **SCREEN)
    return folder / "out"


def sidecar(path):
    return json.loads(path.read_text(encoding="utf-8"))


def table(dataset, pattern):
    (path,) = dataset.rglob(f"{pattern}.tsv.gz")
    names = sidecar(path.with_name(path.name.replace(".tsv.gz", ".json")))["Columns"]
    return pd.read_csv(path, sep="\t", names=names, na_values="n/a", keep_default_na=False)


def test_validator_passes(dataset):
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    validator = shutil.which("bids-validator-deno", path=search)

    result = subprocess.run(
        [validator, dataset], capture_output=True, encoding="utf-8", check=False
    )

    assert result.returncode == 0, result.stdout + result.stderr


def test_what_the_validator_misses(dataset):
    sidecars = list(dataset.rglob("*_physio.json"))

    assert len(sidecars) == 7
    for path in sidecars:
        physio = sidecar(path)
        events = sidecar(path.with_name(path.name.partition("_recording-")[0] + "_events.json"))
        assert "_recording-eye" in path.name
        assert physio["PhysioType"] == "eyetrack"
        units = "pixel" if physio["SampleCoordinateSystem"] == "gaze-on-screen" else "arbitrary"
        assert physio["x_coordinate"]["Units"] == physio["y_coordinate"]["Units"] == units
        assert events["StimulusPresentation"]["ScreenSize"] == [0.53, 0.3]


def test_each_eye_has_only_the_samples_of_its_own_blocks(dataset):
    left, right = (table(dataset, f"sub-trackedeyechanges*eye{n}_physio") for n in (1, 2))

    assert (len(left), len(right)) == (10, 10)
    assert left.x_coordinate.sum() + right.x_coordinate.sum() == 8912


def test_change_of_settings_starts_a_run(dataset):
    runs = [sidecar(path) for path in sorted(dataset.rglob("sub-made*_physio.json"))]

    assert [run["SamplingFrequency"] for run in runs] == [500, 1000]
    assert [run["SampleCoordinateSystem"] for run in runs] == ["gaze-on-screen", "eye-in-head"]
    assert table(dataset, "sub-made*run-2*_physio").x_coordinate.isna().tolist() == [True]


def test_times_are_in_the_units_that_the_sidecars_state(dataset):
    events = table(dataset, "sub-made*run-1*_physioevents")
    (trials,) = dataset.rglob("sub-made*run-1_events.tsv")

    assert events.query("trial_type == 'fixation'").iloc[0, :2].tolist() == [1000, 0.102]
    assert events.query("onset == 1004").message.tolist() == ['"a b']
    row = pd.read_csv(trials, sep="\t").iloc[0]
    assert (row.onset, row.duration, row.var_duration) == (-0.5, 2, "'=1+2")
    assert row["'=A1"] == "x"


def test_last_validation_gives_the_calibration_error(dataset):
    (path,) = dataset.rglob("sub-failed*_physio.json")
    line = (CASES / "failed_then_good_calibration.asc").read_text(encoding="ascii")
    mean, _, largest = line.partition("GOOD ERROR")[2].split()[:3]

    assert sidecar(path)["AverageCalibrationError"] == float(mean)
    assert sidecar(path)["MaximalCalibrationError"] == float(largest)


def test_converting_again_leaves_no_stale_run(tmp_path):
    gazecoref.convert(write_two_rates(tmp_path), "bids", tmp_path / "out", **SCREEN)
    shutil.copy(CASES / "latin1_crlf.asc", tmp_path / "made.asc")

    gazecoref.convert(tmp_path / "made.asc", "bids", tmp_path / "out", **SCREEN)

    assert [path.name for path in tmp_path.rglob("*.tsv")] == ["sub-made_task-coref_events.tsv"]


def test_another_programs_files_are_kept(tmp_path):
    theirs = tmp_path / "out" / "sub-made" / "beh" / "sub-made_task-coref_events.tsv"
    theirs.parent.mkdir(parents=True)
    theirs.write_bytes(b"theirs")

    with pytest.warns(InputWarning, match="another program's"):
        gazecoref.convert(write_two_rates(tmp_path), "bids", tmp_path / "out", **SCREEN)

    assert theirs.read_bytes() == b"theirs"


def test_screen_is_asked_for(tmp_path):
    result = cli("convert", CASES / "latin1_crlf.asc", "--to", "bids", "--out", tmp_path)

    assert result.exit_code == 2
    assert "--screen-size" in result.stderr
    with pytest.raises(InputError, match="in metres"):
        gazecoref.convert(CASES, "bids", tmp_path, screen_size=(53, 30), screen_distance=60)
