"""Plays a timeline as fast as the machine can."""

from __future__ import annotations

import itertools
import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from sketchbook import events as ev
from sketchbook.engine import limiter
from sketchbook.engine.buttons import Buttons
from sketchbook.engine.faults import Guard
from sketchbook.engine.rewind import rewound
from sketchbook.engine.snapshot import Snapshot, Surroundings, restore
from sketchbook.engine.stage import Stage
from sketchbook.engine.version1 import Version1Guard
from sketchbook.engine.view import view_of
from sketchbook.export.overlay import Overlay, source_on_show
from sketchbook.export.timeline import Timeline
from sketchbook.export.watchdog import watching
from sketchbook.ports import Frame
from sketchbook.storage.take import checksum

log = logging.getLogger(__name__)
QUICK_RUN_UP_SECONDS = 10
STUCK_SECONDS = 30
NEAR_SECONDS = 15
"""Of show time. This near its start, a replay leaves snapshots that are close together."""
NEAR_WORK_SECONDS, FAR_WORK_SECONDS = 0.25, 10
EARLY_PAINT = 0.7
"""A replay that leaves snapshots paints its trails sooner, so that they suit an earlier start too."""


class Player:
    """Plays forwards only. It skips the drawing that no wanted frame depends on.

    It starts from a snapshot if the timeline has one, and from tick 0 if that turns out wrong.
    """

    def __init__(
        self, timeline: Timeline, tell: Callable[[str], None] = log.warning, start: int = 0
    ) -> None:
        self.timeline, self._tell, self._told = timeline, tell, set[str]()
        report = self._tell_once if timeline.take_version else None
        self._around = Surroundings(timeline.library, timeline.pen, report)
        self._skips = True
        self._rewound_to = set(timeline.rewinds.values())
        self._begin(self._resumed(start))

    def _begin(self, resumed: Stage | None = None) -> None:
        timeline = self.timeline
        script = timeline.script()  # First, as it puts live pictures where `setup` finds them.
        self.stage = resumed or Stage(
            timeline.plan,
            timeline.library,
            size=timeline.size,
            pen=timeline.pen,
            report=self._around.report,
            transparent=timeline.transparent,
            guard=Version1Guard if timeline.take_version == 1 else Guard,
        )
        self._script = itertools.islice(script, self.stage.index, None)
        self._overlay, self._is_resumed = Overlay(timeline.size), bool(resumed)
        self._checks = not timeline.smooth and (bool(resumed) or not timeline.quick)
        self._agreed_at: int | None = None
        self._kept: tuple[bytes, list[list[ev.Event]]] | None = None
        """The snapshot that a coming `Rewind` needs, and the ticks since."""
        self._saved_at = time.perf_counter()
        self._misled, self._buttons = False, Buttons()
        self.frame: Frame | None = None
        """The one on show. It is reused."""

    def _resumed(self, start: int) -> Stage | None:
        timeline = self.timeline
        if not timeline.snapshots:
            return None
        latest = start - math.ceil(limiter.MEMORY_SECONDS * timeline.plan.fps) - 3
        for tick in reversed(timeline.snapshots.ticks()):
            undone = any(since < tick <= at for at, since in timeline.rewinds.items())
            if tick <= latest and not undone and (saved := timeline.snapshots.load(tick)):
                with suppress(Exception):  # It is only a cache.
                    return restore(saved, self._around)
        return None

    def tick(self, draw: bool = True, wanted_in: float = 0.0) -> None:
        timeline, index = self.timeline, self.stage.index
        events = next(self._script, [])
        if not timeline.take_version:
            events = [*self.stage.due_changes(), *events, *self._pressed(events)]
        elif timeline.take_version > 1:
            events = self._after_changes(events)
        if timeline.smooth:
            events = [event for event in events if not isinstance(event, ev.Late)]
        if not draw and not any(isinstance(event, ev.Late) for event in events):
            events = [*events, ev.Late(stepped=True)]
        if self._kept:
            self._kept[1].append(events)
        if (frame := self.stage.advance(events, wanted_in)) is not None:
            self.frame = frame
            if self._checks and self.stage.exact and index in timeline.checksums:
                self._compare(frame, index)

    def _pressed(self, events: list[ev.Event]) -> Iterator[ev.Event]:
        """What a MIDI file's mapped notes do. A take has that written out."""
        turns, stage = [event for event in events if isinstance(event, ev.Turn)], self.stage
        layers = view_of(stage).layers if turns else []
        for message in (each for turn in turns for each in self._buttons.answer(turn, layers)):
            if message in (ev.Command("next"), ev.Command("previous")):
                places = 1 if message == ev.Command("next") else -1
                yield ev.Cue(stage.show.after(stage.playing.scene.name, places).name)
            elif not isinstance(message, ev.Request):
                yield message

    def _after_changes(self, events: list[ev.Event]) -> list[ev.Event]:
        """Apply those that lead the tick, as the show did before it took any snapshot."""
        index, changes = self.stage.index, list(itertools.takewhile(ev.is_change, events))
        for change in changes if self.stage.changed_at < index else ():
            if isinstance(change, ev.Rewind):
                kept = self._kept if change.since < index else (Snapshot(self.stage).to_bytes(), [])
                assert kept
                self.stage, self._kept = rewound(change, *kept, self._around, self.stage), None
            else:
                self.stage.change(change)
        if index in self._rewound_to and any(
            since == index < at for at, since in self.timeline.rewinds.items()
        ):
            self._kept = Snapshot(self.stage).to_bytes(), []
        return events[len(changes) :]

    def _compare(self, frame: Frame, index: int) -> None:
        if checksum(frame) == self.timeline.checksums[index]:
            self._agreed_at = index
            return
        self._checks, self._misled = False, self._is_resumed
        if not self._misled:
            dt, agreed = self.stage.dt, self._agreed_at
            when = f"from {index * dt:.2f} s"
            if agreed is not None:
                when += f", and was the same at {agreed * dt:.2f} s"
            elif index * dt > 1:
                when += " or earlier"
            self._tell(
                f"This replay differs from the show {when}. A sketch may read the clock, or a file"
                " that it opens by hand; another processor or version may round differently."
            )

    def frames(
        self, start: int, count: int, waiting: Callable[[], None] = lambda: None, leave_out: int = 0
    ) -> Iterator[Frame]:
        """As they would be captured, but for the first `leave_out` of them.

        `waiting` is called for each tick that comes before.
        """
        timeline = self.timeline
        wanted, end = start + leave_out, start + count
        while self.stage.index < end:
            cut = timeline.quick and not self._is_resumed
            run_up = start - QUICK_RUN_UP_SECONDS * timeline.plan.fps if cut else 0
            with watching(lambda: self.stage, STUCK_SECONDS):
                while (index := self.stage.index) < end:
                    ahead = (min(wanted, end - 1) - index) * self.stage.dt
                    if timeline.snapshots and not cut and index < wanted:
                        ahead = self._leave_snapshot(ahead)
                    # A plain py5 sketch moves on only as it draws.
                    draw = index >= run_up or index == 0 or self.stage.plays_py5
                    self.tick(draw, ahead if self._skips else 0.0)
                    frame = self._captured(index >= wanted)
                    if self._misled or (index >= min(wanted, end - 1) and not self.stage.exact):
                        break
                    if frame is None:
                        waiting()
                    else:
                        wanted += 1
                        yield frame
            if self._misled or not self.stage.exact:
                # If no snapshot is to blame, a trail grew longer or there are flashes.
                self._skips = self._is_resumed
                self.stage.release()
                self._begin()
        if not timeline.take_version:
            for layer in self.stage.layers:
                layer.check_finite()

    def _leave_snapshot(self, ahead: float) -> float:
        """If one is due. Gives how far ahead to say that the first frame is wanted."""
        assert self.timeline.snapshots
        unseen, began = ahead - limiter.MEMORY_SECONDS - 3 * self.stage.dt, time.perf_counter()
        apart = NEAR_WORK_SECONDS if ahead < NEAR_SECONDS else FAR_WORK_SECONDS
        entering = 0 <= NEAR_SECONDS - ahead < self.stage.dt
        if unseen > 0 and began - self._saved_at > (NEAR_WORK_SECONDS if entering else apart):
            if (snapshot := Snapshot(self.stage)).is_exact:
                self.timeline.snapshots.save(self.stage.index, snapshot)
            self._saved_at = time.perf_counter()
        return ahead - (1 - EARLY_PAINT) * max(unseen, 0)

    def _captured(self, wanted: bool) -> Frame | None:
        stage = self.stage
        for layer in stage.layers:
            self._tell_once(layer.canvas.remarks.warning)
        master, now = stage.master.current, stage.index * stage.dt
        recorded = master["code"] == "recorded" and not master["blackout"]
        if recorded:
            self._overlay.follow(source_on_show(stage), now, wait=True)
        if not wanted or self.frame is None:
            return None
        frame = self._overlay.over(self.frame, now) if recorded else self.frame
        return self.timeline.crop.of(frame) if self.timeline.crop else frame

    def _tell_once(self, text: str) -> None:
        if text and text not in self._told:
            self._told.add(text)
            self._tell(text)
