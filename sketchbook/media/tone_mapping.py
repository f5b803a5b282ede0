"""HDR video on an ordinary screen. PyAV's FFmpeg has none of the filters that would do it.

The curves are those of ITU-R BT.2100, and reference white is BT.2408's 203 nits.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sketchbook.compute.access import pair
from sketchbook.compute.cpu import Cpu
from sketchbook.compute.device import in_lanes
from sketchbook.compute.maths import Array, clamp, i32, sqrt

WHITE_NITS, HLG_PEAK_NITS = 203.0, 1000.0
KNEE = 0.6
"""Of reference white. Darker light is shown as it is, and all above is pressed into what is left."""
STEPS = 4096
_ONE_THREAD = Cpu(threads=1)  # It runs beside the show, a frame ahead.


def tone_mapped(signal: NDArray[np.uint16], is_hlg: bool) -> NDArray[np.uint8]:
    """(height, width, 4) of BT.2020 signals, as sRGB."""
    rows, cols = signal.shape[:2]
    words = np.empty((rows, cols), np.uint32)
    signal = np.require(signal, requirements=["C", "W"])
    _ONE_THREAD.grid(
        _pixel, (0, rows, 0, cols), (words, signal.view(np.uint32).ravel(), *_tables(is_hlg))
    )
    return words.view(np.uint8).reshape(rows, cols, 4)


@cache
def _tables(is_hlg: bool) -> tuple[np.ndarray, ...]:
    """Light by signal; the display's gain by the root of luminance; sRGB by the root of light."""
    level = np.linspace(0, 1, STEPS)
    if is_hlg:
        upper = (np.exp((level - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(level <= 0.5, level**2 / 3, upper)
        gain = level**0.4 * HLG_PEAK_NITS / WHITE_NITS
    else:
        power = level ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        light, gain = ratio ** (1 / 0.1593017578125), np.full(STEPS, 10_000 / WHITE_NITS)
    linear = level**2
    coded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return light.astype(np.float32), gain.astype(np.float32), np.rint(255 * coded).astype(np.uint32)


def _by_root(table: Array, value: float) -> Any:
    return table[i32(sqrt(clamp(value, 0.0, 1.0)) * (STEPS - 1) + 0.5)]


@in_lanes
def _pixel(
    y: int, x: int, words: Array, signal: Array, light: Array, gain: Array, coded: Array
) -> None:
    first, second = pair(signal, 2 * (x + y * words.shape[1]))
    r, g = light[i32((first >> 4) & 0xFFF)], light[i32(first >> 20)]
    b = light[i32((second >> 4) & 0xFFF)]
    scale = _by_root(gain, 0.2627 * r + 0.678 * g + 0.0593 * b)
    red = 1.6605 * r - 0.5876 * g - 0.0728 * b
    green = -0.1246 * r + 1.1329 * g - 0.0083 * b
    blue = -0.0182 * r - 0.1006 * g + 1.1187 * b
    # All three are scaled alike, by the brightest, which keeps the hue.
    top = max(max(red, max(green, blue)) * scale, KNEE)
    scale *= (1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (top + (1.0 - 2.0 * KNEE))) / top
    words[y, x] = (
        _by_root(coded, red * scale)
        | (_by_root(coded, green * scale) << 8)
        | (_by_root(coded, blue * scale) << 16)
        | (second & 0xFF000000)
    )
