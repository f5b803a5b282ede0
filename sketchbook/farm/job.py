"""What this machine and its workers say to each other."""

import hashlib
from functools import cache
from pathlib import Path

from msgspec import Struct

from sketchbook.engine.library import Key
from sketchbook.engine.plan import Plan

CHUNK_BYTES = 4 << 20
"""Files and pieces travel in parts of this size, so neither is ever whole in memory."""
PIECE_PIXELS = 1 << 26
PIECE_SECONDS = 2
SCRIPT: Key = ("", 0, "")
"""The key under which the events travel: a line of JSON for each tick."""
FOLDER, SHEET = ".zip", ".cell"


@cache
def version() -> str:
    """A digest of the package's source. The bundled sketches travel like anyone's."""
    root, made = Path(__file__).parent.parent, hashlib.sha256()
    for name in sorted(path.relative_to(root).as_posix() for path in root.rglob("*.py")):
        if not name.startswith("bundled/"):
            made.update(name.encode() + (root / name).read_bytes().replace(b"\r\n", b"\n"))
    return made.hexdigest()[:12]


class Job(Struct):
    """With its files, this decides every byte of every piece."""

    plan: Plan
    size: tuple[int, int]
    is_take: bool
    smooth: bool
    quick: bool
    homes: dict[str, str]
    """What messages call each sketch's file."""
    device: str
    start: int
    count: int
    ending: str
    """A piece's: a video's own, `FOLDER` or `SHEET`."""
    quality: str = "good"
    codec: str | None = None
    recipe: str = ""
    seeds: tuple[int, int] = (0, 0)

    @property
    def pieces(self) -> range:
        """Each is known by its first frame, or its seed. The step is its length."""
        if self.ending == SHEET:
            return range(*self.seeds)
        length = round(PIECE_SECONDS * self.plan.fps)
        if self.ending not in (".mp4", ".webm"):  # These would pay for more keyframes.
            length = min(length, max(PIECE_PIXELS // (self.size[0] * self.size[1]), 1))
        return range(0, self.count, length)

    def length(self, piece: int) -> int:
        return min(self.pieces.step, self.pieces.stop - piece)


class Wanted(Struct, tag=True):
    """The worker waits for this file."""

    key: Key


class Made(Struct, tag=True):
    size: int


class Said(Struct, tag=True):
    text: str
    fatal: bool


class Forgotten(Struct, tag=True):
    """The worker heard nothing for too long, and dropped the job."""


News = Wanted | Made | Said | Forgotten | None
