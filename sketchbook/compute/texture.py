"""Reads a packed picture between its pixels."""

from typing import Any

from sketchbook.compute.maths import clamp, f32, i32, u32


def folded(place: float, size: float) -> float:
    """Mirrored back into 0 to `size`."""
    return clamp(size - abs(size - abs(place)), 0.0, size)


def locate(size: Any, col: float, row: float) -> tuple[int, int]:
    """The index of the top left of four pixels, and how far across and down them, in 256ths."""
    width, height = i32(size[0]), i32(size[1])
    across, down = (
        i32(folded(col, f32(width - 1)) * 256.0 + 0.5),
        i32(folded(row, f32(height - 1)) * 256.0 + 0.5),
    )
    left, top = min(across >> 8, width - 2), min(down >> 8, height - 2)
    return top * width + left, (across - (left << 8)) | ((down - (top << 8)) << 16)


def _between(a: int, b: int, share: int) -> int:
    """Two channels at once, in the even bytes."""
    a, b = a & 0xFF00FF, b & 0xFF00FF
    return ((a << 8) + (b - a) * share + 0x800080) >> 8


def blend(a: int, b: int, c: int, d: int, shares: int) -> int:
    s, t = u32(shares & 0xFFFF), u32(shares >> 16)
    even = _between(_between(a, b, s), _between(c, d, s), t)
    odd = _between(_between(a >> 8, b >> 8, s), _between(c >> 8, d >> 8, s), t)
    return (even & 0xFF00FF) | ((odd << 8) & 0xFF00FF00)
