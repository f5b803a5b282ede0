"""Animated WebP. Pillow's own animation writer holds every frame, so it only encodes stills."""

import errno
import io
import struct

from PIL import Image

from sketchbook.errors import SketchbookError
from sketchbook.ports import Frame, Output
from sketchbook.sinks.animation import Animation
from sketchbook.sinks.metadata import EXIF_DESCRIPTION, as_comment
from sketchbook.sinks.pixels import to_image

_SETTINGS: dict[str, dict[str, int]] = {
    "fast": {"quality": 80, "method": 0},
    "good": {"quality": 90, "method": 4},
    "best": {"lossless": True, "quality": 30, "method": 2},
}
_LONGEST_SIDE = 16_383
_LARGEST_FILE = 2**32 - 2**17  # leaves room for the recipe
_ANIMATED, _HAS_EXIF, _HAS_ALPHA, _NO_BLENDING = 0x02, 0x08, 0x10, b"\x02"
_VP8X_BYTES = 18


class WebP(Animation):
    ticks_per_second = 1000
    shortest_delay = 11
    longest_delay = 0xFFFFFF

    def __init__(self, output: Output, codec: str) -> None:
        if max(output.size) > _LONGEST_SIDE:
            raise SketchbookError(
                f"WebP holds at most {_LONGEST_SIDE:,} pixels a side. Choose a smaller --size."
            )
        super().__init__(output, codec)
        self._comment = as_comment(output.recipe)
        self._extent = b"".join(_three_bytes(side - 1) for side in output.size)

    def header(self) -> bytes:
        flags = _ANIMATED | (_HAS_EXIF if self._comment else 0)
        flags |= _HAS_ALPHA if self.output.transparent else 0
        ground, endless = bytes(4) if self.output.transparent else b"\0\0\0\xff", bytes(2)
        return (
            b"RIFF\0\0\0\0WEBP"
            + _chunk(b"VP8X", struct.pack("<I", flags) + self._extent)
            + _chunk(b"ANIM", ground + endless)
        )

    def encode(self, frame: Frame) -> bytes:
        still = io.BytesIO()
        to_image(frame, self.output.transparent).save(
            still, "WEBP", **_SETTINGS[self.output.quality]
        )
        chunks = still.getvalue()[len(b"RIFF....WEBP") :]
        # A lossy still with alpha has a header of its own, which a frame may not.
        return chunks[_VP8X_BYTES:] if chunks.startswith(b"VP8X") else chunks

    def append(self, picture: bytes, delay: int) -> None:
        if self.file.file.tell() + len(picture) > _LARGEST_FILE:
            raise OSError(errno.EOVERFLOW, "a WebP file ends at 4 GB")
        place = bytes(6) + self._extent
        self._add(b"ANMF", place + _three_bytes(delay) + _NO_BLENDING + picture)

    def finish(self) -> None:
        if self._comment:
            exif = Image.Exif()
            exif[EXIF_DESCRIPTION] = self._comment.encode()
            self._add(b"EXIF", exif.tobytes().removeprefix(b"Exif\0\0"))

    def _add(self, kind: bytes, data: bytes) -> None:
        """Keep the length in the header true, so that the file is whole at every moment."""
        self.file.write(_chunk(kind, data))
        end = self.file.file.tell()
        self.file.file.seek(4)
        self.file.write(struct.pack("<I", end - 8))
        self.file.file.seek(end)


def _chunk(kind: bytes, data: bytes) -> bytes:
    return kind + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def _three_bytes(number: int) -> bytes:
    return number.to_bytes(3, "little")
