"""What a sketch draws on. Lengths are in canvas heights, from the top left."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from os import PathLike
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas import (
    colors_of,
    dye,
    heatmap,
    lake,
    marks,
    operations,
    optics,
    plates,
    surface_plot,
    trails,
    water,
)
from sketchbook.canvas.camera import Camera
from sketchbook.canvas.compositor import HALF_LIVES_TO_VANISH, Compositor, kept
from sketchbook.canvas.pictures import Picture, Previous, checked_picture
from sketchbook.canvas.pictures import shader as picture_of
from sketchbook.canvas.workspace import Workspace
from sketchbook.colors import rgb, rgba
from sketchbook.compute import Array, Scatter, Step
from sketchbook.errors import SketchbookError, unknown
from sketchbook.fields import Fluid, Particles, Sand
from sketchbook.fields.obstacles import Walled
from sketchbook.fields.plate import Vibrating
from sketchbook.ports import Remarks

Color = str | Sequence[float]
MOST_SAMPLES = 64
LARGEST_AMOUNT, LARGEST_VALUE = 1e6, 1e30


class Canvas:
    """Every mark takes `blend`: over, add, screen, lighten, multiply, difference, subtract or mask."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.compositor = Compositor(size)
        self.workspace = Workspace(self.compositor)
        self.size = size[0] / size[1], 1.0
        """Width and height, in canvas heights."""
        self.remarks = Remarks()
        self._time = self._dt = self._keep = self._unseen = 0.0

    def begin(self, time: float, dt: float, trail: float, unseen: float = 0.0) -> None:
        """Start a frame, `dt` after the one before. The engine calls this.

        No frame is wanted for `unseen` seconds, so marks that will have faded by then are skipped.
        """
        self._time, self._dt, self._unseen, self.remarks = time, dt, unseen, Remarks()
        self.workspace.begin(time, is_drawing=True)
        self.compositor.turn_page()
        self.fade(trail)

    def fade(self, half_life: float, to: Color = (0.0, 0.0, 0.0, 0.0)) -> None:
        """Let what is there fade towards a colour, by half in so many seconds. Zero clears it.

        Without this call, the canvas fades to nothing by the sketch's `trail`.
        """
        self._keep = kept(half_life, self._dt, self._time)
        has_faded = self._unseen > (HALF_LIVES_TO_VANISH + 2) * max(half_life, 0)
        self.compositor.skipping = has_faded and not self.compositor.is_remembered
        self.compositor.fade(self._keep, rgba(to))

    def dots(
        self, xy: Array, radius: float = 0.003, color: Color | Array = "#ffffff", *,
        opacity: float = 1.0, blend: str = "over",
    ) -> None:  # fmt: skip
        """Discs at (count, 2) places, in one colour or a (count, 3 or 4) array of them."""
        marks.draw(self.compositor, xy, None, 2 * radius, color, opacity, blend)

    def strokes(
        self, starts: Array, ends: Array, width: float = 0.001, color: Color | Array = "#ffffff", *,
        opacity: float = 1.0, blend: str = "over",
    ) -> None:  # fmt: skip
        """Straight lines, one for each row of `starts` and `ends`."""
        marks.draw(self.compositor, starts, ends, width, color, opacity, blend)

    def text(
        self, text: str, at: Sequence[float] | Array = None, size: float | None = None,
        color: Color = "#ffffff", *, font: str | PathLike[str] | None = None, align: str = "center",
        fit: float | None = None, opacity: float = 1.0, blend: str = "over",
    ) -> None:  # fmt: skip
        """Lines in any script, `size` (0.2) to the em, round `at` (the centre).

        `fit` scales it to that width, but to no more than a `size` that is given.
        """
        from sketchbook.canvas import writing  # Sketches without text need not wait for HarfBuzz.

        writing.draw(self.compositor, text, at, size, color, font, align, fit, opacity, blend)

    def particles(
        self, particles: Particles, color_by: str | Picture = "angle", palette: str = "aurora", *,
        width: float = 0.0009, exposure: float = 1.0,
    ) -> None:  # fmt: skip
        """Strokes of light, coloured by angle, speed, age or a picture. Exposure adapts to the count."""
        by = color_by if isinstance(color_by, str) else self._pixels(color_by)
        colors = trails.coloring(particles, by, palette)
        opacity = trails.opacity_for(particles, width, self._keep, exposure)
        self.strokes(particles.previous, particles.xy, width, colors, opacity=opacity, blend="add")

    def field(
        self, values: Array, palette: str = "deep", low: float = 0.0, high: float = 1.0, *,
        root: bool = False, opacity: float = 1.0, blend: str = "over",
    ) -> None:  # fmt: skip
        """A grid, smoothly over the whole canvas. `root` brings out the low end. NaN is red."""
        if low == high:
            raise SketchbookError("A field's low and high must differ.")
        heatmap.draw(
            self.compositor, values, palette, float(low), float(high), root, blend, opacity
        )

    def water(
        self, height: Array, palette: str = "deep", *, relief: float = 0.006, glints: float = 1.0,
        opacity: float = 1.0, blend: str = "over",
    ) -> None:  # fmt: skip
        """A surface lit by the moon. `relief` is how many canvas heights a height of 1 is."""
        water.draw(self.compositor, height, palette, float(relief), float(glints), blend, opacity)

    def perspective(
        self, height: Array, camera: Camera | None = None, *, relief: float = 0.006,
        sky: Picture | None = None, floor: Picture | None = None, depth: float = 0.12,
        index: float = 1.333, caustics: float = 1.0, swell: float = 1.0, repeat: bool = False,
        walls: Walled | None = None, scale: float = 0.5, opacity: float = 1.0, blend: str = "over",
    ) -> None:  # fmt: skip
        """Any grid as water that reaches to the horizon, under a `sky` and `depth` over a `floor`.

        `relief` is how many canvas heights a height of 1 is. Beyond the grid lies only the `swell`,
        unless it is to `repeat`, mirrored. The `walls` of a pool stand in it. It is worked out at a
        `scale` of the canvas's size.
        """
        _check_within(1, LARGEST_AMOUNT, index=index)
        _check_within(0, LARGEST_AMOUNT, depth=depth)
        _check_within(-LARGEST_AMOUNT, LARGEST_AMOUNT, caustics=caustics, swell=swell)
        _check_within(-LARGEST_VALUE, LARGEST_VALUE, relief=relief)
        with self.workspace.in_use():
            above = None if sky is None else checked_picture(sky).bound()
        below = None if floor is None else self._pixels(floor)
        focus = min(max(float(caustics), 0.0), 1.0)
        look = lake.Look(float(depth), float(index), focus, float(swell), bool(repeat))
        lake.draw(
            self.compositor, height, float(relief), camera or Camera(), above, below, look,
            walls.obstacles if walls else None, self._time, _a_scale(scale), blend, opacity,
        )  # fmt: skip

    def surface(
        self, height: Array, camera: Camera | None = None, palette: str = "tide", low: float = -1.0,
        high: float = 1.0, *, relief: float = 0.05, mask: Array = None,
        scale: float = surface_plot.SCALE, opacity: float = 1.0, blend: str = "over",
    ) -> None:  # fmt: skip
        """Any grid as a lit surface, coloured from `low` to `high`.

        It is cut away where `mask`, a grid that spans the canvas, is under a half.
        """
        _check_within(-LARGEST_VALUE, LARGEST_VALUE, low=low, high=high, relief=relief)
        if not relief * (float(high) - float(low)):
            raise SketchbookError("A surface's low and high must differ, and its relief not be 0.")
        surface_plot.draw(
            self.compositor, height, (0.0, 0.0, *self.size), float(relief),
            camera or surface_plot.CAMERA, palette, (float(low), float(high)), mask, _a_scale(scale),
            blend, opacity,
        )  # fmt: skip

    def dye(
        self, fluid: Fluid, look: str = "light", background: Color = "#000000", *,
        exposure: float = 1.0, shading: float = 1.0, glow: float = 0.5, opacity: float = 1.0,
        blend: str = "over",
    ) -> None:  # fmt: skip
        """A fluid's dye, as `light` on a dark background or as a `stain` on a bright one."""
        if look not in dye.LOOKS:
            raise unknown("look", look, dye.LOOKS)
        _check_within(0, LARGEST_AMOUNT, exposure=exposure, shading=shading, glow=glow)
        amounts = float(exposure), float(shading), float(glow)
        dye.draw(self.compositor, fluid, look, rgb(background), *amounts, blend, opacity)

    def obstacles(self, pool: Walled) -> None:
        """The walls of a pool or a fluid, and a pool's lenses and point sources."""
        onto, things = self.compositor, pool.obstacles
        if things.version:
            onto.paint(colors_of.straight, water.obstacle_picture(onto, things))
        self.dots([s.start for s in getattr(pool, "sources", ()) if not s.end], 0.005, "#fff4dc")

    @property
    def previous(self) -> Picture:
        """This layer's last frame, before its effects. Drawing it again makes feedback."""
        return Previous(self.compositor)

    def image(self, picture: Picture, *, opacity: float = 1.0, blend: str = "over") -> None:
        """A picture, or a whole chain of operations on one, in one pass."""
        onto = self.compositor
        with self.workspace.in_use():
            args = checked_picture(picture).bound(), 1 / onto.height
        # An error changes what a take goes on to play, so none may be missed.
        if onto.skipping and compute.can_fail(colors_of.sampled, *args):
            compute.grid(colors_of.sampled, onto.whole, *args)
        onto.paint(colors_of.sampled, *args, blend=blend, opacity=opacity)

    def refract(
        self, height: Array, floor: Picture, *, depth: float = 0.3, index: float = 1.333,
        shading: float = 0.5, caustics: float = 1.0, glints: float = 1.0, tint: float = 1.0,
        fringe: float = 0.0, opacity: float = 1.0, blend: str = "over",
    ) -> None:  # fmt: skip
        """A picture `depth` under a surface, both in canvas heights.

        `shading` lights the surface itself, glints and all. `fringe` is the share by which blue
        bends more than green. With `depth` and `shading` at 0, the picture is unchanged.
        """
        if not (index >= 1 and depth >= 0):
            raise SketchbookError("refract needs an index of 1 or more and a depth of 0 or more.")
        optics.refract(
            self.compositor, height, self._pixels(floor), floor.showing, depth=depth, index=index,
            shading=shading, light=caustics, glints=glints, tint=tint, fringe=fringe, blend=blend,
            opacity=opacity,
        )  # fmt: skip

    def sand(
        self, plate: Vibrating, sand: Sand, color: Color = "#f3e3c3", *, radius: float = 0.00046,
        blend: str = "over",
    ) -> None:  # fmt: skip
        """Grains on a plate of dark metal."""
        plates.sand(self.compositor, plate, sand, radius, rgb(color), blend)

    def plate(
        self,
        plate: Vibrating,
        view: str = "amplitude",
        palette: str = "sepia",
        *,
        camera: Camera | None = None,
        blend: str = "over",
    ) -> None:
        """A plate's `amplitude`, with its still lines bright, or its `bending`, in slow motion.

        `surface` is its bending as a camera sees it.
        """
        swing = math.cos(2.4 * self._time)
        if view == "amplitude":
            plates.amplitude(self.compositor, plate, palette, blend)
        elif view == "bending":
            plates.bending(self.compositor, plate, swing, palette, blend)
        elif view == "surface":
            plates.surface(
                self.compositor, plate, swing, camera or surface_plot.CAMERA, palette, blend
            )
        else:
            raise unknown("view", view, ("amplitude", "bending", "surface"))

    def shade(
        self, shader: Callable[..., Any], *args: Any, scale: float = 1.0, samples: int = 1,
        opacity: float = 1.0, blend: str = "over",
    ) -> None:  # fmt: skip
        """Paint `shader(x, y, t, *args) -> colour`, compiled, at every pixel.

        A heavy one can be worked out at a `scale` of the size. `samples` a pixel smooth its edges.
        """
        if not (0 < scale <= 1 and samples in range(1, MOST_SAMPLES + 1)):
            raise SketchbookError(
                f"shade takes a scale above 0 and up to 1, and 1 to {MOST_SAMPLES} samples."
            )
        picture = picture_of(shader, *args)
        if samples > 1:
            offsets = _spread(int(samples)) / (scale * self.compositor.height)
            picture = picture.apply(operations.supersampled, offsets)
        self.image(picture.baked(scale) if scale < 1 else picture, opacity=opacity, blend=blend)

    @property
    def has_memory(self) -> bool:
        """Whether its last frame showed anything of the one before."""
        return self._keep > 0 or self.compositor.is_remembered

    @property
    def time(self) -> float:
        """In seconds: the `t` that a shader gets."""
        return self._time

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns of pixels."""
        return self.compositor.height, self.compositor.width

    def kernel(
        self, color: Callable[..., Any], *args: Any, after: Scatter | Step | None = None,
        opacity: float = 1.0, blend: str = "over",
    ) -> None:  # fmt: skip
        """Paint `color(row, col, *args) -> (red, green, blue, alpha)`, in pixels. See `kernels`.

        `after` a scatter or a step, its result for the pixel comes before the arguments.
        """
        self.compositor.paint(color, *args, after=after, opacity=opacity, blend=blend)

    def scratch(self, name: str, shape: tuple[int, ...], dtype: Any = np.float32) -> Array:
        """An array for one pass to leave to the next. Between frames, it may be cleared."""
        return self.compositor.scratch(f"sketch's {name}", shape, dtype)

    def caption(self, text: str) -> None:
        """A line in the window."""
        self.remarks.captions.append(str(text))

    def warn(self, text: str) -> None:
        """A line in red in the window, which the terminal gets once."""
        self.remarks.warning = str(text)

    def plot(self, values: Array, mark: float = -1.0) -> None:
        """A small curve in the window, marked at a share of its length."""
        self.remarks.curve = np.array(values, float).ravel(), float(mark)

    def _pixels(self, picture: Picture) -> Array:
        with self.workspace.in_use():
            return checked_picture(picture).pixels()


def _check_within(least: float, most: float, **amounts: float) -> None:
    for name, amount in amounts.items():
        if not least <= amount <= most:
            raise SketchbookError(f"{name} runs from {least:g} to {most:g}, not {amount}.")


def _a_scale(scale: float) -> float:
    if not 0 < scale <= 1:
        raise SketchbookError(f"A scale is above 0 and up to 1, not {scale}.")
    return float(scale)


@lru_cache(maxsize=8)
def _spread(count: int) -> np.ndarray:
    """Places within a pixel, about its centre, no two in the same row or column."""
    order = np.arange(count)
    down = np.argsort(np.argsort((order * 0.6180339887 + 0.4) % 1))
    return ((np.column_stack([order, down]) + 0.5) / count - 0.5).astype(np.float32)
