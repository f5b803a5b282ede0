"""Keeps snapshots of the last minute, so that a clip never has to play the whole night."""

import tempfile
import threading
import time
from subprocess import DEVNULL
from typing import IO

from sketchbook import events as ev
from sketchbook.live.supervisor import Supervisor
from sketchbook.runner.shared import Position, SnapshotSlot

APART_SECONDS = 15
RUN_UP_SECONDS = 1.5
"""A replay starts at least this long before its first frame, for the flash limiter."""


class ClipSnapshots:
    """They are in files without a name, which go when the last process that has one open ends."""

    def __init__(self, show: Supervisor, seconds: float) -> None:
        self._show, self._seconds, self._dt = show, seconds, float(1 / show.plan.fps)
        self._kept: list[tuple[int, IO[bytes]]] = []
        self._saving = threading.Thread()
        self._rewound_at = -1

    def follow(self, events: list[ev.Event]) -> None:
        now = self._show.view.now.next_tick
        if events and isinstance(events[0], ev.Rewind):
            # Later snapshots are of a course that was undone.
            self._rewound_at = now
            self._kept = [kept for kept in self._kept if kept[0] <= events[0].since]
        due = (self._kept[-1][0] if self._kept else 0) + APART_SECONDS / self._dt
        if now > due and not self._saving.is_alive():
            for slot in self._show.usable_slots()[:1]:
                if (position := slot.position).tick > max(due, self._rewound_at):
                    self._saving = threading.Thread(
                        target=self._save, args=(slot, position), name="snapshot", daemon=True
                    )
                    self._saving.start()

    def before(self, seconds: float) -> tuple[int, IO[bytes] | int]:
        """The tick and the file of the last one from which a clip can start at that time."""
        early = [kept for kept in self._kept if kept[0] * self._dt <= seconds - RUN_UP_SECONDS]
        return early[-1] if early else (0, DEVNULL)

    def _save(self, slot: SnapshotSlot, position: Position) -> None:
        tick = position.tick
        try:
            file = tempfile.TemporaryFile()  # noqa: SIM115
            file.write(slot.read())
            file.flush()
            # The engine may have written over it meanwhile, or the show have gone back.
            if slot.position == position and self._rewound_at < tick:
                needed_from = self.before(tick * self._dt - self._seconds)[0]
                self._kept = [
                    *(kept for kept in self._kept if kept[0] >= needed_from),
                    (tick, file),
                ]
        except OSError:  # The disk is full. Clips are slower until there is room.
            time.sleep(APART_SECONDS)
