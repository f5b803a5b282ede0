"""The names of controllers, as mappings spell them: `cc7`, `cc16@2+sign`, `note36`, `/1/fader1`."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote

from sketchbook.errors import SketchbookError, unknown
from sketchbook.ports import LayerState

RELATIVE = ("twos", "sign", "offset")
"""How an endless encoder sends a step: up and down are 1 and 127, 1 and 65, or 65 and 63."""
BUTTON_MODES = ("toggle", "hold")
MODES = (*RELATIVE, "14bit", *BUTTON_MODES)
_MIDI = re.compile(r"(?:(cc|note)(\d+)|bend)(?:@(.*))?", re.ASCII)
_HIGHEST = {"cc": 119, "note": 127}


class Controller(NamedTuple):
    name: str
    mode: str = ""

    @classmethod
    def read(cls, text: str) -> "Controller":
        name, _, mode = text.partition("+")
        if "+" in text and (mode := mode.lower()) not in MODES:
            raise unknown("kind of controller", mode, MODES)
        if midi := _MIDI.fullmatch(name.lower()):
            name, (kind, number, channel) = name.lower(), midi.groups()
            if kind and number not in map(str, range(_HIGHEST[kind] + 1)):
                raise SketchbookError(
                    f"Unknown source {name!r}. They run from {kind}0 to {kind}{_HIGHEST[kind]}."
                )
            if channel is not None and channel not in map(str, range(1, 17)):
                raise SketchbookError(f"A MIDI channel runs from 1 to 16, so {name!r} has none.")
        is_cc = bool(midi and midi[1] == "cc")
        if mode == "14bit" and not (midi and is_cc and int(midi[2]) < 32):
            raise SketchbookError("A 14-bit pair is named by its first half, from cc0 to cc31.")
        if mode in RELATIVE and not is_cc:
            raise SketchbookError(f"+{mode} is for an endless encoder, such as cc16+{mode}.")
        return cls(name, mode)

    @classmethod
    def of_mapping(cls, text: str) -> "Controller":
        """For text that has been checked."""
        name, _, mode = re.split("[:~]", text.replace(" ", ""))[0].partition("+")
        return cls(name.lower() if _MIDI.fullmatch(name.lower()) else name, mode.lower())

    @property
    def signal(self) -> str:
        """The name in its `Turn` events."""
        return self.name if self.mode in ("", *BUTTON_MODES) else f"{self.name}+{self.mode}"

    @property
    def is_note(self) -> bool:
        return self.name.startswith("note") and bool(_MIDI.fullmatch(self.name))

    @property
    def is_built_in(self) -> bool:
        """Any other is a plugin's."""
        return self.name.startswith("/") or bool(_MIDI.fullmatch(self.name))


def escaped(name: str) -> str:
    """Any OSC address, or any name of a plugin's, in a form that a mapping can hold."""
    if name.startswith("/"):
        return quote(name, safe="/", errors="replace").replace("~", "%7E")
    return re.sub(r"[^\w.@-]", "_", name) or "_"


def signals_in(layers: Iterable[LayerState]) -> set[str]:
    """The names of the `Turn`s that these layers' mappings listen for."""
    return {Controller.of_mapping(text).signal for layer in layers for text in layer.maps.values()}
