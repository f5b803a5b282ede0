"""Finds a font by its family or its path, and others for the letters that it lacks."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import platformdirs
import regex
import uharfbuzz as hb

from sketchbook.errors import SketchbookError, unknown

FontName = str | os.PathLike[str] | None
ENDINGS = (".ttf", ".otf", ".ttc", ".otc")
USUAL = {
    "sans-serif": ("DejaVu Sans", "Helvetica Neue", "Segoe UI", "Noto Sans", "Liberation Sans"),
    "serif": ("DejaVu Serif", "Georgia", "Noto Serif", "Liberation Serif"),
    "monospace": ("DejaVu Sans Mono", "Menlo", "Consolas", "Liberation Mono", "Noto Sans Mono"),
}
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_EMOJI = regex.compile(r"\p{Emoji_Presentation}(?!\ufe0e)|.\ufe0f|\p{Emoji}\p{Emoji_Modifier}")
_PLAIN = regex.compile(r"(?i)sans|gothic|hei|segoe|helvetica|arial|nirmala|pingfang")
_STOPGAP = regex.compile(r"(?i)unifont|last ?resort")


class Font:
    """One face of a font file, which is read only as far as it is used."""

    def __init__(self, face: Any) -> None:
        self.face, self.shaper = face, hb.Font(face)
        self.family = face.get_name(16) or face.get_name(1) or ""
        style = face.get_name(17) or face.get_name(2) or ""
        spellings = self.family, f"{self.family} {style}", face.get_name(1), face.get_name(4)
        self.names = {_plain(name) for name in spellings if name}
        self.weight, self._width, self._italic = (
            self.shaper.get_style_value(hb.StyleTag[tag]) for tag in ("WEIGHT", "WIDTH", "ITALIC")
        )
        self.in_color = face.has_color_png or face.has_color_layers or face.has_color_paint

    def has(self, letter: str) -> bool:
        return all(self.shaper.get_nominal_glyph(ord(part)) for part in _INVISIBLE.sub("", letter))

    def distance(self, weight: float = 400, italic: float = 0) -> float:
        """How unlike that style it is."""
        return abs(self.weight - weight) + 500 * abs(self._italic - italic) + abs(self._width - 100)

    def for_letter(self, letter: str) -> "Font":
        """Itself, or else the likest font that has this letter with all its marks."""
        return _for_letter(self, letter)


def find(name: FontName = None) -> Font:
    if name is not None and not isinstance(name, str | os.PathLike):
        raise SketchbookError(f"A font is a family's name or a path, not {str(name)[:60]!r}.")
    if isinstance(name, os.PathLike) or (name and name.lower().endswith(ENDINGS)):
        path = os.path.expanduser(name)
        if not os.path.isfile(path):
            raise SketchbookError(f"There is no font file {path}. Check the path.")
        return _from_file(path, os.stat(path).st_mtime_ns)
    return _by_name(name or "sans-serif")


@lru_cache(maxsize=32)
def _from_file(path: str, modified: int) -> Font:
    # Read whole, since a user's file may be written again while it is in use.
    with suppress(OSError):
        for font in _faces(hb.Blob(Path(path).read_bytes())):
            return font
    raise SketchbookError(f"{path} cannot be read as a font. Use a TrueType or OpenType file.")


@lru_cache(maxsize=64)
def _by_name(name: str) -> Font:
    for family in USUAL.get(name.lower(), (name,)):
        if found := [font for font in installed() if _plain(family) in font.names]:
            return min(found, key=Font.distance)
    if name.lower() in USUAL:
        return _built_in()
    raise unknown("font", name[:60], sorted({*USUAL, *(font.family for font in installed())}))


@lru_cache(maxsize=16_384)
def _for_letter(first: Font, letter: str) -> Font:
    emoji = bool(_EMOJI.match(letter))
    if first.has(letter) and (first.in_color or not emoji):
        return first

    def unlikeness(font: Font) -> tuple[float, ...]:
        return (
            bool(_STOPGAP.search(font.family)), font.in_color != emoji, font is not first,
            font.distance(first.weight, first._italic), not _PLAIN.search(font.family),
            len(font.family),
        )  # fmt: skip

    able = (font for font in (first, *installed()) if font.has(letter))
    return min(able, key=unlikeness, default=None) or (
        _for_letter(first, letter[0]) if len(letter) > 1 else first
    )


@cache
def installed() -> tuple[Font, ...]:
    found: list[Font] = []
    for folder in _folders():
        for path in sorted(folder.rglob("*")):
            if path.suffix.lower() in ENDINGS:
                with suppress(hb.HarfBuzzError):
                    found += _faces(hb.Blob.from_file_path(path))
    return tuple(found)


def _folders() -> list[Path]:
    home = Path(os.path.expanduser("~"))
    if sys.platform == "darwin":
        return [home / "Library/Fonts", Path("/Library/Fonts"), Path("/System/Library/Fonts")]
    if sys.platform == "win32":
        own = Path(platformdirs.user_data_dir(), "Microsoft/Windows/Fonts")
        return [own, Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts")]
    shared = platformdirs.site_data_dir(multipath=True).split(os.pathsep)
    return [home / ".fonts", *(Path(f, "fonts") for f in (platformdirs.user_data_dir(), *shared))]


def _faces(blob: Any) -> Iterator[Font]:
    for index in range(min(hb.Face(blob).count, 256)):
        if (face := hb.Face(blob, index)).glyph_count:
            yield Font(face)


@cache
def _built_in() -> Font:
    """Pillow carries a small Latin font, for a system that has none."""
    from PIL import ImageFont

    carried: Any = ImageFont.load_default(10)
    return Font(hb.Face(hb.Blob(carried.font_bytes)))


def _plain(name: str) -> str:
    return regex.sub(r"[\s_-]", "", name.casefold())
