"""Snapshots that a replay leaves behind, so that the next can start near where it is wanted."""

import os
from contextlib import suppress
from pathlib import Path

import xxhash

from sketchbook import folders
from sketchbook.engine.snapshot import Snapshot

MOST_BYTES = 1 << 30
"""For all takes together. Those used longest ago go first."""
CHECKSUM_BYTES = 8


class SnapshotCache:
    """The snapshots of one way to play one take. A damaged one counts as missing."""

    def __init__(self, take: Path, *settings: object) -> None:
        """`settings` are all else that decides the frames."""
        made = xxhash.xxh3_128(repr(settings).encode())
        with take.open("rb") as file:
            while chunk := file.read(1 << 20):
                made.update(chunk)
        self._folder, self._stem = folders.cache("snapshots"), made.hexdigest()

    def ticks(self) -> list[int]:
        return sorted(int(path.suffix[1:]) for path in self._folder.glob(f"{self._stem}.[0-9]*"))

    def load(self, tick: int) -> memoryview | None:
        with suppress(OSError):
            content = memoryview(self._path(tick).read_bytes())
            if content[:CHECKSUM_BYTES] == xxhash.xxh3_64_digest(content[CHECKSUM_BYTES:]):
                os.utime(self._path(tick))
                return content[CHECKSUM_BYTES:]
        return None

    def save(self, tick: int, snapshot: Snapshot) -> None:
        total, draft = xxhash.xxh3_64(), self._folder / f"part-{os.getpid()}"
        for chunk in snapshot.chunks():
            total.update(chunk)
        with suppress(OSError):
            try:
                with draft.open("wb") as file:
                    file.writelines([total.digest(), *snapshot.chunks()])
                draft.replace(self._path(tick))
            finally:
                draft.unlink(missing_ok=True)
            self._trim()

    def _path(self, tick: int) -> Path:
        return self._folder / f"{self._stem}.{tick}"

    def _trim(self) -> None:
        files, total = [(path.stat(), path) for path in self._folder.iterdir()], 0
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            total += status.st_size
            if total > MOST_BYTES:
                path.unlink()
