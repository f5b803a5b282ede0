"""All that a browser may ask of the show. Nothing here can name a file or carry code."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple, cast

import msgspec

from sketchbook import events
from sketchbook.discovery.catalog import is_path
from sketchbook.engine.modulation import Mapping
from sketchbook.errors import SketchbookError, unknown
from sketchbook.params import Knob, Param
from sketchbook.ports import LayerState, ShowState
from sketchbook.storage.corner_files import Quad
from sketchbook.storage.presets import checked_name

LONGEST_MESSAGE = 4096
MOST_NOTCHES = 20.0
FADED = ("float", "int", "bool", "choice")
"""The kinds of parameter that a hardware fader can move."""
UNTIED = ("file", "text")
DESK_KEYS = {"p": "Save a preset of the top layer", "?": "These keys", "esc": "Close this"}
_TEMPO = Param(120.0, 1, 1000, unit="bpm")
_TEMPO.name = "The tempo"


class Press(NamedTuple):
    """A key, by the window's name for it."""

    key: str


def accept(text: str | bytes, state: ShowState) -> events.Message | Press:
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
        case ["reset", str(layer), str(name)]:
            params = _layer(state, layer).params
            return events.Set(layer, name, params[_listed("parameter", name, params)].default)
        case ["tie", str(layer), str(name), str(source)]:
            if (knob := _knob(state, layer, name)).kind in UNTIED:
                raise SketchbookError(f"Nothing can be tied to {name}.")
            return events.Map(layer, name, Mapping(knob, source).text)
        case ["unmap", str(layer), str(name)]:
            _knob(state, layer, name)
            return events.Map(layer, name, "")
        case ["fire", str(layer), str(name)]:
            return events.Fire(layer, _listed("action", name, _layer(state, layer).actions))
        case ["load", str(layer), str(name)]:
            return events.LoadPreset(layer, _listed("preset", name, _layer(state, layer).presets))
        case ["save", str(layer), str(name)]:
            return events.SavePreset(_layer(state, layer).name, checked_name(name))
        case ["scene", str(name)]:
            return events.SaveScene(checked_name(name))
        case ["add", str(sketch), str(on)] if not is_path(sketch):
            # The show checks the name against its catalog.
            return events.Arrange("add", on and _layer(state, on).name, sketch)
        case ["remove" | "mute" | "solo" as how, str(layer)]:
            return events.Arrange(how, _layer(state, layer).name)
        case ["shift", str(layer), int(way)]:
            return events.Arrange("later" if way > 0 else "earlier", _layer(state, layer).name)
        case ["connect", str(layer), str(name), str(source)]:
            wires = _layer(state, layer).inputs
            offers = wires[_listed("input", name, wires)].offers
            return events.Arrange(
                "connect", layer, name, source and _listed("output", source, offers)
            )
        case ["tempo", None | str() as typed]:
            return events.Tempo(
                state.own_bpm if typed is None else cast(float, _TEMPO.parse(typed))
            )
        case ["dismiss", str(subject)]:
            return events.Dismiss(subject)
        case ["corners", corners, bool(save)]:
            with suppress(msgspec.ValidationError):
                return events.PlaceCorners(msgspec.convert(corners, Quad | None), save)
        case ["key", str(key)]:
            return Press(key)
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
