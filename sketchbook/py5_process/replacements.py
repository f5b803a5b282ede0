"""Replaces what py5 would ask of a window, the wall clock or chance."""

from dataclasses import dataclass
from typing import Any

import py5

from sketchbook.discovery.plain.messages import Size

DISPLAY = 1920, 1080
_NEED_A_WINDOW = (
    "cursor", "no_cursor", "window_title", "window_move", "window_resizable", "window_resize",
    "pixel_density", "link", "select_input", "select_output", "select_folder",
)  # fmt: skip


@dataclass
class SketchState:
    seed: int
    screen: Size
    seconds: float = 0.0
    dt: float = 0.0
    frame_rate: float = 0.0
    """What the sketch asked for. Otherwise it draws in every tick."""
    has_started: bool = False
    has_ended: bool = False


_now = SketchState(0, DISPLAY)


class _Surface:
    """There is no window to move or to close."""

    @property
    def _instance(self) -> object:
        return _now.has_started or None

    def is_stopped(self) -> bool:
        return _now.has_ended

    def __getattr__(self, name: str) -> Any:
        return _nothing


def begin(seed: int, screen: Size) -> SketchState:
    """For each new sketch."""
    global _now
    _now.has_started = _now.has_ended = True  # py5 forgets a sketch that is dead.
    last = py5.get_current_sketch()
    vars(last).pop("_instance", None)
    _now = SketchState(seed, screen)
    vars(py5)["_py5sketch"] = py5.Sketch()
    return _now


def current() -> SketchState:
    return _now


def install() -> None:
    usual_init = py5.Sketch.__init__

    def init(sketch: Any, *args: Any, **options: Any) -> None:
        usual_init(sketch, *args, **options)
        if "_instance" not in options:
            for seeded in (sketch.random_seed, sketch.noise_seed, sketch.os_noise_seed):
                seeded(_now.seed)
            sketch._instance.randomSeed(_now.seed)
            sketch._instance.displayWidth, sketch._instance.displayHeight = DISPLAY

    own = dict.fromkeys(_NEED_A_WINDOW, _nothing) | {
        "__init__": init,
        "get_surface": lambda sketch: _Surface(),
        "display_density": lambda sketch, *display: 1,
        "millis": lambda sketch: int(1000 * _now.seconds + 1e-6),
        "frame_rate": _set_frame_rate,
        "get_frame_rate": _frame_rate,
        "full_screen": _full_screen,
        "exit_sketch": _exit,
    }
    for name, function in own.items():
        setattr(py5.Sketch, name, function)


def _nothing(*args: Any, **options: Any) -> None:
    pass


def _set_frame_rate(sketch: Any, rate: float) -> None:
    _now.frame_rate = max(float(rate), 0.0)


def _frame_rate(sketch: Any) -> float:
    ticks = 1 / _now.dt if _now.dt else 60.0
    return min(_now.frame_rate or ticks, ticks)


def _full_screen(sketch: Any, *args: Any) -> None:
    sketch.size(*_now.screen, *(arg for arg in args if not isinstance(arg, int)))


def _exit(sketch: Any) -> None:
    _now.has_ended = True
