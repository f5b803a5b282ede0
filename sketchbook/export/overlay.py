"""The sketch's source over the picture, highlighted, with the lines that changed flashing."""

from __future__ import annotations

import difflib
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from sketchbook import compute
from sketchbook.canvas.pixels import pack, unpack
from sketchbook.compute.maths import Array, f32, i32, mix
from sketchbook.ports import Frame

LINES = 38
FLASH_SECONDS = 1.2
FONTS = ("DejaVuSansMono.ttf", "Menlo.ttc", "consola.ttf", "LiberationMono-Regular.ttf")
BACKING = (4, 6, 12, 220)


class _Page(NamedTuple):
    pixels: Array
    changed: Array
    """For each row of pixels, 1 if its line changed."""


class Overlay:
    """Lays a page of source over frames of one size. The frame that it returns is reused."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._source = ""
        self._typesetter = ThreadPoolExecutor(1, "overlay")
        self._coming: Future[_Page] | None = None
        self._page: _Page | None = None
        self._since = 0.0
        self._out: Array = None

    def follow(self, source: str, time: float, wait: bool = False) -> None:
        """Typesetting is slow, so unless told to `wait`, it keeps the last page meanwhile."""
        if source != self._source:
            self._coming = self._typesetter.submit(
                _typeset, source, self._source or source, self._size
            )
            self._source = source
        if self._coming and (wait or self._coming.done()):
            self._page, self._coming, self._since = self._coming.result(), None, time

    def over(self, frame: Frame, time: float) -> Frame:
        if not self._page:
            return frame
        if self._out is None:
            self._out = compute.zeros(frame.shape, np.uint32)
        compute.copy(self._out, compute.array(frame, np.uint32))
        flash = max(1 - (time - self._since) / FLASH_SECONDS, 0.0) ** 2
        compute.grid(_lay_over, self._page.pixels.shape, self._out, *self._page, float(flash))
        return compute.to_numpy(self._out)


def _font(size: int) -> Any:
    from PIL import ImageFont

    for name in FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def _typeset(source: str, before: str, size: tuple[int, int]) -> _Page:
    from PIL import Image, ImageDraw
    from pygments.lexers.python import PythonLexer
    from pygments.styles import get_style_by_name
    from pygments.token import Token

    lines = source.splitlines()
    edits = difflib.SequenceMatcher(None, before.splitlines(), lines).get_opcodes()
    changed = [n for tag, _, _, start, end in edits if tag != "equal" for n in range(start, end)]
    first = max(min((changed or [0])[0] - LINES // 3, len(lines) - LINES), 0)
    pitch = max(size[1] // (LINES + 2), 2)
    font, style = _font(max(round(pitch * 0.76), 1)), get_style_by_name("one-dark")
    pieces, widths = [], [0.0] * len(lines[first : first + LINES])
    row, x = -first, 0.0
    for kind, text in PythonLexer(stripnl=False, tabsize=4).get_tokens(source):
        for number, piece in enumerate(text.split("\n")):
            row, x = (row + 1, 0.0) if number else (row, x)
            if piece and 0 <= row < len(widths):
                color = style.style_for_token(kind)["color"]
                plain = kind is Token.Name or color in (None, "ABB2BF")
                pieces.append(
                    (piece, pitch + x, (row + 1.5) * pitch, "#f2f4f8" if plain else f"#{color}")
                )
                x += font.getlength(piece) if piece.isascii() else _shaped(piece).width * font.size
                widths[row] = x
    page = Image.new("RGBA", (min(int(max(widths, default=0)) + 2 * pitch, size[0]), size[1]))
    draw, flags = ImageDraw.Draw(page), np.zeros(size[1], np.float32)
    for row, width in enumerate(widths):
        top = (row + 1) * pitch
        flags[top : top + pitch] = first + row in changed
        if width:
            draw.rectangle((pitch * 0.7, top, pitch * 1.3 + width, top + pitch - 1), BACKING)
    for piece, x, y, color in pieces:
        if piece.isascii():
            draw.text((x, y), piece, color, font, "lm")
        else:
            _write_any_script(page, piece, font.size, x, y, color)
    words = np.frombuffer(page.tobytes("raw", "BGRA"), np.uint32).reshape(page.height, page.width)
    return _Page(compute.array(words, np.uint32), compute.array(flags))


def _shaped(piece: str) -> Any:
    from sketchbook.media.text import fonts, shaping

    return shaping.typeset(piece[: shaping.LONGEST], fonts.find("monospace"))


def _write_any_script(page: Any, piece: str, em: float, x: float, y: float, color: str) -> None:
    """Pillow neither falls back on other fonts nor, on most systems, joins letters."""
    from sketchbook.media.text import lettering

    left, top, right, bottom = lettering.extent(_shaped(piece), em, x, y)
    window = max(left, 0), max(top, 0), min(right, page.width), bottom
    if window[0] < window[2]:
        letters = lettering.draw(_shaped(piece), em, x, y, window)
        page.alpha_composite(letters.image(color), window[:2])


def _lay_over(y: int, x: int, out: Array, page: Array, changed: Array, flash: float) -> None:
    below, above = unpack(out[y, x]), unpack(page[y, x])
    alpha = f32(i32(page[y, x] >> 24)) * (1 / 255)
    glow = 0.45 * flash * changed[y] * min(alpha * 2.0, 1.0)
    red = mix(mix(below[0], above[0], alpha), 1.0, glow)
    green = mix(mix(below[1], above[1], alpha), 0.85, glow)
    blue = mix(mix(below[2], above[2], alpha), 0.4, glow)
    out[y, x] = pack(red, green, blue, 0.5)


def source_on_show(stage: Any) -> str:
    """Of the layer that was edited last."""
    layer = max(
        reversed(stage.layers), key=lambda layer: (layer.instance.key.revision, not layer.plan.on)
    )
    return vars(layer.instance.code.module)["__source__"]
