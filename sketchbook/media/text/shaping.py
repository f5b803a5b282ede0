"""Sets text as glyphs at places, in ems: direction, then script and font, then HarfBuzz."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple
from unicodedata import bidirectional

import regex
import uharfbuzz as hb

from sketchbook.errors import SketchbookError, unknown
from sketchbook.media.text.fonts import Font

ALIGNS = {"left": 0.0, "center": 0.5, "centre": 0.5, "right": 1.0}
LINE_PITCH = 1.25
MIDDLE = 0.36
"""Of a capital letter, above its baseline."""
LONGEST = 10_000
Bounds = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class Glyph(NamedTuple):
    font: Font
    number: int
    x: float
    y: float
    """Of the baseline, downwards."""
    bounds: Bounds


class TextBlock:
    """Lines of glyphs. The origin is halfway down, at the edge or the middle that `align` names."""

    def __init__(self, glyphs: list[Glyph], width: float) -> None:
        self.glyphs, self.width = glyphs, width
        left, top, right, bottom = zip(*[g.bounds for g in glyphs] or [(0, 0, 0, 0)], strict=True)
        self.bounds: Bounds = min(left), min(top), max(right), max(bottom)


@lru_cache(maxsize=1024)
def typeset(text: str, font: Font, align: str = "left") -> TextBlock:
    if align not in ALIGNS:
        raise unknown("alignment", align, ALIGNS)
    if len(text) > LONGEST:
        raise SketchbookError(f"Text is at most {LONGEST:,} characters long, not {len(text):,}.")
    lines = [regex.sub(r"[\p{Cc}\p{Cs}]", "", line) for line in text.expandtabs(4).splitlines()]
    glyphs, widest = [], 0.0
    for row, line in enumerate(lines):
        placed, width = _shaped(line, font)
        baseline, widest = (row - (len(lines) - 1) / 2) * LINE_PITCH + MIDDLE, max(widest, width)
        for own, number, along, raised in placed:
            x, y = along - ALIGNS[align] * width, baseline - raised
            if (ink := own.shaper.get_glyph_extents(number)) and ink.width and ink.height:
                left, up, wide, tall = (length / own.face.upem for length in ink)
                bounds = x + left, y - up, x + left + wide, y - up - tall
                glyphs.append(Glyph(own, number, x, y, bounds))
    return TextBlock(glyphs, widest)


def _shaped(line: str, first: Font) -> tuple[list[tuple[Font, int, float, float]], float]:
    placed, pen, codes = [], 0.0, [ord(character) for character in line]
    for start, end, font, backwards in _runs(line, first):
        buffer, em = hb.Buffer(), font.face.upem
        buffer.add_codepoints(codes, start, end - start)  # The rest decides how its ends join.
        buffer.direction, buffer.language = "rtl" if backwards else "ltr", "und"
        buffer.guess_segment_properties()
        hb.shape(font.shaper, buffer)
        for glyph, at in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            placed.append((font, glyph.codepoint, pen + at.x_offset / em, at.y_offset / em))
            pen += at.x_advance / em
    return placed, pen


def _runs(line: str, first: Font) -> Iterator[tuple[int, int, Font, bool]]:
    """Stretches of one direction, script and font, from left to right."""
    letters = regex.findall(r"\X", line)
    starts = [0, *accumulate(map(len, letters))]
    kinds, script, font = [], None, first
    for letter in letters:
        own = _script(letter[0])
        # Spaces and punctuation go with what is before them, and a script keeps to one font.
        stays = own in (None, script) and not font.in_color and font.has(letter)
        chosen = first.for_letter(letter)
        if not stays or chosen.in_color or (chosen is first and not letter.isspace()):
            font = chosen
        script = own or script
        kinds.append((script, font))
    for (level, (_, font)), run in groupby(_as_seen(letters), lambda e: (e[1], kinds[e[0]])):
        places = [place for place, _ in run]
        yield starts[min(places)], starts[max(places) + 1], font, level % 2 == 1


@lru_cache(maxsize=16_384)
def _script(character: str) -> str | None:
    buffer = hb.Buffer()
    buffer.add_str(character)
    buffer.guess_segment_properties()
    return buffer.script


def _as_seen(letters: list[str]) -> list[tuple[int, int]]:
    """Each letter's place in the text and its level, odd for right to left, in the order shown."""
    bases = "".join(letter[0] for letter in letters)
    if not {"R", "AL", "AN", "RLO"} & set(map(bidirectional, bases)):
        return [(place, 0) for place in range(len(letters))]
    from bidi import algorithm as bidi

    level = bidi.get_base_level(bases)
    state = bidi.get_empty_storage() | {"base_level": level, "base_dir": "LR"[level]}
    bidi.get_embedding_levels(bases, state)
    for place, entry in enumerate(state["chars"]):
        entry["place"] = place
        if entry["type"] in ("", "LRI", "RLI", "FSI", "PDI"):  # which it does not know
            entry["type"] = entry["orig"] = "ON"
    for rule in (
        bidi.explicit_embed_and_overrides, bidi.resolve_weak_types, bidi.resolve_neutral_types,
        bidi.resolve_implicit_levels, bidi.reorder_resolved_levels,
    ):  # fmt: skip
        rule(state, False)
    return [(entry["place"], entry["level"]) for entry in state["chars"]]
