"""What each OSC address means. Nothing here lets the network name a file or send code."""

from collections.abc import Collection, Sequence
from typing import Any

from sketchbook.controls import tidal
from sketchbook.controls.hits import beat, hit, number
from sketchbook.engine.controllers import escaped
from sketchbook.errors import SketchbookError, unknown
from sketchbook.events import (
    COMMANDS,
    Command,
    Cue,
    Fire,
    LoadPreset,
    Message,
    Move,
    Record,
    Set,
    Turn,
    Value,
)
from sketchbook.params import Knob, Param, Point
from sketchbook.ports import LayerState, ShowState

LONGEST_GLIDE = 600.0
LONGEST_SOURCE, MOST_AXES = 200, 8

GLOBAL_ADDRESSES: list[tuple[str, str]] = [
    ("/pointer", "x y [down], in canvas heights from the top left"),
    ("/hit", "[sound] [pitch in Hz] [gain] [pan]"),
    ("/dirt/play", "Tidal's names and values: a hit, and the beat"),
    ("/bpm", "beats a minute [beat]"),
    ("/scene", "a scene's name, or its position from 0"),
    ("/scene/NAME", "A button for that scene; NAME may be its position"),
    ("/LAYER/PARAM/fader", "0 to 1, for the parameter's whole range"),
    ("/record", "1 starts a recording and 0 ends it"),
    ("/still", "Save a still"),
    ("/clip", "Save the last 30 seconds as a clip"),
    ("/tap", "Tap the tempo"),
    ("/undo", "Go back to the version before the last edit"),
    ("/next", "Go to the next scene"),
    ("/previous", "Go to the previous scene"),
]

_SWITCH = Param(False)
_SWITCH.name = "A switch"


class UnknownAddress(Exception):
    """Carries no advice, because finding the nearest address is too slow to do every time."""


def addresses(layer: LayerState) -> list[tuple[str, str]]:
    """Each address of a layer, with what it takes or does."""
    listed = {name: knob.accepts() for name, knob in layer.params.items() if knob.kind != "file"}
    listed |= {name: help or "An action" for name, (_, help) in layer.actions.items()}
    if layer.presets:
        listed.setdefault("preset", "a preset's name [glide in seconds]")
    return [(f"/{layer.name}/{name}", text) for name, text in listed.items()]


def advice(address: str, show: ShowState) -> str:
    listed = [pair for layer in show.layers for pair in addresses(layer)] + GLOBAL_ADDRESSES
    return str(unknown("OSC address", address[:80], (known for known, _ in listed)))


def translate(address: str, arguments: Sequence[Any], show: ShowState) -> Sequence[Message]:
    """Turn one OSC message into what it asks of the show."""
    layers = {layer.name: layer for layer in show.layers}
    match address[1:].split("/"), arguments:
        case ["dirt", "play"], _:
            return tidal.play(arguments)
        case ["dirt", "handshake"], _:
            return []
        case [layer, name], _ if layer in layers:
            return _for_layer(layers[layer], name, arguments)
        case [layer, name, "fader"], _ if layer in layers and name in layers[layer].params:
            return [Set(layer, name, _faded(layers[layer].params[name], arguments))]
        case [layer, "preset", name], _ if layer in layers:
            chosen = _named("preset", name, layers[layer].presets)
            return [LoadPreset(layer, chosen)] if _pressed(arguments) else []
        case ["scene", name], _:
            return [Cue(_named("scene", name, show.scenes))] if _pressed(arguments) else []
        case [name], _ if name in COMMANDS:
            return [Command(name)] if _pressed(arguments) else []
        case ["pointer"], [x, y, *down] if len(down) < 2:
            width, height = show.size
            pressed = bool(down) and _on(down[0])
            return [Move(number(x, 0, width / height), number(y, 0, 1), pressed)]
        case ["hit"], [str(sound), *rest] if len(rest) < 4:
            return [hit(sound, *rest)]
        case ["hit"], _ if len(arguments) < 4:
            return [hit("", *arguments)]
        case ["bpm"], [bpm, *position] if len(position) < 2:
            return [beat(position[0] if position else show.beat, bpm)]
        case ["scene"], [scene]:
            return [Cue(_pick("scene", scene, show.scenes))]
        case ["record"], [on]:
            return [Record(_on(on))]
    if usage := dict(GLOBAL_ADDRESSES).get(address):
        raise SketchbookError(f"Send: {usage}.")
    raise UnknownAddress


def as_turns(
    address: str, arguments: Sequence[Any], mapped: Collection[str], learning: bool
) -> list[Turn]:
    """The message as a controller's move, if it is mapped or could be learnt. It then does no more.

    A second number is the source `ADDRESS#2`, and a message with none is a button's press.
    """
    name, values = escaped(address), list(arguments[:MOST_AXES]) or [1]
    if len(name) > LONGEST_SOURCE or not all(isinstance(value, int | float) for value in values):
        return []
    names = [name, *(f"{name}#{n}" for n in range(2, len(values) + 1))]
    is_learnt = learning and all(0 <= value <= 1 for value in values)
    return [
        Turn(each, round(number(value, 0, 1), 5))
        for each, value in zip(names, values, strict=True)
        if is_learnt or each in mapped
    ]


def _faded(knob: Knob, arguments: Sequence[Any]) -> Value:
    shares = [number(raw, 0, 1) for raw in arguments]
    if isinstance(knob, Point):
        return knob.parse([knob.low + share * (knob.high - knob.low) for share in shares])
    if len(shares) != 1:
        raise SketchbookError("Send one number from 0 to 1.")
    return knob.at(shares[0])


def _named(kind: str, name: str, names: Sequence[str]) -> str:
    """For a part of an address."""
    is_position = name not in names and name in map(str, range(len(names)))
    return _pick(kind, int(name) if is_position else name, names)


def _for_layer(layer: LayerState, name: str, arguments: Sequence[Any]) -> Sequence[Message]:
    if knob := layer.params.get(name):
        if knob.kind == "file":
            raise SketchbookError("A file cannot be chosen over the network. Use --set.")
        raw = arguments[0] if len(arguments) == 1 else arguments
        return [Set(layer.name, name, knob.parse(raw, clamp=True))]
    if name in layer.actions:
        return [Fire(layer.name, name)] if _pressed(arguments) else []
    if name != "preset":
        raise UnknownAddress
    if len(arguments) not in (1, 2):
        raise SketchbookError("Send a preset's name, then optionally a glide in seconds.")
    glide = number(arguments[1], 0, LONGEST_GLIDE) if arguments[1:] else None
    return [LoadPreset(layer.name, _pick("preset", arguments[0], layer.presets), glide)]


def _pick(kind: str, choice: object, names: Sequence[str]) -> str:
    """One of `names`, by name or by position."""
    if isinstance(choice, int | float) and names:
        return names[round(number(choice, 0, len(names) - 1))]
    if choice not in names:
        raise unknown(kind, str(choice)[:60], names)
    return str(choice)


def _on(raw: object) -> bool:
    return bool(_SWITCH.parse(raw, clamp=True))


def _pressed(arguments: Sequence[object]) -> bool:
    """A button sends 0 when it is let go."""
    return not arguments or arguments[0] not in (0, "0")
