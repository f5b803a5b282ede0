"""A take, played in the window."""

from sketchbook import events as ev
from sketchbook.perform.host import Host
from sketchbook.perform.reel import Player
from sketchbook.perform.timing import SLACK_SECONDS, Clock


class Playback(Host):
    """It listens to nothing but the pause key. Where it falls behind, it slows down."""

    def __init__(self, player: Player, ticks: int) -> None:
        super().__init__(player.stage, ticks)
        self._player, self._paused = player, False

    def send(self, message: ev.Event | ev.Request, at: float | None = None) -> None:
        if isinstance(message, ev.Set) and (message.layer, message.name) == (ev.MASTER, "freeze"):
            self._paused = not self._paused

    def tick(self) -> None:
        self._poll()
        self._player.tick()
        self._show_latest()

    def _show_latest(self) -> None:
        if self._player.frame is not None:
            self._present(self._player.frame)

    def run(self) -> None:
        stage = self.stage
        clock = Clock(stage.dt, stage.index)
        while not self.over:
            if self._paused:
                self.stopping.wait(0.05)
                self._show_latest()  # The window answers keys and resizes only with a frame.
                continue
            if clock.lateness(stage.index) > SLACK_SECONDS:
                clock = Clock(stage.dt, stage.index)
            clock.wait(stage.index)
            self.tick()
