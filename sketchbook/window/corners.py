"""Fits the picture to a crooked wall: four corners that are dragged in the window."""

import math
from collections.abc import Callable
from typing import Any, cast

from sketchbook.errors import SketchbookError
from sketchbook.events import PlaceCorners
from sketchbook.ports import Wall
from sketchbook.storage import corner_files
from sketchbook.storage.corner_files import Place, Quad
from sketchbook.window import hud
from sketchbook.window.screen import Fit

Size = tuple[int, int]
HANDLE = 28
HINT = "Drag a corner.  Arrows nudge it, n picks the next, backspace resets, and w ends."
_NUDGES = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


class Corners:
    """Every change is saved at once. `quad` is None while the picture is straight."""

    def __init__(
        self,
        name: str | None,
        picture: Size,
        window: Callable[[], Size],
        tell: Callable[[str], None],
    ) -> None:
        self._window = window
        self.quad = corner_files.load(name) if name is not None else None
        self.editing = name is not None and not self.quad
        self._name, self._picture, self._tell = name, picture, tell
        self._picked, self._grip = 0, (0.0, 0.0)
        if self.editing:
            known = ", ".join(corner_files.names())
            tell(f"The corners {name!r} are new." + f" Those saved are: {known}." * bool(known))

    def wall(self) -> Wall:
        return Wall(self.quad or self._straight(self._window()), self._window())

    def place(self, wish: PlaceCorners) -> None:
        """For the desk."""
        if wish.corners is None:
            self.quad = self._straight(self._window()) if self.quad else None
        elif corner_files.is_sound(quad := cast(Quad, wish.corners)):
            self.quad = quad
        if wish.save:
            self.save()

    def press(self, mouse: Place, window: Size) -> None:
        """Takes the nearest corner from anywhere, as it may lie outside the window."""
        places = self._in_pixels(window)
        self._picked = min(range(4), key=lambda n: math.dist(places[n], mouse))
        self._grip = places[self._picked][0] - mouse[0], places[self._picked][1] - mouse[1]

    def drag(self, mouse: Place, window: Size) -> None:
        self._move((mouse[0] + self._grip[0], mouse[1] + self._grip[1]), window)

    def answers(self, key: str, window: Size) -> bool:
        """Whether the key was one for the corners."""
        if key in _NUDGES:
            x, y = self._in_pixels(window)[self._picked]
            self._move((x + _NUDGES[key][0], y + _NUDGES[key][1]), window)
            self.save()
        elif key == "n":
            self._picked = (self._picked + 1) % 4
        elif key == "backspace":
            self.quad = self._straight(window) if self.quad else None
            self.save()
        else:
            return False
        return True

    def save(self) -> None:
        if not self.quad:
            return
        is_new = self._name is None or not corner_files.path_of(self._name).exists()
        self._name = self._name or corner_files.fresh_name()
        try:
            corner_files.save(self._name, self.quad)
        except SketchbookError as error:
            self._tell(str(error))
        else:
            if is_new:
                self._tell(f"Saved the corners. --corners {self._name} brings them back.")

    def draw(self, g: Any, window: Size) -> None:
        places = self._in_pixels(window)
        g.no_fill()
        g.stroke(hud.INK)
        g.quad(*(part for place in places for part in place))
        g.line(*places[0], *places[2])
        g.line(*places[1], *places[3])
        g.no_stroke()
        for number, place in enumerate(places):
            g.fill(hud.ACCENT if number == self._picked else hud.INK)
            g.circle(*place, HANDLE)
        width = hud.text_width(g, HINT)
        hud.slab(g, (window[0] - width) / 2 - 8, window[1] / 3, width + 16, hud.LINE)
        hud.label(g, HINT, (window[0] - width) / 2, window[1] / 3)

    def _straight(self, window: Size) -> Quad:
        fit = Fit.of(self._picture, window)
        left, top = fit.left / window[0], fit.top / window[1]
        right, bottom = left + fit.width / window[0], top + fit.height / window[1]
        return (left, top), (right, top), (right, bottom), (left, bottom)

    def _in_pixels(self, window: Size) -> list[Place]:
        return [(x * window[0], y * window[1]) for x, y in self.quad or self._straight(window)]

    def _move(self, to: Place, window: Size) -> None:
        places = list(self.quad or self._straight(window))
        places[self._picked] = to[0] / window[0], to[1] / window[1]
        if corner_files.is_sound(quad := cast(Quad, tuple(places))):
            self.quad = quad
