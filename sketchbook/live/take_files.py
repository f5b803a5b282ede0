"""Gives a take the files of the revisions that were played. A failed edit stays out of it."""

from sketchbook import events as ev
from sketchbook.engine.library import Key
from sketchbook.storage.library import StoredLibrary
from sketchbook.storage.take import TakeWriter


class TakeFiles:
    def __init__(self, library: StoredLibrary) -> None:
        self._library, self._seen = library, 0
        self._unwritten: dict[tuple[str, int], list[Key]] = {}
        """By sketch and revision."""
        self._played: set[tuple[str, int]] = set()

    def write_new(self, take: TakeWriter, events: list[ev.Event]) -> None:
        edits = {(e.sketch, e.revision) for e in events if isinstance(e, ev.Reload)}
        self._played |= edits
        if news := self._library.news(self._seen):
            self._seen = news.until
            for key in news.blobs:
                self._unwritten.setdefault(key[:2], []).append(key)
        for version in list(self._unwritten) if news or edits else ():
            if version[1] == 0 or version in self._played:
                for key in self._unwritten.pop(version):
                    take.note_file(key, self._library.blobs[key])
