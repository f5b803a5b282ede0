"""Frees the space of old takes, and of stored files that no take needs."""

import re
import time
from pathlib import Path

from sketchbook.errors import SketchbookError

PLAYING_SECONDS = 1.5
"""A take that grows within this time is still playing."""
STARTING_SECONDS = 60
"""A file that was stored this lately may belong to a show that has no take yet."""


def prune_takes(folder: Path, store: Path, older_than_days: float | None) -> tuple[int, int, int]:
    """Gives how many takes and stored files were deleted, and their bytes."""
    try:
        ages = {take: _age(take) for take in folder.glob("*.take")}
        if any(age < PLAYING_SECONDS and _grows(take) for take, age in ages.items()):
            raise SketchbookError("A show is playing. Prune when it has ended.")
        limit = float("inf") if older_than_days is None else older_than_days * 86_400
        old = [take for take, age in ages.items() if age > limit]
        needed = {digest for take in ages.keys() - old for digest in _digests_in(take)}
        unneeded = [
            file
            for file in store.iterdir()
            if file.name[:64] not in needed and _age(file) > STARTING_SECONDS
        ]
        size = sum(path.stat().st_size for path in (*old, *unneeded))
        for path in (*old, *unneeded):
            path.unlink()
    except OSError as error:
        raise SketchbookError(f"Cannot prune {error.filename}: {error.strerror}.") from None
    return len(old), len(unneeded), size


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def _grows(take: Path) -> bool:
    size = take.stat().st_size
    time.sleep(PLAYING_SECONDS)
    return take.stat().st_size > size


def _digests_in(take: Path) -> set[str]:
    """By their look alone, so that a damaged take, or one from a later version, keeps its files."""
    with take.open("rb") as lines:
        return {found.decode() for line in lines for found in re.findall(rb"[0-9a-f]{64}", line)}
