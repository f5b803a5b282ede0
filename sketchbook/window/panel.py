"""Sliders and menus for every parameter, built from their declarations."""

import colorsys
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sketchbook import events as ev
from sketchbook.params import Choice, Knob, Param, Point, rgba
from sketchbook.ports import LayerState, ShowState
from sketchbook.window.hud import ACCENT, DIM, INK, LINE, fitted, label, slab

WIDTH, MARGIN, NAMES = 360, 12, 130
MEDIA = (
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".webp",
    ".heic",
    ".tif",
    ".tiff",
    ".mp4",
    ".mov",
    ".webm",
    ".svg",
    ".npy",
)
Message = ev.Event | ev.Request


@dataclass
class Row:
    name: str
    text: str = ""
    share: float | None = None
    """How full its slider is, if it is one."""
    touch: Callable[[float], Message | None] = lambda share: None
    color: str = INK
    knob: str = ""
    swatch: str = ""


class Panel:
    def __init__(self) -> None:
        self.open = False
        self._layer = 0
        self._menu = ""
        self._scroll = 0
        self._rows: list[Row] = []
        self._left = 0
        self._held: Row | None = None
        self._touched = ""
        self._files: list[str] = []

    def layer(self, show: ShowState) -> LayerState:
        return show.layers[self._layer % len(show.layers)]

    def covers(self, x: float, y: float) -> bool:
        return (
            self.open
            and x >= self._left
            and y < 2 * MARGIN + len(self._rows) * LINE
            and bool(self._rows)
        )

    def press(self, x: float, y: float) -> Message | None:
        row = self._row_at(y)
        self._touched = row.knob or self._touched
        if row.share is None:
            return row.touch(0.0)
        # A click on a slider's name picks it, for MIDI learn, without moving it.
        self._held = row if x >= self._left + NAMES else None
        return self.drag(x)

    def drag(self, x: float) -> Message | None:
        share = (x - self._left - NAMES) / (WIDTH - NAMES - MARGIN)
        return self._held.touch(min(max(share, 0.0), 1.0)) if self._held else None

    def release(self) -> None:
        self._held = None

    def scroll(self, notches: int) -> None:
        self._scroll += 2 * notches

    def draw(
        self, g: Any, room: tuple[int, int], show: ShowState, mouse: tuple[float, float]
    ) -> None:
        rows, fit = self._all_rows(show), max((room[1] - 2 * MARGIN) // LINE - 1, 1)
        self._scroll = max(min(self._scroll, len(rows) - fit), 0)
        self._rows, self._left = rows[self._scroll : self._scroll + fit], room[0] - WIDTH
        height = len(self._rows) * LINE + 2 * MARGIN
        slab(g, self._left, 0, WIDTH, height + LINE, 255)
        pointed = self._row_at(mouse[1]) if self.covers(*mouse) else None
        for place, row in enumerate(self._rows):
            self._draw_row(g, row, MARGIN + place * LINE, row is pointed)
        if len(rows) > fit:
            g.fill(DIM)
            g.rect(room[0] - 5, height * self._scroll / len(rows), 3, height * fit / len(rows))
        if pointed and (knob := self.layer(show).params.get(pointed.knob)):
            label(g, fitted(g, knob.help, WIDTH - 2 * MARGIN), self._left + MARGIN, height - 6, DIM)

    def _row_at(self, y: float) -> Row:
        return self._rows[min(max(int((y - MARGIN) // LINE), 0), len(self._rows) - 1)]

    def _draw_row(self, g: Any, row: Row, top: int, pointed: bool) -> None:
        track, length = self._left + NAMES, WIDTH - NAMES - MARGIN
        if pointed:
            g.fill("#161C27")
            g.rect(self._left, top, WIDTH, LINE)
        if row.share is not None:
            g.fill("#222A38")
            g.rect(track, top + 2, length, LINE - 4)
            g.fill("#1F6773")
            g.rect(track, top + 2, length * min(max(row.share, 0), 1), LINE - 4)
        if row.swatch:
            g.fill(row.swatch)
            g.rect(track - 22, top + 3, 16, LINE - 6)
        name = fitted(g, row.name, NAMES - MARGIN - (26 if row.swatch else 6))
        picked = row.knob and row.knob == self._touched
        label(g, name, self._left + MARGIN, top, ACCENT if picked else DIM)
        label(g, fitted(g, row.text, length - 10), track + 6, top, row.color)

    def _all_rows(self, show: ShowState) -> list[Row]:
        layer = self.layer(show)
        names = [each.name for each in show.layers]
        rows = self._menu_rows(
            "layer ", layer.name, names, lambda name: self._pick_layer(names.index(name))
        )
        if show.scenes:
            rows += self._menu_rows("scene ", show.scene, show.scenes, ev.Cue)
        if layer.presets:
            rows += self._menu_rows(
                "preset ", "choose", layer.presets, lambda name: ev.LoadPreset(layer.name, name)
            )
        if layer.name != ev.MASTER:
            rows.append(
                Row(
                    "",
                    "Save as a new preset",
                    touch=lambda _: ev.SavePreset(layer.name),
                    color=ACCENT,
                )
            )
        for name, knob in layer.params.items():
            rows += self._knob_rows(layer, name, knob)
        if self._touched in layer.params or self._touched in layer.actions:
            tied, name = self._touched in layer.maps, self._touched
            wish = ev.Map(layer.name, name, "") if tied else ev.Learn(layer.name, name)
            rows.append(
                Row(
                    "controller",
                    f"{'Untie' if tied else 'Learn'} {name}",
                    touch=lambda _: wish,
                    color=ACCENT,
                )
            )
        for name, (key, text) in layer.actions.items():
            rows.append(
                Row(
                    key or "",
                    text,
                    touch=_constant(ev.Fire(layer.name, name)),
                    color=ACCENT,
                    knob=name,
                )
            )
        return rows

    def _knob_rows(self, layer: LayerState, name: str, knob: Knob) -> list[Row]:
        value: Any = layer.values[name]
        tie = f"   ~ {layer.maps[name]}" if name in layer.maps else ""

        def to(new: Any) -> Message:
            return ev.Set(layer.name, name, knob.parse(new, clamp=True))

        def part(
            parts: tuple[float, ...], index: int, join: Callable[[list[float]], Any]
        ) -> Callable[[float], Message]:
            return lambda share: to(join([share if i == index else p for i, p in enumerate(parts)]))

        if knob.kind == "bool":
            return [
                Row(
                    name, ("on" if value else "off") + tie, None, lambda _: to(not value), knob=name
                )
            ]
        if isinstance(knob, Param):
            text = f"{value:,}" if knob.kind == "int" else f"{value:.4g}"
            return [
                Row(
                    name,
                    f"{text} {knob.unit}{tie}",
                    knob.share(value),
                    lambda s: to(knob.at(s)),
                    knob=name,
                )
            ]
        if isinstance(knob, Choice):
            return self._menu_rows(name, value + tie, knob.choices, to)
        if isinstance(knob, Point):
            low, span = knob.low, knob.high - knob.low
            shares = tuple((v - low) / span for v in value)
            return [
                Row(
                    f"{name} {axis}",
                    f"{value[i]:.3f}",
                    shares[i],
                    part(shares, i, lambda s: [low + span * v for v in s]),
                    knob=name,
                )
                for i, axis in enumerate("xy")
            ]
        if knob.kind == "color":
            red, green, blue, alpha = rgba(value)
            hsva = *colorsys.rgb_to_hsv(red, green, blue), alpha
            titles = f"{name} hue", "   saturation", "   brightness", "   alpha"
            # Most colours are opaque, and a fourth row for each would crowd the panel.
            shown = 4 if alpha < 1 or len(str(knob.default)) > len("#rrggbb") else 3
            return [
                Row(
                    title,
                    value if i == 0 else "",
                    hsva[i],
                    part(hsva, i, lambda s: (*colorsys.hsv_to_rgb(*s[:3]), s[3])),
                    knob=name,
                    swatch=value[:7].upper() if i == 0 else "",
                )
                for i, title in enumerate(titles[:shown])
            ]
        if knob.kind == "text":
            return [Row(name, " / ".join(value.splitlines()) + tie)]
        return self._menu_rows(
            name,
            os.path.basename(value or "none"),
            self._files,
            lambda file: to(None if file == "none" else file),
        )

    def _menu_rows(
        self, name: str, current: str, choices: Any, pick: Callable[[str], Message | None]
    ) -> list[Row]:
        def toggle(_: float) -> None:
            self._menu = "" if self._menu == name else name
            here = (file for file in os.listdir() if file.lower().endswith(MEDIA))
            self._files = ["none", *sorted(here), "camera"]

        def chooser(choice: str) -> Callable[[float], Message | None]:
            def choose(_: float) -> Message | None:
                self._menu = ""
                return pick(choice)

            return choose

        rows = [Row(name, f"{current}  ›", touch=toggle, knob="" if name.endswith(" ") else name)]
        shown = choices if self._menu == name else ()
        return rows + [
            Row(
                "",
                f"    {choice}",
                touch=chooser(choice),
                color=INK if choice == current else ACCENT,
            )
            for choice in shown
        ]

    def _pick_layer(self, index: int) -> None:
        self._layer, self._scroll = index, 0


def _constant(message: Message) -> Callable[[float], Message]:
    return lambda share: message
