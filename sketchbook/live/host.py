"""What a live show and a take's playback share: viewers, notices and a view of the stage."""

from __future__ import annotations

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from sketchbook import events as ev
from sketchbook.engine.modulation import meters
from sketchbook.engine.plan import Plan
from sketchbook.engine.view import StageView
from sketchbook.export.stats import Stats
from sketchbook.folders import without_home
from sketchbook.live.problems import Problems
from sketchbook.ports import Control, Frame, Offer, Remarks, Samples, ShowState, Wall

if TYPE_CHECKING:
    from sketchbook.export.overlay import Overlay

log = logging.getLogger(__name__)
NOTICE_SECONDS = 6


class WindowCorners(Protocol):
    def wall(self) -> Wall: ...
    def place(self, wish: ev.PlaceCorners) -> None: ...


class Host(ABC):
    """Gives the window and the desk a show to look at. Only the show's thread ticks it."""

    def __init__(
        self, plan: Plan, size: tuple[int, int], view: StageView, ticks: int | None
    ) -> None:
        self.plan, self.size, self.view, self.ticks = plan, size, view, ticks
        self.dt, self.work_seconds = float(1 / plan.fps), 0.0
        self.holding = False
        """Whether viewers are being given the last frame again, for want of a new one."""
        self.controls: list[Control] = []
        self.stats = Stats()
        self.counts_own_frames = True
        """Otherwise the window counts them, as they reach the screen."""
        self.problems = Problems()
        self.corners: WindowCorners | None = None
        self._pointing = threading.Lock()
        self._pointer_owner: object = None
        self.remarks = Remarks()
        self.stopping = threading.Event()
        self._viewers: list[Callable[[Frame], None]] = []
        self._polled = self.index
        self._notice = "", 0.0
        self._reported: set[str] = set()
        self._state = self._described()

    @abstractmethod
    def tick(self) -> None:
        """Play one tick now."""

    @abstractmethod
    def run(self) -> None:
        """Play by the clock until `stopping` is set or the ticks run out."""

    @abstractmethod
    def send(self, message: ev.Message, at: float | None = None) -> None: ...

    def hear(self, samples: Samples) -> None:  # noqa: B027
        pass

    def close(self) -> None:
        while self.controls:
            self.controls.pop().close()

    @property
    def index(self) -> int:
        """Of the tick that comes next."""
        return self.view.now.next_tick

    @property
    def over(self) -> bool:
        return self.stopping.is_set() or (self.ticks is not None and self.index >= self.ticks)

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
        self.problems.note(text)

    def point(self, move: ev.Move, who: object) -> None:
        with self._pointing:
            if self._pointer_owner in (None, who):
                self._pointer_owner = who if move.down else None
                self.send(move)

    def meters(self) -> dict[str, float]:
        return meters(self.view.now.signals)

    def wall(self) -> Wall | None:
        return self.corners.wall() if self.corners else None

    def offers(self) -> list[Offer]:
        return []

    def thumbnail(self, name: str) -> Path | None:
        return None

    def _poll(self, until: int) -> None:
        """Poll the controls once for each tick up to that one."""
        while self._polled <= until:
            start, self._polled = self._polled * self.dt, self._polled + 1
            for control in self.controls:
                try:
                    control.poll(start, start + self.dt)
                except Exception as error:  # a third party's, perhaps
                    cause = f"{type(error).__name__}: {error}"
                    self.report(f"control {id(control)}", f"A control failed: {cause}")

    @cached_property
    def _overlay(self) -> Overlay:
        from sketchbook.export.overlay import Overlay

        return Overlay(self.size)

    def _present(self, frame: Frame) -> Frame:
        """Show the frame, and return it as it should be captured."""
        mode, remarks = self.view.master["code"], self.view.now.remarks
        shown, now = frame, self.index * self.dt
        if mode != "off" and not self._is_black:
            self._overlay.follow(self.view.outline.source_on_show, now)
            shown = self._overlay.over(frame, now)
        if remarks.warning and remarks.warning != self.remarks.warning:
            log.warning("%s", remarks.warning)
        self.remarks, self._state = remarks, self._described()
        for viewer in self._viewers:
            viewer(shown)
        if self.counts_own_frames and not self.holding:
            self.stats.mark()
        return shown if mode == "recorded" else frame

    @property
    def _is_black(self) -> bool:
        return bool(self.view.master["blackout"])

    def _presets(self, sketch: Path) -> tuple[str, ...]:
        return ()

    def _status(self, sketch: str) -> str:
        return ""

    def _described(self) -> ShowState:
        view, (*layers, master) = self.view, self.view.layers
        outline, plans = view.outline, [each.plan for each in view.outline.layers]
        layers = [
            replace(
                layer, presets=self._presets(own.path), on=own.plan.on, inputs=view.wires(own),
                muted=own.plan.muted, solo=own.plan.solo, is_shown=own.plan.is_shown_among(plans),
                status="stopped" if is_stopped else self._status(own.plan.sketch),
            )
            for layer, own, is_stopped in zip(layers, outline.layers, view.now.stopped, strict=True)
        ]  # fmt: skip
        scenes = tuple(scene.name for scene in outline.show.scenes)
        notice, until = self._notice
        return ShowState(
            title=outline.show.title,
            size=self.size,
            layers=(*layers, master),
            scenes=scenes if len(scenes) > 1 else (),
            scene=outline.scene,
            seconds=self.index * self.dt,
            beat=view.now.beat,
            bpm=view.now.bpm,
            fps=self.stats.fps,
            frame_ms=self.work_seconds * 1000,
            problems=self.problems.shown,
            notice=notice if time.monotonic() < until else "",
            is_fading=view.now.is_fading,
            own_bpm=self.plan.bpm,
            remarks=self.remarks,
        )
