"""Breaks a sketch out of a loop that it would never leave."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from sketchbook.engine.stage import Stage
from sketchbook.errors import Stuck

LOOK_SECONDS = 0.1
_EXCUSED = ("numba", "llvmlite", "importlib")
_HEAVY = ("sketchbook.compute", "jpype", "py5")


@contextmanager
def watching(stage: Stage, limit: float) -> Iterator[None]:
    """Raise `Stuck` in this thread whenever one call into a sketch takes over `limit` seconds.

    Time spent compiling or importing does not count, and that in our kernels or py5 counts a tenth.
    """
    thread, done, guard = threading.get_ident(), threading.Event(), stage.guard

    def watch() -> None:
        call, spent = None, 0.0
        while not done.wait(LOOK_SECONDS):
            if call != (call := (stage.index, guard.running)) or guard.running is None:
                spent = 0.0
                continue
            frames = traceback.walk_stack(sys._current_frames()[thread])
            modules = [str(frame.f_globals.get("__name__")) for frame, _ in frames]
            if not any(module.startswith(_EXCUSED) for module in modules):
                spent += LOOK_SECONDS / (10 if any(m.startswith(_HEAVY) for m in modules) else 1)
            if spent > limit and call == (stage.index, guard.running):
                spent = 0.0
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(Stuck)
                )

    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        yield
    finally:
        done.set()
