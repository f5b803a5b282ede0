"""Makes the small picture of a sketch or an effect for the desk's catalog: `SKETCH OUT`."""

import os
import sys
from pathlib import Path

from PIL import Image

from sketchbook import processes
from sketchbook.discovery.catalog import Catalog, is_effect
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.plan import Plan, ShowRequest
from sketchbook.export.player import Player
from sketchbook.export.timeline import Timeline
from sketchbook.storage.compose import compose
from sketchbook.storage.library import DiskLibrary
from sketchbook.window.pen import pen

SIZE, TICKS = (256, 144), 120


def write_thumbnail(sketch: Path, out: Path) -> None:
    library = DiskLibrary(Catalog(Plugins().sketches))
    library.saves_files = False
    layers = ["refract", str(sketch)] if is_effect(sketch) else [str(sketch)]
    plan = Plan(compose(ShowRequest(layers), library), (2 * SIZE[0], 2 * SIZE[1]))
    (frame,) = Player(Timeline(plan, library, plan.size, pen=pen)).frames(TICKS, 1)
    out.parent.mkdir(exist_ok=True)
    draft = out.with_name(f"{os.getpid()}.part")
    Image.frombytes("RGB", plan.size, frame.tobytes(), "raw", "BGRX").reduce(2).save(draft, "JPEG")
    draft.replace(out)


if __name__ == "__main__":
    processes.end_with_parent()
    write_thumbnail(*map(Path, sys.argv[1:]))
    os._exit(0)  # Java's threads would keep it alive.
