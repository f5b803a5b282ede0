"""A show whose events are all known, to be played as fast as the machine can."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from sketchbook import events as ev
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.layer import Pen
from sketchbook.engine.library import Library
from sketchbook.engine.plan import Plan
from sketchbook.engine.stage import Stage
from sketchbook.perform.overlay import Overlay, source_on_show
from sketchbook.perform.watchdog import watching
from sketchbook.ports import Frame, Samples, ShowState, Source

log = logging.getLogger(__name__)
Script = Callable[[], Iterator[list[ev.Event]]]
"""Gives each tick's events, from the start, as often as it is called."""
QUICK_RUN_UP_SECONDS = 10
STUCK_SECONDS = 30


def silence() -> Iterator[list[ev.Event]]:
    return itertools.repeat([])


@dataclass
class Reel:
    plan: Plan
    library: Library
    size: tuple[int, int]
    script: Script = silence
    pen: Pen | None = None
    is_take: bool = False
    """A take holds its own cues and rebuilds, and went on through its sketches' faults."""
    smooth: bool = False
    """Step and draw the frames that the show had no time for."""
    quick: bool = False
    """Draw only the last seconds before the first frame that is wanted."""


class Player:
    """Plays a reel once through. It skips the drawing that no wanted frame depends on."""

    def __init__(self, reel: Reel, tell: Callable[[str], None] = log.warning) -> None:
        self.reel, self._tell, self._told = reel, tell, set[str]()
        self._skips = True
        self._rewind()

    def _rewind(self) -> None:
        reel = self.reel
        report = self._tell_once if reel.is_take else None
        self.stage = Stage(reel.plan, reel.library, size=reel.size, pen=reel.pen, report=report)
        self._script, self._overlay = reel.script(), Overlay(reel.size)
        self.frame: Frame | None = None
        """The one on show. It is reused."""

    def tick(self, draw: bool = True, wanted_in: float = 0.0) -> None:
        stage, reel = self.stage, self.reel
        events = [*([] if reel.is_take else stage.wishes()), *next(self._script, [])]
        if reel.smooth:
            events = [event for event in events if not isinstance(event, ev.Late)]
        if not draw and not any(isinstance(event, ev.Late) for event in events):
            events.append(ev.Late(stepped=True))
        if (frame := stage.advance(events, wanted_in)) is not None:
            self.frame = frame

    def frames(
        self, start: int, count: int, waiting: Callable[[], None] = lambda: None, leave_out: int = 0
    ) -> Iterator[Frame]:
        """As they would be captured, but for the first `leave_out` of them.

        `waiting` is called for each tick that comes before.
        """
        run_up = start - QUICK_RUN_UP_SECONDS * self.reel.plan.fps if self.reel.quick else 0
        wanted, end = start + leave_out, start + count
        while self.stage.index < end:
            stage = self.stage
            with watching(stage, STUCK_SECONDS):
                while stage.index < end:
                    ahead = (min(wanted, end - 1) - stage.index) * self._skips
                    self.tick(stage.index >= run_up or stage.index == 0, ahead * stage.dt)
                    frame = self._captured(stage.index > wanted)
                    if stage.index > min(wanted, end - 1) and not stage.exact:
                        break
                    if frame is None:
                        waiting()
                    else:
                        wanted += 1
                        yield frame
            if not stage.exact:  # A trail grew longer, or there are flashes. Draw everything.
                self._skips = False
                self._rewind()
        if not self.reel.is_take:
            for layer in self.stage.layers:
                layer.check_finite()

    def _captured(self, wanted: bool) -> Frame | None:
        stage = self.stage
        for layer in stage.layers:
            self._tell_once(layer.canvas.remarks.warning)
        recorded, now = stage.master.current["code"] == "recorded", stage.index * stage.dt
        if recorded:
            self._overlay.follow(source_on_show(stage), now, wait=True)
        if not wanted or self.frame is None:
            return None
        return self._overlay.over(self.frame, now) if recorded else self.frame

    def _tell_once(self, text: str) -> None:
        if text and text not in self._told:
            self._told.add(text)
            self._tell(text)


def listening(plugins: Plugins, plan: Plan, audio: str) -> Script:
    """The events that a sound file gives, tick by tick."""

    def script() -> Iterator[list[ev.Event]]:
        ear, dt = _Ear(), float(1 / plan.fps)
        with closing(plugins.open_control(Source("audio", audio, live=False), ear)) as control:
            for index in itertools.count():
                ear.heard = []
                control.poll(index * dt, (index + 1) * dt)
                yield ear.heard

    return script


class _Ear:
    def __init__(self) -> None:
        self.heard: list[ev.Event] = []

    def send(self, message: ev.Event | ev.Request, at: float | None = None) -> None:
        if not isinstance(message, ev.Request):
            self.heard.append(message)

    def hear(self, samples: Samples) -> None:
        pass

    def report(self, kind: str, text: str) -> None:
        log.warning("%s", text)

    def state(self) -> ShowState:
        return ShowState("", (0, 0), ())
