"""An SR Research EyeLink, through the vendor's pylink."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pygame

from gazecoref.collect.program.calibration import MENU, calibration_display
from gazecoref.collect.program.tracker import TrackerError
from gazecoref.collect.program.window import Quit, Window
from gazecoref.collect.settings import CollectSettings
from gazecoref.errors import InputError, import_extra
from gazecoref.io.output import atomic_path

# The tracker manuals' advice. pylink sends longer messages, which the tracker may cut short.
MAX_MESSAGE = 119
# So that the first and the last events of a trial are recorded whole, in ms.
MARGIN = 100
# For the Host PC to write its last messages, as in the vendor's examples.
_FLUSH = 500
_RECORDED = (
    "file_sample_data = LEFT,RIGHT,GAZE,HREF,AREA,GAZERES,STATUS,INPUT",
    "file_event_filter = LEFT,RIGHT,FIXATION,SACCADE,BLINK,MESSAGE,BUTTON,INPUT",
    "recording_parse_type = GAZE",
)


class EyeLinkTracker:
    """Connects when made. The recording lies on the Host PC until `close`."""

    def __init__(self, window: Window, settings: CollectSettings) -> None:
        self._pylink = import_extra("pylink", extra="collect", purpose="Recording with an EyeLink")
        if not hasattr(self._pylink, "EyeLink"):
            raise InputError(
                "The installed pylink is not SR Research's, but another package of that name. "
                "Uninstall it, then run: pip install sr-research-pylink"
            )
        self._window, self._settings = window, settings
        try:
            self._link = self._pylink.EyeLink(settings.address)
        except RuntimeError as error:
            raise TrackerError(
                f"No EyeLink answers at {settings.address} ({error}). Check the cable, the Host "
                "PC's program, and `address` in [collect]."
            ) from error
        # Undone from last to first, and every step is tried even if one fails.
        self._closing = ExitStack()
        self._closing.callback(self._ask, "close")
        self._display = calibration_display(self._pylink, window, self._link.exitCalibration)

    def fetch(self, host_file: str, path: Path) -> None:
        self._ask("setOfflineMode")
        pygame.time.wait(_FLUSH)
        self._ask("closeDataFile")
        with atomic_path(path) as scratch:
            if self._ask("receiveDataFile", host_file, str(scratch.absolute())) <= 0:
                raise TrackerError(f"the EyeLink did not send {host_file}")

    def open(self, host_file: str, path: Path) -> None:
        self._require("openDataFile", host_file)
        self._closing.callback(self._fetch_or_explain, host_file, path)
        self._ask("setOfflineMode")
        width, height = self._window.surface.get_size()
        screen = f"screen_pixel_coords = 0 0 {width - 1} {height - 1}"
        for command in (screen, f"calibration_type = {self._settings.calibration}", *_RECORDED):
            self._ask("sendCommand", command)
        self._pylink.openGraphicsEx(self._display)
        self._closing.callback(self._pylink.closeGraphics)

    def calibrate(self) -> None:
        self._window.write(MENU)
        self._hand_over("doTrackerSetup")

    def send(self, message: str) -> None:
        if len(message) > MAX_MESSAGE or not message.isascii():
            raise TrackerError(f"An EyeLink would garble the message {message!r}.")
        self._ask("sendMessage", message)

    def start(self, x: int, y: int) -> None:
        # Esc leads to the setup menu, after which the check is due again.
        while result := self._hand_over("doDriftCorrect", x, y, 1, 1):
            if result != self._pylink.ESC_KEY or not self._ask("isConnected"):
                raise _failure("doDriftCorrect", f"code {result}")
        self._ask("setOfflineMode")
        self._require("startRecording", 1, 1, 1, 1)
        pygame.time.wait(MARGIN)

    def follow(self, word: int) -> None:
        self._require("isRecording")

    def stop(self) -> None:
        pygame.time.wait(MARGIN)
        self._ask("stopRecording")

    def close(self) -> None:
        self._closing.close()

    def _fetch_or_explain(self, host_file: str, path: Path) -> None:
        self._window.write("Saving the recording...")
        try:
            self.fetch(host_file, path)
        except TrackerError as error:
            raise TrackerError(
                f"{path}: was not copied from the Host PC, where it is {host_file}. Check the "
                "link and run the same command again, which fetches it."
            ) from error

    def _hand_over(self, call: str, *arguments: object) -> Any:
        """Make a call during which the tracker drives the display."""
        result = self._ask(call, *arguments)
        pygame.mouse.set_visible(True)
        if self._display.quit_asked:
            raise Quit
        return result

    def _require(self, call: str, *arguments: object) -> None:
        """Make a call whose result is 0 for success."""
        if result := self._ask(call, *arguments):
            raise _failure(call, f"code {result}")

    def _ask(self, call: str, *arguments: object) -> Any:
        try:
            return getattr(self._link, call)(*arguments)
        except RuntimeError as error:
            raise _failure(call, str(error)) from error


def _failure(call: str, cause: str) -> TrackerError:
    return TrackerError(
        f"The EyeLink failed in {call} ({cause}). The answers so far are saved: check the Host "
        "PC, then run the same command to resume."
    )
