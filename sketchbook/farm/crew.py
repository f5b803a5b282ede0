"""Deals a job's pieces out to a cluster's workers, and brings them home.

Dask's own scheduling would not do: a worker can only play forwards, so it matters who gets what.
"""

import asyncio
import bisect
import concurrent.futures
import logging
import queue
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from sketchbook.errors import SketchbookError
from sketchbook.farm.job import CHUNK_BYTES, Forgotten, Made, News, Said, Wanted, version
from sketchbook.farm.yard import Yard
from sketchbook.sinks.files import whole_file

log = logging.getLogger(__name__)
FIRST_WORKER_SECONDS, NEXT_WORKER_SECONDS = 5, 60
LOOK_SECONDS = 0.25
MOST_TRIES, MOST_VISITS = 3, 20
# Text and bytes, not our own functions, so that the scheduler needs no sketchbook, and a worker
# with none or another can still say so.
_WORKER = "__import__('importlib').import_module('sketchbook.farm.worker')"


class _Lost(Exception):
    """The worker has gone, or the job has ended."""


class Crew:
    def __init__(self, client: Any, yard: Yard, advance: Callable[[int], None]) -> None:
        self.client, self.yard, self._advance = client, yard, advance
        self.present: dict[str, int] = {}
        """Each worker's threads."""
        self.ended = threading.Event()
        self.reports: queue.SimpleQueue[int | Said | Exception] = queue.SimpleQueue()
        self._pending = [piece for piece in yard.job.pieces if not yard.piece(piece).exists()]
        self._tries, self._lock = Counter[int](), threading.Lock()
        self._hands: dict[str, _Hand] = {}
        self._visits = Counter[str]()

    def run(self) -> None:
        job, left, told = self.yard.job, len(self._pending), set[str]()
        if kept := len(job.pieces) - left:
            log.info("Resuming: %d of %d pieces are done.", kept, len(job.pieces))
            self._advance(sum(map(job.length, set(job.pieces) - set(self._pending))))
        deadline = time.monotonic() + FIRST_WORKER_SECONDS
        try:
            while left:
                if self._muster():
                    deadline = time.monotonic() + NEXT_WORKER_SECONDS
                elif time.monotonic() > deadline:
                    address = self.client.scheduler.address
                    raise SketchbookError(
                        f"The scheduler has no workers. Start some with `dask worker {address}`."
                    )
                with suppress(queue.Empty):
                    match self.reports.get(timeout=LOOK_SECONDS):
                        case Exception() as error:
                            raise error
                        case Said(text) if text not in told:
                            told.add(text)
                            log.warning("%s", text)
                        case int(piece):
                            left -= 1
                            self._advance(job.length(piece))
        finally:
            self.ended.set()
            for hand in self._hands.values():
                hand.join()

    def take(self, after: int) -> int | None:
        """The first piece that lies ahead of a worker. Only a lost one can make it start again."""
        with self._lock:
            if not self._pending:
                return None
            return self._pending.pop(bisect.bisect(self._pending, after) % len(self._pending))

    def give_back(self, piece: int, address: str) -> None:
        with self._lock:
            bisect.insort(self._pending, piece)
            self._tries[piece] += 1
        if self._tries[piece] < MOST_TRIES:
            self.reports.put(
                Said(f"Lost the worker {address}. Its piece will be done again.", False)
            )
        else:
            self.reports.put(
                SketchbookError(
                    f"{MOST_TRIES} workers died on the same piece. The sketch may crash, or need"
                    " more memory than they have; see their logs."
                )
            )

    def _muster(self) -> bool:
        try:
            self.present = self.client.nthreads()
        except Exception:  # Which one depends on how far Dask has got with closing.
            raise SketchbookError("Lost the connection to the scheduler.") from None
        for address in self.present:
            if address not in self._hands or not self._hands[address].is_alive():
                self._visits[address] += 1
                if self._visits[address] > MOST_VISITS:
                    raise SketchbookError(
                        f"The worker {address} keeps dropping the job. See its log."
                    )
                self._hands[address] = _Hand(self, address, self.present[address])
                self._hands[address].start()
        return bool(self.present)


class _Hand(threading.Thread):
    """Talks to one worker. It makes one piece while the one before is fetched."""

    def __init__(self, crew: Crew, address: str, threads: int) -> None:
        super().__init__(name=address, daemon=True)
        self._crew, self._address, self._threads = crew, address, threads
        self._shift = secrets.token_hex(8)
        self._owed: list[int] = []
        self._sent: set[str] = set()

    def run(self) -> None:
        try:
            self._greet()
            self._call("begin", self._crew.yard.job, self._threads)
            self._serve()
        except _Lost:
            for piece in self._owed:
                self._crew.give_back(piece, self._address)
        except Exception as error:
            self._crew.reports.put(error)
            self._crew.ended.wait()
        with suppress(Exception):  # If it does not hear this, it gives up by itself.
            if self._address in self._crew.present:
                self._submit(*self._message("end")).result(timeout=2)

    def _greet(self) -> None:
        try:
            theirs = self._evaluate(f"{_WORKER}.VERSION", {})
        except _Lost:
            raise
        except Exception as error:
            raise SketchbookError(
                f"The worker {self._address} cannot load sketchbook ({error}). Install this"
                " machine's version there, with the farm extra."
            ) from None
        if theirs != version():
            raise SketchbookError(
                f"The worker {self._address} has another version of sketchbook ({theirs}, and this"
                f" is {version()}). Install the same one there, and restart the worker."
            )

    def _serve(self) -> None:
        latest = -1
        while True:
            if not self._owed:
                latest = self._order(latest)
            match msgspec.convert(self._call("listen"), News):
                case Wanted(key):
                    blob, refusal = self._crew.yard.find(key)
                    self._send(blob)
                    self._call("supply", blob, refusal)
                case Made(size):
                    latest = self._order(latest)
                    self._fetch(self._owed[0], size)
                    self._crew.reports.put(self._owed.pop(0))
                case Said() as remark:
                    self._crew.reports.put(remark)

    def _order(self, latest: int) -> int:
        if (piece := self._crew.take(latest)) is None:
            return latest
        self._owed.append(piece)
        self._call("order", piece)
        return piece

    def _send(self, blob: str) -> None:
        if blob and blob not in self._sent:
            self._sent.add(blob)
            with (path := self._crew.yard.store / blob).open("rb") as file:
                for _ in range(0, path.stat().st_size + 1, CHUNK_BYTES):
                    self._call("append", blob, file.read(CHUNK_BYTES))

    def _fetch(self, piece: int, size: int) -> None:
        with whole_file(self._crew.yard.piece(piece), overwrite=True) as file:
            for offset in range(0, size, CHUNK_BYTES):
                file.write(self._call("read", piece, offset))

    def _call(self, *words: Any) -> Any:
        reply = msgspec.msgpack.decode(self._evaluate(*self._message(*words)))
        match isinstance(reply, dict) and msgspec.convert(reply, News):
            case Forgotten():
                raise _Lost
            case Said(text, fatal=True):
                raise SketchbookError(f"{text}\n(on the worker {self._address})")
        return reply

    def _message(self, *words: Any) -> tuple[str, dict[str, bytes]]:
        return f"{_WORKER}.answer(message)", {
            "message": msgspec.msgpack.encode([self._shift, *words])
        }

    def _submit(self, text: str, names: dict[str, bytes]) -> Any:
        key = f"sketchbook-{secrets.token_hex(16)}"
        return self._crew.client.submit(eval, text, names, key=key, workers=[self._address])

    def _evaluate(self, text: str, names: dict[str, bytes]) -> Any:
        """A task that is tied to a dead worker would wait for ever, so this keeps looking."""
        client, future, result = self._crew.client, None, None
        try:
            while not self._crew.ended.is_set() and self._address in self._crew.present:
                future = future or self._submit(text, names)
                result = result or asyncio.run_coroutine_threadsafe(
                    _result(future), client.loop.asyncio_loop
                )
                if concurrent.futures.wait([result], LOOK_SECONDS).done:
                    return result.result()
        except Exception:
            if (
                future
                and future.status == "error"
                and type(future.exception()).__name__ != "KilledWorker"
            ):
                raise
            self._crew.ended.wait(
                1
            )  # The worker or the scheduler has gone; let the crew see which.
        finally:
            if result:
                result.cancel()
        raise _Lost


async def _result(future: Any) -> Any:
    """Unlike `future.result`, this can be given up on while it is fetching."""
    return await future
