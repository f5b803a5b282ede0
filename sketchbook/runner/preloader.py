"""Runs `setup` beside the show, so that a change is quick by the time that it is applied."""

import sys
import threading
import time
import traceback
from collections.abc import Callable, Hashable
from typing import NamedTuple

import msgspec
import numpy as np

from sketchbook import compute
from sketchbook import events as ev
from sketchbook.engine.instance import SketchInstance
from sketchbook.engine.mixer import Mixer
from sketchbook.engine.plan import Scene, Show
from sketchbook.engine.stage import Stage
from sketchbook.errors import NO_MEMORY, Problem, SketchbookError, Stuck, scene_subject
from sketchbook.export.watchdog import interrupt, is_excused, modules_running

SLOW_SECONDS, LONGEST_SECONDS = 1.5, 20
"""A `setup` is mentioned after the first, and given up after the second."""
MOST_TRIES = 3
"""A mapped value that `setup` reads may never hold still. The change is then built on the spot."""


class Progress(NamedTuple):
    ready: list[ev.Event]
    refused: list[ev.Event]
    notices: list[str]


class _Job:
    """Builds what one change needs, on a thread of its own that touches nothing of the stage."""

    def __init__(self, stage: Stage, change: ev.Event, dress: Scene | None, tries: int) -> None:
        self.change, self.tries = change, tries
        self._revisions, self._show = stage.builder.revisions(), stage.show
        self.built: list[SketchInstance] = []
        self.error, self.is_done, self.is_told = "", False, False
        self._needs, self._builder, self._plan = stage.needs(change), stage.builder, stage.plan
        self._dress, self._thread = dress, threading.Thread(target=self._work, daemon=True)
        self._began = time.monotonic()
        self._inherits = isinstance(change, ev.Reload) and not any(
            layer.stopped for layer in stage.layers if layer.plan.sketch == change.sketch
        )
        # An interruption outside `_work` would land in threading's own code.
        self._lock, self._is_working, self._is_cancelled = threading.Lock(), False, False

    @property
    def subject(self) -> str:
        if isinstance(self.change, ev.Cue):
            return scene_subject(self.change.scene)
        return (
            ""
            if isinstance(self.change, ev.Reshow) or not self._needs
            else self._needs[0].key.sketch
        )

    def is_before_an_edit(self, stage: Stage) -> bool:
        return self._revisions != stage.builder.revisions() or self._show is not stage.show

    def start(self) -> None:
        if not self._thread.ident and not self.is_done:
            self._thread.start()

    def seconds(self) -> float:
        """For which it has run since it last compiled or imported."""
        if self._thread.ident and is_excused(modules_running(self._thread.ident)):
            self._began = time.monotonic()
        return time.monotonic() - self._began

    def place(self) -> str:
        frame = sys._current_frames().get(self._thread.ident or 0)
        for each, line in traceback.walk_stack(frame) if frame else ():
            if "__source__" in each.f_globals:
                return f"{each.f_code.co_filename}:{line}"
        return str(self._builder.library.home(self._needs[0].key.sketch))

    def fail(self, error: str) -> None:
        self.error, self.is_done, self.is_told = error, True, False

    def cancel(self) -> None:
        with self._lock:
            if self._is_working and not self._is_cancelled and self._thread.ident:
                interrupt(self._thread.ident)
            self._is_cancelled = True
        for instance in self.built:
            instance.release()
        self.built = []

    def _work(self) -> None:
        try:
            try:
                with self._lock:
                    if self._is_cancelled:
                        return
                    self._is_working = True
                if self._dress:
                    self._play_unseen(self._dress)
                self.built = [self._builder.build(need) for need in self._needs]
                for instance in () if self._inherits else self.built:
                    instance.start_process()
                self.is_done = True
            except (SketchbookError, MemoryError) as error:
                if not self.is_done:
                    self.fail(str(error) or NO_MEMORY)
            finally:
                with self._lock:
                    self._is_working = False
        except Stuck:  # It was cancelled.
            return

    def _play_unseen(self, scene: Scene) -> None:
        """So that the scene's first real frame has no kernel to load."""
        plan, errors = (
            msgspec.structs.replace(
                self._plan, show=Show("", [scene], opaque=self._plan.show.opaque)
            ),
            list[str](),
        )
        unseen = Stage(plan, self._builder.library, report=errors.append, revisions=self._revisions)
        unseen.advance([ev.Late(stepped=True)])
        if (frame := unseen.advance()) is not None:
            pixels = compute.array(frame, np.uint32)
            Mixer(plan.size).dissolve(pixels, pixels, 0.5)
        unseen.release()


class Preloader:
    """Keeps one job for each change that is wanted, and one for the next scene. Main thread only."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report
        self._jobs: list[_Job] = []
        self._dressed: set[bytes] = set()
        self._barred: list[tuple[ev.Event, str]] = []
        self._put_back: set[str] = set()

    @property
    def preparing(self) -> list[ev.Event]:
        return [job.change for job in self._jobs if not job.is_done]

    def bar(self, changes: list[tuple[ev.Event, str]]) -> None:
        self._barred = changes

    def start_jobs(self) -> None:
        """Only after the host has heard of them, so that it knows what to blame for a crash."""
        for job in self._jobs:
            job.start()

    def take(self, stage: Stage, change: ev.Event) -> list[SketchInstance] | None:
        """What a change needs, if that is ready and still right."""
        for job in self._jobs:
            if job.change == change and self._is_ready(stage, job):
                self._jobs.remove(job)
                return job.built
        return None

    def values_to_put_back(self, stage: Stage) -> list[ev.Event]:
        """A sketch could not be set up with new values, so they go back."""
        layers, self._put_back = [x for x in stage.layers if x.name in self._put_back], set()
        return [
            ev.Set(layer.name, name, layer.instance.reads[name])
            for layer in layers
            for name in layer.instance.outdated_by(layer.values)
        ]

    def tend(self, stage: Stage, wanted: list[ev.Event]) -> Progress:
        """After each tick."""
        progress, changes = Progress([], [], []), list(wanted)
        if len(stage.show.scenes) > 1 and not stage.fading:
            changes.append(ev.Cue(stage.show.after(stage.playing.scene.name).name))
        for job in self._jobs:
            if not job.is_done:
                self._check_time(job, wanted, progress)
        for job in list(self._jobs):
            if job not in self._jobs:
                continue
            if not self._is_of_use(stage, job, changes):
                self._drop(job)
            elif job.error:
                self._refuse(job, wanted, progress)
            elif self._is_ready(stage, job):
                progress.ready.append(job.change)
            elif job.is_done:
                self._drop(job)
                if job.change in changes:
                    self._add(
                        stage, job.change, 1 if job.is_before_an_edit(stage) else job.tries + 1
                    )
        for change in () if self._put_back else changes:  # not with values that are going back
            busy = any(_slot(job.change) == _slot(change) for job in self._jobs)
            if not busy and change not in progress.refused and len(self.preparing) < 3:
                self._add(stage, change, 1)
        return progress

    def _add(self, stage: Stage, change: ev.Event, tries: int) -> None:
        scene = stage.show.scene(change.scene) if isinstance(change, ev.Cue) else None
        kind = msgspec.json.encode(scene and scene.layers)
        job = _Job(stage, change, None if kind in self._dressed else scene, tries)
        self._dressed.add(kind)
        self._jobs.append(job)
        if barred := next((pair for pair in self._barred if pair[0] == change), None):
            self._barred.remove(barred)
            job.fail(barred[1])

    def _drop(self, job: _Job) -> None:
        job.cancel()
        self._jobs.remove(job)

    def _check_time(self, job: _Job, wanted: list[ev.Event], progress: Progress) -> None:
        if (seconds := job.seconds()) < SLOW_SECONDS:
            return
        in_the_way = isinstance(job.change, ev.Rebuild) and ev.RESTART in wanted
        if seconds > LONGEST_SECONDS or in_the_way:
            job.fail(f"{job.place()}: {Stuck()}")
            job.cancel()
        elif not job.is_told and job.change in wanted:
            job.is_told = True
            progress.notices.append(
                f"{job.place()}: setup is still running here. The show plays on."
            )

    def _is_of_use(self, stage: Stage, job: _Job, changes: list[ev.Event]) -> bool:
        if job.error and job.is_before_an_edit(stage):
            return False  # An edit may have mended it.
        if job.change in changes:
            return True
        if job.is_done:  # While a slider moves, each value that has been built is worth showing.
            is_dragged = any(_slot(change) == _slot(job.change) for change in changes)
            return is_dragged and isinstance(job.change, ev.Rebuild) and not job.error
        return job.seconds() < SLOW_SECONDS

    def _refuse(self, job: _Job, wanted: list[ev.Event], progress: Progress) -> None:
        if not job.is_told or (job.change in wanted and not isinstance(job.change, ev.Cue)):
            self._report(Problem(job.error, job.subject))
        job.is_told = True
        if job.change in wanted:
            progress.refused.append(job.change)
        if isinstance(job.change, ev.Rebuild):
            self._put_back.add(job.change.layer)
            for other in list(self._jobs):  # These were started with the same values.
                if not other.is_done and not isinstance(other.change, ev.Cue):
                    self._drop(other)

    @staticmethod
    def _is_ready(stage: Stage, job: _Job) -> bool:
        if not job.is_done or job.error:
            return False
        if job.tries >= MOST_TRIES and not job.is_before_an_edit(stage):
            return True
        return all(any(map(need.is_met_by, job.built)) for need in stage.needs(job.change))


def _slot(change: ev.Event) -> Hashable:
    """Changes with the same one are prepared one after another."""
    return type(change), *(getattr(change, name, None) for name in ("layer", "sketch", "scene"))
