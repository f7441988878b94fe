"""The EyeLink's calls, against a fake. None of this has run on hardware."""

import sys
from itertools import groupby
from types import ModuleType

import pygame
import pytest

from gazecoref.collect.program.calibration import calibration_display
from gazecoref.collect.program.tracker import TrackerError
from gazecoref.collect.program.window import open_window
from gazecoref.collect.session import collect_annotations
from gazecoref.collect.settings import CollectSettings
from gazecoref.errors import InputError, InputWarning, MissingExtraError
from gazecoref.io.interest_areas import areas_in_messages
from tests.collect.participant import NEXT, QUIT, SCREEN, SPACE, Text, give, press

TEXT = Text("d1", "[Mara]1 said [she]1 won.")
SETTINGS = CollectSettings(address="fake-host", practice=False, break_every=1)
SET_UP = [*SPACE, *press("ESCAPE")]
CHECK = [*SPACE, 200]


def collect(folder, *texts, settings=SETTINGS, screen=SCREEN):
    documents = [text.document for text in texts or [TEXT]]
    return collect_annotations(documents, folder, "participant-07", settings, screen)


def called(pylink):
    return [name for name, _ in groupby(call[0] for call in pylink.calls)]


def test_calls_come_in_the_vendors_order(tmp_path, participant, pylink):
    participant.will(SET_UP, CHECK, TEXT.answer_all(), [300], SPACE)

    collect(tmp_path)

    assert [name for name in called(pylink) if name not in ("sendMessage", "isRecording")] == [
        *("EyeLink", "openDataFile", "setOfflineMode", "sendCommand", "openGraphicsEx"),
        *("doTrackerSetup", "doDriftCorrect", "setOfflineMode", "startRecording", "stopRecording"),
        *("closeGraphics", "setOfflineMode", "closeDataFile", "receiveDataFile", "close"),
    ]
    assert ("EyeLink", "fake-host") in pylink.calls
    assert ("sendCommand", "screen_pixel_coords = 0 0 1023 767") in pylink.calls
    assert ("doDriftCorrect", 80, 248, 1, 1) in pylink.calls
    recording = tmp_path / "recordings" / "participant-07_01.edf"
    messages = recording.read_text(encoding="ascii").split("\n")
    variables = [f"!V TRIAL_VAR {text}" for text in ("document d1", "position 1", "restored 0")]
    assert [text for text in messages if "sessions/pages" not in text] == [
        *("DISPLAY_COORDS 0 0 1023 767", "GAZECOREF PARTICIPANT participant-07"),
        *("TRIALID 1", *variables, "PAGE 1"),
        *("PAGE 1", "SYNCTIME", "ANNOTATE m1 1", "ANNOTATE m2 1", *variables, "TRIAL_RESULT 0"),
    ]
    areas, _ = areas_in_messages(messages, recording_path=recording)
    assert areas["label"].tolist() == ["Mara", "said", "she", "won."]


def test_escape_repeats_the_drift_check_and_a_break_recalibrates(tmp_path, participant, pylink):
    other = Text("d2", "[Tom]1 said [he]1 lost.")
    pylink.results["doDriftCorrect"] = [27]
    participant.will(
        *(SET_UP, SPACE, CHECK, TEXT.answer_all(), [300]),
        *(SET_UP, CHECK, other.answer_all(), [300], SPACE),
    )

    collect(tmp_path, TEXT, other)

    steps = [call[0] for call in pylink.calls if call[0].startswith(("do", "start"))]
    set_up, check, record = "doTrackerSetup", "doDriftCorrect", "startRecording"
    assert steps == [set_up, check, check, record, set_up, check, record]


def test_an_abort_at_the_host_saves_the_file_and_the_answers(tmp_path, participant, pylink):
    abort = [lambda: pylink.results.update(isRecording=[3])]
    participant.will(SET_UP, CHECK, NEXT, give(4), abort)

    with pytest.raises(TrackerError, match="same command to resume"):
        collect(tmp_path)

    assert pylink.messages[-2:] == ["ANNOTATE m1 4", "TRIAL_RESULT 3"]
    assert called(pylink)[-3:] == ["closeDataFile", "receiveDataFile", "close"]
    pylink.calls.clear()
    participant.will(SET_UP, CHECK, NEXT, give(4), QUIT)
    collect(tmp_path)
    assert pylink.calls.index(("sendMessage", "ANNOTATE m1 4")) < pylink.calls.index(
        ("startRecording", 1, 1, 1, 1)
    )
    assert "ANNOTATE m2 4" in pylink.messages
    assert len(pylink.host_disk) == 2


def test_a_file_left_on_the_host_is_fetched_by_the_next_run(tmp_path, participant, pylink):
    pylink.results["receiveDataFile"] = [RuntimeError("link lost")] * 2
    participant.will(SET_UP, CHECK, TEXT.answer_all())
    with pytest.raises(TrackerError, match=r"not copied from the Host PC, where it is G\w+\.EDF"):
        collect(tmp_path)
    assert pylink.calls[-1] == ("close",)
    with pytest.warns(InputWarning, match="could not be fetched"):
        collect(tmp_path)
    assert not list(tmp_path.glob("recordings/*"))

    collect(tmp_path)

    (file,) = tmp_path.glob("recordings/*")
    assert file.read_text(encoding="ascii").endswith("TRIAL_RESULT 0")


def test_quitting_during_calibration_leaves_the_trackers_call(tmp_path, participant, pylink):
    participant.will(SPACE, press("c"), press("UP"), press("LSHIFT"), press("RETURN"), QUIT)

    assert not collect(tmp_path)["finished"].any()

    assert pylink.keys == [ord("c"), 0x4800, 0x0D]
    assert "doDriftCorrect" not in called(pylink)
    assert pylink.calls[-1] == ("close",)


@pytest.mark.parametrize("address", [None, "", " "])
def test_nothing_is_dialled_without_an_address(tmp_path, pylink, address):
    with pytest.raises(InputError, match="Set `address`"):
        collect(tmp_path, settings=CollectSettings(address=address))
    assert not pylink.calls


def test_a_screen_of_another_size_is_refused(tmp_path, participant, pylink):
    with pytest.raises(InputError, match="screen has 1024 x 768 pixels, the pages 1920 x 1080"):
        collect(tmp_path, screen=None)
    assert not pylink.calls


def test_an_absent_tracker_leaves_no_trace(tmp_path, participant, pylink):
    pylink.results["EyeLink"] = [RuntimeError("Could not connect")]
    with pytest.raises(TrackerError, match="No EyeLink answers at fake-host"):
        collect(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("module", "error"), [(None, MissingExtraError), (ModuleType("pylink"), InputError)]
)
def test_a_missing_or_unrelated_pylink_is_named(tmp_path, participant, monkeypatch, module, error):
    monkeypatch.setitem(sys.modules, "pylink", module)
    with pytest.raises(error, match="pip install"):
        collect(tmp_path)


def test_the_display_draws_targets_and_the_camera_image(participant, pylink):
    with open_window(SCREEN, SETTINGS) as window:
        display = calibration_display(pylink, window, lambda: None)
        display.draw_cal_target(100, 200)
        assert window.surface.get_at((105, 200)) == pygame.Color("black")
        assert window.surface.get_at((100, 200)) != pygame.Color("black")

        assert display.setup_image_display(4, 2) == 1
        display.set_image_palette([10, 200], [20, 0], [30, 0])
        display.image_title("Pupil 90")
        for line, pixels in [(1, [1, 0, 0, 0]), (2, [0, 0, 0, 0])] * 2:
            display.draw_image_line(4, line, 2, pixels)

        # The image is 460 x 384 in the middle of the screen, so it starts at (282, 192).
        assert window.surface.get_at((300, 200))[:3] == (200, 0, 0)
        assert window.surface.get_at((300, 560))[:3] == (10, 20, 30)
        assert window.surface.get_at((512, 384)) == pygame.Color("green")
        window.pointer = 512, 384
        assert display.get_mouse_state() == ((96, 80), 0)
