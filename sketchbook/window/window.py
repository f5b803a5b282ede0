"""The py5 sketch that shows a host's frames and sends back the pointer and the keys."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from sketchbook import events as ev
from sketchbook.errors import SketchbookError
from sketchbook.live import keys
from sketchbook.live.host import Host
from sketchbook.window import hud
from sketchbook.window.corners import Corners
from sketchbook.window.java import Heap, java, load_py5, screens
from sketchbook.window.panel import WIDTH, Panel
from sketchbook.window.projection import to_picture
from sketchbook.window.screen import Fit, Screen

log = logging.getLogger(__name__)


def display_size(display: int) -> tuple[int, int]:
    load_py5()
    sizes = screens()
    if not 1 <= display <= len(sizes):
        raise SketchbookError(
            f"There is no display {display}. This machine has {len(sizes)}, counted from 1."
        )
    return sizes[display - 1]


class Window:
    """Shows whatever frames it is offered, and never makes the show wait."""

    def __init__(self, host: Host, display: int, fullscreen: bool, corners: str | None) -> None:
        self._host, self._display, self._fullscreen = host, display, fullscreen
        size, room = host.size, display_size(display)
        if fullscreen:
            size = room
        elif size[0] > room[0] or size[1] > room[1]:
            size = Fit.of(size, (room[0] * 9 // 10, room[1] * 17 // 20))[2:]
        self._screen, self._panel, self._heap = Screen(size, host.dt), Panel(), Heap()
        self._status, self._help = not fullscreen, False
        self._corners = host.corners = Corners(
            corners, host.size, lambda: self._screen.window, host.tell
        )
        self._on_panel = self._on_corner = False
        self._ended = threading.Event()
        self._g: Any = None
        host.counts_own_frames = False
        host.watch(lambda frame: self._screen.offer(frame, self._corners.quad))

    def run(self, play: Callable[[], None], finish: Callable[[], None]) -> None:
        """On the main thread. `play` runs on another once the window is up.

        `finish` is called from the window too, as macOS ends the process right after it closes.
        """

        failures: list[BaseException] = []

        def attempt(work: Callable[[], None]) -> None:
            try:
                work()
            except BaseException as error:
                failures.append(error)
            self._ended.set()

        show = threading.Thread(target=attempt, args=[play], name="show")

        def draw() -> None:
            if not show.ident and self._g.frame_count > 2:  # by when the fonts have loaded
                java("java.awt.EventQueue").invokeLater(lambda: self._native().requestFocus())
                self._host.stats.restart()
                show.start()
            self._draw()

        def exiting() -> None:
            self._host.stopping.set()
            if show.ident:
                show.join()
            attempt(finish)
            if sys.platform == "darwin":  # where py5 is about to exit with 0
                for failure in failures:
                    log.error("%s", failure)
                sys.stdout.flush()
                os._exit(int(bool(failures) or self._host.failed))

        callbacks = {
            "settings": self._settings, "setup": self._setup, "draw": draw, "exiting": exiting,
            "mouse_pressed": self._pressed, "mouse_dragged": self._moved, "mouse_moved": self._moved,
            "mouse_released": self._released, "key_released": self._key_released,
        }  # fmt: skip
        methods = {
            name: _without_event(self._guarded(callback)) for name, callback in callbacks.items()
        }
        wheel, key = self._guarded(self._wheel), self._guarded(self._key)
        methods["mouse_wheel"] = lambda _, event: wheel(event)
        methods["key_pressed"] = lambda _, event: key(event)
        if sys.platform == "darwin":
            # Or py5 stops the event loop, and with it the process, while a recording is closing.
            methods["is_dead"] = False
        self._g = type("Sketchbook", (load_py5().Sketch,), methods)()
        # On macOS py5 has to keep the main thread, for the event loop.
        self._g.run_sketch(
            block=sys.platform == "darwin", py5_options=[f"--display={self._display}"]
        )
        # py5's own wait is too coarse, and signals need this thread awake.
        while not self._g.is_dead:
            time.sleep(0.03)
        exiting()
        if failures:
            raise failures[0]
        if self._g.is_dead_from_error:
            raise SketchbookError("The window failed. `sketchbook doctor` may show why.")

    def _guarded(self, callback: Callable[..., None]) -> Callable[..., None]:
        """An exception that reached py5 would leave the process hanging."""

        def guarded(*args: Any) -> None:
            try:
                callback(*args)
            except Exception as error:
                self._host.report(
                    f"window {type(error)}", f"The window failed to draw or respond: {error!r}"
                )
                log.debug("in the window", exc_info=True)

        return guarded

    def _settings(self) -> None:
        g = self._g
        if self._fullscreen:
            g.full_screen(g.JAVA2D, self._display)
        else:
            g.size(*self._screen.window, g.JAVA2D)
        g.pixel_density(1)

    def _setup(self) -> None:
        g = self._g
        g.window_title(f"sketchbook: {self._host.state().title}")
        g.window_resizable(not self._fullscreen)
        g.frame_rate(1000)  # The show's clock sets the pace.
        g.background(0)
        g.no_stroke()
        g.text_size(hud.TEXT_SIZE)
        g.text(" ", 0, 0)
        self._native().setFocusTraversalKeysEnabled(False)
        if sys.platform == "linux":
            # A resize can destroy X's second buffer in mid-flip, which kills Processing's thread.
            # Whole frames need none.
            self._native().createBufferStrategy(1)

    def _native(self) -> Any:
        return self._g.get_surface().get_native()

    def _draw(self) -> None:
        g, host = self._g, self._host
        if self._ended.is_set() and not self._screen.behind:
            g.exit_sketch()
        if not self._screen.show(g):
            return
        if not host.holding:
            host.stats.mark()
        self._heap.tend()
        show = host.state()
        room = int(g.width / self._zoom), int(g.height / self._zoom)
        if self._corners.editing:
            self._corners.draw(g, self._screen.window)
        g.scale(self._zoom)
        if self._help:
            hud.draw_keys(g, room, show)
        if self._panel.open:
            self._panel.draw(g, room, show, self._mouse())
        beside_panel = max(room[0] - WIDTH * self._panel.open, 200), room[1]
        hud.draw_lines(g, beside_panel, show, host.remarks, self._status)

    @property
    def _zoom(self) -> float:
        """Of the text, which would be lost on a 4K display."""
        return max(self._screen.window[1] / 1080, 1)

    def _mouse(self) -> tuple[float, float]:
        return self._g.mouse_x / self._zoom, self._g.mouse_y / self._zoom

    def _send(self, message: ev.Event | ev.Request | None) -> None:
        if message is not None:
            self._host.send(message)

    def _point(self, down: bool) -> None:
        g = self._g
        fit = Fit.of(self._host.size, self._screen.window)
        x, y = (g.mouse_x + 0.5 - fit.left) / fit.height, (g.mouse_y + 0.5 - fit.top) / fit.height
        if quad := self._corners.quad:
            mouse = g.mouse_x + 0.5, g.mouse_y + 0.5, 1
            across, below, depth = to_picture(quad, self._screen.window) @ mouse
            if depth <= 0:  # beyond the picture's horizon
                across, below, depth = -1, -1, 1
            x, y = float(across / depth) * self._host.plan.world_size[0], float(below / depth)
        button = {g.CENTER: 1, g.RIGHT: 2}.get(g.mouse_button, 0) if down else 0
        self._host.point(ev.Move(round(x, 4), round(y, 4), down, button), self)

    def _pressed(self) -> None:
        self._on_panel = self._panel.covers(*self._mouse())
        if self._on_panel:
            self._send(self._panel.press(*self._mouse()))
        elif self._corners.editing:
            self._on_corner = True
            self._corners.press((self._g.mouse_x, self._g.mouse_y), self._screen.window)
        else:
            self._point(True)

    def _moved(self) -> None:
        if self._on_panel:
            self._send(self._panel.drag(self._mouse()[0]))
        elif self._on_corner:
            self._corners.drag((self._g.mouse_x, self._g.mouse_y), self._screen.window)
        else:
            self._point(bool(self._g.is_mouse_pressed))

    def _released(self) -> None:
        if self._on_panel:
            self._panel.release()
        elif self._on_corner:
            self._corners.save()
        else:
            self._point(False)
        self._on_panel = self._on_corner = False

    def _wheel(self, event: Any) -> None:
        if self._panel.covers(*self._mouse()):
            self._panel.scroll(event.get_count())
        else:
            self._send(ev.Wheel(float(event.get_count())))

    def _key_released(self) -> None:
        self._send(ev.Key(str(self._g.key), int(self._g.key_code), False))

    def _key(self, event: Any) -> None:
        g, show = self._g, self._host.state()
        self._send(ev.Key(str(g.key), int(g.key_code), True))
        key = keys.name_of(str(g.key), int(g.key_code), str(event.get_native().paramString()), show)
        if self._corners.editing and self._corners.answers(key, self._screen.window):
            return
        fired = keys.messages_for(key, show)
        if key == "tab":
            self._panel.open = not self._panel.open
        elif key == "?":
            self._help = not self._help
        elif fired:
            for message in fired:
                self._send(message)
        elif key == "p":
            self._send(ev.SavePreset(self._panel.layer(show).name))
        elif key == "w":
            self._corners.editing = not self._corners.editing
        elif key == "i":
            self._status = not self._status
        elif key == "f" and not self._fullscreen:
            self._toggle_full_screen()

    def _toggle_full_screen(self) -> None:
        frame = self._native().getFrame()
        device = frame.getGraphicsConfiguration().getDevice()
        entering = device.getFullScreenWindow() is None
        self._status = not entering
        later = java("java.awt.EventQueue").invokeLater

        def stay_up() -> None:
            """On Windows, Java would minimise the show as soon as the editor took the focus."""
            for listener in frame.getWindowListeners():
                if "FSWindowAdapter" in str(listener.getClass().getName()):
                    frame.removeWindowListener(listener)

        def toggle() -> None:
            device.setFullScreenWindow(frame if entering else None)
            later(stay_up)

        later(toggle)


def _without_event(callback: Callable[[], None]) -> Any:
    """py5 counts a method's parameters to decide whether to pass it the event."""
    return lambda _: callback()
