"""What this machine and its workers say to each other."""

from msgspec import Struct

from sketchbook.engine.library import Key
from sketchbook.engine.plan import Plan
from sketchbook.export.crop import Crop

PIECE_PIXELS = 1 << 26
PIECE_SECONDS = 2
FOLDER, SHEET = ".zip", ".cell"


class Job(Struct):
    """With its files, this decides every byte of every piece."""

    plan: Plan
    size: tuple[int, int]
    take_version: int
    smooth: bool
    quick: bool
    device: str
    start: int
    count: int
    ending: str
    """A piece's: a video's own, `FOLDER` or `SHEET`."""
    quality: str = "good"
    codec: str | None = None
    recipe: str = ""
    transparent: bool = False
    seeds: tuple[int, int] = (0, 0)
    crop: Crop | None = None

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


class Manifest(Struct):
    """All that a worker gets besides the job and the files' contents."""

    blobs: list[tuple[Key, str]]
    lacking: list[tuple[Key, str]]
    """The files that were looked for and are not there, each with the message."""
    is_whole: bool
    """Whether the sketches ask for no others."""
    homes: dict[str, str]
    """What messages call each sketch's file."""
    script: bytes
    """A line of JSON for each tick's events."""
    checksums: dict[int, str]
    rewinds: dict[int, int]


class Result(Struct):
    """What a task gives back."""

    content: bytes = b""
    warnings: list[str] = []
    error: str = ""
    needs_files: bool = False
    """The sketch asked for a file that the manifest does not mention. It does not say which."""
