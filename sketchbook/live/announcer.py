"""Tells the performer what a tick has changed, and clears the errors that it has mended."""

from sketchbook import events as ev
from sketchbook.errors import scene_subject
from sketchbook.live.changes import Changes
from sketchbook.live.host import Host
from sketchbook.live.set_builder import SetBuilder
from sketchbook.runner.messages import Played
from sketchbook.storage.library import StoredLibrary


class Announcer:
    def __init__(
        self, host: Host, changes: Changes, set_builder: SetBuilder, library: StoredLibrary
    ) -> None:
        self._host, self._changes, self._set, self._library = host, changes, set_builder, library
        self.rolled_back: set[str] = set()
        """The sketches that play an earlier version than their file's."""

    def announce(self, played: Played, remedies: list[ev.Event]) -> None:
        """Before the host's view has followed. `remedies` are those that were wanted in the tick."""
        host = self._host
        for event in played.events:
            match event:
                case ev.Rewind(revert=sketch, stop=stopped):
                    if sketch:
                        self.rolled_back.add(sketch)
                        host.tell(f"Going back to the previous {sketch}")
                    for sketch in stopped if not self._changes.remedies else ():
                        host.tell(f"Stopped {sketch} until it is saved or restarted")
                case ev.Reload() if event in remedies:
                    pass
                case ev.Reload(sketch, revision):
                    self._mended(sketch)
                    if revision < host.view.outline.revision(sketch):
                        self.rolled_back.add(sketch)
                        host.tell(f"Back to the previous {sketch}")
                    else:
                        self.rolled_back.discard(sketch)
                        host.tell(f"Playing the edited {self._edited(sketch, revision)}")
                case ev.Reshow() if event not in self._set.own_reshows:
                    for scene in host.view.outline.show.scenes:
                        host.problems.clear(scene_subject(scene.name))
                    host.tell("Playing the edited show")
                case ev.Cue(scene_name):
                    host.problems.clear(scene_subject(scene_name))
        for text in played.notices:
            host.tell(text)
        for text in played.errors:
            host.fault(text)

    def _edited(self, sketch: str, revision: int) -> str:
        """The sketch, or its helper modules if only they have changed."""
        blobs, before = dict(self._library.blobs), self._host.view.outline.revision(sketch)
        changed = [
            name.removeprefix("@")
            for (owner, at, name), blob in blobs.items()
            if (owner, at) == (sketch, revision) and blobs.get((sketch, before, name), blob) != blob
        ]
        only_helpers = changed and all(name.endswith(".py") for name in changed)
        return f"{' and '.join(changed)}, in {sketch}" if only_helpers else sketch

    def _mended(self, sketch: str) -> None:
        """A scene that is still broken says so again when it is next prepared."""
        self._host.problems.clear(sketch)
        for scene in self._host.view.outline.show.scenes:
            if any(layer.sketch == sketch for layer in scene.layers):
                self._host.problems.clear(scene_subject(scene.name))
