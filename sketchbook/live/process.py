"""The host's end of an engine process: asks it questions, and kills it if it does not answer."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from sketchbook import addresses, processes
from sketchbook.live.post_mortem import Cause, EngineLost, examine
from sketchbook.processes import SharedBuffer, nameless_file
from sketchbook.runner.messages import Answer, Question
from sketchbook.runner.shared import ShowMemory, Status
from sketchbook.storage.library import StoredLibrary

LOOK_SECONDS = 0.02
LONGEST_EXCUSE_SECONDS, SILENT_EXCUSE_SECONDS = 300, 3
"""The second is for an excuse that cannot be renewed, because a thread keeps the GIL."""
MEMORY = psutil.virtual_memory().total


class EngineProcess:
    """One thread at a time may ask; any may kill it. After `EngineLost`, it is dead."""

    def __init__(self, memory: ShowMemory, role: str) -> None:
        self._status_memory, self._log = SharedBuffer(), nameless_file()
        self._status = Status.within(self._status_memory)
        self._status.excused = True
        files = [self._status_memory.descriptor, self._log, memory.frame.descriptor]
        files += [buffer.descriptor for buffer in (memory.live_pictures, *memory.slots)]
        self._process, self._link = processes.start_linked(
            "sketchbook.app.engine_main", files, role
        )
        self._usage = psutil.Process(self._process.pid)
        self.memory_limit = MEMORY // 2
        self.is_sound = True
        """Until it is lost or closed."""
        self._closing = threading.Lock()
        self._used = self._told = 0
        self._weighed_at = 0.0

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def is_excused(self) -> bool:
        return self._status.excused

    def hurry(self, is_wanted: bool) -> None:
        """While it is wanted, it leaves out what is left of a warm-up."""
        self._status.is_wanted = is_wanted

    def memory_used(self) -> int:
        with suppress(psutil.Error):
            return self._usage.memory_info().rss
        return 0

    def ask(
        self, question: Question, library: StoredLibrary, seconds: float | None = None,
        waiting: Callable[[float], None] = lambda seconds: None, fresh: bool = False,
    ) -> Any:  # fmt: skip
        """The two libraries tell each other what is new; a `fresh` one is told everything.

        Without `seconds`, the process is allowed what it last allowed itself.
        """
        self.send(question, library, seconds, fresh)
        return self.receive(library, waiting)

    def send(
        self, question: Question, library: StoredLibrary, seconds: float | None, fresh: bool = False
    ) -> None:
        if seconds is not None:
            self._status.allow(seconds)
        news = library.news(0 if fresh else self._told)
        self._told = news.until if news else self._told
        with suppress(OSError):  # `receive` finds out why.
            self._link.send((question, news))

    def receive(self, library: StoredLibrary, waiting: Callable[[float], None]) -> Any:
        try:
            cause = self._wait(waiting)
            answer: Answer | None = None if cause else self._link.recv()
        except (EOFError, OSError):
            cause, answer = Cause.CRASH, None
        if answer is None:
            raise self._end(cause or Cause.CRASH, library)
        library.learn(answer.files)
        addresses.logins.update(answer.logins)
        if answer.error:
            raise answer.error
        return answer.value

    def close(self) -> None:
        self.kill()
        self.wait()
        if self._closing.acquire(blocking=False):  # Only the first caller gets here.
            assert self._process.stdin
            for each in (self._link, self._process.stdin, self._status_memory):
                each.close()
            os.close(self._log)

    def wait(self) -> None:
        self._process.wait()

    def kill(self) -> None:
        """And whatever a sketch has started."""
        self.is_sound = False
        if self._process.returncode is None:
            with suppress(OSError):
                if sys.platform != "win32":
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.kill()

    def _wait(self, waiting: Callable[[float], None]) -> Cause | None:
        """Time in which the process compiled, or waited for a core, or the host slept, is not counted."""
        status, began = self._status, time.monotonic()
        phase, spent, excused, looked_at, queued = status.phase, 0.0, 0.0, began, None
        pulse, silent = status.pulse, 0.0
        while True:
            if self._has_outgrown_its_limit():
                return Cause.MEMORY
            if self._link.poll(0.001 if self._used > self.memory_limit else LOOK_SECONDS):
                return None
            if not self.is_alive:  # A child of a sketch's may keep the link open.
                return Cause.CRASH
            now, before, queued = time.monotonic(), queued, self._seconds_queued()
            passed = min(now - looked_at, 10 * LOOK_SECONDS) - max(queued - (before or queued), 0)
            looked_at = now
            silent = 0.0 if pulse != (pulse := status.pulse) or not pulse else silent + passed
            if phase != (phase := status.phase):
                spent = excused = 0.0
            elif status.excused and silent < SILENT_EXCUSE_SECONDS:
                excused += passed
            else:
                spent += passed
            if spent > status.allowed or excused > max(status.allowed, LONGEST_EXCUSE_SECONDS):
                return Cause.GIL if silent > spent / 2 else Cause.HANG
            waiting(now - began)

    def _has_outgrown_its_limit(self) -> bool:
        """Just over the limit, it is caught while it grows, to find the line that does it."""
        if self._used <= self.memory_limit and time.monotonic() - self._weighed_at < 0.05:
            return False
        before, self._used, self._weighed_at = self._used, self.memory_used(), time.monotonic()
        is_growing = self.memory_limit < before < self._used and bool(self._status.sketch)
        return is_growing or self._used > 1.2 * self.memory_limit

    def _seconds_queued(self) -> float:
        """For which its working thread has been ready to run, and had no core. Only Linux tells."""
        with suppress(OSError, ValueError, IndexError):
            task = Path(f"/proc/{self._process.pid}/task/{self._status.thread}/schedstat")
            return int(task.read_bytes().split()[1]) / 1e9
        return 0.0

    def _end(self, cause: Cause, library: StoredLibrary) -> EngineLost:
        sketch, place = (
            t.decode(errors="replace") for t in (self._status.sketch, self._status.place)
        )
        if cause != Cause.CRASH and sys.platform != "win32":
            self._process.send_signal(signal.SIGPROF)  # It writes where each thread is, and ends.
        deadline = time.monotonic() + (0.2 if cause != Cause.CRASH else 1)
        while self.is_alive and time.monotonic() < deadline:
            time.sleep(0.005)
            if cause != Cause.CRASH and os.fstat(self._log).st_size:
                break  # Freeing gigabytes takes long.
        code = self._process.poll()
        self.kill()
        os.lseek(self._log, 0, os.SEEK_SET)
        log = os.read(self._log, 1 << 20).decode(errors="replace")
        threading.Thread(target=self.close, name="reaper").start()
        return examine(cause, code, log, library.homes, sketch, place if sketch else "")


class EnginePool:
    """The processes that are not playing. Any thread may use it."""

    def __init__(self) -> None:
        self.memory = ShowMemory.open()
        self._lock = threading.Lock()
        self._standby: EngineProcess | None = None
        self._reserve: EngineProcess | None = None
        self._started: list[EngineProcess] = []
        self._closed = False

    def start(self, role: str) -> EngineProcess:
        """`playing`, `standby` or `idle`."""
        with self._lock:
            if self._closed:
                raise InterruptedError("the show is over")
            process = EngineProcess(self.memory, role)
            self._started = [*(each for each in self._started if each.is_alive), process]
        return process

    def take(self, role: str = "standby") -> EngineProcess:
        """The standby; or, to play, the reserve; or else a new one."""
        with self._lock:
            found, self._standby = [self._standby], None
            if role == "playing" and not _is_alive(found[0]):
                found, self._reserve = [*found, self._reserve], None
        for process in filter(None, found):
            if process.is_alive:
                return process
            process.close()
        return self.start(role)

    def give_back(self, process: EngineProcess) -> None:
        with self._lock:
            extra, self._standby = self._standby, process
        if extra:
            extra.close()

    def keep_in_reserve(self, process: EngineProcess) -> None:
        with self._lock:
            extra, self._reserve = self._reserve, process
        if extra:
            extra.close()

    @property
    def has_standby(self) -> bool:
        return _is_alive(self._standby)

    @property
    def has_reserve(self) -> bool:
        return _is_alive(self._reserve)

    def have_one_free(self) -> None:
        if not (self.has_standby or self.has_reserve):
            self.give_back(self.start("standby"))

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in self._started:
            process.kill()
        for process in self._started:
            process.wait()
        for buffer in (self.memory.frame, self.memory.live_pictures, *self.memory.slots):
            buffer.close()


def _is_alive(process: EngineProcess | None) -> bool:
    return bool(process and process.is_alive)
