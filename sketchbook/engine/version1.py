"""Takes of version 1 do not say what was done about a fault, so their replay does it again."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from sketchbook import events as ev
from sketchbook.engine.faults import Guard
from sketchbook.engine.layer import Layer, Spoiled
from sketchbook.errors import SketchbookError, Stuck

PATIENCE = 30
DRAWING = " (drawing)"


class Version1Guard(Guard):
    """Recovers within the tick. A stuck layer sits out the rest of its tick, and then recovers."""

    _stalls: Sequence[ev.Stall] = ()

    def begin(self, events: list[ev.Event]) -> None:
        for layer in self._scenes.all_layers() if self._stalls else ():
            if self._stalled(layer) or self._stalled(layer, DRAWING):
                self._failed(layer, Stuck())
        self._stalls = [event for event in events if isinstance(event, ev.Stall)]

    def run(self, layer: Layer, method: Callable[..., None], *args: Any) -> None:
        if layer.stopped or self._stalled(layer):
            return
        if method == layer.draw and self._stalled(layer, DRAWING):
            layer.blank()
        else:
            super().run(layer, method, *args)

    def _stalled(self, layer: Layer, when: str = "") -> bool:
        leaving = "" if layer in self._scenes.playing.layers else " (fading out)"
        return ev.Stall(layer.name + leaving + when) in self._stalls

    def _failed(self, layer: Layer, error: BaseException) -> None:
        sketch, stuck = layer.plan.sketch, isinstance(error, Stuck)
        layers = self._scenes.playing.layers
        layer.failures += 2
        if layer not in layers:
            layer.stopped = True
            return
        *earlier, current = self._builder.history[sketch]
        for revision in reversed(earlier):
            with suppress(SketchbookError):
                return self._builder.reload(layers, sketch, revision, fresh=stuck)
        if stuck:
            layer.stopped = layer.interrupted = True
        elif isinstance(error, Spoiled) or PATIENCE <= layer.failures < PATIENCE + 2:
            layer.failures += 2
            with suppress(SketchbookError):
                self._builder.reload([layer], sketch, current, fresh=not isinstance(error, Spoiled))
