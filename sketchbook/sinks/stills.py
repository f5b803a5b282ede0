"""PNG and JPEG: one still, or a folder of numbered frames."""

import io
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from sketchbook.errors import SketchbookError
from sketchbook.ports import Frame, Output
from sketchbook.sinks.checked import LONGEST_FILL, Silent
from sketchbook.sinks.files import check_free, whole_file
from sketchbook.sinks.metadata import FRAME_NAME, as_comment
from sketchbook.sinks.pixels import to_image
from sketchbook.sinks.png import write_png

_JPEG_QUALITY = {"fast": 85, "good": 93, "best": 98}
_WAITING_BYTES = 100 << 20


def _write_picture(file: BinaryIO, frame: Frame, output: Output, codec: str) -> None:
    comment = as_comment(output.recipe)
    if codec == "png":
        write_png(file, frame, output.quality, comment, output.transparent)
        return
    # Given a real file, Pillow does not notice that a full disk took only part of its last block.
    encoded = io.BytesIO()
    to_image(frame).save(
        encoded, "JPEG", quality=_JPEG_QUALITY[output.quality], subsampling=0, comment=comment
    )
    file.write(encoded.getbuffer())


class Still(Silent):
    """The last frame written."""

    def __init__(self, output: Output, codec: str) -> None:
        self._output = output
        self._codec = codec
        self._last: Frame | None = None
        check_free(Path(output.target), output.overwrite)

    def write(self, frame: Frame, index: int) -> None:
        if self._last is None:
            self._last = frame.copy()
        else:
            np.copyto(self._last, frame)

    def close(self) -> None:
        if self._last is not None:
            with whole_file(Path(self._output.target), self._output.overwrite) as file:
                _write_picture(file, self._last, self._output, self._codec)
            self._last = None


class Folder(Silent):
    """Frames named by their index, encoded on a few threads."""

    def __init__(self, output: Output, codec: str) -> None:
        self._output = output
        self._codec = codec
        self._folder = Path(output.target)
        self._made_folder = not self._folder.exists()
        check_free(self._path(0), overwrite=True)
        self._stale = [p for p in self._folder.iterdir() if FRAME_NAME.fullmatch(p.name)]
        if self._stale and not output.overwrite:
            raise SketchbookError(
                f"{output.target} already holds frames. Choose another folder, or add --overwrite."
            )
        width, height = output.size
        threads = max(1, min(os.cpu_count() or 1, 8, _WAITING_BYTES // (4 * width * height)))
        self._pool = ThreadPoolExecutor(threads, "sketchbook-pictures")
        self._room = threads + 1
        self._waiting: deque[Future[Path]] = deque()
        self._previous: tuple[int, Future[Path]] | None = None

    def write(self, frame: Frame, index: int) -> None:
        while self._stale:
            self._stale.pop().unlink(missing_ok=True)
        while self._waiting and (self._waiting[0].done() or len(self._waiting) >= self._room):
            self._waiting.popleft().result()
        saved = self._pool.submit(self._save, frame.copy(), index)
        self._waiting.append(saved)
        if self._previous:
            before, held = self._previous
            skipped = range(before + 1, index)
            if 0 < len(skipped) <= LONGEST_FILL * self._output.fps:
                self._waiting.append(self._pool.submit(self._repeat, held, skipped))
        self._previous = index, saved

    def close(self) -> None:
        self._pool.shutdown()
        if self._made_folder and not self._previous:
            with suppress(OSError):  # someone has put a file there since
                self._folder.rmdir()
        for job in self._waiting:
            job.result()

    def _path(self, index: int) -> Path:
        return self._folder / f"frame-{index:06d}.{'png' if self._codec == 'png' else 'jpg'}"

    def _save(self, frame: Frame, index: int) -> Path:
        with whole_file(self._path(index), self._output.overwrite) as file:
            _write_picture(file, frame, self._output, self._codec)
        return self._path(index)

    def _repeat(self, held: Future[Path], indices: range) -> Path:
        """Editors end a sequence at the first missing number."""
        data = held.result().read_bytes()
        for index in indices:
            with whole_file(self._path(index), self._output.overwrite) as file:
                file.write(data)
        return held.result()
