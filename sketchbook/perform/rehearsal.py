"""The spare process: tries code where a crash or a hang costs nothing, and compiles its kernels
into the cache that the show then loads them from.
"""

import faulthandler
import gc
import os
import queue
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
from msgspec.structs import replace
from numba.core import event as numba_events

from sketchbook import compute
from sketchbook import events as ev
from sketchbook.canvas import Canvas
from sketchbook.discovery.catalog import Catalog
from sketchbook.engine import presets
from sketchbook.engine.compose import compose
from sketchbook.engine.layer import Pen
from sketchbook.engine.library import Snapshots
from sketchbook.engine.plan import Scene, Show
from sketchbook.engine.stage import Stage
from sketchbook.errors import SketchbookError
from sketchbook.perform.head_start import compile_backwards
from sketchbook.perform.jobs import OVERTIME, Job, Verdict
from sketchbook.perform.overlay import Overlay

CALL_SECONDS, SETUP_SECONDS, COMPILE_SECONDS = 2, 4, 120
"""Of processor time, as this process gives way to the show and may get little of it."""
WAITING = 10 if OVERTIME else 5
"""So many times as long may pass on the clock."""


def gestures(stage: Stage) -> list[list[ev.Event]]:
    """A tick each of: nothing, a press, a drag with music, and every action."""
    x = stage.cast.world_size[0] / 2
    music: list[ev.Event] = [ev.Hit("note", 440.0), ev.Sound(0.5, (0.5,) * ev.BANDS, True, 440.0)]
    actions = [
        ev.Fire(layer.name, name) for layer in stage.layers for name in layer.built.code.actions
    ]
    return [
        [],
        [ev.Move(x, 0.5, True)],
        [ev.Move(x * 1.1, 0.55, True), ev.Wheel(1.0), *music],
        [ev.Move(x * 1.1, 0.55, False), *actions],
    ]


class _Deadline(numba_events.Listener):
    """Ends the process, with a traceback, even from inside a kernel that holds the GIL."""

    def __init__(self) -> None:
        self.compiled = self._depth = 0
        self._seconds = 0.0
        if OVERTIME:
            faulthandler.register(OVERTIME, chain=True)

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        self._seconds = seconds
        self._allow(seconds)
        try:
            yield
        finally:
            self._seconds = 0.0
            self._allow(0)

    def on_start(self, event: Any) -> None:
        self.compiled += 1
        self._depth += 1
        if self._seconds:
            self._allow(COMPILE_SECONDS)

    def on_end(self, event: Any) -> None:
        self._depth -= 1
        if self._seconds and not self._depth:
            self._allow(self._seconds)

    @staticmethod
    def _allow(seconds: float) -> None:
        """0 is no limit."""
        if OVERTIME:
            signal.setitimer(signal.ITIMER_PROF, seconds)
        faulthandler.cancel_dump_traceback_later()
        if seconds:
            faulthandler.dump_traceback_later(WAITING * seconds, exit=True)


class Rehearsals:
    def __init__(self, pen: Pen, warm_window: Callable[[], None]) -> None:
        self._deadline = _Deadline()
        self._pen, self._warm_window = pen, warm_window
        numba_events.register("numba:compile", self._deadline)

    def serve(self, warm_compiler: bool, starting: list[str]) -> None:
        """Answer jobs on standard input until it closes, as it does when the show dies."""
        # Both pipes move away: a sketch may print, and on Windows a library cannot load while
        # another thread waits on standard input.
        asked, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        for standard in (0, 1):
            os.dup2(os.open(os.devnull, os.O_RDWR), standard)
        jobs = queue.SimpleQueue[bytes]()
        threading.Thread(target=_listen, args=(asked, jobs), daemon=True).start()
        faulthandler.enable()
        compute.use("cpu", threads=1)
        compile_backwards(starting)
        if warm_compiler:
            _warm_compiler()
        while line := jobs.get():
            answers.write(
                msgspec.json.encode(self.judge(msgspec.json.decode(line, type=Job))) + b"\n"
            )
            answers.flush()
            gc.collect()
            gc.freeze()

    def judge(self, job: Job) -> Verdict:
        if compute.device() != job.device:
            compute.use(job.device, threads=1)
        library = Snapshots(Catalog(map(Path, job.installed)), Path(job.store))
        library.homes = {sketch: Path(path) for sketch, path in job.homes.items()}
        library.blobs = dict(job.blobs)
        verdict, scenes = Verdict(), job.plan.show.scenes
        if job.every_choice:
            self._warm_window()
            overlay = Overlay((16, 16))
            overlay.follow("pass", 0.0, wait=True)
            overlay.over(np.zeros((16, 16), np.uint32), 0.0)
        try:
            if job.request:
                with self._deadline.within(SETUP_SECONDS + job.patience):
                    verdict.show = compose(job.request, library, job.revisions)
                scenes = [scene for scene in verdict.show.scenes if scene not in scenes]
            for scene in scenes:
                stage = self._try(job, library, scene)
                if job.every_choice:
                    self._warm(stage)
        except SketchbookError as error:
            verdict.error = library.explain(str(error))
        verdict.blobs, verdict.compiled = list(library.blobs.items()), self._deadline.compiled
        verdict.asked = {str(path): list(sketches) for path, sketches in library.asked.items()}
        return verdict

    def _try(self, job: Job, library: Snapshots, scene: Scene) -> Stage:
        plan = replace(job.plan, show=Show("", [scene]))
        with self._deadline.within(SETUP_SECONDS + job.patience):
            stage = Stage(plan, library, pen=self._pen, revisions=job.revisions)
        ticks = gestures(stage)
        for number, events in enumerate(ticks):
            # Drawing is the slow part, and a plain edit has 200 ms to reach the screen.
            undrawn = [ev.Late(stepped=True)] if 0 < number < len(ticks) - 1 else []
            first_paint = number == 0 and any(layer.built.code.paints for layer in stage.layers)
            with self._deadline.within(CALL_SECONDS + job.patience + 30 * first_paint):
                stage.advance([*events, *undrawn])
        for layer in stage.layers:
            layer.check_finite()
        return stage

    def _warm(self, stage: Stage) -> None:
        """Compile what each menu, knob and preset needs, so that none stalls on first use."""
        trials: list[ev.Event] = [
            ev.Set(ev.MASTER, "bloom", 1.0),
            ev.Set(ev.MASTER, "brightness", 0.5),
        ]
        for layer in stage.layers:
            knobs, path = layer.values.knobs, layer.built.path
            for name, knob in knobs.items():
                # A number that `setup` reads is a size, whose largest may not fit in memory.
                if knob.kind in ("choice", "bool") or name not in layer.built.reads:
                    trials += [ev.Set(layer.name, name, value) for value in knob.extremes()]
            for name in presets.available(path):
                with suppress(SketchbookError):
                    trials.append(ev.Recall(layer.name, *presets.load(path, name, knobs)))
        everyone = [stage.master, *(layer.values for layer in stage.layers)]
        usual = [dict(values.current) for values in everyone]
        for trial in trials:
            with suppress(SketchbookError), self._deadline.within(COMPILE_SECONDS):
                for values, start in zip(everyone, usual, strict=True):
                    values.current = dict(start)
                stage.advance([trial, ev.Late(stepped=False)])
                stage.advance(stage.wishes())
                stage.advance([ev.Move(0.5, 0.5, True), ev.Move(0.52, 0.5, False)])


def _listen(stream: BinaryIO, jobs: "queue.SimpleQueue[bytes]") -> None:
    for line in stream:
        jobs.put(line)
    os._exit(0)  # even in the middle of a job


def _warm_compiler() -> None:
    """numba's first compile is slow, and so is that of the functions which every shader calls."""
    source = (
        "import math\ndef shader(x, y, t):\n"
        "    return math.sin(x + t), math.cos(y), math.exp(-math.sin(x)) % 1\n"
    )
    namespace: dict[str, Any] = {"__source__": source, "__name__": "warming"}
    exec(compile(source, "warming", "exec"), namespace)
    with compute.uncached():
        Canvas((16, 16)).shade(namespace["shader"])
