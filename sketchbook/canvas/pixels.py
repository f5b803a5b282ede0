"""How a pixel is held: in one word of bytes, or for feedback in two words of 16-bit halves."""

from sketchbook.compute.maths import f32, i32, u32

FINE_TOP = 65_535.0


def unpack(pixel: int) -> tuple[float, float, float]:
    bits = i32(pixel)
    return (
        f32((bits >> 16) & 255) * (1 / 255),
        f32((bits >> 8) & 255) * (1 / 255),
        f32(bits & 255) * (1 / 255),
    )


def pack(red: float, green: float, blue: float, rounding: float) -> int:
    return scaled_and_packed(red, green, blue, 255.0, rounding)


def scaled_and_packed(red: float, green: float, blue: float, top: float, rounding: float) -> int:
    r, g, b = i32(red * top + rounding), i32(green * top + rounding), i32(blue * top + rounding)
    return u32((r << 16) | (g << 8) | b) | 0xFF000000


def dither_bits(y: int, x: int) -> int:
    """Evenly spread over any patch of pixels, in its upper bits."""
    return u32(i32(x) * -1052792407 + i32(y) * -1847521882)


def dither(y: int, x: int) -> float:
    """Evenly spread rounding, so gradients do not band. An exact 8-bit level is never moved."""
    return f32(i32(dither_bits(y, x))) * (0.94 / 2**32) + 0.5


def alpha_of(pixel: int) -> float:
    return f32(i32(u32(pixel) >> 24)) * (1 / 255)


def with_alpha(pixel: int, alpha: float, rounding: float) -> int:
    return (u32(pixel) & 0xFFFFFF) | (u32(i32(alpha * 255.0 + rounding)) << 24)


def pack_fine(first: float, second: float) -> int:
    """Rounded down, so that whatever fades reaches nothing. A level that is only copied stays."""
    return u32(i32(first * FINE_TOP + 0.03)) | (u32(i32(second * FINE_TOP + 0.03)) << 16)


def unpack_fine(word: int) -> tuple[float, float]:
    return f32(i32(word & 0xFFFF)) * (1 / FINE_TOP), f32(i32(word >> 16)) * (1 / FINE_TOP)
