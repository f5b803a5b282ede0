"""Plays a live show's ticks as the host asks for them, and keeps snapshots in the host's memory."""

import gc
import sys
import time
from collections import deque

import numpy as np

from sketchbook import compute
from sketchbook import events as ev
from sketchbook.compute.cpu import Cpu
from sketchbook.engine.layer import Pen
from sketchbook.engine.plan import Show
from sketchbook.engine.rewind import rewound
from sketchbook.engine.snapshot import Snapshot, Surroundings
from sketchbook.engine.stage import Stage
from sketchbook.engine.view import outline_of, readings_of
from sketchbook.errors import Problem
from sketchbook.export.preparing import refuse_replacing_inputs, use_device
from sketchbook.media import live_pictures
from sketchbook.runner import feed_messages
from sketchbook.runner.messages import Compose, GoBack, Play, Played, Resume, Start
from sketchbook.runner.preloader import Preloader
from sketchbook.runner.shared import Position, ShowMemory, Status
from sketchbook.storage.compose import compose
from sketchbook.storage.library import StoredLibrary
from sketchbook.storage.take import MARK_SECONDS, checksum
from sketchbook.terminal import silenced

STUCK_SECONDS = 1.0
"""For a tick, unless those before it were slow too."""
NEW_WORK_SECONDS = 10
"""For a tick whose cost cannot be told from those before: the first of a scene or of a new size."""
RESTORE_SECONDS = 30
SNAPSHOT_SECONDS, SNAPSHOT_WORK_SECONDS = 1.0, 0.25
"""Of show time and of work between snapshots, whichever is first. Going back plays that again."""
SNAPSHOT_SHARE = 0.015
"""Of all time, at most, goes into snapshots."""


class PlayingEngine:
    """Owns the stage. Every change is followed by a snapshot, so going back never repeats one."""

    stage: Stage

    def __init__(
        self, library: StoredLibrary, memory: ShowMemory, status: Status, pen: Pen
    ) -> None:
        self._library, self._memory, self._status = library, memory, status
        self._errors: list[str] = []
        self._around = Surroundings(library, pen, self._note_error)
        self._preloader = Preloader(self._note_error)
        self._costs = deque([0.0], maxlen=8)
        self._work_seconds = self._work_since_snapshot = self._next_snapshot_at = 0.0
        self._snapshot_tick = self._next_checksum = 0
        self._is_live, self._cpu = False, Cpu(min(compute.cores(), 4))
        # A kernel's thread should not wait 5 ms for the GIL while a `setup` runs.
        sys.setswitchinterval(0.0002)

    def answer(self, question: Compose | Start | Resume | Play) -> Played | Show | None:
        if isinstance(question, Start | Play) and question.live_pictures:
            feed_messages.show(question.live_pictures, self._memory.live_pictures)
        match question:
            case Play():
                return self._play(question)
            case Compose(_, request):
                self._request = request
                return compose(request, self._library)
            case Start(plan, device, threads, outputs, audio):
                library, pen, report = self._around
                use_device(device, threads, plan, library, pen)
                refuse_replacing_inputs(self._request, plan, self._library, outputs, audio)
                self._adopt(Stage(plan, library, pen=pen, report=report))
                self._take_snapshot()
                return self._played([], False, "", True, [])
            case Resume(_, device, threads, work_seconds, barred):
                self._work_seconds = work_seconds
                compute.use(device, threads)
                self._costs.append(self._work_seconds)
                self._preloader.bar(barred)
        return None

    def between_ticks(self) -> None:
        """While the host shows the frame."""
        if not self._is_live:
            return
        index = self.stage.index
        if index == 1 and not self.stage.guard.faults:  # The show's clock has not started yet.
            for _ in self._memory.slots:  # Memory is slow the first time that it is written.
                self._take_snapshot()
            self._next_snapshot_at = 0.0
            gc.freeze()  # No frame should wait for a sweep of the whole heap.
        is_due = (index - self._snapshot_tick) * self.stage.dt >= SNAPSHOT_SECONDS or (
            self._work_since_snapshot > SNAPSHOT_WORK_SECONDS
            and index - self._snapshot_tick > ev.SUSPECT_TICKS
        )
        # The host is about to choose one of the snapshots that there are, to go back a version.
        is_needed = any(self.stage.builder.history[f.sketch][1:] for f in self.stage.guard.faults)
        if is_due and not is_needed and time.perf_counter() > self._next_snapshot_at:
            self._take_snapshot()
        self._allow_a_tick(False)
        self._preloader.start_jobs()

    def _adopt(self, stage: Stage) -> None:
        self.stage, self._is_live = stage, True
        stage.guard.on_call = self._status.note_call

    def _play(self, tick: Play) -> Played:
        changes: list[ev.Event] = []
        if tick.go_back:
            self._go_back(tick.go_back)
            changes.append(tick.go_back.event)
        stage, faults = self.stage, self.stage.guard.faults if tick.go_back else []
        for change in tick.apply:
            if (built := self._preloader.take(stage, change)) is not None:
                stage.change(change, built)
                changes.append(change)
        if changes:
            self._take_snapshot(has_changes=True)
        events = [*self._preloader.values_to_put_back(stage), *tick.events]
        if not stage.plays_py5:  # Nothing hears them, and typing need not be in a take.
            events = [event for event in events if not isinstance(event, ev.Key)]
        is_new = any(isinstance(change, ev.Cue | ev.Rebuild | ev.Reshow) for change in changes)
        self._allow_a_tick(is_new or stage.index == 0)
        began, index = time.perf_counter(), stage.index
        frame = stage.advance(events)
        self._count_work(time.perf_counter() - began, frame is not None)
        mark = ""
        if frame is not None:
            shared = np.frombuffer(self._memory.frame.view(frame.nbytes), np.uint32)
            self._cpu.each(_copy, frame.size, (shared, frame.reshape(-1)))
            if index >= self._next_checksum:
                mark, self._next_checksum = checksum(frame), index + round(MARK_SECONDS / stage.dt)
        stage.guard.faults += faults
        return self._played(
            [*changes, *events], frame is not None, mark, bool(changes), tick.prepare
        )

    def _go_back(self, order: GoBack) -> None:
        self._status.allow(RESTORE_SECONDS)
        live, self._is_live = self.stage if self._is_live else None, False
        saved = self._memory.slots[order.slot].read()

        def watch(stage: Stage) -> None:
            stage.guard.on_call = self._status.note_call
            self._allow_a_tick(False)

        with silenced():  # What these ticks print has been printed.
            self._adopt(rewound(order.event, saved, order.ticks, self._around, live, watch))

    def _played(
        self, events: list[ev.Event], drawn: bool, mark: str, changed: bool, wanted: list[ev.Event]
    ) -> Played:
        stage, preloader = self.stage, self._preloader
        due = stage.due_changes(on_bar=False)
        ready, refused, notices = preloader.tend(stage, [*wanted, *due])
        errors, self._errors = self._errors, []
        return Played(
            events=events,
            drawn=drawn,
            checksum=mark,
            outline=outline_of(stage) if changed else None,
            readings=readings_of(stage),
            device=compute.device(),
            work_seconds=self._work_seconds,
            faults=stage.guard.faults,
            errors=[
                Problem(self._library.explain(text), getattr(text, "subject", ""))
                for text in errors
            ],
            notices=notices,
            due=due,
            preparing=preloader.preparing,
            ready=ready,
            refused=refused,
            sources=live_pictures.wanted(),
        )

    def _allow_a_tick(self, is_new_work: bool) -> None:
        usual = max(STUCK_SECONDS, 3 * max(self._costs))
        self._status.allow(max(usual, NEW_WORK_SECONDS) if is_new_work else usual)

    def _count_work(self, seconds: float, drawn: bool) -> None:
        self._work_since_snapshot += seconds
        if drawn:
            self._costs.append(seconds)
            if self.stage.index > 1:
                self._work_seconds += (min(seconds, 1) - self._work_seconds) * 0.1

    def _take_snapshot(self, has_changes: bool = False) -> None:
        began, allowed = time.perf_counter(), self._status.allowed
        self._status.allow(max(allowed, NEW_WORK_SECONDS))
        try:
            older = min(self._memory.slots, key=lambda slot: slot.position)
            older.write(Position(self.stage.index, has_changes), Snapshot(self.stage))
        except (OSError, MemoryError) as error:
            self._note_error(
                f"There is no room for a snapshot, so a crash would end the show: {error}"
            )
        self._status.allow(allowed)
        self._snapshot_tick, self._work_since_snapshot = self.stage.index, 0.0
        self._next_snapshot_at = began + (time.perf_counter() - began) / SNAPSHOT_SHARE

    def _note_error(self, text: str) -> None:
        self._errors.append(text)


def _copy(i: int, target: np.ndarray, source: np.ndarray) -> None:
    target[i] = source[i]
