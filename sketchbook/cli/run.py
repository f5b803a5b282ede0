import gc
import itertools
import os
import re
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from sketchbook import folders
from sketchbook.cli import options as opt
from sketchbook.errors import SketchbookError


def run(
    sketches: opt.Sketches,
    size: opt.Size = "",
    fps: opt.Fps = "60",
    seed: opt.Seed = 0,
    frames: opt.Frames = None,
    seconds: opt.Seconds = None,
    sets: opt.Sets = None,
    presets: opt.Presets = None,
    maps: opt.Maps = None,
    connects: opt.Connects = None,
    fullscreen: opt.Fullscreen = False,
    display: opt.Display = 1,
    desk: Annotated[str | None, Option(metavar="[[HOST:]PORT]", help="Serve the desk.")] = None,
    record: Annotated[
        str | None, Option(metavar="OUT", help="Record from the first frame.")
    ] = None,
    send: Annotated[str | None, Option(metavar="URL", help="Stream to udp://HOST:PORT.")] = None,
    quality: opt.Quality = "fast",
    codec: opt.Codec = None,
    take: Annotated[
        Path | None, Option(metavar="FILE", help="Write a take that can be moved.")
    ] = None,
    no_take: Annotated[bool, Option("--no-take", help="Keep no take.")] = False,
    osc: Annotated[
        str | None, Option(metavar="[HOST:]PORT", help="Listen for OSC and Tidal.")
    ] = None,
    osc_offset: Annotated[float, Option(metavar="S", help="Added to OSC timestamps.")] = 0.0,
    midi: Annotated[str | None, Option(metavar="[NAME]", help="Listen to MIDI inputs.")] = None,
    audio: Annotated[str | None, Option(metavar="DEVICE|FILE", help="Listen to sound.")] = None,
    controls: Annotated[
        list[str] | None, Option("--control", metavar="KIND=ADDRESS", help="A plugin's control.")
    ] = None,
    bpm: opt.Bpm = 120.0,
    threads: opt.Threads = None,
    device: opt.Device = "auto",
    overwrite: opt.Overwrite = False,
    stats: opt.StatsFile = None,
) -> None:
    """Play sketches or a show in a window, and reload them on every save."""
    from sketchbook.perform.spare import Spare

    gc.disable()  # until the show starts: importing makes no garbage worth the search
    spare = Spare()
    spare.wake(*sketches)  # Its seconds of starting up should pass before the first frame.

    import tempfile
    from importlib.metadata import version

    from sketchbook import compute, sinks
    from sketchbook.cli import setting_up, showing
    from sketchbook.discovery.catalog import Catalog
    from sketchbook.discovery.plugins import Plugins
    from sketchbook.engine import take as takes
    from sketchbook.engine.compose import compose, show_file
    from sketchbook.engine.documents import near_here
    from sketchbook.engine.library import Snapshots
    from sketchbook.engine.stage import Stage
    from sketchbook.perform import recipe
    from sketchbook.perform.capture import Capture
    from sketchbook.perform.performance import Performance
    from sketchbook.ports import Output, Source
    from sketchbook.window.java import expects_display
    from sketchbook.window.pen import pen
    from sketchbook.window.window import display_size

    if take and no_take:
        raise SketchbookError("Give --take or --no-take, not both.")
    if send and "://" not in send:
        raise SketchbookError("--send takes a URL, such as udp://127.0.0.1:5000.")
    opt.distinct(take, stats, record, audio)
    for path in (take, stats):
        opt.claim(path, overwrite)
    if record == "-":  # before any sketch can print
        sinks.standard_output()
    request, plugins = setting_up.request(sketches, sets, presets, maps, connects), Plugins()
    with ExitStack() as leaving:
        passing = take or no_take
        store = (
            Path(leaving.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            if passing
            else folders.data("assets")
        )
        library = Snapshots(Catalog(plugins.sketches), store)
        show = compose(request, library)
        pixels = (
            display_size(display)
            if fullscreen and not size and expects_display()
            else opt.size(size)
        )
        plan = setting_up.plan(show, pixels, fps, seed, bpm)
        ticks = opt.length(frames, seconds, plan.fps)
        setting_up.use_device(device, threads, plan, library, plan.size)
        stage = showing.while_java_starts(lambda: Stage(plan, library, pen=pen))
        if overwrite:
            setting_up.refuse_replacing_inputs(
                request, plan, library, take, stats, record, audio=audio
            )
        host = Performance(stage, library, request, ticks, spare)
        leaving.callback(host.close)

        asked = {"osc": osc, "midi": midi, "audio": audio} | opt.pairs(controls, "--control")
        for kind, address in asked.items():
            if address is not None:
                host.controls.append(
                    plugins.open_control(Source(kind, address, True, {"offset": osc_offset}), host)
                )
        host.soundtrack = audio if audio and Path(audio).is_file() else ""

        kept = None if no_take else take or _fresh_take(show.title)
        if kept:
            remake = ["replay", near_here(take) if take else kept.name]
        else:
            remake = [
                *recipe.render_command(request, plan, bool(show_file(request, library))),
                "--size",
                "{}x{}".format(*plan.size),
            ]
        like = Output("", plan.size, plan.fps, overwrite, quality, codec, sound=audio is not None)
        host.capture = Capture(
            stage,
            plugins,
            like,
            remake + ["--audio", host.soundtrack] * bool(host.soundtrack),
            host.tell,
        )
        if record:
            host.capture.record(record)
        if send:
            host.capture.stream(send)
        if kept:
            header = takes.Header(
                takes.FORMAT, takes.VERSION, plan, compute.device(), version("py5-sketchbook")
            )
            host.take = takes.TakeWriter(
                kept, header, host.tell, overwrite=overwrite, embed_from=store if take else None
            )
        showing.present(
            host, leaving, display=display, fullscreen=fullscreen, desk=desk, stats=stats
        )
    if host.failed:
        raise Exit(1)


def _fresh_take(title: str) -> Path:
    stem = f"{time.strftime('%Y%m%d-%H%M%S')}-{re.sub(r'[^A-Za-z0-9]+', '-', title)[:40]}-{os.getpid()}"
    paths = (folders.data("takes") / f"{stem}{'-' * n}.take" for n in itertools.count())
    return next(path for path in paths if not path.exists())
