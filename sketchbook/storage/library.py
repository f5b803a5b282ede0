"""Where a show's code and assets come from: the disk, a store of copies, or a take's own list."""

import hashlib
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sketchbook import folders
from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.kinds import SKETCH_ENDINGS
from sketchbook.engine.library import Key, Library
from sketchbook.errors import SketchbookError
from sketchbook.storage.working_copies import WorkingCopies, signature

_ENDING = r"\.[a-z0-9]{1,8}"
BLOB = rf"[0-9a-f]{{64}}({_ENDING})?"
"""A stored file's name: the SHA-256 of its content, and its ending."""
MOST_SIDE_FILES, MOST_SIDE_BYTES = 10_000, 4 << 30
"""In one folder of a plain py5 sketch."""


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


class DiskLibrary(Library):
    """Reads straight from the disk, as a render does."""

    saves_files = True

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.homes: dict[str, Path] = {}
        self.used: set[tuple[str, str]] = set()
        self.lacked: set[tuple[str, str]] = set()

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

    def content(self, sketch: str, revision: int, name: str) -> bytes:
        return self.path(sketch, revision, name).read_bytes()

    def names_in(self, sketch: str, revision: int, folder: str) -> list[str]:
        home, names, size = self.home(sketch).parent, [], 0
        for place, inner, files in os.walk(home / folder):
            visible = (name for name in inner if not name.startswith((".", "__")))
            inner[:] = [name for name in visible if not folders.is_ours(Path(place, name))]
            for path in (Path(place, name) for name in files if not name.startswith(".")):
                with suppress(OSError):
                    size += path.stat().st_size
                    names.append(path.relative_to(home).as_posix())
            if len(names) > MOST_SIDE_FILES or size > MOST_SIDE_BYTES:
                raise SketchbookError(
                    f"{home / folder} has over {MOST_SIDE_FILES:,} files or {MOST_SIDE_BYTES >> 30}"
                    " GB, and a take would keep it all. Move out what the sketch does not need."
                )
        return names

    def _use(self, sketch: str, name: str) -> Path:
        origin = self.origin(sketch, name)
        if not origin.is_file():
            self.lacked.add((sketch, name))
            raise SketchbookError(f"There is no file {origin}. Check the path.")
        self.used.add((sketch, name))
        return origin


class FileNews(NamedTuple):
    """What one process's library tells another's."""

    until: int
    blobs: dict[Key, str]
    held: dict[str, bytes]
    asked: list[tuple[Path, str]]
    homes: dict[str, Path]


class StoredLibrary(DiskLibrary):
    """Copies each file into a store when it is first asked for, and reads it there ever after.

    So a revision never changes under the show, and a take can always name what was played.
    A sketch is handed a working copy, in the folder `work`, and never the stored file.
    """

    def __init__(self, catalog: Catalog, store: Path, work: Path) -> None:
        super().__init__(catalog)
        self.store, self.copies = store, WorkingCopies(work)
        self.scratch = work
        self.blobs: dict[Key, str] = {}
        self.held: dict[str, bytes] = {}
        """Code that a full disk has no room for yet, by blob."""
        self.log: list[Key | tuple[Path, str]] = []
        """What has been added to `blobs` and `asked`, in order, for whoever must be told."""
        self.asked: dict[Path, set[str]] = {}
        """The sketches that have asked for each file on disk, whether or not it was there."""
        self._known: dict[tuple[str, str], tuple[object, str]] = {}
        self._written: dict[tuple[str, Path], object] = {}
        self._given: dict[Key, Path] = {}
        self._keys: dict[Path, Key] = {}

    def blob(self, sketch: str, revision: int, name: str) -> str:
        if (key := (sketch, revision, name)) not in self.blobs:
            self.watch(sketch, name)
            origin = self._use(sketch, name)
            try:
                self.adopt(key, self._stored(sketch, name, origin))
            except OSError as error:
                raise SketchbookError(
                    f"Cannot copy {origin} to {self.store}: {error.strerror}."
                ) from None
        return self.blobs[key]

    def stored_at(self, sketch: str, revision: int, name: str) -> Path:
        return self.store / self.blob(sketch, revision, name)

    def path(self, sketch: str, revision: int, name: str) -> Path:
        if (key := (sketch, revision, name)) not in self._given:
            path = self.copies.of(sketch, name, self.stored_at(*key))
            self._given[key], self._keys[path] = path, key
        return self._given[key]

    def content(self, sketch: str, revision: int, name: str) -> bytes:
        stored = self.stored_at(sketch, revision, name)
        return self.held[stored.name] if stored.name in self.held else stored.read_bytes()

    def key_of(self, path: Path) -> Key | None:
        return self._keys.get(path)

    def adopt(self, key: Key, blob: str) -> None:
        if key not in self.blobs:
            self.blobs[key] = blob
            self.log.append(key)

    def watch(self, sketch: str, name: str) -> None:
        self._note_asked(self.origin(sketch, name).resolve(), sketch)

    def _note_asked(self, path: Path, sketch: str) -> None:
        if sketch not in self.asked.setdefault(path, set()):
            self.asked[path].add(sketch)
            self.log.append((path, sketch))

    def news(self, since: int = 0) -> FileNews | None:
        """For another process's library, which has heard of so many entries of the log."""
        if not (entries := self.log[since:]):
            return None
        blobs = {entry: self.blobs[entry] for entry in entries if len(entry) == 3}
        held = {blob: self.held[blob] for blob in blobs.values() if blob in self.held}
        asked = [entry for entry in entries if len(entry) == 2]
        return FileNews(since + len(entries), blobs, held, asked, dict(self.homes))

    def learn(self, news: FileNews | None) -> None:
        if news:
            self.homes |= news.homes
            self.held |= news.held
            for path, sketch in news.asked:
                self._note_asked(path, sketch)
            for key, blob in news.blobs.items():
                self.adopt(key, blob)

    def explain(self, text: str) -> str:
        for path, (sketch, _, name) in list(self._keys.items()):
            text = text.replace(str(path), name.removeprefix("@") or sketch)
        return text

    def write_back(self) -> None:
        """Give the user's files what sketches have written to their working copies."""
        files = {(sketch, name, blob) for (sketch, _, name), blob in list(self.blobs.items())}
        for sketch, name, blob in files:
            if not is_code(name):
                origin = self.origin(sketch, name)
                if self.copies.write_back(sketch, name, blob, origin):
                    # It is no edit: the sketch goes on with the copy, as its replay will.
                    self._known[sketch, name] = signature(origin), blob
                    self._written[sketch, origin.resolve()] = signature(origin)

    def wrote(self, sketch: str, path: Path) -> bool:
        """Whether a file is as the sketch itself left it."""
        with suppress(OSError, KeyError):
            return self._written[sketch, path] == signature(path)
        return False

    def store_held(self) -> None:
        """Raises OSError for as long as the disk is full."""
        for blob, content in list(self.held.items()):
            if not (self.store / blob).exists():
                self._put(content, Path(blob).suffix)

    def _stored(self, sketch: str, name: str, origin: Path) -> str:
        ending = origin.suffix.lower()
        ending = ending if re.fullmatch(_ENDING, ending) else ""
        if is_code(name):
            content = origin.read_bytes()
            blob = hashlib.sha256(content).hexdigest() + ending
            try:
                if not (self.store / blob).exists():
                    self._put(content, ending)
            except OSError:
                self.held[blob] = content
        else:
            version, known = signature(origin), self._known.get((sketch, name))
            if known and known[0] == version:
                return known[1]
            if not (self.store / (blob := digest(origin) + ending)).exists():
                blob = self._put(origin, ending)
            self._known[sketch, name] = version, blob
        with suppress(OSError):
            os.utime(self.store / blob)  # `takes --prune` spares what is in use.
        with suppress(OSError):
            if is_code(name) or not is_typed(name):
                trust_mark(blob[:64]).touch()
        return blob

    def _put(self, source: Path | bytes, ending: str) -> str:
        """Named after the copy's own content, as an editor may still be writing the original."""
        handle, name = tempfile.mkstemp(".part", dir=self.store)
        os.close(handle)
        draft = Path(name)
        try:
            if isinstance(source, bytes):
                draft.write_bytes(source)
            else:
                shutil.copyfile(source, draft)
            if os.name == "posix":  # Windows would then refuse to delete it.
                draft.chmod(0o400)
            return draft.replace(self.store / (digest(draft) + ending)).name
        finally:
            draft.unlink(missing_ok=True)


class ListedLibrary(StoredLibrary):
    """Has only what a take or a farm job lists. No name in it can reach this machine's files."""

    saves_files = False

    def __init__(self, stores: list[Path], blobs: dict[Key, str]) -> None:
        """The first store is a scratch folder."""
        super().__init__(Catalog(()), stores[0], stores[0] / "work")
        self._stores, self.blobs = stores, blobs

    def home(self, sketch: str) -> Path:
        if sketch.lower().endswith(SKETCH_ENDINGS):
            return Path(sketch)
        own = (
            blob for (owner, _, name), blob in self.blobs.items() if (owner, name) == (sketch, "")
        )
        return Path(sketch + (Path(next(own, "")).suffix or ".py"))

    def names_in(self, sketch: str, revision: int, folder: str) -> list[str]:
        own = (key[2] for key in self.blobs if key[:2] == (sketch, revision))
        return [name for name in own if name.startswith(f"{folder}/")]

    def stored_at(self, sketch: str, revision: int, name: str) -> Path:
        blob = self.blobs.get((sketch, revision, name))
        for store in self._stores if blob else ():
            if (found := store / str(blob)).is_file():
                return found
        raise SketchbookError(
            f"The take needs {name.removeprefix('@') or sketch}, which is neither in it nor in"
            " this user's data folder. Only a take made with --take FILE can be moved."
        )

    def check_whole(self) -> None:
        """An edit that lacks a file would be passed over, and the replay would show the old code."""
        for key in self.blobs:
            self.stored_at(*key)
