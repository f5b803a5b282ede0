"""The lines of a take that hold a live picture's frames and a microphone's sound."""

import itertools
import mmap
import os
import re
import struct
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from sketchbook.errors import SketchbookError
from sketchbook.events import Event, Seen
from sketchbook.media import live_pictures
from sketchbook.ports import SAMPLE_RATE, Samples

STARTS = b'["frame",', b'["audio",'
_HEAD = re.compile(rb'\["(frame|audio)",(\d{1,15}),')


class KeptFrame(Struct, array_like=True, tag="frame"):
    number: int
    content: bytes
    """A JPEG."""


class KeptSound(Struct, array_like=True, tag="audio"):
    first: int
    """Its first sample's place in the show."""
    content: bytes
    """Stereo, 16 bits, big-endian."""

    @classmethod
    def of(cls, first: int, samples: Samples) -> "KeptSound":
        return cls(first, np.rint(samples.clip(-1, 1) * 32767).astype(">i2").tobytes())


class KeptInputs:
    """Finds those lines in open files, and reads each only when it is wanted."""

    def __init__(self, descriptors: Iterable[int]) -> None:
        self.frames: dict[int, memoryview] = {}
        self.sounds: list[memoryview] = []
        for descriptor in descriptors:
            if os.fstat(descriptor).st_size:
                self._index(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))

    def _index(self, text: mmap.mmap) -> None:
        start, whole = 0, memoryview(text)
        while end := text.find(b"\n", start) + 1:
            if head := _HEAD.match(text, start):
                if head[1] == b"frame":
                    self.frames[int(head[2])] = whole[start:end]
                else:
                    self.sounds.append(whole[start:end])
            start = end

    def shown_with(self, ticks: Iterator[list[Event]]) -> Iterator[list[Event]]:
        """Puts each tick's frames on show as it is reached; the first tick's at once, for `setup`."""
        live_pictures.frames.clear()
        first = self._show(next(ticks, []))
        return itertools.chain([first], map(self._show, ticks))

    def _show(self, events: list[Event]) -> list[Event]:
        for event in events:
            if isinstance(event, Seen) and (line := self.frames.get(event.number)):
                frame = live_pictures.LiveFrame(event.number, partial(_pixels, line))
                live_pictures.frames[event.address, event.still] = frame
        return events

    def write_sound(self, path: Path, seconds: float) -> None:
        """As a Sun audio file, whose length has no limit."""
        header = struct.pack(">4s5I", b".snd", 24, 0xFFFFFFFF, 3, SAMPLE_RATE, 2)
        try:
            with path.open("wb") as file:
                file.write(header)
                for line in self.sounds:
                    sound = msgspec.json.decode(line, type=KeptSound)
                    if sound.first <= seconds * SAMPLE_RATE:
                        file.seek(len(header) + 4 * sound.first)
                        file.write(sound.content)
        except msgspec.DecodeError:
            raise SketchbookError("The take's sound is damaged. Give --audio a file.") from None
        except OSError as error:
            raise SketchbookError(f"Cannot write {path}: {error.strerror}.") from None


def _pixels(line: memoryview) -> np.ndarray:
    from sketchbook.media import jpeg

    try:
        return jpeg.expanded(msgspec.json.decode(line, type=KeptFrame).content)
    except Exception as error:  # Decoders raise nearly every type on damaged data.
        raise SketchbookError("A live picture's frame in the take is damaged.") from error
