"""The first steps of `run`, `render` and `replay`."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sketchbook import compute
from sketchbook.cli import options
from sketchbook.compute import choice
from sketchbook.engine.cast import Cast
from sketchbook.engine.library import Library
from sketchbook.engine.plan import Plan, Request, Show, check_plan
from sketchbook.engine.stage import Stage
from sketchbook.errors import SketchbookError, unknown
from sketchbook.media import files
from sketchbook.sinks import is_folder
from sketchbook.window.pen import pen

log = logging.getLogger(__name__)


def request(sketches: list[str], sets: Any, presets: Any, maps: Any, connects: Any) -> Request:
    values, sources = options.pairs(sets, "--set"), options.pairs(maps, "--map")
    return Request(sketches, values, presets or [], sources, options.pairs(connects, "--connect"))


def plan(show: Show, size: tuple[int, int], fps: str, seed: int, bpm: float) -> Plan:
    made = Plan(show, size, options.rate(fps), seed, bpm)
    check_plan(made)
    return made


def use_device(
    device: str, threads: int | None, plan: Plan, library: Library, size: tuple[int, int]
) -> None:
    if device not in ("auto", "cpu", "cuda"):
        raise unknown("device", device, ("auto", "cpu", "cuda"))
    if threads is not None and not 1 <= threads <= options.MOST_THREADS:
        raise SketchbookError(f"--threads runs from 1 to {options.MOST_THREADS}.")

    def trial() -> Callable[[], Any]:
        return Stage(plan, library, size=size, pen=pen).advance

    compute.use(choice.faster(trial, threads) if device == "auto" else device, threads)


def refuse_replacing_inputs(
    request: Request, plan: Plan, library: Library, *outputs: Path | str | None, audio: str | None
) -> None:
    """Refuse to replace any file that the show reads. Only `setup` can tell which those are."""
    replaced = [path for output in filter(None, outputs) for path in _replaced_by(str(output))]
    if not replaced:
        return
    cast, layers = Cast(plan, library, (16, 16)), []
    for scene in plan.show.scenes:
        layers += scene.layers
        for need in cast.for_scene(scene):
            with suppress(SketchbookError):  # It will be reported when that scene plays.
                cast.build(need)[0].release()
    inputs = [
        *library.homes.values(),
        *files.opened,
        *(library.origin(sketch, name) for sketch, name in library.used),
        *(Path(str(value)) for layer in layers for value in layer.values.values()),
        *(Path(preset.rpartition("=")[2]) for preset in request.presets),
        Path(audio or ""),
    ]
    read = set(map(_identity, inputs))
    if both := next((path for path in replaced if _identity(path) in read), None):
        raise SketchbookError(f"{both} is one of the inputs. Give the output another name.")


def _replaced_by(output: str) -> list[Path]:
    if is_folder(output):
        return list(Path(output).glob("frame-*"))
    return [Path(output)] if os.path.isfile(output) else []


def _identity(path: Path) -> tuple[int, int] | None:
    """The same through any link, and in any case of letters that the disk allows."""
    with suppress(OSError, RuntimeError, ValueError):
        status = path.expanduser().stat()
        return status.st_dev, status.st_ino
    return None
