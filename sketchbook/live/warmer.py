"""Keeps engine processes ready to try an edit or to take over, and the kernel cache full."""

import math
import operator
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import xxhash

from sketchbook import folders
from sketchbook.discovery.kinds import is_glsl
from sketchbook.engine.view import LayerOutline, StageView
from sketchbook.errors import SketchbookError
from sketchbook.live.process import EnginePool, EngineProcess
from sketchbook.runner.messages import Folders, Trial, WarmUp
from sketchbook.storage.library import StoredLibrary
from sketchbook.version import source_digest

LOOK_SECONDS = 0.2
CHOICES_AFTER_SECONDS = 3
STANDBY_BYTES, STANDBY_GROWTH = 450 << 20, 200 << 20
"""numba never frees compiled code, so a standby is replaced once it is over the first, and has grown
by the second since its first trial."""
RISKY_SECONDS = 10
"""An edit is likeliest to fail in its first seconds, and the standby that tried it takes over fastest."""


class _Needs(NamedTuple):
    """What a process must have started to take over the scene quickly."""

    java: bool
    plain_py5: int
    opengl: bool

    @classmethod
    def of(cls, layers: list[LayerOutline]) -> "_Needs":
        return cls(
            any(layer.paints for layer in layers),
            sum(layer.is_plain_py5 for layer in layers),
            any(is_glsl(layer.path) for layer in layers),
        )

    def are_met_by(self, other: "_Needs | None") -> bool:
        return other is not None and all(map(operator.ge, other, self))


class Warmer:
    """The standby is warmed on the thread of the trials, as they share it.

    A new one takes seconds. So a show that has had to replace it also keeps a reserve, which tries
    nothing and is always there to take over.
    """

    def __init__(
        self, pool: EnginePool, library: StoredLibrary, places: Folders, trials: Executor,
        is_save_waiting: Callable[[], bool],
    ) -> None:  # fmt: skip
        self._pool, self._library, self._places = pool, library, places
        self._trials, self._is_save_waiting = trials, is_save_waiting
        self._reserves, self._done = ThreadPoolExecutor(1, "reserve"), threading.Event()
        self._jobs: dict[Executor, Future[None]] = {}
        self._standby_has: _Needs | None = None
        self._reserve_has: _Needs | None = None
        self._has_failed = self._wants_reserve = False
        self._tried_in: EngineProcess | None = None
        self._most_bytes, self._replace_at = 0, math.inf

    def head_start(self, sketches: list[str]) -> None:
        """Only on a first start. Otherwise it would slow the start down."""
        self._started_before = _mark(sketches)
        if not self._started_before.exists():
            self._trials.submit(self._warm_standby, WarmUp(self._folders("trial"), sketches))

    def start(self, view: Callable[[], StageView], whole_show: Trial) -> None:
        with suppress(OSError):
            self._started_before.touch()
        for work, given in (self._keep_ready, view), (self._warm_choices, whole_show):
            threading.Thread(target=work, args=(given,), name="warmer", daemon=True).start()

    def take_back(self, standby: EngineProcess) -> None:
        """After a trial."""
        used = standby.memory_used()
        if standby is not self._tried_in:
            self._tried_in, self._replace_at = standby, math.inf
            self._most_bytes = max(STANDBY_BYTES, used + STANDBY_GROWTH)
        if used > self._most_bytes:
            self._wants_reserve = True
            self._replace_at = min(self._replace_at, time.monotonic() + RISKY_SECONDS)
        self._pool.give_back(standby)

    def close(self) -> None:
        self._done.set()
        self._reserves.shutdown(wait=False, cancel_futures=True)

    def _keep_ready(self, view: Callable[[], StageView]) -> None:
        with suppress(RuntimeError):  # The show is over.
            while True:
                layers = view().outline.layers
                sketches = list(dict.fromkeys(layer.plan.sketch for layer in layers))
                needs = _Needs.of(layers)
                has_reserve = self._pool.has_reserve and needs.are_met_by(self._reserve_has)
                if not (self._pool.has_standby and needs.are_met_by(self._standby_has)):
                    self._once(self._trials, self._tend_standby, sketches, needs)
                elif self._wants_reserve and not has_reserve:
                    self._once(self._reserves, self._warm_reserve, sketches, needs)
                elif time.monotonic() > self._replace_at:
                    self._once(self._trials, self._end_large_standby)
                if self._done.wait(LOOK_SECONDS):
                    return

    def _once(self, thread: Executor, work: Callable[..., None], *args: object) -> None:
        if thread not in self._jobs or self._jobs[thread].done():
            self._jobs[thread] = thread.submit(work, *args)

    def _tend_standby(self, sketches: list[str], needs: _Needs) -> None:
        """No trial has it now, so if there is none, it is gone."""
        if self._pool.has_standby and needs.are_met_by(self._standby_has):
            return
        self._wants_reserve |= not self._pool.has_standby and self._standby_has is not None
        self._warm_standby(WarmUp(self._folders("trial"), sketches, *needs))
        self._standby_has = needs

    def _end_large_standby(self) -> None:
        self._replace_at = math.inf
        if self._pool.has_standby:
            standby = self._pool.take()
            if standby is self._tried_in:
                standby.close()
            else:
                self._pool.give_back(standby)

    def _warm_standby(self, question: WarmUp) -> None:
        with suppress(OSError):
            process = self._pool.take()
            if self._warmed(process, question, self._is_save_waiting):
                self._pool.give_back(process)

    def _warm_reserve(self, sketches: list[str], needs: _Needs) -> None:
        question = WarmUp(self._folders("reserve"), sketches, *needs, for_trials=False)
        with suppress(OSError):
            process = self._pool.start("standby")
            if self._warmed(process, question, lambda: False):
                self._pool.keep_in_reserve(process)
                self._reserve_has = needs

    def _warmed(
        self, process: EngineProcess, question: WarmUp, is_wanted: Callable[[], bool]
    ) -> bool:
        if self._has_failed:  # It may have been one of the sketches that ended the last.
            question = question._replace(sketches=[])
        with suppress(SketchbookError):
            library = self._own_library(question.folders)
            process.ask(question, library, math.inf, lambda _: process.hurry(is_wanted()), True)
        self._has_failed = not process.is_sound
        return process.is_sound

    def _warm_choices(self, trial: Trial) -> None:
        """Once for each version of the show and of sketchbook, in a process that then ends."""
        trial = trial._replace(folders=self._folders("warm"), every_choice=True)
        sources = sorted(blob for key, blob in list(self._library.blobs.items()) if not key[2])
        layers = max(len(scene.layers) for scene in trial.plan.show.scenes)
        mark = _mark((sources, layers, trial.device, trial.plan.size))
        if mark.exists() or self._done.wait(CHOICES_AFTER_SECONDS):
            return
        library = self._own_library(trial.folders)
        library.learn(self._library.news())
        with suppress(OSError, SketchbookError):
            process = self._pool.start("idle")
            try:
                process.ask(trial, library, math.inf, fresh=True)
            finally:
                process.close()
            mark.touch()

    def _folders(self, name: str) -> Folders:
        return self._places._replace(work=self._places.work.with_name(name))

    def _own_library(self, places: Folders) -> StoredLibrary:
        """What these processes read is not what the show is to play."""
        return StoredLibrary(self._library.catalog, self._library.store, places.work)


def _mark(subject: object) -> Path:
    """A file that exists once the kernels for something are in the cache."""
    return folders.cache("warm") / xxhash.xxh64_hexdigest(repr((subject, source_digest())).encode())
