"""What the window draws over the picture for the performer. None of it is captured."""

import textwrap
from typing import Any

import numpy as np

from sketchbook.live import keys
from sketchbook.ports import Remarks, ShowState
from sketchbook.window import scripts

INK, DIM, ACCENT, ALARM = "#E8ECF2", "#8C96A6", "#5FD4E0", "#FF7A70"
SOFT = "#B4BDCA"
LINE = 22
TEXT_SIZE = 14


def slab(g: Any, x: float, y: float, width: float, height: float, alpha: int = 215) -> None:
    g.fill(10, 13, 20, alpha)
    g.rect(x, y, width, height)


def text_width(g: Any, text: str) -> float:
    return scripts.width(text, TEXT_SIZE) if scripts.beyond_py5(text) else g.text_width(text)


def fitted(g: Any, text: str, width: float) -> str:
    text = text[: scripts.LONGEST]
    short = text.isascii() and len(text) * 10 < width
    if short or (needed := text_width(g, text)) <= width:
        return text
    return text[: int(len(text) * width / needed) - 2].rstrip() + "…"


def label(g: Any, text: str, x: float, y: float, color: str = INK) -> None:
    """`y` is the top of a line."""
    if scripts.beyond_py5(text):
        return scripts.show(g, text, x, y + LINE / 2, TEXT_SIZE, color)
    g.fill(color)
    g.text(text, x, y + 16)


def draw_lines(
    g: Any, room: tuple[int, int], show: ShowState, remarks: Remarks, status: bool
) -> None:
    """From the bottom left corner upwards."""
    master, lines = show.layers[-1].values, []
    if status:
        flags = ["paused"] * bool(master["freeze"]) + ["blackout"] * bool(master["blackout"])
        flags += [f"recording {show.recording}"] * bool(show.recording) + [show.scene] * bool(
            show.scenes
        )
        parts = [f"{show.fps:.0f} fps", f"{show.frame_ms:.1f} ms", *flags, "? keys"]
        lines += [("   ·   ".join(parts), ALARM if show.recording else SOFT)]
        lines += [(text, INK) for text in (*remarks.captions, show.activity or show.notice) if text]
    if master["errors"]:
        for text in (remarks.warning, show.error):
            lines += [
                (part, ALARM)
                for part in reversed(textwrap.wrap(text, max(room[0] * 2 // 15, 20))[:4])
            ]
    for row, (text, color) in enumerate(lines):
        top = room[1] - 8 - (row + 1) * LINE
        slab(g, 8, top, text_width(g, text) + 16, LINE)
        label(g, text, 16, top, color)
    if status and remarks.curve:
        _draw_curve(g, *remarks.curve, top=room[1] - 80 - len(lines) * LINE)


def _draw_curve(g: Any, values: np.ndarray, mark: float, top: float) -> None:
    values = np.nan_to_num(values[:: len(values) // 600 + 1], posinf=0, neginf=0)
    if len(values) < 2:
        return
    slab(g, 8, top, 316, 68)
    shares = (values - values.min()) / (np.ptp(values) or 1)
    points = np.column_stack([np.linspace(16, 316, len(values)), top + 62 - 56 * shares])
    g.stroke(DIM)
    g.lines(np.hstack([points[:-1], points[1:]]))
    if 0 <= mark <= 1:
        g.stroke(ACCENT)
        g.line(16 + 300 * mark, top + 3, 16 + 300 * mark, top + 65)
    g.no_stroke()


def draw_keys(g: Any, room: tuple[int, int], show: ShowState) -> None:
    rows = keys.listing(show)
    columns = -(-len(rows) // max((room[1] - 140) // LINE, 1))
    tall = -(-len(rows) // columns)
    slab(g, 8, 8, columns * 290, tall * LINE + 16, 235)
    for place, (key, text) in enumerate(rows):
        x, y = 20 + place // tall * 290, 16 + place % tall * LINE
        label(g, key, x, y, ACCENT)
        label(g, fitted(g, text, 222), x + 56, y)
