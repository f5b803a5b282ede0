"""The checks before a first frame that have to run the sketches' own code."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from sketchbook import compute
from sketchbook.compute import choice
from sketchbook.engine.builder import LayerBuilder
from sketchbook.engine.layer import Pen
from sketchbook.engine.library import Library
from sketchbook.engine.plan import Plan, ShowRequest
from sketchbook.engine.stage import Stage
from sketchbook.errors import SketchbookError
from sketchbook.media import reading
from sketchbook.sinks import is_folder
from sketchbook.storage.library import DiskLibrary

_SHADES = re.compile(rb"\.shade\(|canvas\.image\(|Effect\)")


def use_device(
    device: str, threads: int | None, plan: Plan, library: Library, pen: Pen | None
) -> None:
    """For `auto`, the show's start is tried on each."""
    if device == "auto":
        stages: list[Stage] = []

        def trial() -> Callable[[], object]:
            stages.append(Stage(plan, library, pen=pen))
            return stages[-1].advance

        sketches = {layer.sketch for scene in plan.show.all_scenes for layer in scene.layers}
        has_shaders = any(_SHADES.search(library.content(sketch, 0, "")) for sketch in sketches)
        device = choice.faster(trial, threads, has_shaders)
        for stage in stages:
            stage.release()
    compute.use(device, threads)


def refuse_replacing_inputs(
    request: ShowRequest, plan: Plan, library: DiskLibrary, outputs: Sequence[str], audio: str
) -> None:
    """Refuse to replace any file that the show reads. Only `setup` can tell which those are."""
    replaced = [path for output in outputs for path in _replaced_by(output)]
    if not replaced:
        return
    builder, layers = LayerBuilder(plan, library, (16, 16)), []
    for scene in plan.show.all_scenes:
        layers += scene.layers
        for need in builder.for_scene(scene):
            with suppress(SketchbookError):  # It will be reported when that scene plays.
                builder.build(need).release()
    inputs = [
        *library.homes.values(),
        *reading.opened,
        *(library.origin(sketch, name) for sketch, name in library.used),
        *(Path(str(value)) for layer in layers for value in layer.values.values()),
        *(Path(preset.rpartition("=")[2]) for preset in request.presets),
        Path(audio),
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
