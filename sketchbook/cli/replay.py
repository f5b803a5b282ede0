import logging
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sketchbook import folders
from sketchbook.cli import options as opt
from sketchbook.errors import SketchbookError

log = logging.getLogger(__name__)


def replay(
    take: Annotated[
        Path, Argument(metavar="TAKE", help="A path, or a name from `sketchbook takes`.")
    ],
    out: opt.Out = "",
    size: opt.Size = "",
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
    threads: opt.Threads = None,
    device: opt.Device = "auto",
    overwrite: opt.Overwrite = False,
    stats: opt.StatsFile = None,
) -> None:
    """Play a take again: into a file at any size, or without -o in the window."""
    import tempfile

    from msgspec.structs import replace

    from sketchbook import sinks
    from sketchbook.cli import setting_up, showing
    from sketchbook.cli.filming import Film
    from sketchbook.compute.choice import card
    from sketchbook.discovery.plugins import Plugins
    from sketchbook.engine.documents import near_here
    from sketchbook.engine.library import Shelf
    from sketchbook.engine.plan import check_plan
    from sketchbook.engine.take import Take
    from sketchbook.engine.trust import check_trust
    from sketchbook.perform.playback import Playback
    from sketchbook.perform.reel import Player, Reel
    from sketchbook.ports import Output, Source
    from sketchbook.window.pen import pen

    take, audio = take.expanduser(), os.path.expanduser(audio)  # as a recipe spells them
    opt.distinct(take, out, stats, audio)
    opt.claim(stats, overwrite)
    if out == "-":  # before any sketch can print
        sinks.standard_output()
    if cluster and not out:
        raise SketchbookError("A cluster makes files. Give -o.")
    with ExitStack() as leaving:
        scratch = Path(
            leaving.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        )
        kept = folders.data("takes") / take.name
        played = Take(kept if not take.exists() and kept.is_file() else take, scratch)
        plan, plugins = played.header.plan, Plugins()
        library = Shelf([scratch, folders.data("assets")], played.blobs)
        first = opt.ticks(start, plan.fps, "--start")
        if first >= played.ticks:
            raise SketchbookError(
                f"{take} lasts {played.seconds:.2f} s, so there is nothing to play from {start:g} s."
            )
        if not trust:
            check_trust(library, plugins.sketches)
        count = min(opt.length(frames, seconds, plan.fps) or played.ticks, played.ticks - first)
        pixels = opt.size(size, plan.size)
        check_plan(replace(plan, size=pixels))
        if abs(pixels[0] * plan.size[1] / plan.size[0] - pixels[1]) > 2:
            shape = "{}x{}".format(*plan.size)
            raise SketchbookError(f"The take is {shape}, and --size must keep that shape.")
        made_on = played.header.device
        if device == "auto":
            device = "cuda" if made_on == "cuda" and card()[0] else "cpu"
        if device != made_on:
            log.warning(
                "The take was played on %s and is replayed on %s, so pixels may differ a little.",
                made_on,
                device,
            )
        setting_up.use_device(device, threads, plan, library, pixels)
        reel = Reel(
            plan, library, pixels, played.events, pen, True, smooth or pixels != plan.size, quick
        )
        if out:
            command = ["replay", near_here(take), *["--smooth"] * smooth, *["--quick"] * quick]
            output = Output(out, pixels, plan.fps, overwrite, quality, codec)
            Film(
                reel, plugins, output, command, first, count, audio, cluster, stats, threads
            ).shoot()
            return
        player = showing.while_java_starts(lambda: Player(reel))
        for _ in player.frames(first, 0):
            pass
        host = Playback(player, first + count)
        leaving.callback(host.close)
        if audio:
            host.controls.append(plugins.open_control(Source("audio", audio), host))
        showing.present(
            host, leaving, display=display, fullscreen=fullscreen, desk=None, stats=stats
        )
