"""GIF, with a palette chosen for each frame."""

import itertools
import struct
from fractions import Fraction

import av
import av.filter
import numpy as np
from PIL import GifImagePlugin, Image

from sketchbook.ports import Frame, Output
from sketchbook.sinks.animation import Animation
from sketchbook.sinks.metadata import as_comment
from sketchbook.sinks.pixels import as_video_frame

# An ordered dither stands still from frame to frame, where error diffusion crawls.
_DITHER = {"fast": "none", "good": "bayer:bayer_scale=4", "best": "sierra2_4a"}
_LOOP_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\0\0\0"


class Gif(Animation):
    ticks_per_second = 100
    shortest_delay = 2
    longest_delay = 0xFFFF

    def __init__(self, output: Output, codec: str) -> None:
        self._quantizer = _quantizer(output)
        self._count = itertools.count()
        super().__init__(output, codec)

    def header(self) -> bytes:
        header = b"GIF89a" + struct.pack("<HHBBB", *self.output.size, 0x70, 0, 0) + _LOOP_FOREVER
        if comment := as_comment(self.output.recipe).encode():
            blocks = (comment[at : at + 255] for at in range(0, len(comment), 255))
            header += b"!\xfe" + b"".join(bytes([len(block)]) + block for block in blocks) + b"\0"
        return header

    def encode(self, frame: Frame) -> bytes:
        source = as_video_frame(frame)
        source.pts = next(self._count)
        self._quantizer.vpush(source)
        indices, argb = self._quantizer.vpull().to_ndarray()
        image = Image.fromarray(np.ascontiguousarray(indices))
        image.putpalette(argb[:, 1:].tobytes())
        parts = GifImagePlugin.getdata(image, include_color_table=True)
        picture = b"".join(parts)
        parts.clear()  # Pillow's list lives on in a class until the next full collection
        return picture

    def append(self, picture: bytes, delay: int) -> None:
        self.file.write(b"!\xf9\x04" + struct.pack("<BHBB", 0x04, delay, 0, 0) + picture)

    def finish(self) -> None:
        self.file.write(b";")


def _quantizer(output: Output) -> av.filter.Graph:
    """One graph for the whole file: PyAV's are freed only by a full garbage collection."""
    width, height = output.size
    graph = av.filter.Graph()
    source = graph.add_buffer(
        width=width, height=height, format=av.VideoFormat("bgra"), time_base=Fraction(1)
    )
    split = graph.add("split")
    choose = graph.add("palettegen", "stats_mode=single:reserve_transparent=0")
    apply = graph.add("paletteuse", f"new=1:dither={_DITHER[output.quality]}")
    result = graph.add("buffersink")
    source.link_to(split)
    split.link_to(apply, 0, 0)
    split.link_to(choose, 1, 0)
    choose.link_to(apply, 0, 1)
    apply.link_to(result)
    graph.configure()
    return graph
