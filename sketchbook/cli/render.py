import os
import re
from contextlib import closing
from itertools import takewhile
from typing import Annotated

from typer import Option

from sketchbook.cli import options as opt
from sketchbook.errors import SketchbookError

STILL_SECONDS, VIDEO_SECONDS = 2.0, 10.0
MOST_SEEDS = 1024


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
    audio: Annotated[
        str,
        Option(
            metavar="FILE", help="Sound to answer, and to put in the video.", show_default=False
        ),
    ] = "",
    bpm: opt.Bpm = 120.0,
    loop: Annotated[bool, Option("--loop", help="Make a clip with no seam.")] = False,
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

    Without a length, a picture is taken after 2 seconds, and a video lasts as long as its sound, or
    its show, or 10 seconds.
    """
    from sketchbook.cli import setting_up
    from sketchbook.cli.filming import Film, is_still
    from sketchbook.controls.soundfile import SoundFile
    from sketchbook.discovery.catalog import Catalog
    from sketchbook.discovery.plugins import Plugins
    from sketchbook.engine.compose import compose, show_file
    from sketchbook.engine.library import Library
    from sketchbook.perform import recipe
    from sketchbook.perform.reel import Reel, listening
    from sketchbook.ports import Output
    from sketchbook.sinks import standard_output
    from sketchbook.window.pen import pen

    if out == "-":
        standard_output()  # Before any of a sketch's code can print.
    audio = os.path.expanduser(audio)  # as a recipe spells it
    opt.distinct(out, stats, audio)
    opt.claim(stats, overwrite)
    if seeds and (loop or not is_still(out)):
        raise SketchbookError(
            "--seeds makes one picture. Write it to a .png or .jpg, without --loop."
        )
    if loop and is_still(out):
        raise SketchbookError("--loop makes a clip. Write it to a video, a .gif or a folder.")
    if loop and cluster:
        raise SketchbookError("A loop is made on one machine. Leave out --cluster.")
    request, plugins = setting_up.request(sketches, sets, presets, maps, connects), Plugins()
    library = Library(Catalog(plugins.sketches))
    plan = setting_up.plan(compose(request, library), opt.size(size), fps, seed, bpm)
    reel = Reel(plan, library, plan.size, pen=pen)
    if overwrite:
        setting_up.refuse_replacing_inputs(request, plan, library, out, stats, audio=audio)
    first = opt.ticks(start, plan.fps, "--start")
    # With nobody to give a cue, a scene without `seconds` is the last.
    timed = list(takewhile(bool, (scene.seconds for scene in plan.show.scenes)))
    whole = float(sum(timed) + VIDEO_SECONDS * (0 < len(timed) < len(plan.show.scenes)))
    if audio:
        with closing(SoundFile(audio)) as sound:
            reel.script, whole = listening(plugins, plan, audio), sound.seconds
    if is_still(out):
        usual = 0.0 if first else STILL_SECONDS
    else:
        usual = whole - start if whole > start else VIDEO_SECONDS
    count = opt.length(frames, seconds, plan.fps) or max(round(usual * plan.fps), 1)
    if cluster and device == "auto":  # What suits this machine says nothing of the workers.
        device = "cpu"
    setting_up.use_device(device, threads, plan, library, plan.size)
    command = recipe.render_command(request, plan, bool(show_file(request, library)))
    output = Output(out, plan.size, plan.fps, overwrite, quality, codec)
    film = Film(reel, plugins, output, command, first, count, audio, cluster, stats, threads)
    film.sheet(_seeds(seeds)) if seeds else film.shoot(loop)


def _seeds(text: str) -> range:
    ends = re.fullmatch(r"(\d{1,18})\.\.(\d{1,18})", text.strip())
    if not ends or not 0 <= int(ends[2]) - int(ends[1]) < MOST_SEEDS:
        raise SketchbookError(
            f"--seeds takes a rising range such as 1..24, of at most {MOST_SEEDS:,}."
        )
    return range(int(ends[1]), int(ends[2]) + 1)
