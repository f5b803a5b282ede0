"""A GLSL sketch of any form, once it has been read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from sketchbook.errors import SketchbookError
from sketchbook.params import File, Knob
from sketchbook.sketch import Input

MOST_PASSES = 64
BUFFER, LAYER, BELOW, ARRIVING, TEXTURE = "buffer", "layer", "below", "arriving", "texture"
SOUND, WAVEFORM, SPECTRUM = "sound", "waveform", "spectrum"
"""What a sampler reads. A LAYER or a TEXTURE is a connection or a file: the first is fitted to the
canvas, and the second keeps its size. BELOW is the picture that an effect works on."""


class Line(NamedTuple):
    path: Path
    number: int
    text: str


class Channel(NamedTuple):
    kind: str
    name: str = ""
    """Of its buffer, or of its parameter and input."""
    repeats: bool = False
    is_smooth: bool = True


@dataclass
class Pass:
    lines: list[Line]
    channels: dict[str, Channel]
    """By the sampler's name."""
    declarations: str = ""
    entry: str = "user_main();"
    """Leaves its colour in `sb_color`."""
    target: str = ""
    """A buffer's name. Without one, it draws the picture."""
    size: tuple[str, str] = ("$WIDTH", "$HEIGHT")
    is_float: bool = False
    is_persistent: bool = False
    vertex_lines: list[Line] = field(default_factory=list)

    @property
    def dtype(self) -> str:
        return "f4" if self.is_float else "f1"


@dataclass
class Shader:
    path: Path
    text: str
    summary: str
    is_effect: bool
    passes: list[Pass] = field(default_factory=list)
    knobs: dict[str, Knob] = field(default_factory=dict)
    converters: dict[str, Callable[[Any, tuple[int, int]], Any]] = field(default_factory=dict)
    """For each knob that is a uniform: its value, at a canvas's size, as GLSL takes it."""
    inputs: dict[str, Input] = field(default_factory=dict)
    events: list[str] = field(default_factory=list)
    is_opaque: bool = False

    @property
    def main_line(self) -> int:
        own = (line for line in self.passes[-1].lines if line.path == self.path)
        return next((line.number for line in own if "void main" in line.text), 1)

    @property
    def channels(self) -> list[Channel]:
        return [channel for each in self.passes for channel in each.channels.values()]

    def add_picture(self, name: str, file: str | None = None) -> None:
        self.knobs[name] = File(file, help="A picture or a video")
        self.inputs[name] = Input("picture", help="In place of the file")
        self.inputs[name].name = name


def lines_of(path: Path, text: str) -> list[Line]:
    return [Line(path, number, line) for number, line in enumerate(text.split("\n"), 1)]


def whole(number: Any) -> int:
    if not -(1 << 31) <= float(number) < 1 << 31:
        raise SketchbookError(f"GLSL's whole numbers have 32 bits, which cannot hold {number}")
    return int(number)


def as_it_is(value: Any, size: tuple[int, int]) -> Any:
    return value
