"""One running sketch, with its own values, canvas and clock."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas import Canvas, pictures
from sketchbook.discovery.loader import SketchError
from sketchbook.engine.build import Built
from sketchbook.engine.plan import LayerPlan
from sketchbook.engine.values import Values
from sketchbook.sketch import Tick

Pen = Callable[[Callable[[Any], None], tuple[int, int]], np.ndarray]
"""Runs a `paint` method on py5 graphics of a size, and returns its 0xAARRGGBB pixels."""

NAN_CHECK_TICKS = 12


class Layer:
    built: Built

    def __init__(
        self, plan: LayerPlan, built: Built, values: Values, size: tuple[int, int], seed: int
    ) -> None:
        self.plan, self.name = plan, plan.name
        self.canvas = Canvas(size)
        self.sources: dict[str, tuple[Layer, str]] = {}
        self.failed_sources: list[tuple[Layer, Exception]] = []
        """Those whose outputs raised while this layer read them, until that has been dealt with."""
        self.failures = 0
        """Ticks in a row in which it has failed."""
        self.stopped = False
        self._seed = seed
        self.restart(built, values)

    def restart(self, built: Built, values: Values) -> None:
        self.index, self._undrawn = 0, 0.0
        self._rng = np.random.default_rng([self._seed, built.order.twin, 1])
        self.canvas.compositor.clear()
        self.play(built, values)

    def play(self, built: Built, values: Values) -> None:
        for name, value in built.writes.items():
            values.set(name, value)
        if hasattr(self, "built"):
            self.built.release()
        built.values, built.input = values, self._input
        self.built, self.values, self.stopped = built, values, False
        self.mixing = tuple(values.knobs)[-2:]

    def release(self) -> None:
        self.built.release()
        self.sources = {}

    def fire(self, action: str) -> None:
        if action in self.built.code.actions:
            getattr(self.built.sketch, action)()

    def step(self, shared: Tick) -> None:
        self.built.sketch.step(
            replace(shared, index=self.index, time=self.index * shared.dt, rng=self._rng)
        )
        if self.index % NAN_CHECK_TICKS == NAN_CHECK_TICKS - 1:
            self.check_finite()

    def check_finite(self) -> None:
        if spoiled := self.built.spoiled():
            step = self.built.code.cls.step.__code__
            line = step.co_firstlineno if step.co_filename == str(self.built.path) else 1
            raise Spoiled(
                f"{self.built.path}:{line}: self.{spoiled[0]} has gone to NaN or infinity"
            )

    def pass_time(self, dt: float) -> None:
        self.index += 1
        self._undrawn += dt

    def draw(self, dt: float, pen: Pen | None, unseen: float) -> None:
        sketch, onto = self.built.sketch, self.canvas.compositor
        trail = sketch.trail if isinstance(sketch.trail, int | float) else 0.0
        self.canvas.begin(max(self.index - 1, 0) * dt, self._undrawn, trail, unseen)
        self._undrawn = 0.0
        try:
            sketch.draw(self.canvas)
            if self.built.code.paints and pen:
                painting = pen(sketch.paint, (onto.width, onto.height))
                onto.paint(pictures.straight, compute.array(painting, np.uint32))
        except BaseException:
            onto.fade(1.0)  # The last picture stays, rather than flashing to black.
            raise
        finally:
            shown = (source for source, output in self.sources.values() if output == "picture")
            onto.doubt = max([onto.doubt, *(source.canvas.compositor.doubt for source in shown)])
        onto.settle()

    def blank(self) -> None:
        self.canvas.compositor.fade(0.0)
        self.canvas.compositor.settle()

    def _input(self, name: str) -> Any:
        if name not in self.sources:
            return None
        source, output = self.sources[name]
        if output == "picture":
            return pictures.LivePicture(source.canvas.compositor.pixels)
        try:
            return getattr(source.built.sketch, output)()
        except Exception as error:  # It is the other layer's fault, so this one plays on.
            self.failed_sources.append((source, error))
            return None


class Spoiled(SketchError):
    """A sketch's state is no longer finite."""
