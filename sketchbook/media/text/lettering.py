"""Turns glyphs into pixels."""

import io
import math
from typing import Any, NamedTuple

import numpy as np
import uharfbuzz as hb
from PIL import Image

from sketchbook.media.text.shaping import Glyph, TextBlock

Window = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""
TILE = 2048
"""HarfBuzz draws only so much at once."""


class Lettering(NamedTuple):
    cover: np.ndarray
    """(rows, cols) bytes: how much of each pixel the plain letters cover."""
    emoji: Image.Image | None
    """RGBA: the glyphs that have colours of their own, if there are any."""

    def image(self, color: str) -> Image.Image:
        letters = Image.new("RGBA", self.cover.shape[::-1], color)
        letters.putalpha(Image.fromarray(self.cover))
        return Image.alpha_composite(letters, self.emoji) if self.emoji else letters


def extent(block: TextBlock, em: float, x: float = 0, y: float = 0) -> Window:
    """The pixels that hold all of it, with its origin at (x, y) and `em` pixels to the em."""
    left, top, right, bottom = (em * side for side in block.bounds)
    return (
        math.floor(x + left),
        math.floor(y + top),
        math.ceil(x + right) + 1,
        math.ceil(y + bottom) + 1,
    )


def draw(block: TextBlock, em: float, x: float, y: float, window: Window) -> Lettering:
    """What lies inside the window."""
    left, top, right, bottom = window
    cover = np.zeros((bottom - top, right - left), np.uint8)
    in_color = any(glyph.font.in_color for glyph in block.glyphs)
    emoji = Image.new("RGBA", cover.shape[::-1]) if in_color else None
    for row in range(0, cover.shape[0], TILE):
        for col in range(0, cover.shape[1], TILE):
            tile = cover[row : row + TILE, col : col + TILE]
            for picture, place in _draw_tile(block, em, x - left - col, y - top - row, tile):
                assert emoji
                emoji.alpha_composite(picture, (col + place[0], row + place[1]))
    return Lettering(cover, emoji)


def _draw_tile(
    block: TextBlock, em: float, x: float, y: float, cover: np.ndarray
) -> list[tuple[Image.Image, Window]]:
    """Gives the glyphs that have colours of their own, and their places."""
    rows, cols = cover.shape
    outlines, emoji = hb.RasterDraw(), []
    outlines.extents = hb.RasterExtents(0, -rows, cols, rows, 0)
    for glyph in block.glyphs:
        left, top, right, bottom = (
            at + em * side for at, side in zip((x, y, x, y), glyph.bounds, strict=True)
        )
        seen = (
            max(math.floor(left), 0), max(math.floor(top), 0),
            min(math.ceil(right), cols), min(math.ceil(bottom), rows),
        )  # fmt: skip
        speck = glyph.font.in_color and em < 1  # Its picture would fill whole pixels.
        if speck or seen[0] >= seen[2] or seen[1] >= seen[3]:
            continue
        scale = em / glyph.font.face.upem
        transform = scale, 0, 0, scale, x + em * glyph.x, -y - em * glyph.y  # HarfBuzz's y is up.
        if glyph.font.in_color and (
            picture := _bitmap(glyph, (left, top, right, bottom), seen)
            or _painted(glyph, transform, seen)
        ):
            emoji.append((picture, seen))
        else:
            outlines.transform = transform
            outlines.draw_glyph(glyph.font.shaper, glyph.number)
    if drawn := outlines.render():
        cover[:] = np.frombuffer(drawn.buffer, np.uint8).reshape(rows, -1)[::-1, :cols]
    return emoji


def _bitmap(glyph: Glyph, place: tuple[float, ...], seen: Window) -> Image.Image | None:
    """Apple's and Google's emoji are PNG files."""
    if not (png := glyph.font.shaper.get_glyph_color_png(glyph.number).data):
        return None
    picture = Image.open(io.BytesIO(png)).convert("RGBA")
    left, top, right, bottom = place
    across, down = picture.width / (right - left), picture.height / (bottom - top)
    part = (
        max((seen[0] - left) * across, 0), max((seen[1] - top) * down, 0),
        min((seen[2] - left) * across, picture.width), min((seen[3] - top) * down, picture.height),
    )  # fmt: skip
    return picture.resize((seen[2] - seen[0], seen[3] - seen[1]), Image.Resampling.BICUBIC, part)


def _painted(glyph: Glyph, transform: Any, seen: Window) -> Image.Image | None:
    """Microsoft's are layers of outlines."""
    face, size = glyph.font.face, (seen[2] - seen[0], seen[3] - seen[1])
    if not (face.glyph_has_color_paint(glyph.number) or face.get_glyph_color_layers(glyph.number)):
        return None
    painter = hb.RasterPaint()
    painter.transform, painter.extents = transform, hb.RasterExtents(seen[0], -seen[3], *size, 0)
    painter.paint_glyph(glyph.font.shaper, glyph.number)
    if not (drawn := painter.render()):
        return None
    return Image.frombytes("RGBA", size, drawn.buffer, "raw", "BGRa", drawn.extents.stride, -1)
