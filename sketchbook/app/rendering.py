"""`sb.render` and `sketchbook render`."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import Any

from sketchbook.app import arguments
from sketchbook.app.arguments import PathLike, Rate, Size
from sketchbook.app.own_process import in_own_process
from sketchbook.errors import SketchbookError

STILL_SECONDS, VIDEO_SECONDS = 2.0, 10.0
MOST_SEEDS = 1024


@in_own_process
def render(
    *sketches: PathLike,
    out: PathLike,
    size: Size = "",
    fps: Rate = 60,
    seed: int = 0,
    frames: int | None = None,
    seconds: float | None = None,
    start: float = 0.0,
    values: Mapping[str, Any] | None = None,
    presets: Sequence[PathLike] = (),
    maps: Mapping[str, str] | None = None,
    connections: Mapping[str, str] | None = None,
    effects: Sequence[PathLike] = (),
    audio: PathLike = "",
    midi: PathLike = "",
    bpm: float | None = None,
    loop: bool = False,
    transparent: bool = False,
    seeds: range | None = None,
    quality: str = "good",
    codec: str | None = None,
    cluster: str = "",
    threads: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
    stats: PathLike | None = None,
) -> Path:
    """Write sketches or a show to a picture, a video or a folder, as `sketchbook render` does.

    sb.render("flow", out="flow.mp4", size=(1280, 720), seconds=5, presets=["silk"])
    """
    from sketchbook.controls import is_midi_file
    from sketchbook.controls.midi_file import read_score
    from sketchbook.controls.soundfile import SoundFile
    from sketchbook.discovery.catalog import Catalog
    from sketchbook.discovery.plugins import Plugins
    from sketchbook.export import recipe
    from sketchbook.export.exporter import is_still
    from sketchbook.export.preparing import refuse_replacing_inputs, use_device
    from sketchbook.export.timeline import Timeline, listening
    from sketchbook.farm import exporter_for
    from sketchbook.live.feeds import Feeds, in_real_time
    from sketchbook.ports import Output, Source
    from sketchbook.processes import SharedBuffer
    from sketchbook.sinks import standard_output
    from sketchbook.storage.compose import compose, show_file
    from sketchbook.storage.library import DiskLibrary
    from sketchbook.window.pen import pen

    out, stats = os.fspath(out), Path(stats) if stats else None
    if out == "-":
        standard_output()  # Before any of a sketch's code can print.
    audio, midi = os.path.expanduser(audio), os.path.expanduser(midi)  # as a recipe spells them
    if midi and not is_midi_file(midi):
        raise SketchbookError("A render cannot listen to a device. Give --midi a .mid file.")
    arguments.check_device(device, threads)
    arguments.distinct(out, stats, audio, midi)
    arguments.claim(stats, overwrite)
    if seeds is not None and not (seeds.step == 1 and 0 < len(seeds) <= MOST_SEEDS):
        raise SketchbookError(
            f"--seeds takes a rising range such as 1..24, of at most {MOST_SEEDS:,}."
        )
    if seeds and transparent:
        raise SketchbookError("A contact sheet has no alpha. Leave out --transparent.")
    if seeds and (loop or not is_still(out)):
        raise SketchbookError(
            "--seeds makes one picture. Write it to a .png or .jpg, without --loop."
        )
    if loop and is_still(out):
        raise SketchbookError("--loop makes a clip. Write it to a video, a .gif or a folder.")
    if loop and cluster:
        raise SketchbookError("A loop is made on one machine. Leave out --cluster.")
    request = arguments.request(sketches, values, presets, maps, connections, effects)
    plugins = Plugins()
    library = DiskLibrary(Catalog(plugins.sketches))
    show = compose(request, library)
    plan = arguments.plan(show, arguments.size(size, show.own_size), fps, seed, bpm)
    timeline = Timeline(plan, library, plan.size, pen=pen, transparent=transparent)
    if overwrite:
        outputs = [os.fspath(path) for path in (out, stats) if path]
        refuse_replacing_inputs(request, plan, library, outputs, audio)
    first = arguments.ticks(start, plan.fps, "--start")
    # With nobody to give a cue, a scene without `seconds` is the last.
    timed = list(takewhile(bool, (scene.seconds for scene in plan.show.scenes)))
    whole = float(sum(timed))
    if 0 < len(timed) < len(plan.show.scenes):
        whole += VIDEO_SECONDS
    heard, lengths = [], []
    if audio:
        with closing(SoundFile(audio)) as sound:
            lengths.append(sound.seconds)
        heard.append(Source("audio", audio, False, {"beat": bpm is None and not midi}))
    if midi:
        lengths.append(max((at for at, _, _ in read_score(midi)), default=0.0))
        heard.append(Source("midi", midi, False))
    if heard:
        timeline.script, whole = listening(plugins, plan, heard), max(lengths)
    if is_still(out):
        usual = 0.0 if first else STILL_SECONDS
    else:
        usual = whole - start if whole > start else VIDEO_SECONDS
    count = arguments.length(frames, seconds, plan.fps) or max(round(usual * plan.fps), 1)
    if count > arguments.LONGEST_SECONDS * plan.fps:
        raise SketchbookError(
            f"This lasts {usual:,.0f} seconds, and a render at most {arguments.LONGEST_SECONDS:,}."
            " Give --seconds."
        )
    if cluster and device == "auto":  # What suits this machine says nothing of the workers.
        device = "cpu"
    use_device(device, threads, plan, library, pen)
    command = recipe.render_command(request, plan, bool(show_file(request, library)))
    output = Output(out, plan.size, plan.fps, overwrite, quality, codec, transparent=transparent)
    command += ["--transparent"] if transparent else []
    command += ["--midi", midi] if midi else []
    command += ["--bpm", "120"] if audio and bpm == 120 else []
    exporter = exporter_for(cluster, threads)(
        timeline, plugins, output, command, first, count, audio, stats
    )
    with closing(Feeds(SharedBuffer(), plan.size)) as feeds:
        timeline.script = in_real_time(timeline.script, feeds, plan, is_local=not cluster)
        if seeds:
            exporter.write_sheet(seeds)
        else:
            exporter.write_frames(loop)
    return Path(out)
