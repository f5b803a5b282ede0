"""SVG drawings, as pixels at any size."""

import io
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image
from resvg_py import svg_to_bytes

from sketchbook.errors import SketchbookError

LARGEST = 64_000_000
USUAL_SIZE = 2048, 2048
"""An icon's own size, 24 pixels perhaps, would make a coarse wall."""


class Svg:
    def __init__(self, file: Path) -> None:
        if file.stat().st_size > LARGEST:
            raise SketchbookError(f"{file} is past the limit of {LARGEST:,} bytes for an SVG.")
        root = ElementTree.parse(file).getroot()
        for element in root.iter():
            for name, link in list(element.attrib.items()):
                # It could name any file on this machine, which no take would hold.
                if name.endswith("href") and not link.startswith(("#", "data:image/")):
                    del element.attrib[name]
        self._text = ElementTree.tostring(root, "unicode")
        self._has_text = any(element.tag.endswith("text") for element in root.iter())

    def within(self, size: tuple[int, int] = USUAL_SIZE) -> Image.Image:
        """RGBA, as large as fits with its own shape."""
        png = svg_to_bytes(
            self._text, width=size[0], height=size[1], dpi=96, skip_system_fonts=not self._has_text
        )
        return Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGBA")
