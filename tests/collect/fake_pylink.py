"""Stands in for the vendor's pylink, with the calls and results of its version 2.2 reference."""

import re
from pathlib import Path
from types import ModuleType


class FakePylink(ModuleType):
    ESC_KEY, ENTER_KEY = 0x1B, 0x0D
    CURS_UP, CURS_DOWN, CURS_LEFT, CURS_RIGHT = 0x4800, 0x5000, 0x4B00, 0x4D00
    PAGE_UP, PAGE_DOWN = 0x4900, 0x5100

    class EyeLinkCustomDisplay:
        def __init__(self):
            self.base_was_initialised = True

        def draw_cross_hair(self):
            self.draw_line(0, 80, 191, 80, 3)
            self.draw_lozenge(48, 40, 96, 80, 4)

    def __init__(self):
        super().__init__("pylink")
        self.calls = []
        self.host_disk = {}
        self.results = {}  # By call: what it returns or raises the next times.
        self.keys = []
        self.display = None

    def KeyInput(self, key, mod=0, state=0):
        return key

    def EyeLink(self, trackeraddress):
        self.note("EyeLink", trackeraddress)
        return _Link(self)

    def openGraphicsEx(self, display):
        assert isinstance(display, self.EyeLinkCustomDisplay)
        assert display.base_was_initialised
        assert self.display is None
        self.display = display
        self.note("openGraphicsEx")

    def closeGraphics(self):
        self.display = None
        self.note("closeGraphics")

    def note(self, name, *arguments):
        self.calls.append((name, *arguments))
        result = self.results[name].pop(0) if self.results.get(name) else 0
        if isinstance(result, Exception):
            raise result
        return result

    @property
    def messages(self):
        return [call[1] for call in self.calls if call[0] == "sendMessage"]


class _Link:
    def __init__(self, pylink):
        self._pylink, self._note = pylink, pylink.note
        self._file = None
        self._leaving = False

    def openDataFile(self, name):
        assert re.fullmatch(r"[A-Z0-9_]{1,8}\.EDF", name)
        self._file = self._pylink.host_disk[name] = []
        return self._note("openDataFile", name)

    def closeDataFile(self):
        self._file = None
        return self._note("closeDataFile")

    def receiveDataFile(self, src, dest):
        self._note("receiveDataFile", src)
        assert self._file is None
        if src not in self._pylink.host_disk:
            raise RuntimeError("no such file")
        return Path(dest).write_text("\n".join(self._pylink.host_disk[src]), encoding="ascii")

    def sendMessage(self, message_text):
        assert len(message_text) < 120
        assert not message_text[0].isdigit()
        self._note("sendMessage", message_text)
        self._file.append(message_text)

    def sendCommand(self, command_text):
        return self._note("sendCommand", command_text)

    def doTrackerSetup(self):
        self._note("doTrackerSetup")
        self._show_target_until(self._pylink.ESC_KEY, 512, 384)

    def doDriftCorrect(self, x, y, draw, allow_setup):
        result = self._note("doDriftCorrect", x, y, draw, allow_setup)
        self._show_target_until(ord(" "), x, y)
        return self._pylink.ESC_KEY if self._leaving else result

    def _show_target_until(self, key, x, y):
        display, keys = self._pylink.display, []
        display.setup_cal_display()
        display.draw_cal_target(x, y)
        while key not in keys and not self._leaving:
            keys += display.get_input_key()
        self._pylink.keys += keys
        display.erase_cal_target()
        display.exit_cal_display()

    def exitCalibration(self):
        self._leaving = True

    def startRecording(self, file_samples, file_events, link_samples, link_events):
        return self._note("startRecording", file_samples, file_events, link_samples, link_events)

    def isRecording(self):
        return self._note("isRecording")

    def isConnected(self):
        return 1

    def stopRecording(self):
        self._note("stopRecording")

    def setOfflineMode(self):
        self._note("setOfflineMode")

    def close(self):
        return self._note("close")
