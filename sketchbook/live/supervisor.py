"""Gets each tick played, by another engine process if the one that was playing is lost."""

import itertools
import math
import time
from collections import deque
from collections.abc import Callable

import numpy as np

from sketchbook import events as ev
from sketchbook.engine.view import StageView
from sketchbook.errors import CardFailure, Problem, SketchbookError
from sketchbook.live.changes import Changes
from sketchbook.live.post_mortem import EngineLost
from sketchbook.live.process import MEMORY, EnginePool, EngineProcess
from sketchbook.live.remedies import Remedies, Remedy
from sketchbook.ports import Frame
from sketchbook.runner.feed_messages import Shown
from sketchbook.runner.messages import Folders, GoBack, Play, Played, Resume, Start
from sketchbook.runner.shared import EMPTY, Position, SnapshotSlot
from sketchbook.storage.library import StoredLibrary

GROWTH = min(4 << 30, MEMORY // 4)
"""The memory that sketches may add as they step, beyond what `setup` took."""
CATCH_UP_SECONDS, LEAST_CATCH_UP_SECONDS, HOLD_SECONDS = 0.7, 0.3, 1.3
"""If playing from the snapshot up to now would take more work than the first, those ticks are not
stepped. Less is allowed, down to the second, where the picture would be held for over the third."""
STANDBY_SECONDS = 0.25
"""A tick that has taken this long may never end, so another process is started if none is free."""
RETRY_SECONDS = 2


class Supervisor:
    """Only finished ticks count. It knows each one since the older snapshot, so a new engine can
    play up to now, and a replay of the take can do the same. Use it from one thread.
    """

    def __init__(
        self, pool: EnginePool, engine: EngineProcess, library: StoredLibrary, folders: Folders,
        start: Start, started: Played,
    ) -> None:  # fmt: skip
        assert started.outline
        self.plan, self.device, self._threads = start.plan, started.device, start.threads
        self.view, self.work_seconds = StageView(started.outline, started.readings), 0.0
        self.changes = Changes()
        self.report: Callable[[str], None] = print
        self.waiting: Callable[[float], None] = lambda seconds: None
        """Called often while the picture is held, with the seconds so far."""
        self._pool, self._engine, self._library, self._folders = pool, engine, library, folders
        self._remedies = Remedies(self.changes, float(1 / self.plan.fps))
        self._remedy: Remedy | None = None
        self._ticks: deque[tuple[int, list[ev.Event]]] = deque()
        self._changed_at = Position(0)
        """No snapshot from before the last change can be used."""
        self._preparing: list[ev.Event] = []
        self._barred: list[tuple[ev.Event, str]] = []
        self._weigh_at = 1

    @property
    def frame(self) -> Frame:
        """The last that was drawn. The next tick overwrites it."""
        width, height = self.plan.size
        pixels = np.frombuffer(self._pool.memory.frame.view(4 * width * height), np.uint32)
        return pixels.reshape(height, width)

    def usable_slots(self) -> list[SnapshotSlot]:
        """Those with a snapshot to go back to, the newest first."""
        now = Position(self.view.now.next_tick)
        usable = [s for s in self._pool.memory.slots if self._changed_at <= s.position <= now]
        return sorted(usable, key=lambda slot: slot.position, reverse=True)

    def play(self, events: list[ev.Event], waits_for_bar: bool, live_pictures: Shown) -> Played:
        remedy, self._remedy = self._remedy, None
        apply, began = self.changes.to_apply(waits_for_bar), time.monotonic()

        def waiting(_: float) -> None:
            if (seconds := time.monotonic() - began) > STANDBY_SECONDS and not remedy:
                self._pool.have_one_free()
            self.waiting(seconds)

        for attempt in itertools.count():
            try:
                if remedy and remedy.crashed:
                    self._take_over(waiting)
                tick = self._tick(events, apply, remedy, attempt, time.monotonic() - began)
                tick = tick._replace(live_pictures=live_pictures)
                played: Played = self._engine.ask(tick, self._library, None, waiting)
                break
            except SketchbookError as error:
                if isinstance(error, CardFailure):
                    self.device = "cpu"
                    self.report(f"{error.cause} The show goes on with the CPU.")
                else:
                    self.report(Problem(error, getattr(error, "sketch", "")))
                remedy = self._after_loss(error, events, apply, remedy or Remedy())
                apply = []
                if not getattr(error, "from_outside", False):
                    events = ev.without_gestures(events)
                retry_at = time.monotonic() + (RETRY_SECONDS if attempt > 3 else 0)
                while time.monotonic() < retry_at:
                    time.sleep(0.02)
                    waiting(0)
        self._follow(played)
        return played

    def _tick(
        self, events: list[ev.Event], apply: list[ev.Event], remedy: Remedy | None, attempt: int,
        held: float,
    ) -> Play:  # fmt: skip
        if remedy is None:
            return Play(events, apply, self.changes.wanted)
        now, usable = self.view.now.next_tick, self.usable_slots()
        # The newest may hold the harm that led to the fault, or be what a new engine fails on.
        old_enough = (slot for slot in usable if slot.position.tick <= now - ev.SUSPECT_TICKS)
        slot = next(old_enough, usable[-1]) if attempt < 2 else usable[-1]
        since = slot.position.tick
        allowed = min(max(HOLD_SECONDS - held, LEAST_CATCH_UP_SECONDS), CATCH_UP_SECONDS)
        stepped = (now - since) * self.work_seconds < allowed and attempt < 3
        event = ev.Rewind(since, stepped, remedy.crashed, remedy.revert, tuple(sorted(remedy.stop)))
        ticks = [each for index, each in self._ticks if index >= since]
        go_back = GoBack(event, self._pool.memory.slots.index(slot), ticks)
        return Play([*events, *remedy.events], [], self.changes.wanted, go_back)

    def _take_over(self, waiting: Callable[[float], None]) -> None:
        self._engine = self._pool.take("playing")
        self._engine.memory_limit = MEMORY // 2
        resume = Resume(self._folders, self.device, self._threads, self.work_seconds, self._barred)
        self._engine.ask(resume, self._library, math.inf, waiting, fresh=True)

    def _after_loss(
        self,
        error: SketchbookError,
        events: list[ev.Event],
        applied: list[ev.Event],
        remedy: Remedy,
    ) -> Remedy:
        if not isinstance(error, EngineLost):  # It could not restore the snapshot.
            self._engine.close()
        for slot in self._pool.memory.slots:
            if slot.position > Position(self.view.now.next_tick):
                slot.clear()  # It was taken after changes that no take will have.
        if not self.usable_slots():
            raise SketchbookError(f"There is no snapshot to go back to. {error}")
        remedy.crashed = True
        if isinstance(error, EngineLost):
            new = [] if error.from_outside else self._preparing if error.in_setup else applied
            for change in new:
                self.changes.forget(change)
                self._barred.append((change, str(error)))
            if not new:
                self._remedies.for_loss(self.view, error, events, remedy)
        self._preparing = []
        return remedy

    def _follow(self, played: Played) -> None:
        before, index = self.view, self.view.now.next_tick
        self.view = StageView(played.outline or before.outline, played.readings)
        self.work_seconds, self._preparing, self._barred = played.work_seconds, played.preparing, []
        rest = [event for event in played.events if not ev.is_change(event)]
        self._ticks.append((index, rest))
        if len(rest) < len(played.events):
            self._changed_at = Position(index, has_changes=True)
        # A slot that is being written counts as empty, and the other then has the older snapshot.
        positions = [slot.position for slot in self._pool.memory.slots]
        oldest = max(min(set(positions) - {EMPTY}, default=EMPTY), self._changed_at).tick
        while self._ticks and self._ticks[0][0] < oldest:
            self._ticks.popleft()
        self._limit_memory(index, bool(played.preparing or played.outline))
        self._remedies.note_tick(before, played.events, self.view)
        failed = [change for change in played.refused if change in self.changes.remedies]
        self.changes.follow(played)
        for change in failed:
            if isinstance(change, ev.Reload):
                self._remedies.go_back_by_setup(self.view, change.sketch, change.revision)
        remedy = self._remedies.for_faults(self.view, played.faults)
        if remedy and max(positions) >= self._changed_at:
            self._remedy = remedy
        elif remedy:
            revision = self.view.outline.revision(remedy.revert)
            self._remedies.go_back_by_setup(self.view, remedy.revert, revision)

    def _limit_memory(self, index: int, is_building: bool) -> None:
        if is_building:
            self._engine.memory_limit = max(MEMORY // 2, self._engine.memory_limit)
            self._weigh_at = index + 2
        elif index == self._weigh_at:
            self._engine.memory_limit = min(self._engine.memory_used() + GROWTH, MEMORY * 3 // 4)
