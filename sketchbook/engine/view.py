"""What a stage looks like from outside, in plain values that hold none of a sketch's code."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sketchbook.engine.master import ACTIONS, KNOBS
from sketchbook.engine.modulation import Signals
from sketchbook.engine.plan import LayerPlan, Show
from sketchbook.events import MASTER, Value
from sketchbook.params import Knob
from sketchbook.ports import LayerState, Remarks, Wire

if TYPE_CHECKING:
    from sketchbook.engine.layer import Layer
    from sketchbook.engine.stage import Stage


class Fault(NamedTuple):
    """A layer of the playing scene has failed."""

    layer: str
    sketch: str
    spoiled: bool
    """Its state has gone to NaN or infinity."""
    in_a_new_line: bool
    """Some earlier version does not have the line that failed."""


class LayerOutline(NamedTuple):
    """What a layer plays, and what its sketch declares."""

    plan: LayerPlan
    path: Path
    revision: int
    source: str
    summary: str
    knobs: dict[str, Knob]
    actions: dict[str, tuple[str | None, str]]
    inputs: dict[str, tuple[str, str]]
    """Each one's kind and help."""
    outputs: tuple[str, ...]
    paints: bool
    is_plain_py5: bool
    reads: dict[str, Value]
    """What its `setup` read."""


class Outline(NamedTuple):
    """The part of a view that only a change can alter."""

    show: Show
    scene: str
    layers: list[LayerOutline]
    history: dict[str, list[int]]

    def revision(self, sketch: str) -> int:
        return self.history.get(sketch, [0])[-1]

    @property
    def source_on_show(self) -> str:
        """Of the layer that was edited last."""
        return max(
            reversed(self.layers), key=lambda layer: (layer.revision, not layer.plan.on)
        ).source


class Readings(NamedTuple):
    """The part of a view that may differ in every tick."""

    next_tick: int
    beat: float
    bpm: float
    settings: list[tuple[dict[str, Value], dict[str, str]]]
    """The values and mappings of each layer, and last the master's."""
    failures: list[int]
    stopped: list[bool]
    remarks: Remarks
    is_fading: bool
    signals: Signals


class StageView(NamedTuple):
    """A stage between two ticks. It never changes, so any thread may read it."""

    outline: Outline
    now: Readings

    @property
    def layers(self) -> list[LayerState]:
        """From the bottom up, and then the master."""
        declared = [(o.plan.name, o.summary, o.knobs, o.actions) for o in self.outline.layers]
        return [
            LayerState(name, summary, knobs, values, maps, actions, ())
            for (name, summary, knobs, actions), (values, maps) in zip(
                [*declared, (MASTER, "", KNOBS, ACTIONS)], self.now.settings, strict=True
            )
        ]

    @property
    def master(self) -> dict[str, Value]:
        return self.now.settings[-1][0]

    def wires(self, layer: LayerOutline) -> dict[str, Wire]:
        """Each input, with the outputs that it could take."""
        is_master = layer.plan.on == MASTER
        others = [
            x for x in self.outline.layers if x is not layer and (x.plan.on == MASTER) == is_master
        ]
        offers = {
            "picture": [f"{x.plan.name}.picture" for x in others if not x.plan.on],
            "field": [f"{x.plan.name}.{output}" for x in others for output in x.outputs],
        }
        return {
            name: Wire(text, layer.plan.inputs.get(name, ""), tuple(offers[kind]))
            for name, (kind, text) in layer.inputs.items()
        }

    def failing(self) -> list[LayerOutline]:
        states = zip(self.outline.layers, self.now.failures, self.now.stopped, strict=True)
        return [layer for layer, failures, stopped in states if failures or stopped]


def view_of(stage: Stage) -> StageView:
    return StageView(outline_of(stage), readings_of(stage))


def outline_of(stage: Stage) -> Outline:
    history = {sketch: list(past) for sketch, past in stage.builder.history.items()}
    layers = [_layer_outline(layer) for layer in stage.layers]
    return Outline(stage.show, stage.playing.scene.name, layers, history)


def readings_of(stage: Stage) -> Readings:
    remarks = [layer.canvas.remarks for layer in stage.layers]
    return Readings(
        stage.index,
        stage.signals.beat,
        stage.signals.bpm,
        [
            (dict(values.current), {name: mapping.text for name, mapping in values.maps.items()})
            for values in (*(layer.values for layer in stage.layers), stage.master)
        ],
        [layer.failures for layer in stage.layers],
        [layer.stopped for layer in stage.layers],
        Remarks(
            [caption for each in remarks for caption in each.captions],
            next((each.warning for each in remarks if each.warning), ""),
            next((each.curve for each in remarks if each.curve), None),
        ),
        stage.fading,
        replace(stage.signals, controllers=dict(stage.signals.controllers)),
    )


def _layer_outline(layer: Layer) -> LayerOutline:
    instance, code = layer.instance, layer.instance.code
    return LayerOutline(
        layer.plan,
        instance.path,
        instance.key.revision,
        vars(code.module)["__source__"],
        code.summary,
        {name: _plain(knob) for name, knob in instance.knobs.items()},
        {name: (key and str(key), text) for name, (key, text) in code.actions.items()},
        {
            name: (str(wire.kind), str(wire.help))
            for name, wire in code.inputs.items()
            if not (layer.plan.on and name in ("source", "inputImage", "startImage"))
        },
        code.outputs,
        code.paints,
        code.is_plain_py5,
        dict(instance.reads),
    )


def _plain(knob: Knob) -> Knob:
    """Of the nearest class that is ours, as a sketch may have a subclass, or an enum for a default."""
    cls = next(cls for cls in type(knob).__mro__ if cls.__module__.startswith("sketchbook."))
    plain: Knob = object.__new__(cls)
    for name, value in vars(knob).items():
        found = json.loads(json.dumps(value, default=str, skipkeys=True))
        vars(plain)[name] = tuple(found) if isinstance(found, list) else found
    return plain
