"""Makes a scene's layers, and replaces their sketch instances through edits and faults."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from sketchbook.engine.instance import InstanceKey, SketchInstance
from sketchbook.engine.layer import Layer
from sketchbook.engine.library import Library
from sketchbook.engine.plan import LayerPlan, Plan, Scene
from sketchbook.engine.values import Values
from sketchbook.events import Value

Choose = Callable[[dict[str, Any]], Values]


class Need(NamedTuple):
    """An instance to build. It shares nothing with the stage, so any thread may build it."""

    key: InstanceKey
    choose: Choose
    """Gives its values, once its knobs are known."""

    def is_met_by(self, instance: SketchInstance) -> bool:
        return instance.key == self.key and not instance.outdated_by(self.choose(instance.knobs))


class LayerBuilder:
    """An instance that was built ahead is the same as one that is built on the spot."""

    def __init__(self, plan: Plan, library: Library, size: tuple[int, int]) -> None:
        self.library, self._plan, self._size = library, plan, size
        self.world_size = np.array(plan.world_size)
        self.world_size.flags.writeable = False
        self.history: dict[str, list[int]] = {}
        """For each sketch, the revisions that it could go back through. The last is playing."""
        self.built_ahead: list[SketchInstance] = []
        """For the event that is being applied."""

    def revision(self, sketch: str) -> int:
        return self.history.setdefault(sketch, [0])[-1]

    def revisions(self) -> dict[str, int]:
        return {sketch: past[-1] for sketch, past in self.history.items()}

    def build(self, need: Need) -> SketchInstance:
        """On any thread."""
        instance = SketchInstance(need.key, self.library, self._plan)
        instance.set_up(need.choose(instance.knobs), self._size)
        return instance

    def _get(self, need: Need) -> tuple[SketchInstance, Values]:
        if instance := next(filter(need.is_met_by, self.built_ahead), None):
            self.built_ahead.remove(instance)
        instance = instance or self.build(need)
        return instance, need.choose(instance.knobs)

    def for_scene(self, scene: Scene) -> list[Need]:
        needs = []
        for place, plan in enumerate(scene.layers):
            twin = sum(below.sketch == plan.sketch for below in scene.layers[:place])
            key = InstanceKey(
                plan.sketch, self.revision(plan.sketch), twin, place == 0, bool(plan.on)
            )
            needs.append(Need(key, _planned(plan)))
        return needs

    @staticmethod
    def for_revision(layer: Layer, revision: int) -> Need:
        values = copy(layer.values)
        values.current, values.maps = dict(values.current), dict(values.maps)
        return Need(replace(layer.instance.key, revision=revision), values.carried_to)

    @staticmethod
    def for_values(layer: Layer, values: dict[str, Value]) -> Need:
        wanted = layer.values.current | values
        return Need(layer.instance.key, lambda knobs: Values(knobs, wanted))

    def new_layer(self, plan: LayerPlan, need: Need) -> Layer:
        return Layer(plan, *self._get(need), self._size, self._plan.seed)

    def reload(self, layers: list[Layer], sketch: str, revision: int, fresh: bool = False) -> None:
        """Play a revision, new or earlier, in every layer of a sketch. If one fails, none changes."""
        playing = [layer for layer in layers if layer.plan.sketch == sketch]
        made = [self._get(self.for_revision(layer, revision)) for layer in playing]
        for layer, (instance, values) in zip(playing, made, strict=True):
            if fresh or layer.interrupted:
                layer.restart(instance, values)
            else:
                instance.inherit(layer.instance)
                layer.play(instance, values)
        past = self.history.setdefault(sketch, [0])
        earlier = past[: past.index(revision)] if revision in past else past
        self.history[sketch] = [*earlier, revision]

    def revert(self, layers: list[Layer], sketch: str) -> bool:
        """Go back a version without running any `setup`, if every layer still has that instance."""
        playing = [layer for layer in layers if layer.plan.sketch == sketch]
        earlier = self.history.get(sketch, [0])[-2:-1]
        if any([layer.previous and layer.previous.key.revision] != earlier for layer in playing):
            return False
        for layer in playing:
            layer.revert()
        if earlier:
            self.history[sketch].pop()
        return True

    def rebuild(self, layer: Layer, values: dict[str, Value]) -> None:
        instance, _ = self._get(self.for_values(layer, values))
        instance.inherit(layer.instance)
        layer.play(instance, layer.values)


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
        layer.is_shown = layer.plan.is_shown_among(other.plan for other in layers)
        layer.effects = [other for other in layers if other.plan.on == layer.name]
        feeds[layer.name] = [
            source.plan.on if source.plan.on in named else source.name
            for source, _ in layer.sources.values()
        ]
    # An effect is drawn straight after its layer, so that waits for its inputs.
    for layer in layers:
        feeds[layer.name] += [n for e in layer.effects for n in feeds[e.name] if n != layer.name]
    while True:
        try:
            return [named[name] for name in TopologicalSorter(feeds).static_order()]
        except CycleError as error:
            source, reader = error.args[1][:2]
            feeds[reader] = [name for name in feeds[reader] if name != source]
