"""What GIF and WebP share: each frame is written with its delay, so memory stays flat."""

from abc import ABC, abstractmethod
from fractions import Fraction

from sketchbook.ports import Frame, Output
from sketchbook.sinks.checked import Silent
from sketchbook.sinks.files import GrowingFile


class Animation(Silent, ABC):
    ticks_per_second: int
    shortest_delay: int
    """Browsers stretch anything shorter to a tenth of a second."""
    longest_delay: int

    def __init__(self, output: Output, codec: str) -> None:
        self.output = output
        self.file = GrowingFile(output.target, output.overwrite)
        self._held: tuple[bytes, int] | None = None
        self._end = 0

    @abstractmethod
    def header(self) -> bytes: ...

    @abstractmethod
    def encode(self, frame: Frame) -> bytes: ...

    @abstractmethod
    def append(self, picture: bytes, delay: int) -> None: ...

    @abstractmethod
    def finish(self) -> None: ...

    def write(self, frame: Frame, index: int) -> None:
        self._end = round(self._time(index + 1))
        start = self._start(index) if self._held else 0
        if self._held and start == self._held[1]:
            return
        picture = self.encode(frame)
        if not self.file.begun:
            self.file.begin()
            self.file.write(self.header())
        self._show_until(start)
        self._held = picture, start

    def close(self) -> None:
        try:
            if self._held:
                self._show_until(self._end)
                self.finish()
        finally:
            self.file.close()

    def _time(self, index: int) -> Fraction:
        return index * self.ticks_per_second / Fraction(self.output.fps)

    def _start(self, index: int) -> int:
        """Rounding the time, and not each delay, keeps errors from adding up."""
        if self._time(1) >= self.shortest_delay:
            return round(self._time(index))
        return self._time(index) // self.shortest_delay * self.shortest_delay

    def _show_until(self, end: int) -> None:
        if self._held:
            (picture, start), self._held = self._held, None
            for time in range(start, max(end, start + 1), self.longest_delay):
                self.append(picture, max(self.shortest_delay, min(self.longest_delay, end - time)))
