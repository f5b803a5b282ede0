"""Submits a job's pieces as Dask tasks, one at a time for each worker, and collects them.

A worker can only play forwards, and must paint the second before any piece that does not follow its
last. So each is given a long run of consecutive pieces, which Dask's own scheduling would not do.
"""

import logging
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from sketchbook.errors import SketchbookError
from sketchbook.farm.job import SHEET, Job, Result
from sketchbook.farm.job_files import JobFiles
from sketchbook.farm.pieces import PieceStore
from sketchbook.version import source_digest

log = logging.getLogger(__name__)
FIRST_WORKER_SECONDS, NEXT_WORKER_SECONDS = 5, 60
SILENT_SECONDS = 10
"""A worker that the scheduler has not heard from for so long counts as paused."""
LOOK_SECONDS = 0.25
MOST_TRIES = 3
WORTH_STARTING_AGAIN = 6
"""Pieces. A worker goes back to the show's start only to share a run that is this long."""


class Dispatcher:
    """Only the thread that calls `run` touches it."""

    def __init__(
        self, client: Any, job: Job, files: JobFiles, pieces: PieceStore, advance: Callable[[int], None]
    ) -> None:  # fmt: skip
        self._client, self._job, self._files, self._pieces = client, job, files, pieces
        self._advance = advance
        self._pending = {piece for piece in job.pieces if not pieces.path(piece).exists()}
        self._running: dict[str, tuple[int, Any]] = {}
        """Each busy worker's piece and its future."""
        self._latest: dict[str, int] = {}
        self._sent: dict[str, list[Any]] = {}
        self._heard: dict[str, tuple[float, float]] = {}
        """Each worker's last heartbeat by the scheduler's clock, and when that was seen here."""
        self._tries, self._told, self._names = Counter[int](), set[str](), list[str]()
        self._woken, self._task = threading.Event(), _portable_task()

    def run(self) -> None:
        job = self._job
        if kept := set(job.pieces) - self._pending:
            log.info("Resuming: %d of %d pieces are done.", len(kept), len(job.pieces))
            self._advance(sum(map(job.length, kept)))
        self._name_files()
        deadline = time.monotonic() + FIRST_WORKER_SECONDS
        try:
            while self._pending or self._running:
                workers, paused = self._workers()
                if workers:
                    deadline = time.monotonic() + NEXT_WORKER_SECONDS
                elif paused or time.monotonic() > deadline:
                    raise self._no_workers(paused)
                self._woken.clear()
                ended = self._take_ended(workers, paused)
                for address in sorted(workers.keys() - self._running.keys()):
                    self._submit(address, workers[address])
                for address, piece, future in ended:  # while their workers make the next
                    self._collect(address, piece, future)
                self._woken.wait(0 if ended else LOOK_SECONDS)
        finally:
            self._release_workers()

    def _name_files(self) -> None:
        """Again whenever the job turns out to need more of them."""
        self._names.append(secrets.token_hex(8))
        self._sent.clear()

    def _files_on(self, address: str) -> list[Any]:
        """Each worker gets its own copy, so that none waits for one that has stopped answering."""
        if address not in self._sent:
            order = msgspec.msgpack.encode((self._job, self._files.manifest()))
            self._sent[address] = [
                self._client.submit(kind, value, workers=[address], pure=False)
                for kind, value in ((bytes, order), (dict, self._files.contents))
            ]
        return self._sent[address]

    def _workers(self) -> tuple[dict[str, int], list[str]]:
        """The threads of each that can work, and those that are paused."""
        try:
            known = self._client.sync(self._client.scheduler.identity, n_workers=-1)["workers"]
        except Exception:  # Which one depends on how far Dask has got with closing.
            raise SketchbookError("Lost the connection to the scheduler.") from None
        workers, paused, now = {}, [], time.monotonic()
        for address, about in known.items():
            if self._heard.get(address, (None,))[0] != about["last_seen"]:
                self._heard[address] = about["last_seen"], now
            if about["status"] == "paused" or now - self._heard[address][1] > SILENT_SECONDS:
                paused.append(address)
                cause = "is short of memory" if about["status"] == "paused" else "does not answer"
                self._tell(f"The worker {address} is paused: it {cause}. Others take its pieces.")
            else:
                workers[address] = about["nthreads"]
        return workers, paused

    def _no_workers(self, paused: list[str]) -> SketchbookError:
        if paused:
            return SketchbookError(
                "Every worker is paused. Give them more memory, or restart them."
            )
        address = self._client.scheduler.address
        return SketchbookError(
            f"The scheduler has no workers. Start some with `dask worker {address}`."
        )

    def _take_ended(self, workers: dict[str, int], paused: list[str]) -> list[tuple[str, int, Any]]:
        ended = []
        for address, (piece, future) in list(self._running.items()):
            if address not in workers:  # A task that is tied to it would wait for ever.
                future.cancel()
                self._give_back(piece, address, address not in paused)
            elif future.done():
                ended.append((address, piece, future))
            else:
                continue
            del self._running[address]
        for address in self._latest.keys() - workers.keys():
            del self._latest[address]
        return ended

    def _submit(self, address: str, threads: int) -> None:
        if (piece := self._next_piece(address)) is None:
            return
        name = self._names[-1]
        future = self._client.submit(
            self._task,
            source_digest(),
            "make_piece",
            name,
            piece,
            threads,
            *self._files_on(address),
            key=f"sketchbook-piece-{piece}-{secrets.token_hex(8)}",
            workers=[address],
        )
        future.add_done_callback(lambda _: self._woken.set())
        self._pending.remove(piece)
        self._running[address], self._latest[address] = (piece, future), piece

    def _next_piece(self, address: str) -> int | None:
        """The one after its last; or the start of a run that nobody has; or half of the longest."""
        step, latest = self._job.pieces.step, self._latest.get(address, -1 << 62)
        if self._job.ending == SHEET:
            return min(self._pending, default=None)
        if latest + step in self._pending:
            return latest + step
        runs: list[list[int]] = []
        for piece in sorted(self._pending):
            if not runs or runs[-1][-1] + step != piece:
                runs.append([])
            runs[-1].append(piece)
        if free := [run[0] for run in runs if run[0] - step not in self._latest.values()]:
            return next((piece for piece in free if piece > latest), free[0])
        worth = [run for run in runs if run[0] > latest or len(run) >= WORTH_STARTING_AGAIN]
        longest = max(worth, key=len, default=None)
        return longest[(len(longest) - 1) // 2] if longest else None

    def _collect(self, address: str, piece: int, future: Any) -> None:
        try:
            reply = future.result(SILENT_SECONDS * 6)
        except Exception as error:
            if future.status == "error" and type(error).__name__ != "KilledWorker":
                raise SketchbookError(f"{error}\n(on the worker {address})") from None
            return self._give_back(piece, address, True)
        if isinstance(reply, str):
            raise SketchbookError(f"The worker {address} {reply}")
        result = msgspec.msgpack.decode(reply, type=Result)
        if result.error:
            raise SketchbookError(f"{result.error}\n(on the worker {address})")
        for text in result.warnings:
            self._tell(text)
        if not result.needs_files:
            self._pieces.add(piece, result.content)
            return self._advance(self._job.length(piece))
        if not self._files.is_whole:
            self._files.find_the_rest()
            self._pieces.list_files(self._files)
            self._name_files()
        self._pending.add(piece)
        self._latest.pop(address, None)

    def _give_back(self, piece: int, address: str, died: bool) -> None:
        self._pending.add(piece)
        if died:
            self._tries[piece] += 1
            self._tell(f"Lost the worker {address}. Its piece will be done again.")
        if self._tries[piece] >= MOST_TRIES:
            raise SketchbookError(
                f"{MOST_TRIES} workers died on the same piece. The sketch may crash, or need more"
                " memory than they have; see their logs."
            )

    def _release_workers(self) -> None:
        """One that does not hear of this drops the job by itself."""
        from distributed import wait

        with suppress(Exception):
            idle = self._workers()[0].keys() - self._running.keys()
            submit, version = self._client.submit, source_digest()
            tasks = [
                submit(self._task, version, "forget", name, workers=[address], pure=False)
                for address in idle
                for name in self._names
            ]
            wait(tasks, timeout=1)

    def _tell(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            log.warning("%s", text)


def _portable_task() -> Callable[..., Any]:
    """An inner function travels as code. So the scheduler needs no sketchbook, and a worker with
    none, or another, can say so: in text, where any other answer is bytes.
    """

    def task(version: str, function: str, *args: Any) -> Any:
        try:
            from sketchbook.farm import worker
        except ImportError as error:
            return (
                f"cannot load sketchbook ({error}). Install this machine's version there, with the"
                " farm extra."
            )
        if version != worker.VERSION:
            return (
                f"has another version of sketchbook ({worker.VERSION}, and this is {version})."
                " Install the same one there, and restart the worker."
            )
        return getattr(worker, function)(*args)

    task.__annotations__ = {}
    return task
