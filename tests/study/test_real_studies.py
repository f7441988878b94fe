"""The main job on the demo and on real recordings."""

import pandas as pd
import pytest

import gazecoref
from tests.support import SHARED, cli, needs_shared

MODELS = ["svm-rbf", "svm-linear", "naive-bayes", "mlp", "ranker"]
pytestmark = pytest.mark.filterwarnings("ignore::gazecoref.errors.InputWarning")


def run(study, out):
    done = cli("run", SHARED / "studies" / study, "--out", out)
    assert done.exit_code == 0, done.stderr
    assert all(f"{model} unpruned" in done.stdout for model in MODELS)
    return lambda stem: pd.read_csv(out / f"{stem}.csv")


def test_the_demo_prints_the_table_and_says_that_its_gaze_is_simulated(tmp_path):
    done = cli("demo", tmp_path)

    assert done.exit_code == 0
    assert "Warning" not in done.stderr
    assert "pruning by gaze (simulated gaze)" in done.stdout
    assert all(f"{model} unpruned" in done.stdout for model in MODELS)
    assert "simulated" in (tmp_path / "results" / "benchmark.tex").read_text(encoding="utf-8")


@needs_shared
def test_moby_goes_from_a_binary_edf_to_the_table(tmp_path):
    table = run("moby", tmp_path)

    assert len(table("words")) == 136
    assert table("benchmark")["delta_low"].isna().all()  # One document gives no interval.


@needs_shared
def test_provo(tmp_path):
    table = run("provo", tmp_path)

    assert (len(table("fixations")), table("quality")["participant"].nunique()) == (151_909, 84)
    assert len(table("windows")) == 84 * 222
    assert (table("benchmark").query("pruner == 'gaze'")["delta"] < 0).all()


@needs_shared
def test_oz_from_raw_positions_lands_on_its_authors_words(tmp_path):
    ours = run("oz", tmp_path)("fixations")

    theirs = pd.read_csv(SHARED / "data" / "oz" / "fixations.tsv.xz", sep="\t", quoting=3)
    both = ours.merge(theirs.dropna(subset="word_index"), on=["participant", "document", "start"])
    assert len(both) > 0.95 * len(ours)
    assert (both["word"] == both["word_index"] + 1).mean() > 0.96


def profile_of(pattern, tmp_path, settings=""):
    recordings = (SHARED / "data" / "asc" / pattern).as_posix()
    (tmp_path / "study.toml").write_text(
        f"recordings = '{recordings}'\n{settings}", encoding="utf-8"
    )
    return gazecoref.profile(tmp_path, write=False)


@needs_shared
def test_experiment_builder_recordings_need_one_line(tmp_path):
    words = profile_of("reading_eb_almadi_*", tmp_path)["words"]

    trials = words.groupby(["participant", "trial"])
    shown = [
        " ".join(trial["label"]) == " ".join(trial["item"].iloc[0].split("^"))
        for _, trial in trials
    ]
    assert shown == [True] * 48
    assert words["total_time"].notna().mean() > 0.5


@needs_shared
def test_eyetrack_recordings_need_one_line(tmp_path):
    result = profile_of("reading_eyetrack_*", tmp_path)

    used = result["quality"][result["quality"]["excluded"].isna()].set_index("participant")
    assert used.loc["reading_eyetrack_oz_multiline", "fixations"] == 128
    assert len(used.loc["reading_eyetrack_devs_left"]) == 20
    assert (
        result["words"].query("participant == 'reading_eyetrack_oz_multiline'")["line"].max() == 10
    )
