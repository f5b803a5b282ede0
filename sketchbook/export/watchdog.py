"""Breaks a sketch out of a Python loop, where no host can kill it: in a render, a replay or a test."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sketchbook.engine.stage import Stage
from sketchbook.errors import Stuck

LOOK_SECONDS = 0.1
_EXCUSED = (
    "numba",
    "llvmlite",
    "importlib",
    "sketchbook.window.java",
    "sketchbook.discovery.plain.starting",
    "sketchbook.compute.translate",
    "sketchbook.compute.shading",
)
_HEAVY = ("sketchbook.compute", "jpype", "py5")


def modules_running(thread: int) -> list[str]:
    """Of each frame on a thread's stack, from the innermost out."""
    frame = sys._current_frames().get(thread)
    return (
        [str(f.f_globals.get("__name__")) for f, _ in traceback.walk_stack(frame)] if frame else []
    )


def is_excused(modules: list[str]) -> bool:
    """Compiling, importing and starting Java are slow, and no fault of a sketch's."""
    return any(module.startswith(_EXCUSED) for module in modules)


def interrupt(thread: int) -> None:
    """Raise `Stuck` in a thread, as soon as it next runs Python."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Stuck))


@contextmanager
def watching(stage: Callable[[], Stage], limit: float) -> Iterator[None]:
    """Raise `Stuck` in this thread whenever one call into a sketch takes over `limit` seconds.

    Time that is excused does not count, and that in our kernels or py5 counts a tenth.
    """
    thread, done = threading.get_ident(), threading.Event()

    def current_call() -> tuple[int, object]:
        return stage().index, stage().guard.running

    def watch() -> None:
        call, spent = current_call(), 0.0
        while not done.wait(LOOK_SECONDS):
            before, call = call, current_call()
            if call != before or call[1] is None:
                spent = 0.0
                continue
            if not is_excused(modules := modules_running(thread)):
                spent += LOOK_SECONDS / (10 if any(m.startswith(_HEAVY) for m in modules) else 1)
            if spent > limit and call == current_call():
                spent = 0.0
                interrupt(thread)

    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        yield
    finally:
        done.set()
