"""A sound input, and the slack between its clock and the show's."""

import pickle
import re
import subprocess
import threading
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np

from sketchbook import processes
from sketchbook.controls.soundfile import silence
from sketchbook.errors import SketchbookError
from sketchbook.ports import SAMPLE_RATE, Samples

MOST_SECONDS, MOST_BLOCKS = 2, 400
MOST_SLACK = SAMPLE_RATE // 20


class Microphone:
    """Keeps a process reading the input. If that goes, another waits for the same one to return."""

    name: str
    latency: float
    """Seconds, as the driver tells it."""

    def __init__(self, name: str) -> None:
        self._blocks: deque[bytes] = deque(maxlen=MOST_BLOCKS)
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._process = _start_reader(name)
        if not isinstance(first := self._next(), tuple):
            self._process.communicate()
            raise SketchbookError(first or f"The sound input {name!r} failed as it was opened.")
        self.name, self.latency = first
        self._thread = threading.Thread(target=self._listen, name="microphone", daemon=True)
        self._thread.start()

    def read(self) -> Samples:
        """Whatever has come in since the last call."""
        blocks = [self._blocks.popleft() for _ in range(len(self._blocks))]
        return np.frombuffer(bytearray().join(blocks), np.float32).reshape(-1, 2)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            self._process.terminate()
        self._thread.join(1)
        self._process.kill()
        self._thread.join()

    def _listen(self) -> None:
        while True:
            with self._process:
                while (message := self._next()) is not None:
                    if isinstance(message, bytes):
                        self._blocks.append(message)
            self._closed.wait(1)
            with self._lock:
                if self._closed.is_set():
                    return
                # ALSA may give it another number.
                self._process = _start_reader(re.sub(r" \(hw:.*", "", self.name), "wait")

    def _next(self) -> Any:
        assert self._process.stdout
        with suppress(EOFError, pickle.UnpicklingError):
            return pickle.load(self._process.stdout)
        return None


def _start_reader(*words: str) -> subprocess.Popen[bytes]:
    return processes.start(
        "sketchbook.controls.microphone_reader",
        *words,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


class Slack:
    """Takes sound as it comes and gives it out by the tick, holding as little as will do."""

    def __init__(self) -> None:
        self._held = silence(0)
        self._crowded_for = 0

    def exchange(self, samples: Samples, count: int) -> Samples:
        held = np.concatenate([self._held, samples])[-count - MOST_SECONDS * SAMPLE_RATE :]
        # After a stall the show catches up by itself, so only a lasting surplus is dropped.
        self._crowded_for = self._crowded_for + count if len(held) > count + MOST_SLACK else 0
        if self._crowded_for > SAMPLE_RATE:
            held = held[-count - MOST_SLACK // 2 :]
        if len(held) < count:  # one gap now leaves a reserve against the next
            self._held = held
            return silence(count)
        self._held = held[count:]
        return held[:count]
