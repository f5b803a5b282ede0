"""Calls into sketches, so that one layer's failure takes nothing else down."""

import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook import events as ev
from sketchbook.engine.builder import LayerBuilder
from sketchbook.engine.layer import Layer, Spoiled
from sketchbook.engine.scenes import Scenes
from sketchbook.engine.view import Fault
from sketchbook.errors import CardFailure, SketchbookError, Stuck


class Guard:
    """Tells of faults and lists them. What is done about them is up to later events."""

    def __init__(
        self, builder: LayerBuilder, scenes: Scenes, tell: Callable[[SketchbookError, str], None]
    ) -> None:
        self._builder, self._scenes, self._tell = builder, scenes, tell
        self.running: Layer | None = None
        """The layer whose own code is running now."""
        self.faults: list[Fault] = []
        """Of this tick."""
        self.on_call: Callable[[Layer | None, str], None] | None = None
        """Told of each method that is about to be called, and with None of its return."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"on_call": None, "faults": []}

    def begin(self, events: list[ev.Event]) -> None:
        self.faults = []

    def run(self, layer: Layer, method: Callable[..., None], *args: Any) -> None:
        if layer.stopped:
            return
        try:
            with np.errstate(all="ignore"):
                try:
                    self.running = layer
                    if self.on_call:
                        self.on_call(layer, args[0] if method == layer.fire else method.__name__)
                    method(*args)
                finally:
                    self.running = None
                    if self.on_call:
                        self.on_call(None, "")
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            self.running = None
            if compute.is_card_failure(error):
                raise CardFailure(str(error) or repr(error)) from error
            self._tell(layer.instance.blame(error), layer.plan.sketch)
            self._failed(layer, error)
        failed, layer.failed_sources = dict(layer.failed_sources), []
        for source, cause in failed.items():
            if not source.stopped:
                self._tell(source.instance.blame(cause), source.plan.sketch)
                self._failed(source, cause)

    def _failed(self, layer: Layer, error: BaseException) -> None:
        layer.failures += 2
        layer.interrupted = isinstance(error, Stuck)
        if layer.interrupted or layer not in self._scenes.current:
            layer.stopped = True
        else:
            spoiled, is_new = isinstance(error, Spoiled), self._is_in_a_new_line(layer, error)
            self.faults.append(Fault(layer.name, layer.plan.sketch, spoiled, is_new))

    def _is_in_a_new_line(self, layer: Layer, error: BaseException) -> bool:
        sketch, lines = layer.plan.sketch, []
        for frame, number in traceback.walk_tb(error.__traceback__):
            if frame.f_globals is vars(layer.instance.code.module):
                lines.append(
                    frame.f_globals["__source__"].splitlines()[number - 1].strip().encode()
                )
        earlier = self._builder.history[sketch][:-1] if lines else []
        return any(lines[-1] not in self._builder.library.content(sketch, r, "") for r in earlier)
