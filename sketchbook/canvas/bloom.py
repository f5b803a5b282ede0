"""A glow round whatever is bright, worked out on a small grid so that it is the same at any size."""

from typing import Any

from sketchbook import compute
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.pixels import unpack
from sketchbook.canvas.stretch import stretch, value_at
from sketchbook.compute.maths import Array, clamp, f32, i32

ROWS = 108
SPREADS = (1, 2, 4)


def paint(onto: Compositor, pixels: Array, strength: float, gain: float) -> None:
    glow = planes(onto, ROWS, onto.width / onto.height)
    rows, cols = glow[0].shape
    compute.grid(_bright, (rows, cols), glow, pixels, onto.height / rows, onto.width / cols)
    onto.paint(_glowing, pixels, *spread(onto, glow, SPREADS), 1.6 * strength, float(gain))


def planes(onto: Compositor, rows: int, aspect: float, name: str = "glow") -> tuple[Array, ...]:
    """The small grids of red, green and blue that a glow starts from."""
    shape = rows, min(max(round(rows * aspect), 1), 4 * rows)
    return tuple(onto.scratch(f"{name} {c}", shape) for c in "rgb")


def spread(
    onto: Compositor,
    glow: tuple[Array, ...],
    steps: tuple[int, ...],
    size: tuple[int, int] | None = None,
) -> tuple[Any, ...]:
    """Blurs them, and gives them stretched."""
    shape = glow[0].shape
    spare = planes(onto, shape[0], shape[1] / shape[0], "spare")
    for step in steps:
        compute.grid(_blur, shape, spare, glow, step, 0)
        compute.grid(_blur, shape, glow, spare, 0, step)
    named = zip("rgb", glow, strict=True)
    return tuple(stretch(onto, f"wide {c}", plane, size=size) for c, plane in named)


def _bright(y: int, x: int, glow: Any, pixels: Array, down: float, across: float) -> None:
    red = green = blue = 0.0
    for k in range(4):
        row = (f32(y) + 0.125 + 0.25 * k) * down
        col = (f32(x) + 0.125 + 0.25 * ((k * 3 + 1) & 3)) * across
        r, g, b = unpack(pixels[i32(row), i32(col)])
        weight = 0.25 * max(r, max(g, b))
        red, green, blue = red + r * weight, green + g * weight, blue + b * weight
    glow[0][y, x], glow[1][y, x], glow[2][y, x] = red, green, blue


def _smoothed(plane: Array, y: int, x: int, down: int, across: int) -> float:
    rows, cols = plane.shape
    before = plane[max(y - down, 0), max(x - across, 0)]
    return 0.4 * plane[y, x] + 0.3 * (
        before + plane[min(y + down, rows - 1), min(x + across, cols - 1)]
    )


def _blur(y: int, x: int, out: Any, planes: Any, down: int, across: int) -> None:
    out[0][y, x] = _smoothed(planes[0], y, x, down, across)
    out[1][y, x] = _smoothed(planes[1], y, x, down, across)
    out[2][y, x] = _smoothed(planes[2], y, x, down, across)


def _screened(level: float, glow: float) -> float:
    return level + (1.0 - level) * clamp(glow, 0.0, 1.0)


def _glowing(
    y: int, x: int, pixels: Array, red: Any, green: Any, blue: Any, strength: float, gain: float
) -> tuple[float, ...]:
    r, g, b = unpack(pixels[y, x])
    return (
        gain * _screened(r, strength * value_at(red, y, x)),
        gain * _screened(g, strength * value_at(green, y, x)),
        gain * _screened(b, strength * value_at(blue, y, x)),
        1.0,
    )
