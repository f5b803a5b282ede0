"""Which scene comes next. One that cannot be set up is passed over, so a timed run goes on."""

from sketchbook import events as ev
from sketchbook.engine.view import Outline
from sketchbook.live.changes import Changes
from sketchbook.runner.messages import Played


class Cues:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._broken: set[str] = set()

    @property
    def waiting(self) -> str:
        return next((each.scene for each in self._changes.wanted if isinstance(each, ev.Cue)), "")

    def ask_for(self, scene: str, outline: Outline) -> None:
        """The scene that is playing is left as it is, and calls off a cue that waits."""
        if scene == outline.scene:
            self._changes.forget(ev.Cue(self.waiting))
        elif outline.show.scene(scene):
            self._changes.want(ev.Cue(scene))

    def step(self, places: int, outline: Outline) -> None:
        here = self.waiting if outline.show.scene(self.waiting) else outline.scene
        for _ in outline.show.scenes:
            if (here := outline.show.after(here, places).name) not in self._broken:
                return self.ask_for(here, outline)

    def follow(self, played: Played, outline: Outline) -> None:
        if any(isinstance(event, ev.Reload | ev.Reshow) for event in played.events):
            self._broken.clear()  # It may have been mended.
        self._broken |= {each.scene for each in played.refused if isinstance(each, ev.Cue)}
        self._broken.discard(outline.scene)
        is_stuck = any(
            isinstance(each, ev.Cue) and each.scene in self._broken for each in played.due
        )
        if is_stuck and not self.waiting:
            self.step(1, outline)
