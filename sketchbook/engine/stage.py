"""The whole show, one tick at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any, cast

import msgspec

from sketchbook import compute
from sketchbook import events as ev
from sketchbook.canvas.compositor import HALF_LIVES_TO_VANISH
from sketchbook.canvas.pictures import LivePicture
from sketchbook.engine import limiter, master
from sketchbook.engine.builder import LayerBuilder, Need
from sketchbook.engine.faults import Guard
from sketchbook.engine.instance import SketchInstance
from sketchbook.engine.layer import Layer, Pen, Transition
from sketchbook.engine.library import Library
from sketchbook.engine.mixer import BLENDS_BY_ALPHA, Mixer, Part
from sketchbook.engine.modulation import Signals
from sketchbook.engine.plan import CROSSFADE, Plan, Show
from sketchbook.engine.pointer import PointerTracker
from sketchbook.engine.scenes import Playing, Scenes, follow
from sketchbook.engine.values import Values
from sketchbook.errors import Problem, SketchbookError
from sketchbook.ports import Frame
from sketchbook.sketch import Tick

MOST_HITS, MOST_KEYS = 32, 64
"""In one tick."""


class Stage:
    """A show's whole state. Only events change it, and only one thread may touch it.

    With `report`, faults are told and survived. Without it, the first one is raised.
    """

    def __init__(
        self, plan: Plan, library: Library, *, size: tuple[int, int] | None = None,
        pen: Pen | None = None, report: Callable[[str], None] | None = None,
        revisions: dict[str, int] | None = None, guard: type[Guard] = Guard, transparent: bool = False,
    ) -> None:  # fmt: skip
        self.plan, self.size = plan, size or plan.size
        self.dt, self.index = float(1 / plan.fps), 0
        self.builder = LayerBuilder(plan, library, self.size)
        self.builder.history = {
            sketch: [revision] for sketch, revision in (revisions or {}).items()
        }
        self.master = Values(master.KNOBS)
        follow(self.master, ({}, {}), (plan.show.master, plan.show.master_maps))
        self.signals = Signals(bpm=plan.bpm)
        self.changed_at = -1
        """The last tick whose leading changes have been applied."""
        self.exact = True
        """Whether the last frame is just what it would be had nothing been skipped."""
        self._doubtful = self._is_tainted = False
        self._doubted_at: float | None = None
        """The last time at which the flash limiter may have missed or misjudged a frame."""
        self.pen, self.report = pen, report
        self._pointer = PointerTracker((self.builder.world_size[0] / 2, 0.5))
        self._hits: list[ev.Hit] = []
        self._keys: list[ev.Key] = []
        self._mixer = Mixer(self.size, transparent)
        self._is_opaque = guard is not Guard  # as version 1 was
        self._pixels: compute.Array = None
        self._nudged = self._moved = False
        self._scenes = Scenes(plan.show, self.builder)
        self.guard = guard(self.builder, self._scenes, self.tell)

    @property
    def show(self) -> Show:
        return self._scenes.show

    @property
    def playing(self) -> Playing:
        return self._scenes.playing

    @property
    def all_layers(self) -> list[Layer]:
        """Those of a scene that is fading out too."""
        return self._scenes.all_layers()

    @property
    def layers(self) -> list[Layer]:
        """The playing scene's from the bottom up, each before its effects; then the master's effects."""
        return self._scenes.current

    @property
    def on_downbeat(self) -> bool:
        """Whether the next tick is the first of a bar."""
        beats = self.dt * self.signals.bpm / 60
        return (self.signals.beat + beats / 2) % 4 < beats

    @property
    def fading(self) -> bool:
        return self._scenes.leaving is not None

    @property
    def plays_py5(self) -> bool:
        return any(layer.instance.code.is_plain_py5 for layer in self.all_layers)

    def due_changes(self, on_bar: bool = True) -> list[ev.Event]:
        """Changes that the show itself calls for. The driver sends them when it is ready.

        One that waits for the bar by itself passes `on_bar=False`.
        """
        due: list[ev.Event] = [
            ev.Rebuild(layer.name, layer.instance.reads | changed)
            for layer in self.layers
            if (changed := layer.instance.outdated_by(layer.values))
        ]
        scene = self.playing.scene
        over = 0 < scene.seconds <= self.playing.seconds + self.dt / 2 and len(self.show.scenes) > 1
        if over and (self.on_downbeat or not (on_bar and self.master.current["on_bar"])):
            due.append(ev.Cue(self.show.after(scene.name).name))
        return due

    def needs(self, event: ev.Event) -> list[Need]:
        """What an event will have to build."""
        match event:
            case ev.Cue(name) if scene := self.show.scene(name):
                return self.builder.for_scene(scene)
            case ev.Reload(sketch, revision):
                layers = (layer for layer in self.layers if layer.plan.sketch == sketch)
                return [self.builder.for_revision(layer, revision) for layer in layers]
            case ev.Rebuild(name, values):
                return [
                    self.builder.for_values(layer, values)
                    for layer in self.layers
                    if layer.name == name
                ]
            case ev.Reset(name):
                return [self._need_again(layer) for layer in self.layers if layer.name == name]
            case ev.Fire(ev.MASTER, "restart"):
                return [self._need_again(layer) for layer in self.layers]
            case ev.Reshow(data, renamed):
                return self._scenes.needs_for(msgspec.convert(data, Show), renamed)
        return []

    def _need_again(self, layer: Layer) -> Need:
        return self.builder.for_revision(layer, self.builder.revision(layer.plan.sketch))

    def change(self, event: ev.Event, built_ahead: Iterable[SketchInstance] = ()) -> None:
        """Apply one of the next tick's first events now, so that a snapshot can follow it."""
        self.builder.built_ahead = list(built_ahead)
        self._apply(event)
        self.builder.built_ahead, self.changed_at = [], self.index

    def release(self) -> None:
        """Free what its sketches hold, now. It cannot be played again."""
        for layer in self.all_layers:
            layer.release()

    def go_back(self, sketch: str) -> None:
        """To the version before, if that needs no `setup`. If it does, the sketch is stopped."""
        if self.builder.revert(self.layers, sketch):
            self.stop(sketch, self._scenes.leaving.layers if self._scenes.leaving else [])
        else:
            self.stop(sketch)

    def stop(self, sketch: str, among: list[Layer] | None = None) -> None:
        for layer in self.all_layers if among is None else among:
            layer.stopped |= layer.plan.sketch == sketch

    def advance(self, events: Iterable[ev.Event] = (), wanted_in: float = 0.0) -> Frame | None:
        """Run one tick. The frame is reused, and is None if the tick was `Late` or was skipped.

        If the next frame is `wanted_in` some seconds, what should not show in it is skipped.
        Sketches can change their trails, so `exact` says afterwards whether that worked out.
        """
        late, events = None, list(events)
        self.guard.begin(events)
        for event in events:
            if isinstance(event, ev.Late):
                late = event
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
        now, unseen = self.index * self.dt, max(wanted_in - limiter.MEMORY_SECONDS - 2 * self.dt, 0)
        if self._moved:
            self._moved = False
            self._draw(unseen)
        if unseen:
            self._doubted_at, self.exact = now, False
            return None
        frame = compute.to_numpy(self._mixer.finish(self._pixels, self.master.current, now))
        if self._doubted_at is not None:
            if self._doubtful or self._mixer.limiter.near_limit(now):
                self._doubted_at = now
            self.exact = now - self._doubted_at > limiter.MEMORY_SECONDS
        return frame

    def _step(self, simulate: bool) -> None:
        self._scenes.pass_time(self.dt)
        tick = self._tick() if simulate else None
        for layer in self._scenes.all_layers():
            layer.values.advance(self.signals, self.dt, frozenset(layer.instance.reads))
            if tick:
                self.guard.run(layer, layer.step, tick)
            layer.pass_time(self.dt)
        self._moved = True

    def _tick(self) -> Tick:
        """What all layers share. Each puts in its own clock and randomness."""
        hits, keys, self._hits, self._keys = tuple(self._hits), tuple(self._keys), [], []
        no_rng: Any = None
        return Tick(
            0, 0.0, self.dt, no_rng, self._pointer.take(), self.builder.world_size, self.signals.beat,
            hits, self.signals.sound, keys,
        )  # fmt: skip

    def _draw(self, unseen: float) -> None:
        layers = self._scenes.all_layers()
        # Whether anything is remembered is known only after a first frame.
        is_needed = any(x.index <= 1 or x.canvas.compositor.is_remembered for x in layers)
        skipped = 0.0 if is_needed else unseen
        for playing in self._scenes.both():
            self._choose_alpha(playing)
            for layer in playing.order:
                if not layer.plan.on:
                    self.guard.run(layer, layer.draw, self.dt, self.pen, skipped)
                    self._draw_effects(layer.effects, layer.picture(), [layer], skipped)
        tops = [x.last for playing in self._scenes.both() for x in playing.layers if not x.plan.on]
        if self._scenes.master.layers or not unseen:
            self._pixels = self._mixed()
            mixed = LivePicture(self._pixels, self._mixer.transparent)
            for effect in self._scenes.master.layers:
                effect.canvas.compositor.show_alpha(self._mixer.transparent)
            if last := self._draw_effects(self._scenes.master.layers, mixed, tops, skipped):
                self._pixels = last.canvas.compositor.pixels
        else:
            self._pixels = layers[0].canvas.compositor.pixels
        for layer in layers:
            layer.failures = max(layer.failures - 1, 0)
            self._is_tainted |= layer.canvas.compositor.is_tainted
        doubt = 1.0 if unseen else max(layer.canvas.compositor.doubt for layer in layers)
        self._doubtful = self._is_tainted or doubt > 2.0**-HALF_LIVES_TO_VANISH

    def _draw_effects(
        self, effects: list[Layer], picture: LivePicture, of: list[Layer], unseen: float
    ) -> Layer | None:  # fmt: skip
        """Gives the last that worked."""
        last = None
        for effect in (effect for effect in effects if effect.is_shown):
            effect.fed, doubt = picture, max((x.canvas.compositor.doubt for x in of), default=0.0)
            self.guard.run(effect, effect.draw, self.dt, self.pen, unseen, doubt)
            effect.fed = None
            if effect.is_working:
                last, picture, of = effect, effect.picture(), [effect]
        return last

    def _choose_alpha(self, playing: Playing) -> None:
        """A canvas keeps alpha only where it could show, as that costs a little."""
        is_opaque = self._is_opaque or self.show.opaque
        read = {
            s.plan.on or s.name
            for x in playing.layers
            for s, what in x.sources.values()
            if what == "picture"
        }
        for place, layer in enumerate(x for x in playing.layers if not x.plan.on):
            matters = layer.effects or layer.values.current[layer.mixing[1]] in BLENDS_BY_ALPHA
            is_needed = layer.name in read or (place > 0 and bool(matters))
            for each in (layer, *layer.effects):
                each.canvas.compositor.show_alpha(
                    self._mixer.transparent or (is_needed and not is_opaque)
                )

    def _mixed(self) -> compute.Array:
        pictures = []
        for playing in self._scenes.both():
            parts = []
            for layer in (x for x in playing.layers if x.is_shown and not x.plan.on):
                opacity, blend = (cast(Any, layer.values.current[name]) for name in layer.mixing)
                onto = layer.last.canvas.compositor
                parts.append(Part(onto.pixels, blend, opacity, onto.shows_alpha))
            pictures.append(self._mixer.mix("now" if playing is self.playing else "before", parts))
        if len(pictures) == 1:
            return pictures[0]
        part, has_alpha = self._scenes.arrived, self._mixer.transparent
        for layer in (layer for layer in self.playing.layers if layer.plan.on == CROSSFADE):
            leaving, arriving = (LivePicture(pixels, has_alpha) for pixels in pictures)
            layer.canvas.compositor.show_alpha(has_alpha)
            layer.transition = Transition(arriving, part)
            worked = self._draw_effects([layer], leaving, [], 0.0)
            layer.transition = None
            if worked:
                return layer.canvas.compositor.pixels
        return self._mixer.dissolve(pictures[0], pictures[1], part * part * (3 - 2 * part))

    def _apply(self, event: ev.Event) -> None:
        name = getattr(event, "layer", None)
        layer = next((layer for layer in self.layers if layer.name == name), None)
        values = self.master if name == ev.MASTER else layer and layer.values
        try:
            match event:
                case ev.Move():
                    self._pointer.move(event)
                case ev.Wheel(notches):
                    self._pointer.wheel = min(max(self._pointer.wheel + notches, -100), 100)
                case ev.Hit():
                    self._hits = [*self._hits[1 - MOST_HITS :], event]
                    self.signals.hit = max(self.signals.hit, event.gain)
                case ev.Key():
                    self._keys = [*self._keys[1 - MOST_KEYS :], event]
                case ev.Sound():
                    self.signals.sound = event
                case ev.Turn(controller, value):
                    self.signals.controllers[controller] = value
                case ev.Beat(beat, bpm):
                    self.signals.beat, self.signals.bpm = beat, bpm
                case ev.Set(_, knob, value) if values:
                    values.set_by_hand(knob, value)
                case ev.Map(_, knob, source) if values:
                    values.map(knob, source)
                case ev.Recall() if values:
                    values.recall(event, layer.mixing if layer else ())
                case ev.Fire(ev.MASTER, "step"):
                    self._nudged = True
                case ev.Fire(ev.MASTER, "restart"):
                    self._scenes.restart()
                    self._nudged = True
                case ev.Fire(_, action) if layer:
                    self.guard.run(layer, layer.fire, action)
                case ev.Reload(sketch, revision):
                    self.builder.reload(self.layers, sketch, revision)
                case ev.Rebuild(_, wanted) if layer:
                    self._rebuild(layer, wanted)
                case ev.Reset(_, fresh) if layer:
                    sketch = layer.plan.sketch
                    self.builder.reload([layer], sketch, self.builder.revision(sketch), fresh)
                case ev.Cue(cued) if scene := self.show.scene(cued):
                    self._scenes.cue(scene, cast(float, self.master.current["crossfade"]))
                case ev.Reshow(data, renamed):
                    self._reshow(msgspec.convert(data, Show), renamed)
        except SketchbookError as error:
            self.tell(error, layer.plan.sketch if layer else getattr(event, "sketch", ""))

    def _rebuild(self, layer: Layer, wanted: dict[str, ev.Value]) -> None:
        try:
            self.builder.rebuild(layer, wanted)
        except SketchbookError:
            layer.values.current |= layer.instance.reads
            raise

    def _reshow(self, show: Show, renamed: dict[str, str] | None) -> None:
        old = self.show
        self._scenes.reshow(show, renamed)
        follow(self.master, (old.master, old.master_maps), (show.master, show.master_maps))

    def tell(self, error: SketchbookError, subject: str = "") -> None:
        text = self.builder.library.explain(str(error))
        if self.report is None:
            raise type(error)(text) from error
        self.report(Problem(text, subject))
