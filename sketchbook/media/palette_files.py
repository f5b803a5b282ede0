"""Reads GIMP's `.gpl` palettes, and `.hex` files of one colour a line."""

import os
import re
from pathlib import Path

from sketchbook.errors import SketchbookError

ENDINGS = (".gpl", ".hex")
MOST_COLORS = 512
LARGEST_FILE = 1 << 20
_GPL_HEADING = re.compile(r"(?i)#|gimp palette|(name|columns|channels)\s*:")
_GPL_COLOR = re.compile(r"([0-9]{1,3})\s+([0-9]{1,3})\s+([0-9]{1,3})(\s.*)?")
_HEX_COLOR = re.compile(r"(?i)(?:#|0x)?([0-9a-f]{6})")


def read_palette(path: str | os.PathLike[str]) -> str:
    """The file's colours, as `#rrggbb` with commas between."""
    file = Path(os.path.expanduser(path))
    if file.suffix.lower() not in ENDINGS:
        raise SketchbookError(f"{file.name} is not a palette. Use a .gpl or .hex file.")
    color_of = _gpl_color if file.suffix.lower() == ".gpl" else _hex_color
    found = []
    for number, line in enumerate(_text(file).splitlines(), 1):
        try:
            if line.strip() and (color := color_of(line.strip())):
                found.append(color)
        except ValueError as expected:
            raise SketchbookError(f"{file.name}:{number}: Expected {expected}.") from None
    if not 0 < len(found) <= MOST_COLORS:
        raise SketchbookError(
            f"{file.name} has {len(found):,} colours. A palette has 1 to {MOST_COLORS}."
        )
    return ",".join(found * 2 if len(found) == 1 else found)


def _text(file: Path) -> str:
    try:
        if not file.is_file():
            raise SketchbookError(f"There is no file {file}. Check the path.")
        if file.stat().st_size > LARGEST_FILE:
            raise SketchbookError(f"{file.name} is over 1 MB, which is too large for a palette.")
        # Only the colours' names, which are not used, can be in another encoding.
        return file.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise SketchbookError(f"Cannot read {file}: {error.strerror}.") from None


def _gpl_color(line: str) -> str | None:
    if _GPL_HEADING.match(line):
        return None
    match = _GPL_COLOR.fullmatch(line)
    if not match or max(levels := [int(level) for level in match.groups()[:3]]) > 255:
        raise ValueError("red, green and blue from 0 to 255, such as 255 136 0, in UTF-8")
    return "#" + bytes(levels).hex()


def _hex_color(line: str) -> str | None:
    if match := _HEX_COLOR.fullmatch(line):
        return "#" + match[1].lower()
    if line.startswith((";", "//", "# ")):
        return None
    raise ValueError("one colour of six hex digits, such as ff8800, in UTF-8")
