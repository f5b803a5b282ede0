"""Messages on their way to the next tick, from any thread. It is bounded at any rate."""

import heapq
import itertools
import threading
from collections.abc import Hashable
from typing import cast

from sketchbook import events as ev

MOST_WAITING, MOST_TIMED = 128, 8192


class Inbox:
    """Keeps messages in order. Of several that replace one another, only the last stays."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, ev.Message] = {}
        self._taken: dict[Hashable, ev.Message] = {}
        self._timed: list[tuple[float, int, ev.Message]] = []
        self._serial = itertools.count()
        self._presses, self._down = 0, False

    def put(self, message: ev.Message, at: float | None = None) -> bool:
        """False if there was no room."""
        with self._lock:
            if at is None:
                return self._add(message)
            if len(self._timed) >= MOST_TIMED:
                return False
            heapq.heappush(self._timed, (at, next(self._serial), message))
            return True

    def take(self, until: float) -> list[ev.Message]:
        with self._lock:
            while self._timed and self._timed[0][0] <= until:
                self._add(heapq.heappop(self._timed)[2])
            self._taken, self._waiting = self._waiting, {}
            return list(self._taken.values())

    def latest_set(self, layer: str, name: str) -> ev.Set | None:
        """Of those that wait, or were taken for the last tick, which may not have ended."""
        key = ev.Set, layer, name
        with self._lock:
            return cast(ev.Set | None, self._waiting.get(key) or self._taken.get(key))

    def _add(self, message: ev.Message) -> bool:
        key = self._key(message)
        self._waiting.pop(key, None)
        # There is always room left for a blackout or a cue, however many hits are waiting.
        if len(self._waiting) >= MOST_WAITING * (1 if isinstance(key, int) else 4):
            return False
        self._waiting[key] = message
        return True

    def _key(self, message: ev.Message) -> Hashable:
        """Messages with one key replace each other."""
        match message:
            case ev.Set(layer, name):
                return ev.Set, layer, name
            case ev.Turn(name, value):  # A button's release must not replace its press.
                return ev.Turn, name, value > 0
            case ev.LoadPreset(name) | ev.SavePreset(name):
                return type(message), name
            case ev.PlaceCorners():
                return ev.PlaceCorners
            case ev.Command(name) if name not in ("next", "previous"):
                return message
            case ev.Beat() | ev.HeardBeat() | ev.Tempo() | ev.Sound() | ev.Record() | ev.Cue():
                return type(message)
            case ev.Move(_, _, down):
                # Only the moves in which the button changed matter, and the last after each.
                changed, self._down = down != self._down, down
                self._presses += changed
                return ev.Move, self._presses, changed
        return next(self._serial)
