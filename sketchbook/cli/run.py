from pathlib import Path
from typing import Annotated

from typer import Option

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
    effects: opt.Effects = None,
    fullscreen: opt.Fullscreen = False,
    display: opt.Display = 1,
    corners: opt.Corners = None,
    desk: Annotated[str | None, Option(metavar="[[HOST:]PORT]", help="Serve the desk.")] = None,
    record: Annotated[
        str | None, Option(metavar="OUT", help="Record from the first frame.")
    ] = None,
    send: Annotated[
        str | None, Option(metavar="URL", help="Stream to udp://HOST:PORT or ndi://NAME.")
    ] = None,
    quality: opt.Quality = "fast",
    codec: opt.Codec = None,
    take: Annotated[
        Path | None, Option(metavar="FILE", help="Write a take that can be moved.")
    ] = None,
    no_take: Annotated[bool, Option("--no-take", help="Keep no take.")] = False,
    keep_inputs: Annotated[
        bool, Option("--keep-inputs", help="Keep live pictures and a microphone in the take.")
    ] = False,
    osc: Annotated[
        str | None, Option(metavar="[HOST:]PORT", help="Listen for OSC and Tidal.")
    ] = None,
    osc_offset: Annotated[float, Option(metavar="S", help="Added to OSC timestamps.")] = 0.0,
    midi: Annotated[
        str | None, Option(metavar="[NAME|FILE]", help="Listen to MIDI inputs, or play a .mid.")
    ] = None,
    audio: Annotated[str | None, Option(metavar="DEVICE|FILE", help="Listen to sound.")] = None,
    link: Annotated[bool, Option("--link", help="Share tempo and bar with Ableton Link.")] = False,
    controls: Annotated[
        list[str] | None,
        Option(
            "--control", metavar="KIND=ADDRESS", help="A plugin's control; or KIND.OPTION=VALUE."
        ),
    ] = None,
    bpm: opt.Bpm = None,
    threads: opt.Threads = None,
    device: opt.Device = "auto",
    overwrite: opt.Overwrite = False,
    stats: opt.StatsFile = None,
) -> None:
    """Play sketches or a show in a window, and reload them on every save."""
    from sketchbook.app.live_show import run

    if take and no_take:
        raise SketchbookError("Give --take or --no-take, not both.")
    run(
        *sketches,
        **opt.settings(sets, presets, maps, connects, effects),
        size=size,
        fps=fps,
        seed=seed,
        frames=frames,
        seconds=seconds,
        fullscreen=fullscreen,
        display=display,
        corners=corners,
        desk=desk,
        record=record,
        send=send,
        quality=quality,
        codec=codec,
        take=take or not no_take,
        keep_inputs=keep_inputs,
        osc=osc,
        osc_offset=osc_offset,
        midi=midi,
        audio=audio,
        link=link,
        controls=opt.pairs(controls, "--control"),
        bpm=bpm,
        threads=threads,
        device=device,
        overwrite=overwrite,
        stats=stats,
    )
