"""Does whatever is slow beside the show, and sends an event once it will be quick to apply."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np

from sketchbook import compute
from sketchbook import events as ev
from sketchbook.engine.master import Mixer
from sketchbook.engine.plan import Show
from sketchbook.engine.stage import Stage
from sketchbook.errors import SketchbookError

RETRY_SECONDS = 5


class Backstage:
    def __init__(
        self, stage: Stage, send: Callable[[ev.Event], None], fault: Callable[[str], None]
    ) -> None:
        self._stage, self._send, self._fault = stage, send, fault
        self._worker = ThreadPoolExecutor(1, "backstage")
        self._busy: dict[Hashable, float] = {}
        self._wanted: dict[Hashable, ev.Event] = {}
        self._lock = threading.Lock()
        self._looked_ahead: object = None
        self._dressed: set[bytes] = set()

    def tend(self) -> None:
        """Before each tick: start on what the stage wishes for, and get the next scene ready."""
        stage = self._stage
        for wish in stage.wishes(on_bar=False):
            key = _key(wish)
            if self._busy.get(key, 0) < time.monotonic():
                self.order(wish)
        position = stage.playing, stage.cast.revisions()
        if len(stage.show.scenes) > 1 and not stage.fading and self._looked_ahead != position:
            self._looked_ahead = position
            self._worker.submit(
                self.prepare, ev.Cue(stage.show.after(stage.playing.scene.name).name)
            )

    def order(self, event: ev.Event) -> None:
        """It replaces any like it that is still waiting its turn."""
        key = _key(event)
        self._busy[key] = float("inf")
        with self._lock:
            if key not in self._wanted:
                self._worker.submit(self._deliver, key)
            self._wanted[key] = event

    def applied(self, event: ev.Event) -> None:
        self._busy.pop(_key(event), None)

    def prepare(self, event: ev.Event) -> bool:
        try:
            if isinstance(event, ev.Cue):
                self._dress(event.scene)
            self._stage.cast.prepare(self._stage.needs(event))
        except SketchbookError as error:
            self._fault(self._stage.cast.library.explain(str(error)))
            return False
        return True

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _dress(self, name: str) -> None:
        """Play a scene for a moment, unseen, so that its first real frame has no kernel to load."""
        stage, scene = self._stage, self._stage.show.scene(name)
        if scene is None or (kind := msgspec.json.encode(scene.layers)) in self._dressed:
            return
        self._dressed.add(kind)
        plan = msgspec.structs.replace(stage.plan, show=Show("", [scene]))
        revisions = stage.cast.revisions()
        unseen = Stage(plan, stage.cast.library, report=lambda _: None, revisions=revisions)
        unseen.advance([ev.Late(stepped=True)])
        if (frame := unseen.advance()) is not None:
            pixels = compute.array(frame, np.uint32)
            Mixer(stage.size).mix("fade", [(pixels, "over", 1.0), (pixels, "over", 0.5)])
        for layer in unseen.layers:
            layer.release()

    def _deliver(self, key: Hashable) -> None:
        with self._lock:
            event = self._wanted.pop(key)
        if self.prepare(event):
            self._send(event)
        elif isinstance(event, ev.Rebuild):
            # The sketch could not be set up with those values, so they go back.
            for layer in self._stage.layers:
                for name, value in layer.built.reads.items() if layer.name == event.layer else ():
                    self._send(ev.Set(layer.name, name, value))
            self._busy[_key(event)] = time.monotonic() + 0.2
        else:
            self._busy[_key(event)] = time.monotonic() + RETRY_SECONDS


def _key(event: ev.Event) -> Hashable:
    return type(event), getattr(event, "layer", None)
