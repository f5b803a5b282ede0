"""The changes that a live show is waiting for: cues, edits, restarts and remedies for faults."""

from sketchbook import events as ev
from sketchbook.runner.messages import Played

_WAIT_FOR_BAR = (ev.Reload, ev.Reshow, ev.Cue)


class Changes:
    """The host owns this list, and sends it with every tick, so no engine's end can lose it."""

    def __init__(self) -> None:
        self.wanted: list[ev.Event] = []
        self.remedies: list[ev.Event] = []
        """Those of them that answer a fault. They do not wait for the bar."""
        self._ready: list[ev.Event] = []

    def want(self, change: ev.Event, remedy: bool = False) -> None:
        """It replaces any like it."""
        for other in [other for other in self.wanted if _subject(other) == _subject(change)]:
            self.forget(other)
        self.wanted.append(change)
        if remedy:
            self.remedies.append(change)

    def forget(self, change: ev.Event) -> None:
        for waiting in (self.wanted, self.remedies):
            waiting[:] = [other for other in waiting if other != change]

    def to_apply(self, waits_for_bar: bool) -> list[ev.Event]:
        """Of several cues, the last counts."""
        ready = [
            change
            for change in self._ready
            if not (waits_for_bar and isinstance(change, _WAIT_FOR_BAR)) or change in self.remedies
        ]
        return list({_subject(change): change for change in ready}.values())

    def follow(self, played: Played) -> None:
        for change in (*played.events, *played.refused) if self.wanted else ():
            self.forget(change)
        timed = [] if any(isinstance(change, ev.Cue) for change in self.wanted) else played.due
        self._ready = [
            change
            for change in played.ready
            if change in self.wanted or change in timed or isinstance(change, ev.Rebuild)
        ]


def _subject(change: ev.Event) -> tuple[object, ...]:
    return type(change), getattr(change, "layer", None), getattr(change, "sketch", None)
