"""Makes a scene's layers, and keeps them playing through edits and faults."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from sketchbook.engine.build import Built, Order
from sketchbook.engine.layer import Layer
from sketchbook.engine.library import Library
from sketchbook.engine.plan import LayerPlan, Plan, Scene
from sketchbook.engine.values import Values
from sketchbook.events import Value

Choose = Callable[[dict[str, Any]], Values]
Need = tuple[Order, Choose]
"""An instance to build, and how to get its values once its knobs are known."""


class Cast:
    def __init__(self, plan: Plan, library: Library, size: tuple[int, int]) -> None:
        self.library, self._seed, self._size = library, plan.seed, size
        self.world_size = np.array([plan.size[0] / plan.size[1], 1.0])
        self.world_size.flags.writeable = False
        self.history: dict[str, list[int]] = {}
        """For each sketch, the revisions that it could go back through. The last is playing."""
        self.played: set[tuple[str, int]] = set()
        self.setup_seconds = 0.0
        self._ready: list[Built] = []
        self._lock = threading.Lock()

    def revision(self, sketch: str) -> int:
        return self.history.setdefault(sketch, [0])[-1]

    def revisions(self) -> dict[str, int]:
        """Those that are playing. Any thread may ask."""
        return {sketch: past[-1] for sketch, past in list(self.history.items())}

    def prepare(self, needs: list[Need]) -> None:
        """Build ahead, on any thread. What is ready but never asked for is dropped in time."""
        made = [self.build(need)[0] for need in needs]
        with self._lock:
            names = {(b.order.sketch, b.order.twin) for b in made}
            older = [b for b in self._ready if (b.order.sketch, b.order.twin) not in names]
            before, self._ready = self._ready, [*older[-4:], *made]
            for dropped in {*before} - {*self._ready}:
                dropped.release()

    def build(self, need: Need) -> tuple[Built, Values]:
        order, choose = need
        with self._lock:
            for built in self._ready:
                if built.order == order and not built.outdated_by(values := choose(built.knobs)):
                    self._ready.remove(built)
                    return built, values
        began = time.perf_counter()
        built = Built(order, self.library, self._seed, self.world_size, choose)
        built.warm(self._size)
        self.setup_seconds = min(time.perf_counter() - began, 10)
        return built, choose(built.knobs)

    def for_scene(self, scene: Scene) -> list[Need]:
        needs = []
        for place, plan in enumerate(scene.layers):
            twin = sum(below.sketch == plan.sketch for below in scene.layers[:place])
            needs.append(
                (Order(plan.sketch, self.revision(plan.sketch), twin, place == 0), _planned(plan))
            )
        return needs

    @staticmethod
    def for_revision(layer: Layer, revision: int) -> Need:
        return replace(layer.built.order, revision=revision), layer.values.carried_to

    @staticmethod
    def for_values(layer: Layer, values: dict[str, Value]) -> Need:
        return layer.built.order, lambda knobs: Values(knobs, layer.values.current | values)

    def new_layer(self, plan: LayerPlan, need: Need) -> Layer:
        return Layer(plan, *self.build(need), self._size, self._seed)

    def reload(self, layers: list[Layer], sketch: str, revision: int, fresh: bool = False) -> None:
        """Play a revision, new or earlier, in every layer of a sketch. If one fails, none changes."""
        playing = [layer for layer in layers if layer.plan.sketch == sketch]
        made = [self.build(self.for_revision(layer, revision)) for layer in playing]
        for layer, (built, values) in zip(playing, made, strict=True):
            if fresh or layer.stopped:
                layer.restart(built, values)
            else:
                built.inherit(layer.built)
                layer.play(built, values)
        self.played.add((sketch, revision))
        past = self.history.setdefault(sketch, [0])
        self.history[sketch] = [
            *past[: past.index(revision) if revision in past else None],
            revision,
        ]

    def rebuild(self, layer: Layer, values: dict[str, Value]) -> None:
        built, _ = self.build(self.for_values(layer, values))
        built.inherit(layer.built)
        layer.play(built, layer.values)


def _planned(plan: LayerPlan) -> Choose:
    def choose(knobs: dict[str, Any]) -> Values:
        values = Values(knobs, plan.values)
        for name, source in plan.maps.items():
            values.map(name, source)
        return values

    return choose


def connect(layers: list[Layer]) -> list[Layer]:
    """Wire up inputs, and return the order to run in: sources first. A cycle reads the last tick."""
    named = {layer.name: layer for layer in layers}
    feeds: dict[str, list[str]] = {}
    for layer in layers:
        ends = {name: text.rpartition(".") for name, text in layer.plan.inputs.items()}
        layer.sources = {
            n: (named[e[0]], e[2]) for n, e in ends.items() if e[0] in named and e[0] != layer.name
        }
        feeds[layer.name] = [source.name for source, _ in layer.sources.values()]
    while True:
        try:
            return [named[name] for name in TopologicalSorter(feeds).static_order()]
        except CycleError as error:
            source, reader = error.args[1][:2]
            feeds[reader] = [name for name in feeds[reader] if name != source]
