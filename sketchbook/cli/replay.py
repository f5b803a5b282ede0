from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sketchbook.cli import options as opt


def replay(
    take: Annotated[
        Path, Argument(metavar="TAKE", help="A path, or a name from `sketchbook takes`.")
    ],
    out: opt.Out = "",
    size: opt.Size = "",
    crop: Annotated[
        str,
        Option(
            metavar="9:16[@0.5]", help="Keep a part of this shape, or `square`.", show_default=False
        ),
    ] = "",
    start: opt.Start = 0.0,
    frames: opt.Frames = None,
    seconds: opt.Seconds = None,
    audio: Annotated[
        str,
        Option(metavar="FILE", help="The soundtrack, from the take's start.", show_default=False),
    ] = "",
    trust: Annotated[
        bool, Option("--trust", help="Run the take's code, whoever wrote it.")
    ] = False,
    smooth: Annotated[
        bool, Option("--smooth", help="Draw the frames that the show left out.")
    ] = False,
    quick: Annotated[
        bool, Option("--quick", help="Draw only the last 10 s before --start.")
    ] = False,
    quality: opt.Quality = "good",
    codec: opt.Codec = None,
    cluster: opt.Cluster = "",
    fullscreen: opt.Fullscreen = False,
    display: opt.Display = 1,
    corners: opt.Corners = None,
    threads: opt.Threads = None,
    device: opt.Device = "auto",
    overwrite: opt.Overwrite = False,
    stats: opt.StatsFile = None,
) -> None:
    """Play a take again: into a file at any size, or without -o in the window."""
    from sketchbook.app.replaying import replay

    replay(
        take,
        out=out,
        size=size,
        crop=crop,
        start=start,
        frames=frames,
        seconds=seconds,
        audio=audio,
        trust=trust,
        smooth=smooth,
        quick=quick,
        quality=quality,
        codec=codec,
        cluster=cluster,
        fullscreen=fullscreen,
        display=display,
        corners=corners,
        threads=threads,
        device=device,
        overwrite=overwrite,
        stats=stats,
    )
