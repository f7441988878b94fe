"""What the participant's screen shows while the EyeLink is set up: targets and the camera image."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np
import pygame

from gazecoref.collect.program.window import Quit, Window
from gazecoref.collect.stimuli import BACKGROUND, INK

MENU = "Tracker setup\n\nEnter: camera image\nC: calibrate\nV: validate\nEsc: go on to the texts"
# The tracker places its cross hairs on this grid, whatever the size of the image.
OVERLAY_SIZE = (192, 160)
OVERLAY_COLOURS = {3: "green", 4: "red", 5: "red"}  # Pupil box, search limits, pointer.
_SPECIAL_KEYS = {
    pygame.K_UP: "CURS_UP",
    pygame.K_DOWN: "CURS_DOWN",
    pygame.K_LEFT: "CURS_LEFT",
    pygame.K_RIGHT: "CURS_RIGHT",
    pygame.K_PAGEUP: "PAGE_UP",
    pygame.K_PAGEDOWN: "PAGE_DOWN",
    pygame.K_RETURN: "ENTER_KEY",
    pygame.K_KP_ENTER: "ENTER_KEY",
    pygame.K_ESCAPE: "ESC_KEY",
}


def draw_target(window: Window, x: int, y: int) -> pygame.Rect:
    """Show a ring with a small centre to look at."""
    radius = window.surface.get_width() // 160 + 2
    ring = pygame.draw.circle(window.surface, INK, (x, y), radius)
    pygame.draw.circle(window.surface, BACKGROUND, (x, y), max(2, radius // 4))
    pygame.display.flip()
    return ring


def calibration_display(pylink: ModuleType, window: Window, leave: Callable[[], None]) -> Any:
    """Return the object for `pylink.openGraphicsEx`. `leave` makes the tracker's call return."""
    display = type("Display", (_Display, pylink.EyeLinkCustomDisplay), {})
    return display(pylink, window, leave)


class _Display:
    """The methods that pylink calls. Its own class joins as a base once pylink is imported."""

    draw_cross_hair: Callable[[], None]

    def __init__(self, pylink: ModuleType, window: Window, leave: Callable[[], None]) -> None:
        super().__init__()
        self.quit_asked = False
        self._pylink, self._window, self._leave = pylink, window, leave
        self._palette = np.zeros((1, 3), np.uint8)
        self._lines: list[Sequence[int]] = []
        self._title = ""
        height = window.surface.get_height() // 2
        self._frame = pygame.Rect(0, 0, height * OVERLAY_SIZE[0] // OVERLAY_SIZE[1], height)
        self._frame.center = window.surface.get_rect().center
        self._scale = height / OVERLAY_SIZE[1]

    def setup_cal_display(self) -> None:
        pygame.mouse.set_visible(False)
        self._window.clear()

    def exit_cal_display(self) -> None:
        pygame.mouse.set_visible(True)
        self._window.clear()

    def clear_cal_display(self) -> None:
        self._window.clear()

    erase_cal_target = record_abort_hide = clear_cal_display

    def draw_cal_target(self, x: int, y: int) -> None:
        self._window.surface.fill(BACKGROUND)
        draw_target(self._window, x, y)

    def play_beep(self, beepid: int) -> None:
        """The display is silent."""

    def alert_printf(self, msg: str) -> None:
        self._window.write(f"EyeLink: {msg}")

    def get_input_key(self) -> list[Any]:
        keys = []
        try:
            for event in self._window.events():
                if event.type == pygame.KEYDOWN and event.key in _SPECIAL_KEYS:
                    keys.append(getattr(self._pylink, _SPECIAL_KEYS[event.key]))
                elif event.type == pygame.KEYDOWN and " " <= event.unicode <= "~":
                    keys.append(ord(event.unicode[0]))
        except Quit:
            # An exception cannot pass through the vendor's C code.
            self.quit_asked = True
            self._leave()
        return [self._pylink.KeyInput(key) for key in keys]

    def get_mouse_state(self) -> tuple[tuple[int, int], int]:
        x, y = self._window.pointer
        place = round((x - self._frame.x) / self._scale), round((y - self._frame.y) / self._scale)
        return place, int(pygame.mouse.get_pressed()[0])

    def setup_image_display(self, width: int, height: int) -> int:
        self._lines = []
        return 1

    def exit_image_display(self) -> None:
        self._window.write(MENU)

    def image_title(self, title: str) -> None:
        self._title = title

    def set_image_palette(
        self, red: Sequence[int], green: Sequence[int], blue: Sequence[int]
    ) -> None:
        self._palette = np.array([list(red), list(green), list(blue)], np.uint8).T

    def draw_image_line(self, width: int, line: int, totlines: int, buff: Sequence[int]) -> None:
        self._lines[line - 1 :] = [list(buff[:width])]
        if line == totlines == len(self._lines):
            pixels = self._palette.take(np.array(self._lines).T, axis=0, mode="clip")
            image = pygame.transform.scale(pygame.surfarray.make_surface(pixels), self._frame.size)
            surface = self._window.surface
            surface.fill(BACKGROUND)
            surface.blit(image, self._frame)
            title = self._window.font(20).render(self._title, True, INK)
            surface.blit(title, title.get_rect(midtop=self._frame.move(0, 10).midbottom))
            self.draw_cross_hair()
            pygame.display.flip()

    def draw_line(self, x1: int, y1: int, x2: int, y2: int, colorindex: int) -> None:
        colour = OVERLAY_COLOURS.get(colorindex, "white")
        pygame.draw.line(self._window.surface, colour, self._place(x1, y1), self._place(x2, y2))

    def draw_lozenge(self, x: int, y: int, width: int, height: int, colorindex: int) -> None:
        outline = pygame.Rect(self._place(x, y), (width * self._scale, height * self._scale))
        colour = OVERLAY_COLOURS.get(colorindex, "white")
        pygame.draw.rect(self._window.surface, colour, outline, 1, min(outline.size) // 2)

    def _place(self, x: int, y: int) -> tuple[float, float]:
        return self._frame.x + x * self._scale, self._frame.y + y * self._scale
