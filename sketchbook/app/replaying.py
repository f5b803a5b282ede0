"""`sketchbook replay`, and the clips that a live show makes of its own take."""

import logging
import os
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec.structs import replace

from sketchbook import compute, folders, sinks
from sketchbook.app import arguments, presenting
from sketchbook.compute import numba_private
from sketchbook.compute.choice import card
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.plan import check_plan
from sketchbook.errors import SketchbookError
from sketchbook.export.crop import cropping, has_shape
from sketchbook.export.player import Player
from sketchbook.export.timeline import SnapshotStore, Timeline
from sketchbook.farm import exporter_for
from sketchbook.live.playback import Playback
from sketchbook.ports import Output, Source
from sketchbook.storage.documents import near_here
from sketchbook.storage.kept_inputs import KeptInputs
from sketchbook.storage.library import ListedLibrary
from sketchbook.storage.snapshot_cache import SnapshotCache
from sketchbook.storage.take import Take
from sketchbook.storage.trust import check_trust
from sketchbook.version import source_digest
from sketchbook.window.pen import pen

log = logging.getLogger(__name__)


def replay(
    take: Path,
    *,
    out: str = "",
    size: str = "",
    crop: str = "",
    start: float = 0.0,
    frames: int | None = None,
    seconds: float | None = None,
    audio: str = "",
    trust: bool = False,
    smooth: bool = False,
    quick: bool = False,
    quality: str = "good",
    codec: str | None = None,
    cluster: str = "",
    fullscreen: bool = False,
    display: int = 1,
    corners: str | None = None,
    threads: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
    stats: Path | None = None,
    snapshots: SnapshotStore | None = None,
    recent_frames: Sequence[int] = (),
) -> None:
    """Without `snapshots`, it uses and adds to those that earlier replays left in the cache.

    `recent_frames` are open files with frames of live pictures that the take itself lacks.
    """
    arguments.check_device(device, threads)
    take, audio = take.expanduser(), os.path.expanduser(audio)  # as a recipe spells them
    arguments.distinct(take, out, stats, audio)
    arguments.claim(stats, overwrite)
    if out == "-":  # before any sketch can print
        sinks.standard_output()
    if cluster and not out:
        raise SketchbookError("A cluster makes files. Give -o.")
    if out and corners is not None:
        raise SketchbookError("--corners bends only the window, and files stay straight.")
    if crop and not out:
        raise SketchbookError("--crop makes a file. Give -o.")
    with ExitStack() as leaving:
        scratch = Path(
            leaving.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        )
        kept = folders.data("takes") / take.name
        played = Take(kept if not take.exists() and kept.is_file() else take, scratch)
        plan, plugins = played.header.plan, Plugins()
        library = ListedLibrary([scratch, folders.data("assets")], played.blobs)
        first = arguments.ticks(start, plan.fps, "--start")
        if first >= played.ticks:
            raise SketchbookError(
                f"{take} lasts {played.seconds:.2f} s, so there is nothing to play from {start:g} s."
            )
        library.check_whole()
        if not trust:
            check_trust(library, plugins.sketches)
        count = min(
            arguments.length(frames, seconds, plan.fps) or played.ticks, played.ticks - first
        )
        pixels, part = arguments.size(size, plan.size), None
        check_plan(replace(plan, size=pixels))
        if crop:
            pixels, part = cropping(crop, plan.size, pixels)
            check_plan(replace(plan, size=pixels))
        elif not has_shape(pixels, *plan.size):
            shape = "{}x{}".format(*plan.size)
            raise SketchbookError(
                f"The take is {shape}, and --size must keep that shape. --crop gives another."
            )
        with played.path.open("rb") as file:
            has_inputs = played.seen or played.header.microphone
            inputs = KeptInputs([file.fileno(), *recent_frames] if has_inputs else [])
        is_whole = not recent_frames and _has_its_pictures(played, inputs)
        if cluster and inputs.frames:
            raise SketchbookError("A take with live pictures stays here. Leave out --cluster.")
        if audio_is_in_take := bool(inputs.sounds) and not audio:
            inputs.write_sound(sound := scratch / "microphone.au", played.seconds)
            audio = str(sound)
        elif played.header.microphone and not audio:
            log.warning("The take lacks the microphone's sound, which only --keep-inputs keeps.")
        made_on = played.header.device
        if device == "auto":
            device = made_on if _is_available(made_on) else "cpu"
        if device != made_on:
            log.warning(
                "The take was played on %s and is replayed on %s, so pixels may differ a little.",
                made_on,
                device,
            )
        compute.use(device, threads)
        timeline = Timeline(
            plan,
            library,
            pixels,
            lambda: inputs.shown_with(played.events()),
            pen,
            take_version=played.header.version,
            smooth=smooth or pixels != plan.size,
            quick=quick,
            checksums=played.checksums if is_whole else {},
            rewinds=played.rewinds,
            crop=part,
        )
        how = pixels, timeline.smooth, device, source_digest(), numba_private.processor()
        timeline.snapshots = snapshots or (SnapshotCache(played.path, *how) if first else None)
        if out:
            flags = [flag for flag, on in (("--smooth", smooth), ("--quick", quick)) if on]
            command = ["replay", near_here(take), *flags, *(["--crop", crop] if crop else [])]
            output = Output(out, timeline.output_size, plan.fps, overwrite, quality, codec)
            exporter_for(cluster, threads)(
                timeline, plugins, output, command, first, count, audio, stats, audio_is_in_take
            ).write_frames()
            return

        player = presenting.while_java_starts(lambda: Player(timeline, start=first))
        for _ in player.frames(first, 0):
            pass
        host = Playback(player, first + count)
        leaving.callback(host.close)
        if audio:
            host.controls.append(plugins.open_control(Source("audio", audio), host))
        presenting.present(
            host,
            leaving,
            display=display,
            fullscreen=fullscreen,
            corners=corners,
            desk=None,
            stats=stats,
        )


def _has_its_pictures(take: Take, inputs: KeptInputs) -> bool:
    """Warns of each live picture whose frames the take lacks."""
    lacking = {address for number, address in take.seen.items() if number not in inputs.frames}
    for address in sorted(lacking):
        name = "".join(c if c.isprintable() else "?" for c in address[:200])
        if inputs.frames:
            log.warning("The take lacks some frames from %s, so those before are held.", name)
        else:
            log.warning(
                "The take lacks the pictures from %s, which only --keep-inputs keeps. They are"
                " left empty.",
                name,
            )
    return not lacking


def _is_available(device: str) -> bool:
    if device == "gl":
        from sketchbook.compute.gl.context import renderer

        with suppress(SketchbookError):
            return bool(renderer())
    return device == "cuda" and card()[0]
