"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sketchbook.errors import SketchbookError

Sketches = Annotated[
    list[str],
    Argument(metavar="SKETCH...", help="Names or paths, bottom layer first; or a show."),
]
Out = Annotated[
    str, Option("--out", "-o", metavar="OUT", help="A file, a folder ending in /, or - for Y4M.")
]
Size = Annotated[
    str,
    Option(
        metavar="WxH",
        help="In pixels.  [default: 1920x1080, or a py5 sketch's own]",
        show_default=False,
    ),
]
Fps = Annotated[str, Option(metavar="RATE", help="Ticks a second, such as 30 or 29.97.")]
Seed = Annotated[int, Option(metavar="N")]
Bpm = Annotated[
    float | None, Option(metavar="N", help="The tempo.  [default: the music's, or else 120]")
]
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
Effects = Annotated[
    list[str] | None,
    Option("--fx", metavar="[LAYER=]NAME", help="An effect; without a layer, on the master."),
]
Threads = Annotated[int | None, Option(metavar="N", help="[default: one for each core]")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda|gl")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that exist.")]
StatsFile = Annotated[
    Path | None, Option("--stats", metavar="FILE", help="Write frame times as JSON.")
]
Quality = Annotated[str, Option(metavar="fast|good|best")]
Codec = Annotated[str | None, Option(metavar="NAME", help="hap for a .mov, or jpeg for a folder.")]
Fullscreen = Annotated[bool, Option("--fullscreen")]
Display = Annotated[int, Option(metavar="N", help="Counted from 1.")]
Corners = Annotated[
    str | None, Option(metavar="NAME", help="Fit the picture to the wall, and remember it.")
]
Cluster = Annotated[
    str, Option(metavar="ADDRESS", help="A Dask scheduler, or `local`.", show_default=False)
]


def pairs(texts: list[str] | None, option: str) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise SketchbookError(f"{option} takes NAME=VALUE, not {text[:60]!r}.")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts or ())}


def settings(sets: Any, presets: Any, maps: Any, connects: Any, effects: Any) -> dict[str, Any]:
    """The options that say how the sketches are set, under their names in Python."""
    return {
        "values": pairs(sets, "--set"),
        "presets": presets or [],
        "maps": pairs(maps, "--map"),
        "connections": pairs(connects, "--connect"),
        "effects": effects or [],
    }
