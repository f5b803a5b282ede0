"""A show whose events are all known: a render's, or a take's."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Protocol

from sketchbook import events as ev
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.layer import Pen
from sketchbook.engine.library import Library
from sketchbook.engine.plan import Plan
from sketchbook.engine.snapshot import Snapshot
from sketchbook.export.crop import Crop
from sketchbook.ports import LayerState, Samples, ShowState, Source

log = logging.getLogger(__name__)
Script = Callable[[], Iterator[list[ev.Event]]]
"""Gives each tick's events, from the start, as often as it is called."""


def silence() -> Iterator[list[ev.Event]]:
    return itertools.repeat([])


class SnapshotStore(Protocol):
    """Snapshots of a timeline, by tick."""

    def ticks(self) -> list[int]: ...
    def load(self, tick: int) -> memoryview | None: ...
    def save(self, tick: int, snapshot: Snapshot) -> None: ...


@dataclass
class Timeline:
    """All that a `Player` needs. It holds no running state, so any number can play it."""

    plan: Plan
    library: Library
    size: tuple[int, int]
    script: Script = silence
    pen: Pen | None = None
    take_version: int = 0
    """0 for a render. A take holds its own cues and rebuilds, and went on through its faults."""
    smooth: bool = False
    """Step and draw the frames that the show had no time for."""
    quick: bool = False
    """Draw only the last seconds before the first frame that is wanted."""
    transparent: bool = False
    checksums: dict[int, str] = field(default_factory=dict)
    rewinds: dict[int, int] = field(default_factory=dict)
    snapshots: SnapshotStore | None = None
    crop: Crop | None = None

    @property
    def output_size(self) -> tuple[int, int]:
        return self.crop.size if self.crop else self.size


def listening(plugins: Plugins, plan: Plan, sources: list[Source]) -> Script:
    """The events that sound and MIDI files give, tick by tick."""

    def script() -> Iterator[list[ev.Event]]:
        port, dt = _Collector(plan), float(1 / plan.fps)
        with ExitStack() as leaving:
            opened = (plugins.open_control(source, port) for source in sources)
            controls = [leaving.enter_context(closing(control)) for control in opened]
            for index in itertools.count():
                port.heard = []
                for control in controls:
                    control.poll(index * dt, (index + 1) * dt)
                yield port.heard

    return script


class _Collector:
    """A port that only keeps the events that are sent to it. It shows every scene's mappings."""

    def __init__(self, plan: Plan) -> None:
        self.heard: list[ev.Event] = []
        self._show = show = plan.show
        maps = [layer.maps for scene in show.all_scenes for layer in scene.layers]
        layers = tuple(
            LayerState("", "", {}, {}, each, {}, ()) for each in (*maps, show.master_maps)
        )
        names = tuple(scene.name for scene in show.scenes)
        self._state = ShowState("", plan.size, layers, names if len(names) > 1 else ())

    def send(self, message: ev.Message, at: float | None = None) -> None:
        match message:
            case ev.HeardBeat(beat, bpm):
                self.heard.append(ev.Beat(beat, bpm))
            case ev.Hit("note", pitch) if scene := self._show.cued_by(pitch):
                self.heard.append(ev.Cue(scene.name))
            case _ if not isinstance(message, ev.Request):
                self.heard.append(message)

    def hear(self, samples: Samples) -> None:
        pass

    def report(self, kind: str, text: str) -> None:
        log.warning("%s", text)

    def state(self) -> ShowState:
        return self._state
