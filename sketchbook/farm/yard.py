"""The folder beside an output in which a job's files and finished pieces are kept."""

import hashlib
import itertools
import re
import shutil
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from sketchbook.engine.library import Key, digest
from sketchbook.errors import SketchbookError
from sketchbook.farm.job import SCRIPT, Job, version
from sketchbook.perform.reel import Reel
from sketchbook.sinks.files import whole_file


class Yard:
    """`OUT.pieces/DIGEST/`. The digest covers the job and the files that are known at its start.

    A file that a sketch opens later is listed in the folder, and checked when the job resumes.
    """

    def __init__(self, target: str, job: Job, reel: Reel) -> None:
        self.root = Path(f"{Path(target).resolve()}.pieces")
        self.job, self._library = job, reel.library
        self._answers: dict[Key, tuple[str, str]] = {}
        self._lock = threading.Lock()
        self._list: Path | None = None
        self._reel = reel
        self.store = self.root / "files"
        """Copies, so that a sketch can be edited while its job runs."""

    def open(self) -> None:
        self.store.mkdir(parents=True, exist_ok=True)
        with (draft := self.store / "draft").open("wb") as file:
            for events in itertools.islice(self._reel.script(), self.job.start + self.job.count):
                file.write(msgspec.json.encode(events) + b"\n")
        self._answers[SCRIPT] = self._kept(draft, ""), ""
        for sketch, name in sorted(self._library.used):
            self.find((sketch, 0, name))
        decisive = msgspec.json.encode([version(), self.job, sorted(self._answers.items())])
        folder = self.root / hashlib.sha256(decisive).hexdigest()[:16]
        if not self._is_current(folder / "files.json"):
            shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        self._list = folder / "files.json"
        self._write_list()

    def piece(self, piece: int) -> Path:
        assert self._list
        return self._list.with_name(f"{piece:08d}{self.job.ending}")

    def find(self, key: Key) -> tuple[str, str]:
        """A file's name in the store, or else why there is none."""
        with self._lock:
            if key not in self._answers:
                try:
                    origin = self._library.path(*key)
                    copy = shutil.copyfile(origin, self.store / "draft")
                    self._answers[key] = self._kept(copy, origin.suffix), ""
                except SketchbookError as error:
                    self._answers[key] = "", str(error)
                self._write_list()
            return self._answers[key]

    def close(self, done: bool) -> None:
        """A finished output also takes with it the pieces of earlier attempts."""
        shutil.rmtree(self.store, ignore_errors=True)
        with suppress(OSError):
            for folder in self.root.iterdir():
                if re.fullmatch("[0-9a-f]{16}", folder.name) and (
                    done or not any(folder.glob("[0-9]*"))
                ):
                    shutil.rmtree(folder)
            self.root.rmdir()

    def _kept(self, draft: Path, ending: str) -> str:
        return draft.replace(self.store / (digest(draft) + ending)).name

    def _is_current(self, listing: Path) -> bool:
        try:
            before = msgspec.json.decode(listing.read_bytes(), type=list[tuple[Key, str]])
        except (OSError, msgspec.DecodeError):
            return False
        return all(self.find(key)[0] == blob for key, blob in before)

    def _write_list(self) -> None:
        if self._list:
            with whole_file(self._list, overwrite=True) as file:
                file.write(
                    msgspec.json.encode([(k, blob) for k, (blob, _) in self._answers.items()])
                )
