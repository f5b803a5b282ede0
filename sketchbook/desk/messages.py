"""All that a browser may ask of the show. Nothing here can name a file or carry code."""

from collections.abc import Collection

import msgspec

from sketchbook import events
from sketchbook.errors import SketchbookError, unknown
from sketchbook.params import Knob
from sketchbook.ports import LayerState, ShowState

LONGEST_MESSAGE = 4096
MOST_NOTCHES = 20.0
FADED = ("float", "int", "bool", "choice")
"""The kinds of parameter that a hardware fader can move."""


def accept(text: str | bytes, state: ShowState) -> events.Event | events.Request:
    """What a browser's JSON array stands for. Anything else is a SketchbookError."""
    try:
        message = msgspec.json.decode(text)  # which also refuses NaN and infinities
    except (ValueError, RecursionError):
        message = None
    match message:
        case ["move", int() | float() as x, int() | float() as y, bool(down)]:
            width, height = state.size
            return events.Move(_within(x, 0, width / height), _within(y, 0, 1), down)
        case ["wheel", int() | float() as notches]:
            return events.Wheel(_within(notches, -MOST_NOTCHES, MOST_NOTCHES))
        case ["set", str(layer), str(name), value]:
            return events.Set(layer, name, _knob(state, layer, name).parse(value, clamp=True))
        case ["learn", str(layer), str(name)]:
            if _knob(state, layer, name).kind not in FADED:
                raise SketchbookError(f"A fader cannot move {name}.")
            return events.Learn(layer, name)
        case ["unmap", str(layer), str(name)]:
            _knob(state, layer, name)
            return events.Map(layer, name, "")
        case ["fire", str(layer), str(name)]:
            return events.Fire(layer, _listed("action", name, _layer(state, layer).actions))
        case ["load", str(layer), str(name)]:
            return events.LoadPreset(layer, _listed("preset", name, _layer(state, layer).presets))
        case ["save", str(layer)]:
            return events.SavePreset(_layer(state, layer).name)
        case ["cue", str(scene)]:
            return events.Cue(_listed("scene", scene, state.scenes))
        case ["record", bool(on)]:
            return events.Record(on)
        case ["command", str(name)]:
            return events.Command(_listed("command", name, events.COMMANDS))
    raise SketchbookError("The desk does not take that message.")


def _within(number: float, low: float, high: float) -> float:
    return float(min(max(number, low), high))


def _listed(kind: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        raise unknown(kind, name[:60], known)
    return name


def _layer(state: ShowState, name: str) -> LayerState:
    layers = {layer.name: layer for layer in state.layers}
    return layers[_listed("layer", name, layers)]


def _knob(state: ShowState, layer: str, name: str) -> Knob:
    params = _layer(state, layer).params
    knob = params[_listed("parameter", name, params)]
    if knob.kind == "file":
        raise SketchbookError(f"The desk cannot name files. Give {name} with --set.")
    return knob
