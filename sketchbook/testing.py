"""Sketches in tests and notebooks: their frames as arrays, and what `sketchbook check` finds."""

import itertools
import os
import statistics
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace

from sketchbook import compute
from sketchbook import events as ev
from sketchbook.compute.cpu import Cpu
from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.plan import Plan, Scene, ShowRequest, check_plan
from sketchbook.engine.stage import Stage
from sketchbook.errors import SketchbookError
from sketchbook.export.player import Player
from sketchbook.export.timeline import Timeline
from sketchbook.export.watchdog import watching
from sketchbook.runner.trial import gestures
from sketchbook.storage.compose import compose
from sketchbook.storage.library import DiskLibrary
from sketchbook.window.pen import pen

SketchName = str | os.PathLike[str]
TRIAL_ROWS, STUCK_SECONDS = 180, 5
PLAIN_TICKS, TIMED_TICKS = 90, 30


def _planned(
    sketch: SketchName,
    size: tuple[int, int],
    fps: int,
    seed: int,
    preset: str,
    values: Mapping[str, Any] | None,
    effects: Sequence[str] = (),
) -> tuple[Plan, DiskLibrary]:
    library = DiskLibrary(Catalog(Plugins().sketches))
    request = ShowRequest(
        [os.fspath(sketch)], dict(values or {}), [preset] if preset else [], effects=list(effects)
    )
    plan = Plan(compose(request, library), size, (fps, 1), seed)
    check_plan(plan)
    return plan, library


def frames(
    sketch: SketchName, count: int = 1, *, size: tuple[int, int] = (640, 360), fps: int = 60, seed: int = 0,
    preset: str = "", values: Mapping[str, Any] | None = None,
    events: Mapping[int, Sequence[ev.Event]] | None = None, effects: Sequence[str] = (),
) -> Iterator[np.ndarray]:  # fmt: skip
    """Each frame as (height, width, 3) bytes of red, green and blue. `events` are by tick."""
    return _frames(_planned(sketch, size, fps, seed, preset, values, effects), events, 0, count)


def frame(
    sketch: SketchName, count: int = 120, *, size: tuple[int, int] = (640, 360), fps: int = 60, seed: int = 0,
    preset: str = "", values: Mapping[str, Any] | None = None,
    events: Mapping[int, Sequence[ev.Event]] | None = None, effects: Sequence[str] = (),
) -> np.ndarray:  # fmt: skip
    """The last of `frames`."""
    (last,) = _frames(
        _planned(sketch, size, fps, seed, preset, values, effects), events, count - 1, 1
    )
    return last


def _frames(
    planned: tuple[Plan, DiskLibrary],
    events: Mapping[int, Sequence[ev.Event]] | None,
    start: int,
    count: int,
) -> Iterator[np.ndarray]:
    plan, library = planned
    timeline = Timeline(
        plan,
        library,
        plan.size,
        lambda: (list((events or {}).get(i, ())) for i in itertools.count()),
        pen,
    )
    cpu, player = Cpu(compute.cores()), Player(timeline)
    for pixels in player.frames(start, count):
        rgb = np.empty((*pixels.shape, 3), np.uint8)
        cpu.each(_split, pixels.size, (rgb.reshape(-1), pixels.reshape(-1)))
        yield rgb
    player.stage.release()


def _split(i: int, rgb: np.ndarray, pixels: np.ndarray) -> None:
    """numpy takes longer over this than a sketch does over its frame."""
    rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2] = pixels[i] >> 16, pixels[i] >> 8, pixels[i]


@dataclass
class Report:
    """What `check` found. Printed, it reads as the command does."""

    size: tuple[int, int]
    problems: list[str] = field(default_factory=list)
    trials: int = 0
    frame_ms: dict[str, float] = field(default_factory=dict)
    """The median time of a frame, for each scene."""

    def __str__(self) -> str:
        times = [
            "{}: {:.1f} ms a frame at {}x{}".format(name, ms, *self.size)
            + ", too slow for 60 fps" * (ms > 1000 / 60)
            for name, ms in self.frame_ms.items()
        ]
        count = len(self.problems)
        return "\n".join(
            [
                *self.problems,
                *times,
                f"{self.trials} trial{'s' * (self.trials != 1)}, "
                f"{count or 'no'} problem{'s' * (count != 1)}",
            ]
        )


def check(
    sketch: SketchName, *, size: tuple[int, int] = (640, 360), seed: int = 0, preset: str = "",
    values: Mapping[str, Any] | None = None,
) -> Report:  # fmt: skip
    """Try it with a pointer, music, every action and each parameter's extremes."""
    return examine(*_planned(sketch, size, 60, seed, preset, values))


def examine(plan: Plan, library: DiskLibrary) -> Report:
    library.saves_files = False
    examiner, tried = _Examiner(plan, library), set()
    for scene in plan.show.scenes:
        label = scene.name if len(plan.show.scenes) > 1 else plan.show.title
        if (first := examiner.trial(label, scene, PLAIN_TICKS)) is None:
            continue
        if not np.array_equal(first, examiner.trial(label, scene, PLAIN_TICKS)):
            examiner.report.problems.append(
                f"{label}: two runs with one seed gave different pictures, so a take would not replay."
                " Use world.rng, tick.rng and tick.time."
            )
        examiner.time(label, scene)
        for place, layer in enumerate(scene.layers):
            for name, knob in (
                () if layer.sketch in tried else library.load(layer.sketch).params.items()
            ):
                for value in knob.extremes():
                    changed = replace(layer, values=layer.values | {name: value})
                    layers = [
                        changed if i == place else other for i, other in enumerate(scene.layers)
                    ]
                    examiner.trial(
                        f"with {layer.name}.{name}={value}", replace(scene, layers=layers), 4
                    )
            tried.add(layer.sketch)
    return examiner.report


class _Examiner:
    """Runs trials, and reports each distinct problem once."""

    def __init__(self, plan: Plan, library: DiskLibrary) -> None:
        self.report = Report(plan.size)
        self._plan, self._library, self._seen = plan, library, set[str]()

    def trial(self, label: str, scene: Scene, idle_ticks: int) -> Any:
        """The last frame, or None after a problem."""
        self.report.trials += 1
        width, height = self._plan.size
        try:
            stage = self._stage(scene, (max(TRIAL_ROWS * width // height, 8), TRIAL_ROWS))
            with watching(lambda: stage, STUCK_SECONDS):
                for events in gestures(stage) + [[]] * idle_ticks:
                    last = stage.advance([*stage.due_changes(), *events])
            for layer in stage.layers:
                layer.check_finite()
            stage.release()
        except SketchbookError as error:
            if str(error) not in self._seen:
                self._seen.add(str(error))
                self.report.problems.append(f"{label}: {error}")
            return None
        return last

    def time(self, label: str, scene: Scene) -> None:
        stage, times = self._stage(scene, self._plan.size), []
        for _ in range(TIMED_TICKS):
            began = time.perf_counter()
            stage.advance()
            times.append(time.perf_counter() - began)
        self.report.frame_ms[label] = 1000 * statistics.median(times)
        stage.release()

    def _stage(self, scene: Scene, size: tuple[int, int]) -> Stage:
        return Stage(
            replace(self._plan, show=replace(self._plan.show, scenes=[scene])),
            self._library,
            size=size,
            pen=pen,
        )
