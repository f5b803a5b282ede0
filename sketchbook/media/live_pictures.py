"""The frames of cameras and streams, as sketches see them.

Nothing here opens a source. Whoever drives the stage puts frames here between ticks: a show's host
from the real sources, and a replay from its take.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sketchbook.addresses import without_login

WANTED_SECONDS = 5


class LiveFrame(NamedTuple):
    number: int
    """No two frames of a show have the same."""
    pixels: Callable[[], NDArray[np.uint8]]
    """(height, width, 4) of red, green, blue and an unused byte."""


frames: dict[tuple[str, bool], LiveFrame] = {}
"""By address, and whether it is the still that a `setup` reads."""
_asked_at: dict[str, float] = {}


def newest(address: str, still: bool = False) -> LiveFrame | None:
    address = without_login(address)
    _asked_at[address] = time.monotonic()
    return frames.get((address, still))


def wanted() -> list[str]:
    """The addresses that sketches have lately asked for."""
    since = time.monotonic() - WANTED_SECONDS
    return [address for address, at in list(_asked_at.items()) if at > since]


def still_of(address: str) -> NDArray[np.uint8]:
    """Opaque RGBA. Without a frame, a white disc on black, so that a mask is never empty."""
    if frame := newest(address, still=True):
        rgba = frame.pixels().copy()
    else:
        down, across = np.ogrid[-180:180, -320:320]
        rgba = np.dstack([(np.hypot(across, down) < 90) * np.uint8(255)] * 4)
    rgba[..., 3] = 255
    return rgba
