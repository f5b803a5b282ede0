"""Text on the canvas. Its pixels are kept, so text that stays or only moves is drawn once."""

import threading
from collections import OrderedDict
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.pixels import alpha_of, unpack
from sketchbook.colors import rgba
from sketchbook.compute.maths import Array, f32
from sketchbook.media.text import fonts, lettering
from sketchbook.media.text.placing import placed

PHASES = 4
"""Text is placed to this fraction of a pixel, so that a slow drift is smooth."""
KEPT_BYTES, KEPT_TEXTS = 128 << 20, 4096


class _RecentTexts:
    """The pixels of the texts that were drawn last. Trials draw on other threads."""

    def __init__(self) -> None:
        self._planes: OrderedDict[object, tuple[Array, Array]] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def planes(self, *drawing: Any) -> tuple[Array, Array]:
        """For `lettering.draw`'s arguments: the cover, and emoji as premultiplied 0xAARRGGBB."""
        key = *drawing, compute.device()
        with self._lock:
            if key not in self._planes:
                cover, emoji = lettering.draw(*drawing)
                self._planes[key] = compute.array(cover, np.uint8), emoji and _words(emoji)
                self._bytes += 5 * cover.size
            self._planes.move_to_end(key)
            while len(self._planes) > (1 if self._bytes > KEPT_BYTES else KEPT_TEXTS):
                self._bytes -= 5 * self._planes.popitem(last=False)[1][0].size
            return self._planes[key]


_recent = _RecentTexts()


def _words(emoji: Any) -> Array:
    words = np.frombuffer(emoji.tobytes("raw", "BGRa"), np.uint32)
    return compute.array(words.reshape(emoji.size[::-1]), np.uint32)


def draw(
    onto: Compositor, text: object, at: Any, size: float | None, color: Any, font: fonts.FontName,
    align: str, fit: float | None, opacity: float, blend: str,
) -> None:  # fmt: skip
    block, em, x, y = placed(text, at, size, font, align, fit, onto.width / onto.height)
    red, green, blue, alpha = rgba(color)
    (col, right_by), (row, down_by) = (
        divmod(round(v * onto.height * PHASES), PHASES) for v in (x, y)
    )
    drawing = block, em * onto.height, right_by / PHASES, down_by / PHASES
    left, top, right, bottom = lettering.extent(*drawing)
    left, right = max(left, -col), min(right, onto.width - col)
    top, bottom = max(top, -row), min(bottom, onto.height - row)
    if block.glyphs and left < right and top < bottom:
        cover, emoji = _recent.planes(*drawing, (left, top, right, bottom))
        box = row + top, row + bottom, col + left, col + right
        kernel, *planes = (_letters, cover) if emoji is None else (_letters_and_emoji, cover, emoji)
        onto.paint(
            kernel, *planes, box[0], box[2], (red, green, blue),
            blend=blend, opacity=opacity * alpha, box=box,
        )  # fmt: skip


def _letters(y: int, x: int, cover: Array, top: int, left: int, color: Any) -> tuple[float, ...]:
    return color[0], color[1], color[2], f32(cover[y - top, x - left]) * (1 / 255)


def _letters_and_emoji(
    y: int, x: int, cover: Array, emoji: Array, top: int, left: int, color: Any
) -> tuple[float, ...]:
    word = emoji[y - top, x - left]
    red, green, blue = unpack(word)
    own = alpha_of(word)
    plain = f32(cover[y - top, x - left]) * (1 / 255) * (1.0 - own)
    scale = 1.0 / max(own + plain, 1e-6)
    return (
        (red + plain * color[0]) * scale, (green + plain * color[1]) * scale,
        (blue + plain * color[2]) * scale, own + plain,
    )  # fmt: skip
