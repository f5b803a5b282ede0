"""Ableton Link: a tempo and a bar that several programs on the network share."""

import asyncio
from collections.abc import Callable
from typing import Any

from sketchbook.controls.hits import beat
from sketchbook.errors import SketchbookError
from sketchbook.events import Beat

BEATS_A_BAR = 4


class Link:
    """`bpm` counts only while there is no session. Link gives a newcomer the session's tempo."""

    def __init__(self, bpm: float, tell: Callable[[str], None]) -> None:
        self._loop = asyncio.new_event_loop()  # aalink wants one, for calls that are not used here.
        self._link = library().Link(bpm, self._loop)
        self._link.quantum = BEATS_A_BAR
        self._link.enabled = True
        self._tell, self._peers = tell, -1

    def read(self) -> Beat:
        if (peers := self._link.num_peers) != self._peers:
            self._peers = peers
            self._tell(f"Link: {peers or 'no'} other{'s' * (peers != 1)} in the session")
        return beat(self._link.beat, self._link.tempo)

    def propose(self, bpm: float) -> None:
        self._link.tempo = bpm

    def close(self) -> None:
        self._link.enabled = False
        del self._link
        self._loop.close()


def library() -> Any:
    try:
        import aalink
    except ImportError:
        raise SketchbookError(
            'Link needs the link extra. In a clone of sketchbook, run: pip install ".[link]"'
        ) from None
    return aalink
