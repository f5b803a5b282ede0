"""Reads a colour: CSS text, or three or four numbers."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sketchbook.errors import SketchbookError

Rgba = tuple[float, float, float, float]
BRIGHTEST = 4.0
"""Levels from 1 up to here are bright light. Greater ones can only have been meant out of 255."""
LONGEST_COLOR = 200
SCALES = "Levels run from 0 to 1, or are whole numbers up to 255."


def rgba(color: Any, brightest: float = BRIGHTEST) -> Rgba:
    """Red, green, blue and alpha from 0 to 1, out of a CSS colour, or three or four numbers.

    Whole numbers are read out of 255 if one is over `brightest`, and so are an array's bytes.
    """
    try:
        if isinstance(color, str):
            return _spelt(color[: LONGEST_COLOR + 1], brightest)
        if getattr(color, "dtype", None) == "uint8":
            color = color / 255
        return _scaled([float(level) for level in color], brightest)
    except (TypeError, ValueError, OverflowError):
        raise SketchbookError(
            f"{str(color)[:60]!r} is not a colour. Try '#ffd27a' or (1, 0.8, 0.5)."
        ) from None


def rgb(color: Any) -> tuple[float, float, float]:
    """A colour without its alpha."""
    return rgba(color)[:3]


def as_hex(levels: Sequence[float]) -> str:
    """`#rrggbb`, or `#rrggbbaa` if it is not opaque."""
    digits = "".join(f"{round(255 * min(max(level, 0), 1)):02x}" for level in levels)
    return "#" + digits[:6] + digits[6:].removesuffix("ff")


def _scaled(levels: list[float], brightest: float) -> Rgba:
    red, green, blue, alpha = [*levels, 1.0] if len(levels) == 3 else levels
    if not math.isfinite(sum(levels)):
        raise ValueError
    peak, whole = max(levels), not any(level % 1 for level in (red, green, blue))
    if whole and brightest < peak <= 255 and (alpha <= 1 or not alpha % 1):
        red, green, blue = red / 255, green / 255, blue / 255
        alpha = alpha / 255 if alpha > 1 else alpha  # CSS too mixes the two scales.
    elif peak > BRIGHTEST:
        listed = ", ".join(f"{level:g}" for level in levels)
        raise SketchbookError(f"({listed}) is not a colour. {SCALES}")
    return red, green, blue, min(max(alpha, 0.0), 1.0)


@lru_cache(maxsize=1024)
def _spelt(color: str, brightest: float) -> Rgba:
    if len(color) > LONGEST_COLOR:
        raise ValueError
    text = color.strip().lower()
    if re.fullmatch(r"[\d.,()\[\] ]+,[\d.,()\[\] ]+", text):
        return _scaled([float(part) for part in re.findall(r"[\d.]+", text)], brightest)
    # A shell takes an unquoted # for a comment, so people leave it out.
    if plain := re.fullmatch(r"#?([\da-f]{6}(?:[\da-f]{2})?)", text):
        return _scaled([level / 255 for level in bytes.fromhex(plain[1])], 1)
    if text.startswith(("hsv(", "hsb(")):  # Not CSS, but Processing's users know it.
        from PIL import ImageColor

        return _scaled([level / 255 for level in ImageColor.getrgb(text)], 1)
    from coloraide import Color

    # Browsers also clip what sRGB cannot show.
    shown = Color(text).convert("srgb").clip()
    return _scaled([*shown.coords(nans=False), shown.alpha(nans=False)], 1)
