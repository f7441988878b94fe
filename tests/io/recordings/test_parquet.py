from dataclasses import replace

import pandas as pd
import pyarrow.parquet as pq
import pytest

from gazecoref import InputError, InputWarning
from gazecoref.core.recording import DERIVED_TABLES, STORED_TABLES
from gazecoref.io import parquet
from gazecoref.io.recordings import is_recording, read
from tests.io.recordings.support import CASES, assert_same_tables, read_quietly
from tests.support import FIXTURES, SHARED, needs_shared

EDF = FIXTURES / "edf" / "two_trials.edf"
REAL = ["asc/bino500_vel_res_input_crlf.asc.xz", "asc/calibration_only.asc.xz"]
REAL += ["asc/samples_only_bino.asc.xz", "edf/remote_right_500.edf"]


@pytest.fixture
def stored(tmp_path):
    parquet.write_parquet(read(EDF), tmp_path / "a")
    return tmp_path / "a"


@pytest.mark.parametrize(
    "path",
    [
        EDF,
        *(CASES / f"{name}.asc" for name in ("latin1_crlf", "failed_then_good_calibration")),
        *(pytest.param(SHARED / "data" / name, marks=needs_shared) for name in REAL),
    ],
    ids=lambda path: path.name,
)
def test_recording_comes_back_unchanged(tmp_path, path):
    original = read_quietly(path)

    parquet.write_parquet(original, tmp_path / "a")
    again = read_quietly(tmp_path / "a")

    assert_same_tables(again, original, STORED_TABLES + DERIVED_TABLES)
    assert again.metadata == original.metadata


def test_samples_can_be_left_out(stored):
    assert_same_tables(read(stored, samples=False), read(EDF, samples=False))


@pytest.mark.parametrize("name", STORED_TABLES + DERIVED_TABLES)
def test_each_file_is_an_ordinary_table(stored, name):
    pd.testing.assert_frame_equal(
        pd.read_parquet(stored / f"{name}.parquet"), getattr(read(EDF), name)
    )


def test_missing_values_are_null(stored):
    # Each trial's blink lasts 30 ms, at 500 Hz.
    assert pq.read_table(stored / "samples.parquet")["x_left"].null_count == 30


def test_any_of_its_tables_names_the_recording(stored):
    assert_same_tables(read(stored / "fixations.parquet"), read(EDF))


@pytest.mark.parametrize("name", ["samples", "fixations"])
def test_missing_changed_or_foreign_table_is_noticed(stored, tmp_path, name):
    file = stored / f"{name}.parquet"
    pd.read_parquet(file).to_parquet(file)
    with pytest.raises(InputError, match="was changed"):
        read(stored)

    parquet.write_parquet(read(CASES / "latin1_crlf.asc"), tmp_path / "other")
    (tmp_path / "other" / file.name).replace(file)
    with pytest.raises(InputError, match="another conversion"):
        read(stored)

    file.unlink()
    with pytest.raises(InputError, match=f"{file.name}: is damaged or missing"):
        read(stored)


def test_losses_of_the_original_are_told_again(tmp_path):
    parquet.write_parquet(read_quietly(CASES / "tracker_lost_messages.asc"), tmp_path / "a")

    with pytest.warns(InputWarning, match="tracker_lost_messages.asc: the tracker reports"):
        read(tmp_path / "a")


def test_version_1_file_still_opens():
    recording = read(FIXTURES / "parquet" / "version_1")

    assert recording.samples.x_right.sum() == 2456
    assert recording.fixations.start.tolist() == [5000, 5012]
    assert recording.messages.text.str.endswith("Größe").sum() == 1
    assert recording.metadata["screen"] == (1280, 1024)


def test_later_version_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(parquet, "FORMAT_VERSION", 2)
        parquet.write_parquet(read(EDF), tmp_path / "a")

    with pytest.raises(InputError, match=r"version 2.*Update gazecoref"):
        read(tmp_path / "a")


def test_other_parquet_table_is_no_recording(tmp_path, stored):
    pd.DataFrame({"x": [1]}).to_parquet(tmp_path / "table.parquet")

    assert is_recording(stored)
    assert not is_recording(tmp_path / "table.parquet")
    with pytest.raises(InputError, match="is not a recording"):
        read(tmp_path / "table.parquet")


def test_changed_byte_in_the_data_is_noticed(stored):
    content = bytearray((stored / "samples.parquet").read_bytes())
    content[100] ^= 1
    (stored / "samples.parquet").write_bytes(content)

    with pytest.raises(InputError, match="is damaged"):
        read(stored)


@pytest.mark.parametrize(
    ("value", "kind"), [("reading", "str"), ("reading", "category"), (None, "Int64")]
)
def test_an_added_column_of_samples_comes_back_whole(tmp_path, value, kind):
    recording = read(EDF)
    samples = recording.samples.assign(phase=value).astype({"phase": kind})

    parquet.write_parquet(replace(recording, samples=samples), tmp_path / "a")

    pd.testing.assert_frame_equal(read(tmp_path / "a").samples, samples)
