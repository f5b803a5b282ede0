"""Pictures made of several runs of one timeline: a seamless loop, and a contact sheet."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import msgspec
import numpy as np

from sketchbook import compute
from sketchbook.engine.mixer import Mixer
from sketchbook.errors import SketchbookError
from sketchbook.export.player import Player
from sketchbook.export.timeline import Timeline
from sketchbook.ports import Frame

LONGEST_SEAM_SECONDS = 2
GAP = 4


def looped(
    frames: Iterator[Frame], timeline: Timeline, start: int, count: int, waiting: Callable[[], None]
) -> Iterator[Frame]:
    """The clip opens on what would have followed its end, and dissolves from that into itself."""
    seam = min(count // 2, round(LONGEST_SEAM_SECONDS * timeline.plan.fps))
    following = Player(timeline).frames(start + count, seam, waiting)
    mixer = Mixer(timeline.size, timeline.transparent)
    for index, (after, frame) in enumerate(zip(following, frames, strict=False)):
        part = (index + 0.5) / seam
        first, second = (compute.array(each, np.uint32) for each in (after, frame))
        yield compute.to_numpy(mixer.dissolve(first, second, part * part * (3 - 2 * part)))
    yield from frames


def cell_size(size: tuple[int, int], seeds: int) -> tuple[int, int]:
    across = math.ceil(math.sqrt(seeds))
    width = (size[0] - GAP * (across + 1)) // across
    cell = width, round(width * size[1] / size[0])
    if min(cell) < 16:
        raise SketchbookError(
            f"{seeds} seeds do not fit on {size[0]}x{size[1]}. Give a larger --size."
        )
    return cell


def last_frame(timeline: Timeline, seed: int, ticks: int, waiting: Callable[[], None]) -> Frame:
    plan = msgspec.structs.replace(timeline.plan, seed=seed)
    (frame,) = Player(replace(timeline, plan=plan)).frames(ticks - 1, 1, waiting)
    return frame


def contact_sheet(cells: Iterable[Frame], seeds: range, size: tuple[int, int]) -> Frame:
    """As wide as `size`, and as tall as the rows need. Each cell is labelled with its seed."""
    from PIL import Image, ImageDraw, ImageFont

    from sketchbook.sinks.pixels import to_image

    across, (width, height) = math.ceil(math.sqrt(len(seeds))), cell_size(size, len(seeds))
    sheet = Image.new("RGB", sheet_size(size, len(seeds)), "#111111")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(max(height // 12, 9))
    for place, (seed, cell) in enumerate(zip(seeds, cells, strict=True)):
        left, top = GAP + place % across * (width + GAP), GAP + place // across * (height + GAP)
        sheet.paste(to_image(cell), (left, top))
        corner = left + 2 * GAP, top + GAP
        draw.text(corner, str(seed), "white", font, stroke_width=1, stroke_fill="black")
    pixels = sheet.convert("RGBA").tobytes("raw", "BGRA")
    return np.frombuffer(pixels, np.uint32).reshape(sheet.size[::-1])


def sheet_size(size: tuple[int, int], seeds: int) -> tuple[int, int]:
    rows = math.ceil(seeds / math.ceil(math.sqrt(seeds)))
    return size[0], GAP + rows * (cell_size(size, seeds)[1] + GAP)
