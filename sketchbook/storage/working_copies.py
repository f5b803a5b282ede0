"""The files that a sketch is handed in a show or a replay. It may write to them."""

import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path

import xxhash

from sketchbook.errors import SketchbookError

LARGEST = 64 << 20
"""A larger file, such as a video, is read where it is stored, and cannot be written."""
UNTOUCHED_NS = 10**18
"""The time that a copy is given, by which any process can tell whether it has been written to."""


def signature(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


class WorkingCopies:
    """One copy for each sketch, name and content. Processes that share the folder share them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._written_back: dict[Path, tuple[int, int]] = {}

    def of(self, sketch: str, name: str, stored: Path) -> Path:
        copy = self._place(sketch, name, stored.name)
        draft = copy.with_name(f"{os.getpid()}-{threading.get_ident()}.part")
        try:
            if not copy.exists():
                if stored.stat().st_size > LARGEST:
                    return stored
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(stored, draft)
                os.utime(draft, ns=(UNTOUCHED_NS, UNTOUCHED_NS))
                draft.replace(copy)
        except OSError:  # On a full disk it can still be read.
            with suppress(OSError):
                draft.unlink()
            return stored
        return copy

    def write_back(self, sketch: str, name: str, blob: str, origin: Path) -> bool:
        """Whether the copy had changed since the last call. The user's file is replaced whole."""
        copy, origin = self._place(sketch, name, blob), origin.resolve()
        try:
            now = signature(copy)
        except OSError:
            return False
        if now[0] == UNTOUCHED_NS or self._written_back.get(copy) == now:
            return False
        draft = origin.with_name(f".sketchbook-{os.getpid()}.part")
        try:
            shutil.copyfile(copy, draft)
            with suppress(OSError):
                shutil.copymode(origin, draft)
            draft.replace(origin)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            raise SketchbookError(f"Cannot write {origin}: {error.strerror}.") from None
        self._written_back[copy] = now
        return True

    def _place(self, sketch: str, name: str, blob: str) -> Path:
        return self.folder / xxhash.xxh3_64_hexdigest(ascii((sketch, name)).encode()) / blob
