"""A PNG writer made for speed.

Pillow tries every filter on every row, and FFmpeg refuses a picture of 16,384 x 16,384. Here one
filter and ISA-L's deflate work through strips that fit the cache, with the GIL released.
"""

import struct
import zlib
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from sketchbook.ports import Frame
from sketchbook.sinks.pixels import as_bgra, straightened

_STRIP_PIXELS = 1 << 18
_FILTER_UP = 2
_RGB, _RGBA = 2, 6


def write_png(
    file: BinaryIO, frame: Frame, quality: str, comment: str, transparent: bool = False
) -> None:
    def chunk(kind: bytes, data: bytes) -> None:
        file.write(struct.pack(">I4s", len(data), kind))
        file.write(data)
        file.write(struct.pack(">I", isal_zlib.crc32(data, zlib.crc32(kind))))

    height, width = frame.shape
    channels, color_type = ((2, 1, 0, 3), _RGBA) if transparent else ((2, 1, 0), _RGB)
    file.write(b"\x89PNG\r\n\x1a\n")
    chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, color_type, 0, 0, 0))
    chunk(b"sRGB", b"\0")
    if comment:
        chunk(b"iTXt", b"Comment\0\0\0\0\0" + comment.encode())

    deflate = zlib.compressobj(6) if quality == "best" else isal_zlib.compressobj(1)
    above = np.zeros((width, 4), np.uint8)
    rows = _STRIP_PIXELS // width
    for top in range(0, height, rows):
        part = frame[top : top + rows]
        strip = as_bgra(straightened(part) if transparent else part)
        change = np.empty_like(strip)
        np.subtract(strip[0], above, out=change[0])
        np.subtract(strip[1:], strip[:-1], out=change[1:])
        above = strip[-1]
        lines = np.empty((len(strip), 1 + len(channels) * width), np.uint8)
        lines[:, 0] = _FILTER_UP
        # One channel at a time, as numpy is far slower at reversing an axis of three.
        for place, channel in enumerate(channels):
            lines[:, 1 + place :: len(channels)] = change[..., channel]
        if data := deflate.compress(lines.data):
            chunk(b"IDAT", data)
    chunk(b"IDAT", deflate.flush())
    chunk(b"IEND", b"")
