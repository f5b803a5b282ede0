"""Reads a packed picture between its pixels."""

from typing import Any

from sketchbook.compute.maths import clamp, f32, i32, u32

EVEN, FULL = 0xFF00FF, 255.0 * 256


def folded(place: float, size: float) -> float:
    """Mirrored back into 0 to `size`."""
    return clamp(size - abs(size - abs(place)), 0.0, size)


def _along(place: float, count: int) -> tuple[int, int]:
    """The first of two pixels, and the second's share in 256ths."""
    end, fine = f32(count - 1) * 256.0, abs(place * 256.0)
    fine = i32(max(0.0, min(fine, 2.0 * end - fine)) + 0.5)
    first = min(fine & -256, (count - 2) << 8)
    return first >> 8, fine - first


def locate(size: Any, col: float, row: float) -> tuple[int, int]:
    """The index of the top left of four pixels, and how far across and down them, in 256ths."""
    (left, across), (top, down) = _along(col, i32(size[0])), _along(row, i32(size[1]))
    return top * i32(size[0]) + left, across | (down << 16)


def blend(a: int, b: int, c: int, d: int, shares: int) -> tuple[float, float, float, float]:
    """Red, green, blue and alpha, out of `FULL`. Each product works on two channels at once."""
    across, down = u32(shares & 0xFFFF), u32(shares >> 16)
    last = (across * down + 128) >> 8
    right, lower = across - last, down - last
    first = 256 - across - lower
    even = (a & EVEN) * first + (b & EVEN) * right + (c & EVEN) * lower + (d & EVEN) * last
    a, b, c, d = (a >> 8) & EVEN, (b >> 8) & EVEN, (c >> 8) & EVEN, (d >> 8) & EVEN
    odd = a * first + b * right + c * lower + d * last
    return (
        f32(i32(even >> 16)),
        f32(i32(odd & 0xFFFF)),
        f32(i32(even & 0xFFFF)),
        f32(i32(odd >> 16)),
    )
