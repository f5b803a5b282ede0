"""Tries code where a crash or a hang costs nothing, and compiles its kernels into the cache that
the playing engine then loads them from.
"""

import math
import shutil
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from msgspec.structs import replace

from sketchbook import compute
from sketchbook import events as ev
from sketchbook.canvas import Canvas
from sketchbook.engine.plan import Scene, Show
from sketchbook.engine.stage import Stage
from sketchbook.errors import SketchbookError
from sketchbook.export.overlay import Overlay
from sketchbook.runner.head_start import compile_backwards
from sketchbook.runner.messages import Trial, WarmUp
from sketchbook.runner.preloader import LONGEST_SECONDS as SETUP_SECONDS
from sketchbook.runner.shared import Status
from sketchbook.storage import presets
from sketchbook.storage.compose import compose
from sketchbook.storage.library import StoredLibrary

CALL_SECONDS = 2
WARMING_ROWS = 135


def gestures(stage: Stage) -> list[list[ev.Event]]:
    """A tick each of: nothing, a press, a drag with music, and every action."""
    x = stage.builder.world_size[0] / 2
    music: list[ev.Event] = [ev.Hit("note", 440.0), ev.Sound(0.5, (0.5,) * ev.BANDS, True, 440.0)]
    actions = [
        ev.Fire(layer.name, name) for layer in stage.layers for name in layer.instance.code.actions
    ]
    return [
        [],
        [ev.Move(x, 0.5, True)],
        [ev.Move(x * 1.1, 0.55, True), ev.Wheel(1.0), *music],
        [ev.Move(x * 1.1, 0.55, False), *actions],
    ]


class Trials:
    """Leaves nothing running, as this process may be the next to play."""

    def __init__(self, library: StoredLibrary, status: Status, window: Any) -> None:
        self._library, self._status, self._window = library, status, window

    def run(self, trial: Trial | WarmUp) -> Show | None:
        shutil.rmtree(trial.folders.work, ignore_errors=True)  # What earlier trials wrote.
        self._status.allow(SETUP_SECONDS)
        if isinstance(trial, WarmUp):
            self._warm_up(trial)
            return None
        compute.use(trial.device, threads=1)
        show, scenes = None, trial.plan.show.scenes
        if trial.every_choice:
            self._window.warm()
            overlay = Overlay((16, 16))
            overlay.follow("pass", 0.0, wait=True)
            overlay.over(np.zeros((16, 16), np.uint32), 0.0)
        if trial.request:
            show = compose(trial.request, self._library, trial.revisions)
            scenes = [scene for scene in show.scenes if scene not in scenes]
            if show.effects != trial.plan.show.effects:
                scenes = scenes or show.scenes[:1]
            trial = trial._replace(plan=replace(trial.plan, show=show))
        for scene in scenes:
            self._try(trial, scene)
        return show

    def _warm_up(self, order: WarmUp) -> None:
        compute.use("cpu", threads=1)
        for sketch in order.sketches:
            if not self._status.is_wanted:
                compile_backwards(sketch, self._library)
        if order.java:
            self._window.load_py5()
        if order.for_trials and not self._status.is_wanted:
            _warm_compiler()

    def _try(self, trial: Trial, scene: Scene) -> None:
        plan = replace(trial.plan, show=replace(trial.plan.show, scenes=[scene]))
        if trial.every_choice:
            # Small frames compile the same kernels, and take less from the show that is playing.
            shrink = max(min(plan.size) // WARMING_ROWS, 1)
            plan = replace(plan, size=(plan.size[0] // shrink, plan.size[1] // shrink))
        self._status.allow(SETUP_SECONDS + trial.patience)
        stage = Stage(plan, self._library, pen=self._window.pen, revisions=trial.revisions)
        stage.guard.on_call = self._status.note_call
        try:
            ticks = gestures(stage)
            for number, events in enumerate(ticks):
                # Drawing is the slow part, and a plain edit has 200 ms to reach the screen.
                undrawn = [ev.Late(stepped=True)] if 0 < number < len(ticks) - 1 else []
                self._status.allow(CALL_SECONDS + trial.patience)
                stage.advance([*events, *undrawn])
            for layer in stage.layers:
                layer.check_finite()
            if trial.every_choice:
                self._warm(stage)
        finally:
            stage.release()

    def _warm(self, stage: Stage) -> None:
        """Compile what each menu, knob and preset needs, so that none stalls on first use."""
        trials: list[ev.Event] = [
            ev.Set(ev.MASTER, "bloom", 1.0),
            ev.Set(ev.MASTER, "brightness", 0.5),
        ]
        for layer in stage.layers:
            knobs, path = layer.values.knobs, layer.instance.path
            for name, knob in knobs.items():
                # A number that `setup` reads is a size, whose largest may not fit in memory.
                if knob.kind in ("choice", "bool") or name not in layer.instance.reads:
                    trials += [ev.Set(layer.name, name, value) for value in knob.extremes()]
            for name in presets.available(path):
                with suppress(SketchbookError):
                    trials.append(
                        ev.Recall(
                            layer.name,
                            *presets.load(path, name, knobs, layer.instance.code.actions),
                        )
                    )
        everyone = [stage.master, *(layer.values for layer in stage.layers)]
        usual = [dict(values.current) for values in everyone]
        for trial in trials:
            self._status.allow(SETUP_SECONDS)
            with suppress(SketchbookError):
                for values, start in zip(everyone, usual, strict=True):
                    values.current = dict(start)
                stage.advance([trial, ev.Late(stepped=False)])
                stage.advance(stage.due_changes())
                stage.advance([ev.Move(0.5, 0.5, True), ev.Move(0.52, 0.5, False)])


@cache
def _warm_compiler() -> None:
    """The first use of each compiler is slow."""
    source = (
        "import math\ndef shader(x, y, t):\n"
        "    return math.sin(x + t), math.cos(y), math.exp(-math.sin(x)) % 1\n"
    )
    namespace: dict[str, Any] = {"__source__": source, "__name__": "warming"}
    exec(compile(source, "warming", "exec"), namespace)
    Canvas((16, 16)).shade(namespace["shader"])
    with compute.uncached():
        compute.each(_cleared, 1, np.zeros(1, np.float32))


def _cleared(i: int, values: np.ndarray) -> None:
    values[i] = math.sin(values[i])
