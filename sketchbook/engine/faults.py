"""Calls into sketches, and keeps the show going when they fail."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from sketchbook import events as ev
from sketchbook.discovery.loader import blame
from sketchbook.engine.cast import Cast
from sketchbook.engine.layer import Layer, Spoiled
from sketchbook.engine.scenes import Scenes
from sketchbook.errors import SketchbookError, Stuck

PATIENCE = 30
"""Ticks of failure after which a sketch with no earlier version is set up afresh."""
DRAWING = " (drawing)"


class Guard:
    """A stuck layer sits out the rest of its tick, which a replay can do too, and then recovers."""

    def __init__(self, cast: Cast, scenes: Scenes, tell: Callable[[SketchbookError], None]) -> None:
        self._cast, self._scenes, self._tell = cast, scenes, tell
        self.running: Layer | None = None
        """The layer whose own code is running now."""
        self.stalls: list[ev.Event] = []

    def begin(self, stalls: list[ev.Event]) -> None:
        """Start a tick. `stalls` are those that a take says will happen in it."""
        for layer in self._scenes.all_layers() if self.stalls else ():
            if self._stall(layer) in self.stalls or self._stall(layer, DRAWING) in self.stalls:
                self._recover(layer, Stuck())
        self.stalls = stalls

    def run(self, layer: Layer, method: Callable[..., None], *args: Any) -> None:
        if layer.stopped or (self.stalls and self._stall(layer) in self.stalls):
            return
        drawing = method == layer.draw
        if drawing and self.stalls and self._stall(layer, DRAWING) in self.stalls:
            return layer.blank()
        try:
            with np.errstate(all="ignore"):
                try:
                    self.running = layer
                    method(*args)
                finally:
                    self.running = None
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            self.running = None
            self._tell(blame(error, layer.built.path))
            if not isinstance(error, Stuck):
                self._recover(layer, error)
            elif drawing:
                self.stalls.append(self._stall(layer, DRAWING))
                layer.blank()  # A replay could not make the same half of a picture.
            else:
                self.stalls.append(self._stall(layer))
        failed, layer.failed_sources = dict(layer.failed_sources), []
        for source, cause in failed.items():
            if not source.stopped:
                self._tell(blame(cause, source.built.path))
                self._recover(source, cause)

    def _stall(self, layer: Layer, when: str = "") -> ev.Stall:
        leaving = layer not in self._scenes.playing.layers
        return ev.Stall(layer.name + " (fading out)" * leaving + when)

    def _recover(self, layer: Layer, error: BaseException) -> None:
        """Go back to the last good version. With none, play on, and start afresh if that fails."""
        sketch, stuck = layer.plan.sketch, isinstance(error, Stuck)
        layers = self._scenes.playing.layers
        layer.failures += 2
        if layer not in layers:
            layer.stopped = True
            return
        *earlier, current = self._cast.history[sketch]
        for revision in reversed(earlier):
            with suppress(SketchbookError):
                # There is no telling how far a stuck sketch got, so its state is not kept.
                return self._cast.reload(layers, sketch, revision, fresh=stuck)
        if stuck:
            layer.stopped = True
        elif isinstance(error, Spoiled) or PATIENCE <= layer.failures < PATIENCE + 2:
            layer.failures += 2
            with suppress(SketchbookError):
                self._cast.reload([layer], sketch, current, fresh=not isinstance(error, Spoiled))
