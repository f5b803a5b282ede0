"""The options that several commands share, and their parsing."""

import math
import os
import re
from fractions import Fraction
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sketchbook.errors import SketchbookError

LONGEST_SECONDS = 7 * 86_400
MOST_THREADS = 1024

Sketches = Annotated[
    list[str],
    Argument(metavar="SKETCH...", help="Names or .py paths, bottom layer first; or a show."),
]
Out = Annotated[
    str, Option("--out", "-o", metavar="OUT", help="A file, a folder ending in /, or - for Y4M.")
]
Size = Annotated[
    str, Option(metavar="WxH", help="In pixels.  [default: 1920x1080]", show_default=False)
]
Fps = Annotated[str, Option(metavar="RATE", help="Ticks a second, such as 30 or 29.97.")]
Seed = Annotated[int, Option(metavar="N")]
Bpm = Annotated[float, Option(metavar="N", help="The beat clock's tempo.")]
Frames = Annotated[int | None, Option(metavar="N", help="How long, in frames.")]
Seconds = Annotated[float | None, Option(metavar="S", help="How long, in seconds.")]
Start = Annotated[float, Option(metavar="S", help="Leave out the first seconds.")]
Sets = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="A parameter, or LAYER.NAME.")
]
Presets = Annotated[
    list[str] | None, Option("--preset", metavar="NAME", help="Or a .toml path, or LAYER=NAME.")
]
Maps = Annotated[
    list[str] | None, Option("--map", metavar="PARAM=SOURCE", help="Such as speed=bass:0.1..0.6.")
]
Connects = Annotated[list[str] | None, Option("--connect", metavar="LAYER.INPUT=LAYER.OUTPUT")]
Threads = Annotated[int | None, Option(metavar="N", help="[default: one for each core]")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that exist.")]
StatsFile = Annotated[
    Path | None, Option("--stats", metavar="FILE", help="Write frame times as JSON.")
]
Quality = Annotated[str, Option(metavar="fast|good|best")]
Codec = Annotated[str | None, Option(metavar="NAME", help="hap for a .mov, or jpeg for a folder.")]
Fullscreen = Annotated[bool, Option("--fullscreen")]
Display = Annotated[int, Option(metavar="N", help="Counted from 1.")]
Cluster = Annotated[
    str, Option(metavar="ADDRESS", help="A Dask scheduler, or `local`.", show_default=False)
]


def size(text: str, default: tuple[int, int] = (1920, 1080)) -> tuple[int, int]:
    if not text:
        return default
    if not (sides := re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)):
        raise SketchbookError(f"{text[:40]!r} is not a size. Write it like 1920x1080.")
    return int(sides[1]), int(sides[2])


def rate(text: str) -> tuple[int, int]:
    broadcast = {"23.976": 24, "23.98": 24, "29.97": 30, "59.94": 60, "119.88": 120}
    if text in broadcast:
        return broadcast[text] * 1000, 1001
    if not re.fullmatch(r"\d{1,6}(\.\d{1,3}|/[1-9]\d{0,5})?", text.strip()):
        raise SketchbookError(
            f"{text[:40]!r} is not a rate. Write it like 60, 29.97 or 30000/1001."
        )
    return Fraction(text).as_integer_ratio()


def ticks(seconds: float, fps: Fraction, option: str) -> int:
    if not (math.isfinite(seconds) and 0 <= seconds <= LONGEST_SECONDS):
        raise SketchbookError(f"{option} runs from 0 to {LONGEST_SECONDS:,} seconds.")
    return round(seconds * fps)


def length(frames: int | None, seconds: float | None, fps: Fraction) -> int | None:
    if frames is not None and seconds is not None:
        raise SketchbookError("Give --frames or --seconds, not both.")
    count = frames if seconds is None else ticks(seconds, fps, "--seconds")
    if count is not None and not 1 <= count <= LONGEST_SECONDS * fps:
        raise SketchbookError(f"The length runs from one frame to {LONGEST_SECONDS:,} seconds.")
    return count


def pairs(texts: list[str] | None, option: str) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise SketchbookError(f"{option} takes NAME=VALUE, not {text[:60]!r}.")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts or ())}


def distinct(*paths: Path | str | None) -> None:
    """With --overwrite, an output could otherwise replace an input or another output."""
    places = [os.path.realpath(path) for path in paths if path]
    if twice := next((place for place in places if places.count(place) > 1), None):
        raise SketchbookError(f"{twice} is named twice. Give each output a file of its own.")


def claim(path: Path | None, overwrite: bool) -> None:
    """Refuse now, rather than after the show, a file that exists or cannot be written."""
    if path is None:
        return
    nearest = next(each for each in (path, *path.absolute().parents) if os.path.lexists(each))
    if nearest == path and not overwrite:
        raise SketchbookError(f"{path} exists. Choose another name, or pass --overwrite.")
    try:
        # Not `tempfile`, which on Windows tries name after name in a folder that it may not write.
        probe = path if nearest == path else nearest / f".sketchbook-{os.getpid()}"
        probe.open("ab").close()
        if probe != path:
            probe.unlink()
    except OSError as error:
        raise SketchbookError(f"Cannot write {path}: {error.strerror}.") from None
