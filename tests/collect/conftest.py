"""A scripted participant at the real window, and a fake EyeLink. No connection is opened."""

import sys

import pygame
import pytest

from tests.collect.fake_pylink import FakePylink
from tests.collect.participant import Participant


@pytest.fixture(autouse=True)
def pylink(monkeypatch):
    """Every test has the fake in place of the vendor's module, so none can dial out."""
    fake = FakePylink()
    monkeypatch.setitem(sys.modules, "pylink", fake)
    return fake


@pytest.fixture
def participant(monkeypatch):
    """Time passes only when the program waits, so a busy machine changes nothing."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    person = Participant()
    monkeypatch.setattr(pygame.time, "wait", person.wait)
    monkeypatch.setattr(pygame.time, "get_ticks", lambda: person.now)
    return person
