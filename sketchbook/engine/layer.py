"""One running sketch, with its own values, canvas and clock."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sketchbook import compute
from sketchbook.canvas import Canvas, colors_of
from sketchbook.canvas.pictures import LivePicture
from sketchbook.discovery.loader import SketchError
from sketchbook.engine.instance import SketchInstance
from sketchbook.engine.plan import LayerPlan
from sketchbook.engine.values import Values, mixing_names, with_mixing
from sketchbook.sketch import Tick

Pen = Callable[[Callable[[Any], None], tuple[int, int]], np.ndarray]
"""Runs a `paint` method on py5 graphics of a size, and returns its 0xAARRGGBB pixels."""

NAN_CHECK_TICKS = 12


class Transition(NamedTuple):
    """What a scene's transition is given, beside the picture that is leaving."""

    arriving: LivePicture
    progress: float


class Layer:
    """A place in a scene. Its canvas, clock and values outlast the instances that play in it."""

    instance: SketchInstance

    def __init__(
        self, plan: LayerPlan, instance: SketchInstance, values: Values, size: tuple[int, int],
        seed: int,
    ) -> None:  # fmt: skip
        self.plan, self.name = plan, plan.name
        self.canvas = Canvas(size)
        self.previous: SketchInstance | None = None
        """What played before the latest edit, so that going back to it needs no `setup`."""
        self.sources: dict[str, tuple[Layer, str]] = {}
        self.effects: list[Layer] = []
        self.fed: LivePicture | None = None
        """While an effect is drawn: the picture that it works on."""
        self.transition: Transition | None = None
        self.failed_sources: list[tuple[Layer, Exception]] = []
        """Those whose outputs raised while this layer read them, until that has been dealt with."""
        self.failures = 0
        """Rises by one for each tick in which it fails, and falls by one for each other."""
        self.is_shown = True
        """Otherwise it is muted, or another has a solo. A layer then still plays, for its outputs."""
        self.has_failed = False
        """In drawing its last frame."""
        self.stopped = False
        """Its code is not run, and its picture stays, until it gets a new instance."""
        self.interrupted = False
        """It was stopped in the middle of a call, so its state cannot be carried over."""
        self._seed = seed
        self.restart(instance, values)

    def restart(self, instance: SketchInstance, values: Values) -> None:
        self.index, self._undrawn = 0, 0.0
        self.rng = np.random.default_rng([self._seed, instance.key.twin, 1])
        self.canvas.compositor.clear()
        self.play(instance, values)

    def play(self, instance: SketchInstance, values: Values) -> None:
        for name, value in instance.writes.items():
            values.set(name, value)
        if old := getattr(self, "instance", None):
            if instance.key.revision != old.key.revision:
                self._forget_previous()
            if instance.key.revision > old.key.revision:
                self.previous = old
            else:
                old.release()
        self.instance, self.values, self.stopped, self.interrupted = instance, values, False, False
        self.mixing = mixing_names(values.knobs)
        self.attach()

    def attach(self) -> None:
        self.instance.values, self.instance.input = self.values, self._input

    def place_at(self, bottom: bool) -> None:
        """A blend that nobody chose becomes the usual one for its new place."""
        if bottom == self.instance.key.bottom:
            return
        blend = self.mixing[1]
        is_chosen = blend in self.plan.values or blend in self.values.changed()
        for instance in filter(None, (self.previous, self.instance)):
            instance.key = replace(instance.key, bottom=bottom)
            instance.knobs = self.values.knobs = with_mixing(instance.code.params, bottom)
        if not is_chosen:
            self.values.set(blend, self.values.knobs[blend].default)

    def revert(self) -> None:
        instance, self.previous = self.previous, None
        assert instance
        instance.take_back(self.instance)
        self.play(instance, self.values.carried_to(instance.knobs))

    def release(self) -> None:
        self._forget_previous()
        self.instance.release()
        self.sources, self.effects = {}, []

    def _forget_previous(self) -> None:
        if self.previous:
            self.previous.release()
        self.previous = None

    def fire(self, action: str) -> None:
        if action in self.instance.code.actions:
            self.instance.seed_kernels(3 * self.index + 1)
            with self.canvas.workspace.in_use():
                getattr(self.instance.sketch, action)()

    def step(self, shared: Tick) -> None:
        self.instance.seed_kernels(3 * self.index + 2)
        tick = replace(shared, index=self.index, time=self.index * shared.dt, rng=self.rng)
        self.canvas.workspace.begin(tick.time, is_drawing=False)
        with self.canvas.workspace.in_use():
            self.instance.sketch.step(tick)
        if self.index % NAN_CHECK_TICKS == NAN_CHECK_TICKS - 1:
            self.check_finite()

    def check_finite(self) -> None:
        if spoiled := self.instance.spoiled():
            raise Spoiled(f"{self.place('step')}: self.{spoiled[0]} has gone to NaN or infinity")

    def place(self, method: str) -> str:
        """The file and line at which one of the sketch's methods starts."""
        code = getattr(getattr(self.instance.code.cls, method, None), "__code__", None)
        own = code and code.co_filename == str(self.instance.path)
        line = code.co_firstlineno if code and own else self.instance.code.lines.get(method, 1)
        return f"{self.instance.path}:{line}"

    def pass_time(self, dt: float) -> None:
        self.index += 1
        self._undrawn += dt

    def draw(self, dt: float, pen: Pen | None, unseen: float, doubt: float = 0.0) -> None:
        """`doubt` is that of the picture which an effect is fed."""
        self.has_failed = False
        sketch, onto = self.instance.sketch, self.canvas.compositor
        trail = sketch.trail if isinstance(sketch.trail, int | float) else 0.0
        self.canvas.begin(max(self.index - 1, 0) * dt, self._undrawn, trail, unseen)
        self._undrawn = 0.0
        try:
            self.instance.seed_kernels(3 * self.index)
            with self.canvas.workspace.in_use():
                sketch.draw(self.canvas)
            if self.instance.code.paints and pen:
                painting = pen(sketch.paint, (onto.width, onto.height))
                onto.paint(colors_of.straight, compute.array(painting, np.uint32))
        except BaseException:
            self.has_failed = True
            onto.fade(1.0)  # The last picture stays, rather than flashing to black.
            raise
        finally:
            self.canvas.workspace.is_drawing = False
            shown = (source for source, output in self.sources.values() if output == "picture")
            doubts = [source.last.canvas.compositor.doubt for source in shown]
            onto.doubt = max([onto.doubt, doubt, *doubts])
            if onto.is_remembered:
                onto.remember()
        onto.settle()

    @property
    def is_working(self) -> bool:
        """An effect that is not is passed by."""
        return self.is_shown and not (self.stopped or self.has_failed)

    @property
    def last(self) -> "Layer":
        """Whose canvas holds its picture after all its effects."""
        return next((effect for effect in reversed(self.effects) if effect.is_working), self)

    def picture(self) -> LivePicture:
        onto = self.canvas.compositor
        return LivePicture(onto.pixels, onto.shows_alpha, onto)

    def blank(self) -> None:
        self.canvas.compositor.fade(0.0)
        self.canvas.compositor.settle()

    def _input(self, name: str) -> Any:
        if name == "source" and self.plan.on:
            return self.fed
        if name == "transition" and self.transition:
            return self.transition
        if name not in self.sources:
            return None
        source, output = self.sources[name]
        if output == "picture":
            return source.last.picture()
        if source.stopped and not source.interrupted:
            return None
        try:
            return getattr(source.instance.sketch, output)()
        except Exception as error:  # It is the other layer's fault, so this one plays on.
            self.failed_sources.append((source, error))
            return None


class Spoiled(SketchError):
    """A sketch's state is no longer finite."""
