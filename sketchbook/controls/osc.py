"""What each OSC address means. Nothing here lets the network name a file or send code."""

from collections.abc import Sequence
from typing import Any

from sketchbook.controls import tidal
from sketchbook.controls.hits import beat, hit, number
from sketchbook.errors import SketchbookError, unknown
from sketchbook.events import (
    COMMANDS,
    Command,
    Cue,
    Event,
    Fire,
    LoadPreset,
    Move,
    Record,
    Request,
    Set,
)
from sketchbook.params import Param
from sketchbook.ports import LayerState, ShowState

Messages = Sequence[Event | Request]
LONGEST_GLIDE = 600.0

GLOBAL_ADDRESSES: list[tuple[str, str]] = [
    ("/pointer", "x y [down], in canvas heights from the top left"),
    ("/hit", "[sound] [pitch in Hz] [gain] [pan]"),
    ("/dirt/play", "Tidal's names and values: a hit, and the beat"),
    ("/bpm", "beats a minute [beat]"),
    ("/scene", "a scene's name, or its position from 0"),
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


def translate(address: str, arguments: Sequence[Any], show: ShowState) -> Messages:
    """Turn one OSC message into what it asks of the show."""
    match address[1:].split("/"), arguments:
        case ["dirt", "play"], _:
            return tidal.play(arguments)
        case ["dirt", "handshake"], _:
            return []
        case [layer_name, name], _:
            for layer in show.layers:
                if layer.name == layer_name:
                    return _for_layer(layer, name, arguments)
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


def _for_layer(layer: LayerState, name: str, arguments: Sequence[Any]) -> Messages:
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
