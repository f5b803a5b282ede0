"""Where a show's code and assets come from.

A file is known by its sketch, a revision and a name. The empty name is the sketch itself, a name
that starts with `@` was typed by the user, and any other lies beside the sketch.
"""

import hashlib
import os
import re
import shutil
import tempfile
from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path

from sketchbook import folders
from sketchbook.discovery import loader
from sketchbook.discovery.catalog import Catalog
from sketchbook.errors import SketchbookError

Key = tuple[str, int, str]
_ENDING = r"\.[a-z0-9]{1,8}"
BLOB = rf"[0-9a-f]{{64}}({_ENDING})?"
"""A stored file's name: the SHA-256 of its content, and its ending."""


def is_code(name: str) -> bool:
    return not name or name.lower().endswith(".py")


def is_typed(name: str) -> bool:
    """Such a file is the performer's data. Any other is part of the sketch, and may be run by it."""
    return name.startswith("@")


def digest(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def trust_mark(content_digest: str) -> Path:
    """A file that exists once this user has run a sketch with that code or side file."""
    return folders.data("trusted") / content_digest


class Library:
    """Reads straight from the disk."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.homes: dict[str, Path] = {}
        self.used: set[tuple[str, str]] = set()

    def home(self, sketch: str) -> Path:
        if sketch not in self.homes:
            self.homes[sketch] = self.catalog.find(sketch)
        return self.homes[sketch]

    def origin(self, sketch: str, name: str) -> Path:
        if is_typed(name):
            return Path(name[1:]).expanduser().absolute()
        return self.home(sketch).parent / name if name else self.home(sketch)

    def path(self, sketch: str, revision: int, name: str) -> Path:
        origin = self._use(sketch, name)
        if is_code(name):
            with suppress(OSError):  # A render needs no data folder.
                trust_mark(digest(origin)).touch()
        return origin

    def _use(self, sketch: str, name: str) -> Path:
        origin = self.origin(sketch, name)
        if not origin.is_file():
            raise SketchbookError(f"There is no file {origin}. Check the path.")
        self.used.add((sketch, name))
        return origin

    def load(self, sketch: str, revision: int = 0) -> loader.Code:
        return loader.load(self.home(sketch), partial(self.path, sketch, revision))

    def explain(self, text: str) -> str:
        """A message, with files called what the user calls them."""
        return text


class Snapshots(Library):
    """Copies each file into a store when it is first asked for, and reads it there ever after.

    So a revision never changes under the show, and a take can always name what was played.
    """

    def __init__(self, catalog: Catalog, store: Path) -> None:
        super().__init__(catalog)
        self.store = store
        self.blobs: dict[Key, str] = {}
        self.news: deque[Key] = deque()
        """Keys as they are added, for the take."""
        self.asked: dict[Path, set[str]] = {}
        """The sketches that have asked for each file on disk, whether or not it was there."""
        self._known: dict[tuple[Path, bool, int, int], str] = {}

    def path(self, sketch: str, revision: int, name: str) -> Path:
        if (sketch, revision, name) not in self.blobs:
            self.watch(sketch, name)
            origin = self._use(sketch, name)
            try:
                self.adopt((sketch, revision, name), self._stored(origin, name))
            except OSError as error:
                raise SketchbookError(
                    f"Cannot copy {origin} to {self.store}: {error.strerror}."
                ) from None
        return self.store / self.blobs[sketch, revision, name]

    def adopt(self, key: Key, blob: str) -> None:
        if key not in self.blobs:
            self.blobs[key] = blob
            self.news.append(key)

    def watch(self, sketch: str, name: str) -> None:
        self.asked.setdefault(self.origin(sketch, name).resolve(), set()).add(sketch)

    def explain(self, text: str) -> str:
        for (sketch, _, name), blob in list(self.blobs.items()):
            text = text.replace(str(self.store / blob), name.removeprefix("@") or sketch)
        return text

    def _stored(self, origin: Path, name: str) -> str:
        status, code = origin.stat(), is_code(name)
        version = origin, is_typed(name), status.st_mtime_ns, status.st_size
        if not code and version in self._known:
            return self._known[version]
        ending = origin.suffix.lower()
        ending = ending if re.fullmatch(_ENDING, ending) else ""
        blob = digest(origin) + ending
        if not (self.store / blob).exists():
            # Named after the copy's own content, as an editor may still be writing the original.
            handle, partial_copy = tempfile.mkstemp(".part", dir=self.store)
            os.close(handle)
            try:
                shutil.copyfile(origin, partial_copy)
                blob = digest(Path(partial_copy)) + ending
                os.replace(partial_copy, self.store / blob)
            finally:
                Path(partial_copy).unlink(missing_ok=True)
        with suppress(OSError):
            os.utime(self.store / blob)  # `takes --prune` spares what is in use.
            if code or not is_typed(name):
                trust_mark(blob[:64]).touch()
        if not code:
            self._known[version] = blob
        return blob


class Shelf(Snapshots):
    """Has only what a take or a farm job lists. No name in it can reach this machine's files."""

    def __init__(self, stores: list[Path], blobs: dict[Key, str]) -> None:
        super().__init__(Catalog(()), stores[0])
        self._stores, self.blobs = stores, blobs

    def home(self, sketch: str) -> Path:
        return Path(sketch if sketch.endswith(".py") else f"{sketch}.py")

    def path(self, sketch: str, revision: int, name: str) -> Path:
        blob = self.blobs.get((sketch, revision, name))
        for store in self._stores if blob else ():
            if (found := store / str(blob)).is_file():
                return found
        raise SketchbookError(
            f"The take needs {name.removeprefix('@') or sketch}, which is neither in it nor in"
            " this user's data folder. Only a take made with --take FILE can be moved."
        )
