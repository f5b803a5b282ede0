"""Drives Processing's sketch object from this thread, in place of its window and its clock."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from py5.bridge import Py5Bridge, _extract_py5_user_function_data
from py5_tools.printstreams import _DefaultPrintlnStream

from sketchbook.discovery.plain.messages import CODED, Size
from sketchbook.errors import SketchbookError
from sketchbook.events import Key, Move, Wheel
from sketchbook.processes import SharedBuffer
from sketchbook.py5_process import replacements
from sketchbook.py5_process.opengl import Offscreen
from sketchbook.window.java import (
    image_of,
    java,
    private_field,
    private_method,
    raster,
    shared_with_java,
)

Functions = dict[str, Callable[..., Any]]
LONGEST_SIDE = 16_384
SOFTNESS = 0.15
"""Up to this much over a whole density, the picture is scaled up rather than drawn larger."""
ESCAPE, SHIFT, CONTROL, ALT = "\x1b", 16, 17, 18
_JAVA2D = ("processing.awt.PGraphicsJava2D", "py5.core.graphics.HiddenPy5GraphicsJava2D")
_OPENGL = ("processing.opengl.PGraphics2D", "processing.opengl.PGraphics3D")


class Applet:
    """Making one runs the sketch's `settings`."""

    def __init__(self, sketch: Any, functions: Functions, folder: Path) -> None:
        self.sketch, self._java, self.density = sketch, sketch._instance, 1
        self._error: BaseException | None = None
        self._opengl: Offscreen | None = None
        self._mouse, self._is_click, self._held = Move(0, 0, False), False, set[int]()
        sketch.set_println_stream(_DefaultPrintlnStream())
        sketch._py5_bridge = self._bridge = Py5Bridge(sketch)
        self._bridge.add_pre_hooks(sketch._pre_hooks_to_add)
        self._bridge.add_post_hooks(sketch._post_hooks_to_add)
        self.play(functions)
        _field("sketchPath").set(self._java, str(folder))
        _field("insideSettings").setBoolean(self._java, True)
        with self._raising():
            self._bridge.run_method("settings", [])
        _field("insideSettings").setBoolean(self._java, False)
        self.size: Size = int(self._java.width), int(self._java.height)
        self._renderer = str(self._java.sketchRenderer())
        if self._renderer not in _JAVA2D + _OPENGL:
            raise SketchbookError(
                f"A sketch can play with the default renderer, P2D or P3D, and not {self._renderer}."
            )
        if not 2 <= min(self.size) <= max(self.size) <= LONGEST_SIDE:
            raise SketchbookError(f"A sketch's sides run from 2 to {LONGEST_SIDE:,} pixels.")

    def play(self, functions: Functions) -> None:
        """These from now on. A sketch that has stopped looping draws once more."""
        known, counts = _extract_py5_user_function_data(functions)
        self._bridge.set_functions({n: self._guarded(f) for n, f in known.items()}, counts)
        self._java.buildPy5Bridge(self._bridge, False, False)
        self._java.redraw()

    def set_up(self, sharp_at: Size | None) -> None:
        applet = self._java
        if sharp_at:
            scale = min(out / own for out, own in zip(sharp_at, self.size, strict=True))
            self.density = max(math.ceil(scale - SOFTNESS), 1)
        _field("pixelDensity").setInt(applet, self.density)
        applet.setSize(*self.size)
        applet.g = private_method("processing.core.PApplet", "createPrimaryGraphics").invoke(applet)
        if self._renderer in _OPENGL:
            self._opengl = Offscreen(
                applet.g, (self.size[0] * self.density, self.size[1] * self.density)
            )
        replacements.current().has_started = True
        cls = java("processing.core.PApplet")
        platform, cls.platform = cls.platform, cls.OTHER  # Or py5 would take the keyboard's focus.
        try:
            self.draw()
        finally:
            cls.platform = platform

    @property
    def loops(self) -> bool:
        return bool(self._java.isLooping())

    @property
    def wants_a_frame(self) -> bool:
        """Processing draws once even if `setup` stopped the loop."""
        return self.loops or bool(_field("redraw").getBoolean(self._java))

    def draw(self) -> None:
        with self._raising():
            self._java.handleDraw()

    def post(self, events: list[Move | Wheel | Key]) -> None:
        """Processing handles them after the next `draw`, or at once if it does not loop."""
        if not events:
            return
        is_idle = not self.loops
        with self._raising():
            if is_idle:
                self._java.g.beginDraw()
            for event in events:
                if isinstance(event, Key):
                    self._post_key(event)
                else:
                    self._post_mouse(event)
            if is_idle:
                self._java.g.endDraw()

    def copy_to(self, frame: SharedBuffer) -> None:
        cols, rows = (side * self.density for side in self.size)
        pixels = np.frombuffer(frame.view(4 * cols * rows), np.uint32).reshape(rows, cols)
        if self._opengl:
            self._opengl.read_into(pixels)
        else:
            shared_with_java(pixels).put(raster(image_of(self._java.g)))

    def end(self) -> None:
        """Runs the sketch's `exiting`, once."""
        state = replacements.current()
        if state.has_started and not self._java.finished:
            state.has_ended = self._java.finished = True
            with self._raising():
                self._bridge.run_method("exiting", [])
            self._bridge.shutdown()

    def release(self) -> None:
        if self._opengl:
            self._opengl.release()

    def _post_key(self, key: Key) -> None:
        cls = java("processing.event.KeyEvent")
        if key.down and key.code in self._held:
            return  # The system repeats it, and Processing would not.
        (self._held.add if key.down else self._held.discard)(key.code)
        if key.key == ESCAPE:
            return
        actions = [cls.PRESS if key.down else cls.RELEASE]
        if key.down and key.key != CODED:
            actions.append(cls.TYPE)
        for action in actions:
            code = 0 if action == cls.TYPE else key.code
            character = key.key if len(key.key) == 1 and key.key <= CODED else CODED
            self._java.postEvent(cls(None, self._millis, action, self._modifiers, character, code))

    def _post_mouse(self, event: Move | Wheel) -> None:
        cls, before = java("processing.event.MouseEvent"), self._mouse
        now = self._mouse = before if isinstance(event, Wheel) else event
        count = round(event.notches) if isinstance(event, Wheel) else 1
        if isinstance(event, Wheel):
            actions = [cls.WHEEL]
        elif now.down == before.down:
            actions = [cls.DRAG if now.down else cls.MOVE]
            self._is_click = False
        elif now.down:
            actions, self._is_click = [cls.PRESS], True
        else:
            actions = [cls.RELEASE, cls.CLICK] if self._is_click else [cls.RELEASE]
        held = now if now.down else before
        buttons = self.sketch.LEFT, self.sketch.CENTER, self.sketch.RIGHT
        button = buttons[held.button % 3] if held.down else 0
        place = int(now.x), int(now.y)
        for action in actions:
            self._java.postEvent(
                cls(None, self._millis, action, self._modifiers, *place, button, count)
            )

    @property
    def _millis(self) -> int:
        return int(self.sketch.millis())

    @property
    def _modifiers(self) -> int:
        return (SHIFT in self._held) + 2 * (CONTROL in self._held) + 8 * (ALT in self._held)

    def _guarded(self, function: Callable[..., Any]) -> Callable[..., None]:
        """An exception that reached py5 would end the sketch for good."""

        def guarded(*args: Any) -> None:
            try:
                function(*args)
            except SystemExit:
                self.sketch.exit_sketch()
            except Exception as error:
                self._error = self._error or error
                for pop in (self.sketch.pop_matrix, self.sketch.pop_style):
                    with suppress(Exception):  # until the stack is empty
                        for _ in range(64):
                            pop()

        return guarded

    @contextmanager
    def _raising(self) -> Iterator[None]:
        try:
            yield
        except java("java.lang.Throwable"):
            _field("insideDraw").setBoolean(self._java, False)  # Or the next frame would end Java.
            raise
        error, self._error = self._error, None
        if error:
            raise error


def _field(name: str) -> Any:
    return private_field("processing.core.PApplet", name)
