"""Starts the processes in which py5 sketches play, and keeps some for the next, as Java is slow."""

import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from sketchbook import processes
from sketchbook.discovery.plain.messages import Close, Reply
from sketchbook.discovery.plain.starting import wait_for_java
from sketchbook.errors import SketchbookError

LOOK_SECONDS = 0.05
CLOSING_SECONDS = 5
MOST_MEMORY = psutil.virtual_memory().total // 3


class ProcessLost(SketchbookError):
    pass


class Py5Process:
    """One thread at a time may ask."""

    def __init__(self, jars: tuple[Path, ...]) -> None:
        self.jars, self.frame = jars, processes.SharedBuffer()
        self._process, self._link = processes.start_linked(
            "sketchbook.py5_process", [self.frame.descriptor], *map(str, jars)
        )
        self._usage, self._has_started = psutil.Process(self._process.pid), False

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def was_killed(self) -> bool:
        return self._process.poll() in (-9, -signal.SIGTERM)

    def ask(self, question: Any) -> Reply:
        try:
            if not self._has_started:
                self._has_started = True
                wait_for_java(self._receive)
            self._link.send(question)
            reply: Reply = self._receive()
        except (EOFError, OSError):
            raise ProcessLost(
                f"this ended the process that it ran in (status {self.kill()})"
            ) from None
        except BaseException:  # It would answer the next question with this one's reply.
            self.kill()
            raise
        for stream, text in zip((sys.stdout, sys.stderr), reply.printed, strict=True):
            if text:
                print(text, end="", file=stream, flush=True)
        return reply

    def _receive(self) -> Any:
        while not self._link.poll(LOOK_SECONDS):  # In steps, so that it can be interrupted.
            if not self.is_alive:
                raise EOFError
            self.check_memory()
        return self._link.recv()

    def check_memory(self) -> None:
        with suppress(psutil.Error):
            if self._usage.memory_info().rss > MOST_MEMORY:
                self.kill()
                raise ProcessLost("this kept taking more memory")

    def kill(self) -> int:
        """Gives its exit status."""
        if not self._link.closed:
            assert self._process.stdin
            for each in (self._process.stdin, self._link, self.frame):
                each.close()  # The first ends it, with all that it has started.
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0.2)
            self._process.kill()
        return self._process.wait()

    def end_sketch(self) -> bool:
        """Whether it can play another."""
        with suppress(EOFError, OSError):
            self._link.send(Close())
            return self._link.poll(CLOSING_SECONDS) and self._link.recv().value is True
        return False


_lock = threading.Lock()
_spare: list[Py5Process] = []
_closing: list[threading.Thread] = []
_most_spare = 1


def take(jars: tuple[Path, ...] = ()) -> Py5Process:
    with _lock:
        closing = list(_closing)
    for thread in closing:
        thread.join(0.5)  # Sooner than a new one could start.
    with _lock:
        for process in reversed(_spare):
            if process.jars == jars and process.is_alive:
                _spare.remove(process)
                return process
    return Py5Process(jars)


def stock(count: int) -> None:
    """Have so many waiting."""
    global _most_spare
    _most_spare = max(count, 1)
    for process in [take() for _ in range(count)]:
        _keep(process)


def replace_ended() -> None:
    """Any that was killed while it waited."""
    with _lock:
        ended = [process for process in _spare if process.was_killed]
        _spare[:] = [process for process in _spare if process not in ended]
    for process in ended:
        process.kill()
        with suppress(OSError):
            _keep(Py5Process(process.jars))


def give_back(process: Py5Process) -> None:
    """Returns at once, as the sketch's `exiting` may be slow."""

    def close() -> None:
        if process.end_sketch():
            _keep(process)
        else:
            process.kill()
            with suppress(OSError):
                _keep(Py5Process(process.jars))
        _closing.remove(thread)

    thread = threading.Thread(target=close, name="py5 closer", daemon=True)
    with _lock:
        _closing.append(thread)
        thread.start()


def _keep(process: Py5Process) -> None:
    with _lock:
        _spare.append(process)
        extra, _spare[:] = _spare[:-_most_spare], _spare[-_most_spare:]
    for each in extra:
        each.kill()
