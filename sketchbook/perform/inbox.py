"""Messages on their way to the next tick, from any thread. It is bounded at any rate."""

import heapq
import itertools
import threading
from collections.abc import Hashable

from sketchbook import events as ev

Message = ev.Event | ev.Request
MOST_WAITING, MOST_TIMED = 512, 8192
_OUR_OWN = (ev.Reload, ev.Rebuild, ev.Reshow, ev.Record)


class Inbox:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, Message] = {}
        self._timed: list[tuple[float, int, Message]] = []
        self._serial = itertools.count()
        self._last_move: tuple[int, int, bool] | None = None

    def put(self, message: Message, at: float | None = None) -> bool:
        """False if there was no room."""
        with self._lock:
            if at is None:
                return self._add(message)
            if len(self._timed) >= MOST_TIMED:
                return False
            heapq.heappush(self._timed, (at, next(self._serial), message))
            return True

    def take(self, until: float) -> list[Message]:
        with self._lock:
            while self._timed and self._timed[0][0] <= until:
                self._add(heapq.heappop(self._timed)[2])
            messages, self._waiting, self._last_move = list(self._waiting.values()), {}, None
        return messages

    def _add(self, message: Message) -> bool:
        key = self._key(message)
        self._waiting.pop(key, None)
        if len(self._waiting) >= MOST_WAITING and not isinstance(message, _OUR_OWN):
            return False
        self._waiting[key] = message
        return True

    def _key(self, message: Message) -> Hashable:
        """Messages with one key replace each other."""
        match message:
            case ev.Set(layer, name):
                return "set", layer, name
            case ev.Turn(name):
                return "turn", name
            case ev.Beat() | ev.Sound() | ev.Record():
                return type(message)
            case ev.Move(_, _, down):
                # Of a run of moves only the first, where the button changed, and the last matter.
                run, count, was_down = self._last_move or (0, 0, not down)
                self._last_move = (run, count + 1, down) if down == was_down else (run + 1, 0, down)
                return "move", self._last_move[0], min(self._last_move[1], 1)
        return next(self._serial)
