import re
from typing import Annotated

from typer import Option

from sketchbook.cli import options as opt
from sketchbook.errors import SketchbookError


def render(
    sketches: opt.Sketches,
    out: opt.Out,
    size: opt.Size = "",
    fps: opt.Fps = "60",
    seed: opt.Seed = 0,
    frames: opt.Frames = None,
    seconds: opt.Seconds = None,
    start: opt.Start = 0.0,
    sets: opt.Sets = None,
    presets: opt.Presets = None,
    maps: opt.Maps = None,
    connects: opt.Connects = None,
    effects: opt.Effects = None,
    audio: Annotated[
        str,
        Option(
            metavar="FILE", help="Sound to answer, and to put in the video.", show_default=False
        ),
    ] = "",
    midi: Annotated[
        str, Option(metavar="FILE", help="A .mid file to answer.", show_default=False)
    ] = "",
    bpm: opt.Bpm = None,
    loop: Annotated[bool, Option("--loop", help="Make a clip with no seam.")] = False,
    transparent: Annotated[bool, Option("--transparent", help="Keep alpha in the file.")] = False,
    seeds: Annotated[
        str, Option(metavar="1..24", help="Make a contact sheet.", show_default=False)
    ] = "",
    quality: opt.Quality = "good",
    codec: opt.Codec = None,
    cluster: opt.Cluster = "",
    threads: opt.Threads = None,
    device: opt.Device = "auto",
    overwrite: opt.Overwrite = False,
    stats: opt.StatsFile = None,
) -> None:
    """Write sketches or a show to a picture, a video or a folder. It needs no display.

    Without a length, a picture is taken after 2 seconds, and a video lasts as long as its sound or
    MIDI file, or its show, or 10 seconds.
    """
    from sketchbook.app.rendering import render

    render(
        *sketches,
        **opt.settings(sets, presets, maps, connects, effects),
        out=out,
        size=size,
        fps=fps,
        seed=seed,
        frames=frames,
        seconds=seconds,
        start=start,
        audio=audio,
        midi=midi,
        bpm=bpm,
        loop=loop,
        transparent=transparent,
        seeds=_seeds(seeds) if seeds else None,
        quality=quality,
        codec=codec,
        cluster=cluster,
        threads=threads,
        device=device,
        overwrite=overwrite,
        stats=stats,
    )


def _seeds(text: str) -> range:
    if not (ends := re.fullmatch(r"(\d{1,18})\.\.(\d{1,18})", text.strip())):
        raise SketchbookError("--seeds takes a rising range such as 1..24.")
    return range(int(ends[1]), int(ends[2]) + 1)
