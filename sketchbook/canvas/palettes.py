"""Colour ramps, by any name that the cmap library knows, as a list of colours, or from a file."""

import logging
import os
import re
from functools import lru_cache
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.colors import rgb
from sketchbook.compute.maths import Array, clamp, f32, i32, where
from sketchbook.errors import SketchbookError, unknown
from sketchbook.events import Value
from sketchbook.media.palette_files import ENDINGS, read_palette
from sketchbook.params import LONGEST_TEXT, Choice

LEVELS = 2048
DEAD_LEVEL, DEAD_COLOR = LEVELS, (0.9, 0.04, 0.06)
"""A table's last entry, for a cell that has blown up."""
OURS = {
    "deep": "#01040c,#03142b,#06304f,#0b5c78,#2a9bab,#9fe0dc,#f4fffb",
    "aurora": "#1b2cff,#00b3ff,#19ffc2,#ffe27a,#ff5e8a,#9b3cff,#1b2cff",
    "ember": "#060102,#40060e,#a3200f,#f0711a,#ffc65c,#fff8e0",
    "tide": "#c8fbff,#2fb4e8,#17479a,#05060d,#8f2a1c,#f58a2e,#fff0b8",
    "sepia": "#120a04,#4a2c12,#96652f,#d9b276,#fbf0d5",
}
MENU = (*OURS, "ice", "magma", "inferno", "viridis", "mako", "twilight", "berlin", "gray")


def spelt(name: str | os.PathLike[str]) -> str:
    """A name as it is, and a path from `world.file` or `sb.File` as the file's colours."""
    if isinstance(name, str):
        return name
    if not isinstance(name, os.PathLike):
        raise SketchbookError(f"A palette is a name or a file's path, not {str(name)[:60]!r}.")
    path = os.fspath(name)
    return _read(path, os.stat(path).st_mtime_ns) if os.path.exists(path) else read_palette(path)


@lru_cache(maxsize=64)
def _read(path: str, modified: int) -> str:
    return read_palette(path)


@lru_cache(maxsize=64)
def colors(name: str) -> np.ndarray:
    """(LEVELS, 3) of red, green and blue."""
    shares = np.linspace(0, 1, LEVELS)
    if name.lower().endswith(ENDINGS):  # It would be missing from the take.
        raise SketchbookError(
            "A palette file is named with --set or in a preset, or in code with world.file(name)."
        )
    if len(listed := re.split(r",(?![^()]*\))", OURS.get(name, name))) > 1:
        stops = np.array([rgb(color) for color in listed])
        return np.stack([np.interp(shares, np.linspace(0, 1, len(stops)), c) for c in stops.T], 1)
    import cmap

    logging.getLogger("cmap").setLevel(logging.ERROR)  # It warns when two collections share a name.
    try:
        return cmap.Colormap(name).lut(LEVELS)[:, :3]
    except (ValueError, KeyError):
        raise unknown(
            "palette", name[:60], [*MENU, *cmap.Colormap.catalog().short_keys()]
        ) from None


def table(name: str) -> Array:
    """For `entry`. Ten bits a channel are enough not to band, and need only one load."""
    return _tables(spelt(name), compute.device())[0]


def pixel_table(name: str) -> Array:
    """Each entry of `table` as four pixels, which are rounded up from none to three quarters."""
    return _tables(spelt(name), compute.device())[1]


@lru_cache(maxsize=64)
def _tables(name: str, device: str) -> tuple[Array, Array]:
    fine = np.round(np.vstack([colors(name), DEAD_COLOR]) * 1020).astype(np.int64)
    pixels = (fine[:, None] + np.arange(4)[:, None]) // 4 @ (1 << 16, 1 << 8, 1) | 0xFF000000
    entries = fine @ (1 << 20, 1 << 10, 1)
    return compute.array(entries, np.int32), compute.array(pixels.ravel(), np.uint32)


def level_of(share: float) -> int:
    return i32(clamp(share * (LEVELS - 1.0) + 0.5, 0.0, LEVELS - 1.0))


def level_unless_dead(value: float, share: float) -> int:
    """NaN fails every comparison, so it must fail this one."""
    return where(abs(value) < 1e18, level_of(share), DEAD_LEVEL)


def entry(ramp: Array, level: int) -> tuple[float, float, float]:
    bits = ramp[level]
    return (
        f32(bits & (1023 << 20)) * (1 / 1020 / 2**20),
        f32(bits & (1023 << 10)) * (1 / 1020 / 2**10),
        f32(bits & 1023) * (1 / 1020),
    )


def look_up(ramp: Array, share: float) -> tuple[float, float, float]:
    return entry(ramp, level_of(share))


def palette(name: str | os.PathLike[str], shares: Any) -> np.ndarray:
    """The colours at these shares, from 0 to 1, of a palette: one more axis of red, green, blue."""
    places = np.nan_to_num(compute.to_numpy(shares)).clip(0, 1) * (LEVELS - 1) + 0.5
    return colors(spelt(name))[places.astype(int)].astype(np.float32)


class Palette(Choice):
    """A parameter that offers a menu, and also takes any other palette's name, or a file's."""

    def __init__(self, default: str = "deep", *, help: str = "") -> None:
        super().__init__(default, dict.fromkeys((default, *MENU)), help=help)
        if default != "auto":
            colors(default)

    def parse(self, raw: object, *, clamp: bool = False) -> Value:
        if not isinstance(raw, str) or raw in self.choices:
            return super().parse(raw, clamp=clamp)
        if len(raw) > LONGEST_TEXT:
            raise SketchbookError(f"{self.name} takes at most {LONGEST_TEXT:,} characters.")
        # A take holds the colours. What is played or comes over the network never opens a file.
        if not clamp and raw.strip().lower().endswith(ENDINGS):
            return read_palette(raw.strip())
        name = raw.strip().lower()
        if name not in self.choices:
            colors(name)
        return name

    def extremes(self) -> list[Value]:
        return [self.choices[-1]]

    def accepts(self) -> str:
        return f"{super().accepts()}, any cmap name, a .gpl or .hex file, or colours with commas between"
