"""An instrument for live-coded visuals. Use it as `import sketchbook as sb`."""

from importlib import import_module
from typing import TYPE_CHECKING

# Names load on first use, because `sketchbook list` must not wait a second for numba.
_HOMES = {
    "sketch": "Effect Grid Input Pointer Sketch Tick World action output",
    "params": "Choice Color File Param Point Text",
    "events": "Hit Sound",
    "errors": "SketchbookError",
    "discovery.hooks": "hookimpl",
    "compute": "array to_numpy",
    "compute.maths": "clamp fract mix random sample smoothstep",
    "compute.vectors": "cross distance dot hsv length normalize reflect rotate vec2 vec3 vec4",
    "compute.shaders": "deposit each_cell each_particle stamp",
    "compute.neighbours": "Neighbours near neighbours",
    "fields.noise": "noise",
    "media.images": "read_image read_mask",
    "media.text.placing": "text_mask",
    "media.wind": "read_wind",
    "app.live_show": "run",
    "app.rendering": "render",
    "canvas": "Canvas",
    "canvas.camera": "Camera",
    "canvas.palettes": "Palette palette",
    "canvas.pictures": "Picture shader",
    "canvas.patterns": "clouds gradient osc shape solid voronoi",
}

if TYPE_CHECKING:
    from sketchbook.app.live_show import run as run
    from sketchbook.app.rendering import render as render
    from sketchbook.canvas import Canvas as Canvas
    from sketchbook.canvas.camera import Camera as Camera
    from sketchbook.canvas.palettes import Palette as Palette
    from sketchbook.canvas.palettes import palette as palette
    from sketchbook.canvas.patterns import clouds as clouds
    from sketchbook.canvas.patterns import gradient as gradient
    from sketchbook.canvas.patterns import osc as osc
    from sketchbook.canvas.patterns import shape as shape
    from sketchbook.canvas.patterns import solid as solid
    from sketchbook.canvas.patterns import voronoi as voronoi
    from sketchbook.canvas.pictures import Picture as Picture
    from sketchbook.canvas.pictures import shader as shader
    from sketchbook.compute import array as array
    from sketchbook.compute import to_numpy as to_numpy
    from sketchbook.compute.maths import clamp as clamp
    from sketchbook.compute.maths import fract as fract
    from sketchbook.compute.maths import mix as mix
    from sketchbook.compute.maths import random as random
    from sketchbook.compute.maths import sample as sample
    from sketchbook.compute.maths import smoothstep as smoothstep
    from sketchbook.compute.neighbours import Neighbours as Neighbours
    from sketchbook.compute.neighbours import near as near
    from sketchbook.compute.neighbours import neighbours as neighbours
    from sketchbook.compute.shaders import deposit as deposit
    from sketchbook.compute.shaders import each_cell as each_cell
    from sketchbook.compute.shaders import each_particle as each_particle
    from sketchbook.compute.shaders import stamp as stamp
    from sketchbook.compute.vectors import cross as cross
    from sketchbook.compute.vectors import distance as distance
    from sketchbook.compute.vectors import dot as dot
    from sketchbook.compute.vectors import hsv as hsv
    from sketchbook.compute.vectors import length as length
    from sketchbook.compute.vectors import normalize as normalize
    from sketchbook.compute.vectors import reflect as reflect
    from sketchbook.compute.vectors import rotate as rotate
    from sketchbook.compute.vectors import vec2 as vec2
    from sketchbook.compute.vectors import vec3 as vec3
    from sketchbook.compute.vectors import vec4 as vec4
    from sketchbook.discovery.hooks import hookimpl as hookimpl
    from sketchbook.errors import SketchbookError as SketchbookError
    from sketchbook.events import Hit as Hit
    from sketchbook.events import Sound as Sound
    from sketchbook.fields.noise import noise as noise
    from sketchbook.media.images import read_image as read_image
    from sketchbook.media.images import read_mask as read_mask
    from sketchbook.media.text.placing import text_mask as text_mask
    from sketchbook.media.wind import read_wind as read_wind
    from sketchbook.params import Choice as Choice
    from sketchbook.params import Color as Color
    from sketchbook.params import File as File
    from sketchbook.params import Param as Param
    from sketchbook.params import Point as Point
    from sketchbook.params import Text as Text
    from sketchbook.sketch import Effect as Effect
    from sketchbook.sketch import Grid as Grid
    from sketchbook.sketch import Input as Input
    from sketchbook.sketch import Pointer as Pointer
    from sketchbook.sketch import Sketch as Sketch
    from sketchbook.sketch import Tick as Tick
    from sketchbook.sketch import World as World
    from sketchbook.sketch import action as action
    from sketchbook.sketch import output as output

    tick: Tick
    """In a plain py5 sketch: the tick that is being drawn."""
else:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                globals()[name] = found = getattr(import_module(f"sketchbook.{home}"), name)
                return found
        raise AttributeError(f"sketchbook has no {name!r}")

    def __dir__() -> list[str]:
        return " ".join(_HOMES.values()).split()
