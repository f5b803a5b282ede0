"""What a live show and a take's playback share: viewers, notices and a view of the stage."""

from __future__ import annotations

import logging
import os
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress

from sketchbook import events as ev
from sketchbook.canvas import Remarks
from sketchbook.engine import master
from sketchbook.engine.layer import Layer
from sketchbook.engine.stage import Stage
from sketchbook.folders import without_home
from sketchbook.perform.overlay import Overlay, source_on_show
from sketchbook.perform.timing import Stats
from sketchbook.ports import Control, Frame, LayerState, Samples, ShowState

log = logging.getLogger(__name__)
NOTICE_SECONDS = 6


class Host(ABC):
    def __init__(self, stage: Stage, ticks: int | None) -> None:
        self.stage, self.ticks = stage, ticks
        self.controls: list[Control] = []
        self.stats = Stats()
        self.counts_own_frames = True
        """Otherwise the window counts them, as they reach the screen."""
        self.error = ""
        self.remarks = Remarks()
        self.stopping = threading.Event()
        self._viewers: list[Callable[[Frame], None]] = []
        self._overlay = Overlay(stage.size)
        self._notice = "", 0.0
        self._reported: set[str] = set()
        self._faults: set[str] = set()
        self._state = self._snapshot()

    @abstractmethod
    def tick(self) -> None:
        """Play one tick now."""

    @abstractmethod
    def run(self) -> None:
        """Play by the clock until `stopping` is set or the ticks run out."""

    @abstractmethod
    def send(self, message: ev.Event | ev.Request, at: float | None = None) -> None: ...

    def hear(self, samples: Samples) -> None:  # noqa: B027
        pass

    def close(self) -> None:
        while self.controls:
            self.controls.pop().close()

    @property
    def over(self) -> bool:
        return self.stopping.is_set() or (self.ticks is not None and self.stage.index >= self.ticks)

    @property
    def failed(self) -> bool:
        """Whether the command should end with an error."""
        return False

    def watch(self, viewer: Callable[[Frame], None]) -> None:
        self._viewers.append(viewer)

    def state(self) -> ShowState:
        return self._state

    def tell(self, text: str) -> None:
        log.info("%s", text)
        self._notice = without_home(text), time.monotonic() + NOTICE_SECONDS

    def report(self, kind: str, text: str) -> None:
        if kind not in self._reported:
            self._reported.add(kind)
            self.tell(text)

    def fault(self, text: str) -> None:
        """The terminal gets it once. An empty text says that all is well again."""
        # An index or a value in the message may differ from tick to tick.
        place, _, cause = text.partition(": ")
        kind = place + re.sub(r"-?\d[\d.e+-]*", "", cause)
        if not text:
            self._faults.clear()
        elif kind not in self._faults:
            self._faults.add(kind)
            log.error("%s", text)
        with suppress(OSError):  # The folder may have been deleted under the show.
            text = text.replace(os.getcwd() + os.sep, "")
        self.error = without_home(text)

    def _poll(self) -> None:
        start = self.stage.index * self.stage.dt
        for control in self.controls:
            try:
                control.poll(start, start + self.stage.dt)
            except Exception as error:  # a third party's, perhaps
                self.report(
                    f"control {id(control)}", f"A control failed: {type(error).__name__}: {error}"
                )

    def _present(self, frame: Frame) -> Frame:
        """Show the frame, and return it as it should be captured."""
        stage, mode = self.stage, self.stage.master.current["code"]
        shown, now = frame, stage.index * stage.dt
        if mode != "off":
            self._overlay.follow(source_on_show(stage), now)
            shown = self._overlay.over(frame, now)
        remarks = [layer.canvas.remarks for layer in stage.layers]
        warning = next((r.warning for r in remarks if r.warning), "")
        if warning and warning != self.remarks.warning:
            log.warning("%s", warning)
        curve = next((r.curve for r in remarks if r.curve), None)
        self.remarks = Remarks([caption for r in remarks for caption in r.captions], warning, curve)
        self._state = self._snapshot()
        for viewer in self._viewers:
            viewer(shown)
        if self.counts_own_frames:
            self.stats.mark()
        return shown if mode == "recorded" else frame

    def _presets(self, layer: Layer) -> tuple[str, ...]:
        return ()

    def _recording(self) -> str:
        return ""

    def _snapshot(self) -> ShowState:
        stage = self.stage
        parts = [
            (
                layer.name,
                layer.built.code.summary,
                layer.values,
                layer.built.code.actions,
                self._presets(layer),
            )
            for layer in stage.layers
        ]
        layers = tuple(
            LayerState(
                name,
                summary,
                values.knobs,
                dict(values.current),
                {n: m.text for n, m in values.maps.items()},
                actions,
                presets,
            )
            for name, summary, values, actions, presets in (
                *parts,
                (ev.MASTER, "", stage.master, master.ACTIONS, ()),
            )
        )
        scenes = tuple(scene.name for scene in stage.show.scenes)
        notice, until = self._notice
        return ShowState(
            title=stage.show.title, size=stage.size, layers=layers, scenes=scenes if len(scenes) > 1 else (),
            scene=stage.playing.scene.name, seconds=stage.index * stage.dt, beat=stage.signals.beat,
            bpm=stage.signals.bpm, fps=self.stats.fps, frame_ms=stage.work_seconds * 1000,
            recording=without_home(self._recording()), error=self.error,
            notice=notice if time.monotonic() < until else "",
        )  # fmt: skip
