"""The whole show, one tick at a time."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from sketchbook import compute
from sketchbook import events as ev
from sketchbook.discovery.loader import blame
from sketchbook.engine import master
from sketchbook.engine.cast import Cast, Need, connect
from sketchbook.engine.layer import Layer, Pen, Spoiled
from sketchbook.engine.library import Library
from sketchbook.engine.modulation import Signals
from sketchbook.engine.plan import Plan, Scene, Show
from sketchbook.engine.pointer import Hand
from sketchbook.engine.values import Values
from sketchbook.errors import SketchbookError
from sketchbook.ports import Frame
from sketchbook.sketch import Tick

MOST_HITS = 32
"""In one tick."""
PATIENCE = 30
"""Ticks of failure after which a sketch with no earlier version is set up afresh."""


class Stuck(BaseException):
    """Raised from outside, into a sketch that does not return."""

    def __str__(self) -> str:
        return "this did not finish in time. Is there an endless loop?"


@dataclass(eq=False)
class Playing:
    scene: Scene
    layers: list[Layer]
    order: list[Layer]
    seconds: float = 0.0


class Stage:
    """With `report`, faults are told and survived. Without it, the first one is raised."""

    def __init__(
        self, plan: Plan, library: Library, *, size: tuple[int, int] | None = None,
        pen: Pen | None = None, report: Callable[[str], None] | None = None,
        revisions: dict[str, int] | None = None,
    ) -> None:  # fmt: skip
        self.plan, self.show, self.size = plan, plan.show, size or plan.size
        self.dt, self.index = float(1 / plan.fps), 0
        self.cast = Cast(plan, library, self.size)
        self.cast.history = {sketch: [revision] for sketch, revision in (revisions or {}).items()}
        self.master = Values(master.KNOBS)
        _follow_plan(self.master, ({}, {}), (plan.show.master, plan.show.master_maps))
        self.signals = Signals(bpm=plan.bpm)
        self.running: Layer | None = None
        """The layer whose own code is running now."""
        self.stalls: list[ev.Event] = []
        """What happened in the last tick that a replay could not work out for itself."""
        self.work_seconds = 0.0
        """What a drawn tick has lately cost."""
        self.pen, self.report = pen, report
        self._hand = Hand((self.cast.world_size[0] / 2, 0.5))
        self._stuck: list[Layer] = []
        self._hits: list[ev.Hit] = []
        self._mixer = master.Mixer(self.size)
        self._pixels: compute.Array = None
        self._leaving: Playing | None = None
        self._crossfade = 0.0
        self._nudged = self._moved = False
        self.playing = self._start(self.show.scenes[0])

    @property
    def layers(self) -> list[Layer]:
        return self.playing.layers

    @property
    def on_downbeat(self) -> bool:
        """Whether the next tick is the first of a bar."""
        beats = self.dt * self.signals.bpm / 60
        return (self.signals.beat + beats / 2) % 4 < beats

    @property
    def fading(self) -> bool:
        return self._leaving is not None

    def wishes(self) -> list[ev.Event]:
        """Slow things that are due. The driver sends them when it has had them prepared."""
        wishes: list[ev.Event] = [
            ev.Rebuild(layer.name, layer.built.reads | changed)
            for layer in self.layers
            if (changed := layer.built.outdated_by(layer.values))
        ]
        scene = self.playing.scene
        over = 0 < scene.seconds <= self.playing.seconds + self.dt / 2 and len(self.show.scenes) > 1
        if over and (self.on_downbeat or not self.master.current["on_bar"]):
            wishes.append(ev.Cue(self.show.after(scene.name).name))
        return wishes

    def needs(self, event: ev.Event) -> list[Need]:
        """What an event will have to build, for `cast.prepare`."""
        match event:
            case ev.Cue(name) if scene := self.show.scene(name):
                return self.cast.for_scene(scene)
            case ev.Reload(sketch, revision):
                layers = (layer for layer in self.layers if layer.plan.sketch == sketch)
                return [self.cast.for_revision(layer, revision) for layer in layers]
            case ev.Rebuild(name, values):
                return [
                    self.cast.for_values(layer, values)
                    for layer in self.layers
                    if layer.name == name
                ]
            case ev.Reshow(data):
                scene = self._same_scene(msgspec.convert(data, Show))
                pairs = zip(scene.layers, self.cast.for_scene(scene), strict=True)
                return [need for plan, need in pairs if not self._already_playing(plan)]
        return []

    def advance(self, events: Iterable[ev.Event] = ()) -> Frame | None:
        """Run one tick. The frame is reused, and is None if the tick was `Late`."""
        late, began = None, time.perf_counter()
        for layer in self._stuck:
            self._recover(layer, Stuck())
        self.stalls, self._stuck = [], []
        for event in events:
            if isinstance(event, ev.Late):
                late = event
            elif isinstance(event, ev.Stall):
                self._halt(layer for layer in self.layers if layer.name == event.layer)
            else:
                self._apply(event)
        self.master.advance(self.signals, self.dt)
        if not self.master.current["freeze"] or self._nudged or self._pixels is None:
            self._step(late is None or late.stepped)
        self._nudged = False
        self.signals.beat += self.dt * self.signals.bpm / 60
        self.signals.hit *= math.exp2(-self.dt / 0.12)
        self.index += 1
        if late:
            return None
        if self._moved:
            self._pixels, self._moved = self._draw(), False
        frame = compute.to_numpy(
            self._mixer.finish(self._pixels, self.master.current, self.index * self.dt)
        )
        if self.index > 1:
            self.work_seconds += (min(time.perf_counter() - began, 1) - self.work_seconds) * 0.1
        return frame

    def _scenes(self) -> list[Playing]:
        return [self._leaving, self.playing] if self._leaving else [self.playing]

    def _step(self, simulate: bool) -> None:
        if self.playing.seconds >= self._crossfade:
            self._leaving = None
        if simulate:
            pointer, hits, self._hits = self._hand.take(), tuple(self._hits), []
            unused: Any = None
            tick = Tick(
                0,
                0.0,
                self.dt,
                unused,
                pointer,
                self.cast.world_size,
                self.signals.beat,
                hits,
                self.signals.sound,
            )
        for playing in self._scenes():
            playing.seconds += self.dt
            for layer in playing.order:
                layer.values.advance(self.signals, self.dt, frozenset(layer.built.reads))
                if simulate:
                    self._run(layer, layer.step, tick)
                layer.pass_time(self.dt)
        self._moved = True

    def _draw(self) -> compute.Array:
        pictures = []
        for playing in self._scenes():
            for layer in playing.order:
                self._run(layer, layer.draw, self.dt, self.pen)
                layer.failures = max(layer.failures - 1, 0)
            parts: list[Any] = [
                (
                    layer.canvas.compositor.pixels,
                    *(layer.values.current[n] for n in layer.mixing[::-1]),
                )
                for layer in playing.layers
            ]
            pictures.append(self._mixer.mix("now" if playing is self.playing else "before", parts))
        if len(pictures) == 1:
            return pictures[0]
        part = min(self.playing.seconds / self._crossfade, 1)
        return self._mixer.mix(
            "fade",
            [(pictures[0], "over", 1.0), (pictures[1], "over", part * part * (3 - 2 * part))],
        )

    def _apply(self, event: ev.Event) -> None:
        name = getattr(event, "layer", None)
        layer = next((layer for layer in self.layers if layer.name == name), None)
        values = self.master if name == ev.MASTER else layer and layer.values
        try:
            match event:
                case ev.Move():
                    self._hand.move(event)
                case ev.Wheel(notches):
                    self._hand.wheel = min(max(self._hand.wheel + notches, -100), 100)
                case ev.Hit():
                    self._hits = [*self._hits[1 - MOST_HITS :], event]
                    self.signals.hit = max(self.signals.hit, event.gain)
                case ev.Sound():
                    self.signals.sound = event
                case ev.Turn(controller, value):
                    self.signals.controllers[controller] = value
                case ev.Beat(beat, bpm):
                    self.signals.beat, self.signals.bpm = beat, bpm
                case ev.Set(_, knob, value) if values:
                    values.set(knob, value)
                case ev.Map(_, knob, source) if values:
                    values.map(knob, source)
                case ev.Recall() if values:
                    values.recall(event, layer.mixing if layer else ())
                case ev.Fire(ev.MASTER, "step"):
                    self._nudged = True
                case ev.Fire(ev.MASTER, "restart"):
                    for sketch in dict.fromkeys(layer.plan.sketch for layer in self.layers):
                        self.cast.reload(
                            self.layers, sketch, self.cast.revision(sketch), fresh=True
                        )
                    self._nudged, self.playing.seconds, self._leaving = True, 0.0, None
                case ev.Fire(_, action) if layer:
                    self._run(layer, layer.fire, action)
                case ev.Reload(sketch, revision):
                    self.cast.reload(self.layers, sketch, revision)
                case ev.Rebuild(_, wanted) if layer:
                    self._rebuild(layer, wanted)
                case ev.Cue(cued) if scene := self.show.scene(cued):
                    self._cue(scene)
                case ev.Reshow(data):
                    self._reshow(msgspec.convert(data, Show))
        except SketchbookError as error:
            self._tell(error)

    def _rebuild(self, layer: Layer, wanted: dict[str, ev.Value]) -> None:
        try:
            self.cast.rebuild(layer, wanted)
        except SketchbookError:
            layer.values.current |= layer.built.reads
            raise

    def _start(self, scene: Scene) -> Playing:
        needs = zip(scene.layers, self.cast.for_scene(scene), strict=True)
        layers = [self.cast.new_layer(plan, need) for plan, need in needs]
        return Playing(scene, layers, connect(layers))

    def _cue(self, scene: Scene) -> None:
        arriving = self._start(scene)
        # Cued in the middle of a fade, it leaves whichever scene is the more visible.
        early = self._leaving and self.playing.seconds < self._crossfade / 2
        self._leaving, self.playing = self._leaving if early else self.playing, arriving
        usual: Any = self.master.current["crossfade"]
        self._crossfade = usual if scene.crossfade is None else scene.crossfade

    def _same_scene(self, show: Show) -> Scene:
        return show.scene(self.playing.scene.name) or show.scenes[0]

    def _already_playing(self, plan: Any) -> Layer | None:
        same = (
            layer
            for layer in self.layers
            if (layer.name, layer.plan.sketch) == (plan.name, plan.sketch)
        )
        return next(same, None)

    def _reshow(self, show: Show) -> None:
        """Layers that stay keep their state, and only what was edited in the file changes."""
        scene = self._same_scene(show)
        needs = zip(scene.layers, self.cast.for_scene(scene), strict=True)
        layers = [
            self._already_playing(plan) or self.cast.new_layer(plan, need) for plan, need in needs
        ]
        for layer, plan in zip(layers, scene.layers, strict=True):
            _follow_plan(
                layer.values, (layer.plan.values, layer.plan.maps), (plan.values, plan.maps)
            )
            layer.plan = plan
        _follow_plan(
            self.master, (self.show.master, self.show.master_maps), (show.master, show.master_maps)
        )
        self.show, self.playing = (
            show,
            Playing(scene, layers, connect(layers), self.playing.seconds),
        )

    def _run(self, layer: Layer, method: Callable[..., None], *args: Any) -> None:
        if layer.stopped:
            return
        try:
            self.running = layer
            try:
                with np.errstate(all="ignore"):
                    method(*args)
            finally:
                self.running = None
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            self._tell(blame(error, layer.built.path))
            if isinstance(error, Stuck):
                self._halt([layer])
            else:
                self._recover(layer, error)

    def _halt(self, layers: Iterable[Layer]) -> None:
        """They sit out the rest of this tick, which a replay can do too, and recover in the next."""
        for layer in layers:
            layer.stopped = True
            self._stuck.append(layer)
            self.stalls.append(ev.Stall(layer.name))

    def _recover(self, layer: Layer, error: BaseException) -> None:
        """Go back to the last good version. With none, play on, and start afresh if that fails."""
        sketch, stuck = layer.plan.sketch, isinstance(error, Stuck)
        layer.failures += 2
        if layer not in self.layers:
            layer.stopped = True
            return
        *earlier, current = self.cast.history[sketch]
        for revision in reversed(earlier):
            try:
                # There is no telling how far a stuck sketch got, so its state is not kept.
                return self.cast.reload(self.layers, sketch, revision, fresh=stuck)
            except SketchbookError:
                continue
        if stuck:
            layer.stopped = True
        elif isinstance(error, Spoiled) or PATIENCE <= layer.failures < PATIENCE + 2:
            layer.failures += 2
            with suppress(SketchbookError):
                self.cast.reload([layer], sketch, current, fresh=not isinstance(error, Spoiled))

    def _tell(self, error: SketchbookError) -> None:
        text = self.cast.library.explain(str(error))
        if self.report is None:
            raise type(error)(text) from error
        self.report(text)


def _follow_plan(values: Values, old: tuple[Any, Any], new: tuple[Any, Any]) -> None:
    """Apply the differences between two pairs of planned values and mappings."""
    for name in values.knobs:
        if old[0].get(name) != new[0].get(name):
            values.set(name, new[0].get(name, values.knobs[name].default))
        if old[1].get(name) != new[1].get(name):
            values.map(name, new[1].get(name, ""))
