"""For a codec that takes only some sizes: the last column and row are repeated up to the next."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sketchbook.ports import Frame, Output, Samples, Sink


class Padded:
    def __init__(self, open_sink: Callable[[Output], Sink], output: Output, step: int) -> None:
        width, height = output.size
        right, below = -width % step, -height % step
        self._more = (0, below), (0, right)
        self._sink = open_sink(replace(output, size=(width + right, height + below)))

    def write(self, frame: Frame, index: int) -> None:
        self._sink.write(np.pad(frame, self._more, "edge"), index)

    def hear(self, samples: Samples) -> None:
        self._sink.hear(samples)

    def close(self) -> None:
        self._sink.close()
