"""What a layer asks of the process in which its py5 sketch plays."""

from pathlib import Path
from typing import Any, NamedTuple

from sketchbook.discovery.kinds import Kind
from sketchbook.events import Key, Move, Value, Wheel
from sketchbook.sketch import Tick

Size = tuple[int, int]
CODED = "\uffff"
"""Processing's character for a key that has none, such as an arrow."""


class Open(NamedTuple):
    """Run the module and `setup`. The answer is a `Shape`."""

    path: Path
    kind: Kind
    files: dict[str, bytes]
    folder: Path
    """Where it finds and saves its other files."""
    values: dict[str, Value]
    seed: int
    screen: Size
    """What `full_screen` gives."""
    sharp_at: Size | None
    """The output's size, unless the sketch must be drawn at its own."""
    only_measure: bool = False


class Shape(NamedTuple):
    size: Size
    density: int
    """Pixels to each of the sketch's units."""
    loops: bool = True


class Edit(NamedTuple):
    files: dict[str, bytes]
    values: dict[str, Value]


class Draw(NamedTuple):
    """Draw a frame into the shared memory, if one is due. The answer is whether the sketch goes on."""

    tick: Tick
    input: list[Move | Wheel | Key]
    """Places are in the sketch's own units."""
    values: dict[str, Value]


class Close(NamedTuple):
    """The answer is whether the process is fit for another sketch."""


class Reply(NamedTuple):
    value: Any
    error: str
    printed: tuple[str, str]
    """To standard output and error. The asker prints it, as only it knows if that is wanted."""
