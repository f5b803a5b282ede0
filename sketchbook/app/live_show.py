"""`sb.run` and `sketchbook run`: puts the parts of a live show together."""

import gc
import itertools
import math
import os
import re
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from sketchbook import folders
from sketchbook.app import arguments
from sketchbook.app.arguments import PathLike, Rate, Size
from sketchbook.app.own_process import in_own_process
from sketchbook.errors import SketchbookError


@in_own_process
def run(
    *sketches: PathLike,
    size: Size = "",
    fps: Rate = 60,
    seed: int = 0,
    frames: int | None = None,
    seconds: float | None = None,
    values: Mapping[str, Any] | None = None,
    presets: Sequence[PathLike] = (),
    maps: Mapping[str, str] | None = None,
    connections: Mapping[str, str] | None = None,
    effects: Sequence[PathLike] = (),
    fullscreen: bool = False,
    display: int = 1,
    corners: str | None = None,
    desk: str | int | None = None,
    record: PathLike | None = None,
    send: str | None = None,
    quality: str = "fast",
    codec: str | None = None,
    take: PathLike | bool = True,
    keep_inputs: bool = False,
    osc: str | int | None = None,
    osc_offset: float = 0.0,
    midi: PathLike | None = None,
    audio: PathLike | None = None,
    link: bool = False,
    controls: Mapping[str, Any] | None = None,
    bpm: float | None = None,
    threads: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
    stats: PathLike | None = None,
) -> Path | None:
    """Play sketches or a show in a window, as `sketchbook run` does. Gives the take's path.

        sb.run("wave", "flow", values={"rain": 12}, osc=9000)

    `take` is a file that can be moved, True for one in the data folder, or False for none.
    """
    from sketchbook import sinks
    from sketchbook.controls import is_midi_file
    from sketchbook.live.process import EnginePool

    own_take = None if isinstance(take, bool) else Path(take)
    stats, record = Path(stats) if stats else None, os.fspath(record) if record else None
    sound = "" if audio is None else os.fspath(audio)
    if send and "://" not in send:
        raise SketchbookError("--send takes a URL, such as udp://127.0.0.1:5000.")
    if keep_inputs and not take:
        raise SketchbookError("--keep-inputs keeps them in the take. Leave out --no-take.")
    arguments.check_device(device, threads)
    arguments.distinct(own_take, stats, record, sound, midi if is_midi_file(str(midi)) else None)
    for path in (own_take, stats):
        arguments.claim(path, overwrite)
    if record == "-":  # before any sketch can print
        sinks.standard_output()
    own_options = {"osc.link": True} if link and osc is not None else {}
    own_options |= {"audio.beat": True} if audio is not None and bpm is None and not link else {}
    asked = {"osc": osc, "midi": midi, "audio": audio, **own_options, **(controls or {})}
    sources = arguments.sources(asked, {"offset": osc_offset})
    request = arguments.request(sketches, values, presets, maps, connections, effects)
    with ExitStack() as leaving:
        scratch = Path(
            leaving.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        )
        leaving.callback((pool := EnginePool()).close)
        engine = pool.start("playing")  # It imports while this process does.
        gc.disable()  # until the show starts: importing makes no garbage worth the search

        from sketchbook.app import presenting
        from sketchbook.discovery.catalog import Catalog
        from sketchbook.discovery.plugins import Plugins
        from sketchbook.export import recipe
        from sketchbook.live.capture import Capture
        from sketchbook.live.feeds import START_PATIENCE, Feeds, named_in
        from sketchbook.live.performance import Performance
        from sketchbook.live.reloader import Reloader
        from sketchbook.live.supervisor import Supervisor
        from sketchbook.ports import Output
        from sketchbook.runner.messages import Compose, Folders, Start
        from sketchbook.storage import take as takes
        from sketchbook.storage.compose import show_file
        from sketchbook.storage.documents import near_here
        from sketchbook.storage.library import StoredLibrary
        from sketchbook.window.java import expects_display
        from sketchbook.window.window import display_size

        plugins = Plugins()
        catalog = Catalog(plugins.sketches)
        store = folders.data("assets") if take is True else scratch
        places = Folders(catalog.installed, store, scratch / "work")
        library = StoredLibrary(catalog, store, places.work)
        is_show = bool(show_file(request, library))
        reloader = Reloader(pool, library, places, request)
        leaving.callback(reloader.close)
        fills_display = fullscreen and not size and expects_display()
        pixels = display_size(display) if fills_display else arguments.size(size)
        outputs = [os.fspath(path) for path in (own_take, stats, record) if path and overwrite]

        def start_engine() -> tuple[Supervisor, Feeds, int | None]:
            show = engine.ask(Compose(places, request), library, math.inf)
            own_size = None if size or fullscreen else show.own_size
            plan = arguments.plan(show, own_size or pixels, fps, seed, bpm)
            ticks = arguments.length(frames, seconds, plan.fps)
            feeds = Feeds(pool.memory.live_pictures, plan.size, exact=keep_inputs)
            leaving.callback(feeds.close)
            feeds.open(named := named_in(show))
            feeds.wait(START_PATIENCE)
            feeds.advance(named)
            start = Start(plan, device, threads, outputs, sound, feeds.shown)
            started = engine.ask(start, library, math.inf)
            return Supervisor(pool, engine, library, places, start, started), feeds, ticks

        supervisor, feeds, ticks = presenting.while_java_starts(start_engine)
        plan = supervisor.plan
        host = Performance(supervisor, reloader, library, feeds, ticks)
        leaving.callback(host.close)

        if link:
            from sketchbook.controls.link import Link

            host.beat_keeper.link = session = Link(plan.bpm, host.tell)
            leaving.callback(session.close)
        for source in sources:
            host.controls.append(plugins.open_control(source, host))

        kept = own_take or (_fresh_take(plan.show.title) if take else None)
        if kept:
            remake = ["replay", near_here(kept) if own_take else kept.name]
        else:
            remake = recipe.render_command(request, plan, is_show)
            remake += ["--size", "{}x{}".format(*plan.size)]
        like = Output("", plan.size, plan.fps, overwrite, quality, codec, sound=audio is not None)
        soundtrack = sound if os.path.isfile(sound) else ""
        host.capture = Capture(supervisor, plugins, like, remake, soundtrack, host.tell)
        if record:
            host.capture.record(record)
        if send:
            host.capture.stream(send)
        if kept:
            microphone = audio is not None and not soundtrack
            header = takes.header(plan, supervisor.device, microphone)
            writer = takes.TakeWriter(
                kept, header, host.tell, library=library, overwrite=overwrite, embed=bool(own_take)
            )
            host.write_take(writer, keep_inputs, microphone)
        address = None if desk is None else str(desk)
        presenting.present(
            host,
            leaving,
            display=display,
            fullscreen=fullscreen,
            corners=corners,
            desk=address,
            stats=stats,
        )
    if host.failed:
        raise SketchbookError("The show ended with a sketch or a recording that had failed.")
    return kept


def _fresh_take(title: str) -> Path:
    stem = f"{time.strftime('%Y%m%d-%H%M%S')}-{re.sub(r'[^A-Za-z0-9]+', '-', title)[:40]}-{os.getpid()}"
    paths = (folders.data("takes") / f"{stem}{'-' * n}.take" for n in itertools.count())
    return next(path for path in paths if not path.exists())
