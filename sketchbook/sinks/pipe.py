"""Y4M on standard output."""

import errno
import os
from typing import Any

import numpy as np
from av.video.reformatter import VideoReformatter

from sketchbook.errors import SketchbookError
from sketchbook.ports import Frame, Output
from sketchbook.sinks import standard_output
from sketchbook.sinks.checked import Silent
from sketchbook.sinks.pixels import to_yuv


class Pipe(Silent):
    def __init__(self, output: Output, codec: str) -> None:
        self._descriptor = standard_output()
        if os.isatty(self._descriptor):
            raise SketchbookError(
                "Raw video would fill the terminal. Pipe it to a program, as in `-o - | ffplay -`."
            )
        self._layout, tag = (
            ("yuv444p", "444") if output.quality == "best" else ("yuv420p", "420jpeg")
        )
        width, height = output.size
        rate = f"{output.fps.numerator}:{output.fps.denominator}"
        self._header = f"YUV4MPEG2 W{width} H{height} F{rate} Ip A1:1 C{tag} XCOLORRANGE=LIMITED\n"
        self._scaler = VideoReformatter()
        self._held = b""
        self._count = 0

    def write(self, frame: Frame, index: int) -> None:
        # Y4M cannot name its matrix, and ffmpeg reads it as BT.601.
        picture = to_yuv(frame, self._scaler, self._layout, "ITU601")
        data = b"FRAME\n" + b"".join(map(_unpadded, picture.planes))
        if not self._held:
            self._send(self._header.encode())
        for _ in range(self._count, index):
            self._send(self._held or data)
        self._send(data)
        self._held, self._count = data, index + 1

    def close(self) -> None:
        pass

    def _send(self, data: bytes) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
        except OSError as error:
            if error.errno == errno.EINVAL:  # how Windows reports a closed pipe
                raise BrokenPipeError from error
            raise


def _unpadded(plane: Any) -> bytes:
    return np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width].tobytes()
