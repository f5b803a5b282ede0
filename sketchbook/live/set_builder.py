"""Builds a set while it plays: changes to a scene's layers, undoing them, and saving scenes."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from sketchbook import events as ev
from sketchbook.engine.arranging import arranged, renamed_scenes, with_live_changes
from sketchbook.engine.plan import MOST_SCENES, LayerPlan, Scene, Show, free_name
from sketchbook.engine.view import StageView
from sketchbook.errors import SketchbookError
from sketchbook.live.changes import Changes
from sketchbook.ports import LayerState
from sketchbook.storage import presets, scene_files
from sketchbook.storage.documents import near_here

MOST_UNDONE = 100
_DOING = {
    "add": "adding", "remove": "removing", "earlier": "moving", "later": "moving",
    "mute": "muting", "solo": "the solo of", "connect": "connecting",
}  # fmt: skip


class Undoable(NamedTuple):
    what: str
    scene: Scene
    effects: list[LayerPlan]
    newest_revision: int
    """Of any sketch at the time. An edit with a later one is undone first."""


class SetBuilder:
    """Every change is a `Reshow`, so the take has it. Use it from the show's thread."""

    def __init__(
        self, changes: Changes, view: Callable[[], StageView], file: Path | None, is_own: bool
    ) -> None:  # fmt: skip
        """A show `file` that is not the user's own, such as an installed one, is not added to."""
        self._changes, self._view = changes, view
        self._file, self._from_file = file if is_own else None, view().outline.show
        self._effects_in_file = {each.name for each in self._from_file.effects} if file else set()
        self._history: list[Undoable] = []
        self.own_reshows: list[ev.Event] = []
        """Those that are wanted, and did not come from the file."""

    @property
    def show(self) -> Show:
        """With any change that is still on its way."""
        wanted = (change for change in self._changes.wanted if isinstance(change, ev.Reshow))
        return next(
            (msgspec.convert(each.show, Show) for each in wanted), self._view().outline.show
        )

    @property
    def to_undo(self) -> Undoable | None:
        newest = self._newest_revision
        return next((each for each in self._history[-1:] if each.newest_revision >= newest), None)

    def arrange(self, scene: str, wish: ev.Arrange) -> None:
        before = self.show
        show = arranged(before, scene, wish)
        if show == before:
            return
        old, effects = before.scene(scene), before.effects
        assert old
        if wish.how == "remove" and scene == self._view().outline.scene:
            playing = {plan.name: plan for plan in self._as_playing(self._changed)}
            old = replace(old, layers=[self._if_gone(x, show, scene, playing) for x in old.layers])
            effects = [self._if_gone(effect, show, scene, playing) for effect in effects]
        what = f"{_DOING[wish.how]} {wish.what if wish.how == 'add' else wish.layer}"
        self._history = [
            *self._history[1 - MOST_UNDONE :],
            Undoable(what, old, effects, self._newest_revision),
        ]
        self._play(show)

    def undo(self) -> str:
        last, show = self._history.pop(), self.show
        scenes = [last.scene if each.name == last.scene.name else each for each in show.scenes]
        self._play(replace(show, scenes=scenes, effects=last.effects))
        return f"Undid {last.what}"

    def follow_file(self, edited: Show) -> None:
        live, before, self._from_file = self.show, self._from_file, edited
        self._effects_in_file = {each.name for each in edited.effects}
        show = with_live_changes(live, before, edited)
        if show != live:
            self._history.clear()  # Undoing one would undo the edit too.
            renamed = renamed_scenes(before, edited)
            self._changes.want(ev.Reshow(msgspec.to_builtins(show), renamed))

    def save_scene(self, name: str) -> str:
        show, view = self.show, self._view()
        name = free_name(presets.checked_name(name) or "saved", [each.name for each in show.scenes])
        if len(show.scenes) >= MOST_SCENES:
            raise SketchbookError(f"A show has at most {MOST_SCENES:,} scenes.")
        plans, playing = self._as_playing(self._storable), show.scene(view.outline.scene)
        assert playing
        layers, effects = ([p for p in plans if (p.on == ev.MASTER) == m] for m in (False, True))
        scene = Scene(name, layers, playing.seconds, playing.crossfade)
        new_effects = [each for each in effects if each.name not in self._effects_in_file]
        if not (self._file and scene_files.add_scene(self._file, scene, new_effects)):
            master = view.layers[-1]
            whole = replace(
                show, master=master.changed(), master_maps=dict(master.maps), effects=effects
            )
            self._file = scene_files.new_file(whole, scene)
        self._effects_in_file |= {each.name for each in effects}
        self._play(replace(show, scenes=[*show.scenes, scene]))
        return f"Saved the scene {name} in {near_here(self._file)}"

    @property
    def _newest_revision(self) -> int:
        return max(past[-1] for past in self._view().outline.history.values())

    def _play(self, show: Show) -> None:
        self.own_reshows = [*self.own_reshows[-8:], ev.Reshow(msgspec.to_builtins(show), {})]
        self._changes.want(self.own_reshows[-1])

    def _as_playing(
        self, values: Callable[[Path, LayerState], dict[str, ev.Value]]
    ) -> list[LayerPlan]:
        view = self._view()
        return [
            replace(
                own.plan, values=values(own.path, layer), maps=presets.storable(own.path, layer)[1]
            )
            for own, layer in zip(view.outline.layers, view.layers, strict=False)
        ]

    @staticmethod
    def _if_gone(
        plan: LayerPlan, show: Show, scene: str, playing: dict[str, LayerPlan]
    ) -> LayerPlan:
        """A layer that comes back has the settings that it left with."""
        left = {
            x.name for each in (show.scene(scene), show.master_scene) if each for x in each.layers
        }
        return plan if plan.name in left else playing.get(plan.name, plan)

    @staticmethod
    def _changed(sketch: Path, layer: LayerState) -> dict[str, ev.Value]:
        return layer.changed()

    @staticmethod
    def _storable(sketch: Path, layer: LayerState) -> dict[str, ev.Value]:
        """Those that were changed, and the switches that they would otherwise turn off."""
        names = {n for name in layer.changed() for n in (name, layer.params[name].stopped_switch)}
        return {n: value for n, value in presets.storable(sketch, layer)[0].items() if n in names}
