"""What a host and the process that reads one live picture tell each other.

Frames lie in slots of shared memory. A slot is the reader's until it says `Arrived`, and then the
host's until that says `Release`, so no frame is overwritten while an engine reads it.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sketchbook.media import live_pictures
from sketchbook.processes import SharedBuffer


class Slot(NamedTuple):
    """A frame's place in the shared memory."""

    offset: int
    size: tuple[int, int]

    def pixels(self, memory: SharedBuffer) -> NDArray[np.uint8]:
        width, height = self.size
        view = memory.view(self.offset + 4 * width * height)[self.offset :]
        return np.frombuffer(view, np.uint8).reshape(height, width, 4)


Shown = dict[tuple[str, bool], tuple[int, Slot]]
"""The number and place of each frame in use, by address and whether it is the still."""


def show(shown: Shown, memory: SharedBuffer) -> None:
    """Let this process's sketches see those frames."""
    for key, (number, slot) in shown.items():
        live_pictures.frames[key] = live_pictures.LiveFrame(number, partial(slot.pixels, memory))


class Open(NamedTuple):
    address: str
    canvas: tuple[int, int]
    """No frame need be larger than will cover it."""
    free: list[int]
    slot_bytes: int
    exact: bool
    """Show each frame as its JPEG decodes, so that a replay has the very same pixels."""


class Arrived(NamedTuple):
    slot: Slot
    jpeg: bytes
    """Only if `exact`."""


class Trouble(NamedTuple):
    """Sent after every attempt that fails, so silence means that the reader is stuck."""

    cause: str
    is_lasting: bool


class Compress(NamedTuple):
    slot: Slot
    number: int


class Compressed(NamedTuple):
    number: int
    jpeg: bytes


class Release(NamedTuple):
    offset: int
