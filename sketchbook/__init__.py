"""An instrument for live-coded visuals. Use it as `import sketchbook as sb`."""

from importlib import import_module
from typing import TYPE_CHECKING

# Names load on first use, because `sketchbook list` must not wait a second for numba.
_HOMES = {
    "sketch": "Input Pointer Sketch Tick World action output",
    "params": "Choice Color File Param Point",
    "events": "Hit Sound",
    "errors": "SketchbookError",
    "discovery.hooks": "hookimpl",
    "compute": "array to_numpy",
    "compute.maths": "clamp fract mix random sample smoothstep",
    "compute.shaders": "deposit each_cell each_particle",
    "fields.noise": "noise",
    "media.images": "read_image read_mask",
    "media.wind": "read_wind",
    "canvas": "Canvas",
    "canvas.palettes": "Palette palette",
    "canvas.pictures": "Picture",
}

if TYPE_CHECKING:
    from sketchbook.canvas import Canvas as Canvas
    from sketchbook.canvas.palettes import Palette as Palette, palette as palette
    from sketchbook.canvas.pictures import Picture as Picture
    from sketchbook.compute import array as array, to_numpy as to_numpy
    from sketchbook.compute.maths import (
        clamp as clamp,
        fract as fract,
        mix as mix,
        random as random,
        sample as sample,
        smoothstep as smoothstep,
    )
    from sketchbook.compute.shaders import (
        deposit as deposit,
        each_cell as each_cell,
        each_particle as each_particle,
    )
    from sketchbook.discovery.hooks import hookimpl as hookimpl
    from sketchbook.errors import SketchbookError as SketchbookError
    from sketchbook.events import Hit as Hit, Sound as Sound
    from sketchbook.fields.noise import noise as noise
    from sketchbook.media.images import read_image as read_image, read_mask as read_mask
    from sketchbook.media.wind import read_wind as read_wind
    from sketchbook.params import (
        Choice as Choice,
        Color as Color,
        File as File,
        Param as Param,
        Point as Point,
    )
    from sketchbook.sketch import (
        Input as Input,
        Pointer as Pointer,
        Sketch as Sketch,
        Tick as Tick,
        World as World,
        action as action,
        output as output,
    )
else:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                globals()[name] = found = getattr(import_module(f"sketchbook.{home}"), name)
                return found
        raise AttributeError(f"sketchbook has no {name!r}")

    def __dir__() -> list[str]:
        return " ".join(_HOMES.values()).split()
