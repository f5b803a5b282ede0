"""A take, played in the window."""

import time
from dataclasses import replace

from sketchbook import events as ev
from sketchbook.engine.view import StageView, readings_of, view_of
from sketchbook.export.player import STUCK_SECONDS, Player
from sketchbook.export.watchdog import watching
from sketchbook.live.clock import SLACK_SECONDS, Clock
from sketchbook.live.host import Host
from sketchbook.ports import ShowState


class Playback(Host):
    """It listens to nothing but the pause key. Where it falls behind, it slows down."""

    def __init__(self, player: Player, ticks: int) -> None:
        self._player, self._paused = player, False
        super().__init__(player.stage.plan, player.stage.size, view_of(player.stage), ticks)
        self._instances: list[object] = []

    def send(self, message: ev.Message, at: float | None = None) -> None:
        match message:
            case ev.Flip("freeze") | ev.Set(ev.MASTER, "freeze"):
                self._paused = not self._paused

    def tick(self) -> None:
        self._poll(self.index)
        began = time.perf_counter()
        self._player.tick()
        self.work_seconds += (min(time.perf_counter() - began, 1) - self.work_seconds) * 0.1
        stage = self._player.stage
        instances = [stage.playing, *(layer.instance for layer in stage.layers)]
        if instances == self._instances:
            self.view = StageView(self.view.outline, readings_of(stage))
        else:
            self.view, self._instances = view_of(stage), instances
        self._show_latest()

    def _described(self) -> ShowState:
        state = super()._described()
        *layers, master = state.layers
        master = replace(master, values={**master.values, "freeze": self._paused})
        return replace(state, layers=(*layers, master), is_replay=True)

    def _show_latest(self) -> None:
        if self._player.frame is not None:
            self._present(self._player.frame)

    def run(self) -> None:
        clock = Clock(self.dt, self.index)
        with watching(lambda: self._player.stage, STUCK_SECONDS):
            while not self.over:
                if self._paused:
                    self.stopping.wait(0.05)
                    self._show_latest()  # The window answers keys and resizes only with a frame.
                    continue
                if clock.lateness(self.index) > SLACK_SECONDS:
                    clock = Clock(self.dt, self.index)
                clock.wait(self.index)
                self.tick()
