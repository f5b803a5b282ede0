"""Breaks a sketch out of a loop that it would never leave."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from sketchbook.engine.stage import Stage, Stuck

LOOK_SECONDS = 0.1
_BUSY_WITH_OURS = ("numba", "llvmlite", "importlib", "jpype", "py5")


@contextmanager
def watching(stage: Stage, limit: float) -> Iterator[None]:
    """Raise `Stuck` in this thread whenever one call into a sketch takes over `limit` seconds.

    Time spent compiling, importing, or in our own kernels on a large job does not count.
    """
    thread, done = threading.get_ident(), threading.Event()

    def watch() -> None:
        call, spent = None, 0.0
        while not done.wait(LOOK_SECONDS):
            if call != (call := (stage.index, stage.running)) or stage.running is None:
                spent = 0.0
                continue
            frames = traceback.walk_stack(sys._current_frames()[thread])
            modules = [str(frame.f_globals.get("__name__")) for frame, _ in frames]
            if not any(module.startswith(_BUSY_WITH_OURS) for module in modules):
                spent += LOOK_SECONDS / (
                    10 if any(m.startswith("sketchbook.compute") for m in modules) else 1
                )
            if spent > limit and call == (stage.index, stage.running):
                spent = 0.0
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(Stuck)
                )

    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        yield
    finally:
        done.set()
