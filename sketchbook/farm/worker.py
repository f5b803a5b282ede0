"""What runs in a Dask worker.

A job has a thread of its own there, which keeps its player from piece to piece. Dask's tasks only
carry messages to and from that thread, so they are short, and any of its threads may run them.
"""

import queue
import shutil
import tempfile
import threading
import time
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import msgspec

from sketchbook import compute
from sketchbook.engine.library import Key, Shelf
from sketchbook.errors import SketchbookError
from sketchbook.events import Event
from sketchbook.farm import job as jobs
from sketchbook.farm.job import Forgotten, Job, Made, News, Said, Wanted
from sketchbook.perform import edits
from sketchbook.perform.reel import Player, Reel
from sketchbook.ports import Output
from sketchbook.sinks import sketchbook_open_sink
from sketchbook.window.pen import pen

VERSION = jobs.version()
"""Taken now, as the files may be upgraded under a worker that goes on running the old ones."""
FORGET_SECONDS = 60
WAIT_SECONDS = 0.5

_shifts: dict[str, "Shift"] = {}
_engine = threading.Lock()
"""The device is the whole process's, so jobs that share a worker take turns, piece by piece."""
_device: tuple[str, int] | None = None


def answer(message: bytes) -> bytes:
    """The one way in: a shift's name, a method and its arguments."""
    name, method, *args = msgspec.msgpack.decode(message)
    if method == "begin":
        _shifts[name] = Shift(name, msgspec.convert(args[0], Job), args[1])
        return msgspec.msgpack.encode(None)
    if not (shift := _shifts.get(name)):
        return msgspec.msgpack.encode(Forgotten())
    shift.heard = time.monotonic()
    try:
        return msgspec.msgpack.encode(getattr(shift, method)(*args))
    except OSError as error:
        return msgspec.msgpack.encode(Said(f"Cannot use {shift.store}: {error.strerror}.", True))


class _Over(KeyboardInterrupt):
    """The job has ended. The engine lets an interrupt through, even out of a take's sketch."""


class Shift(Shelf):
    """One job on one worker. It is also the job's library, which sends for a file when first asked."""

    def __init__(self, name: str, job: Job, threads: int) -> None:
        super().__init__([Path(tempfile.mkdtemp(prefix="sketchbook-farm-"))], {})
        self.heard = time.monotonic()
        self._name, self._job, self._threads = name, job, threads
        self._refusals: dict[Key, str] = {}
        self._player: Player | None = None
        self._orders: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[tuple[str, str]] = queue.SimpleQueue()
        self._news: queue.SimpleQueue[News] = queue.SimpleQueue()
        self._ended = False
        threading.Thread(target=self._work, name="sketchbook-farm", daemon=True).start()

    # These are called by tasks.

    def order(self, piece: int) -> None:
        self._orders.put(piece)

    def listen(self) -> News:
        with suppress(queue.Empty):
            return self._news.get(timeout=WAIT_SECONDS)
        return None

    def append(self, blob: str, content: bytes) -> None:
        with (self.store / blob).open("ab") as file:
            file.write(content)

    def supply(self, blob: str, refusal: str) -> None:
        self._answers.put((blob, refusal))

    def read(self, piece: int, offset: int) -> bytes:
        """The last part removes the piece."""
        with (path := self._file(piece)).open("rb") as file:
            file.seek(offset)
            content = file.read(jobs.CHUNK_BYTES)
        if offset + len(content) == path.stat().st_size:
            path.unlink()
        return content

    def end(self) -> None:
        self._ended = True

    # The rest runs on the shift's thread.

    def home(self, sketch: str) -> Path:
        return Path(self._job.homes.get(sketch) or super().home(sketch))

    def path(self, sketch: str, revision: int, name: str) -> Path:
        key = sketch, revision, name
        if key not in self._refusals:
            self._news.put(Wanted(key))
            if guard := self._player and self._player.stage.guard:  # A slow network is no loop.
                running, guard.running = guard.running, None
            blob, self._refusals[key] = self._next(self._answers)
            if guard:
                guard.running = running
            if blob:
                self.blobs[key] = blob
        if key not in self.blobs:
            raise SketchbookError(self._refusals[key])
        return self.store / self.blobs[key]

    def _work(self) -> None:
        global _device
        try:
            while True:
                piece = self._next(self._orders)
                try:
                    with _engine:
                        if _device != (wanted := (self._job.device, self._threads)):
                            compute.use(*wanted)
                            _device = wanted
                        self._make(piece)
                    self._news.put(Made(self._file(piece).stat().st_size))
                except SketchbookError as error:
                    self._news.put(Said(self.explain(str(error)), True))
                except Exception as error:
                    self._news.put(Said(f"{type(error).__name__}: {error}", True))
        except _Over:
            pass
        finally:
            del _shifts[self._name]
            self._player = None
            shutil.rmtree(self.store, ignore_errors=True)

    def _make(self, piece: int) -> None:
        job, path = self._job, self._file(piece)
        reel = Reel(job.plan, self, job.size, self._script, pen, job.is_take, job.smooth, job.quick)
        if job.ending == jobs.SHEET:
            edits.last_frame(reel, piece, job.start + job.count, self._check).tofile(path)
            return
        first, is_folder = job.start + piece, job.ending == jobs.FOLDER
        if not self._player or self._player.stage.index > first:
            self._player = None  # Not two at once in memory.
            self._player = Player(reel, lambda text: self._news.put(Said(text, False)))
        folder = self.store / "frames"
        target = f"{folder}/" if is_folder else str(path)
        sink = sketchbook_open_sink(
            Output(target, job.size, job.plan.fps, True, job.quality, job.codec, recipe=job.recipe)
        )
        assert sink
        with closing(sink):
            # Always from the clip's own start, which is where a quick run-up is counted from.
            frames = self._player.frames(job.start, piece + job.length(piece), self._check, piece)
            for index, frame in enumerate(frames):
                self._check()
                sink.write(frame, index + piece * is_folder)
        if is_folder:
            with zipfile.ZipFile(path, "w") as bundle:
                for picture in folder.iterdir():
                    bundle.write(picture, picture.name)
            shutil.rmtree(folder)

    def _script(self) -> Iterator[list[Event]]:
        with self.path(*jobs.SCRIPT).open("rb") as lines:
            yield from map(msgspec.json.Decoder(list[Event]).decode, lines)

    def _file(self, piece: int) -> Path:
        return self.store / f"piece-{piece}{self._job.ending}"

    def _next(self, waiting: queue.SimpleQueue) -> Any:
        while True:
            self._check()
            with suppress(queue.Empty):
                return waiting.get(timeout=WAIT_SECONDS)

    def _check(self) -> None:
        if self._ended or time.monotonic() - self.heard > FORGET_SECONDS:
            raise _Over
