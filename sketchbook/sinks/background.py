"""A sink beside a live show: the show never waits for it, and never fails with it."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from sketchbook.errors import SketchbookError
from sketchbook.ports import SAMPLE_RATE, Frame, Samples, Sink
from sketchbook.sinks.checked import copier

WAITING_BYTES = 100_000_000
WAITING_SAMPLES = 30 * SAMPLE_RATE


class Background:
    """Runs `sink` on its own thread. Call `write`, `hear` and `close` from one thread at a time.

    `report` is called at most once, on the encoder's thread.
    """

    def __init__(self, sink: Sink, report: Callable[[str], None]) -> None:
        self.lost = 0
        """Frames dropped because the encoder was behind."""
        self.failed = False
        self._sink = sink
        self._report = report
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._newest: Frame | None = None
        self._dropped_last: int | None = None
        # Each count has one writer, so neither needs a lock.
        self._bytes_queued = 0
        self._bytes_done = 0
        self._samples_queued = 0
        self._samples_done = 0
        self._silence_owed = 0
        self._closed = False
        self._thread = threading.Thread(target=self._drain, name="sketchbook-encoder", daemon=True)
        self._thread.start()

    def write(self, frame: Frame, index: int) -> None:
        if self.failed or self._closed:
            return
        waiting = self._bytes_queued - self._bytes_done
        if waiting and waiting + frame.nbytes > WAITING_BYTES:
            self.lost += 1
            self._dropped_last = index
            return
        # The sink's own way may have to be compiled, which its first frame does on the other thread.
        copy = copier(self._sink)(frame) if self._bytes_done else frame.copy()
        self._newest, self._dropped_last = copy, None
        self._bytes_queued += copy.nbytes
        self._jobs.put(partial(self._write, copy, index))

    def hear(self, samples: Samples) -> None:
        if self.failed or self._closed:
            return
        if self._samples_queued - self._samples_done > WAITING_SAMPLES:
            self._silence_owed += len(samples)  # bounds memory, and keeps what follows in sync
            return
        self._pay_silence()
        self._queue_sound(samples.copy())

    def close(self) -> None:
        """Wait for what is queued, and finish the file."""
        if not self._closed:
            self._closed = True
            self._pay_silence()
            if self._newest is not None and self._dropped_last is not None:
                self._jobs.put(partial(self._write, self._newest, self._dropped_last))
            self._jobs.put(None)
        self._thread.join()
        while not self._jobs.empty():  # left over after a failure
            self._jobs.get()
        self._newest = None

    def _pay_silence(self) -> None:
        if self._silence_owed:
            self._queue_sound(np.broadcast_to(np.float32(0), (self._silence_owed, 2)))
            self._silence_owed = 0

    def _queue_sound(self, samples: Samples) -> None:
        self._samples_queued += len(samples)
        self._jobs.put(partial(self._hear, samples))

    def _write(self, frame: Frame, index: int) -> None:
        self._sink.write(frame, index)
        self._bytes_done += frame.nbytes

    def _hear(self, samples: Samples) -> None:
        self._sink.hear(samples)
        self._samples_done += len(samples)

    def _drain(self) -> None:
        try:
            while job := self._jobs.get():
                job()
        except Exception as error:
            with suppress(Exception):  # most likely the same failure again
                self._sink.close()
            self._fail(error)
            return
        try:
            self._sink.close()
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self.failed = True
        cause = error if isinstance(error, SketchbookError) else f"{type(error).__name__}: {error}"
        self._report(f"The recording stopped, and what was written is kept. {cause}")
