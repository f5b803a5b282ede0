"""What the engine needs of whatever holds a show's files."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sketchbook.discovery import loader

Key = tuple[str, int, str]
"""A file's sketch, revision and name. The empty name is the sketch itself, a name that starts with
`@` was typed by the user, and any other lies beside the sketch."""


class Library(ABC):
    """Gives the same content for a key for as long as the show lasts."""

    saves_files = False
    """Whether a plain py5 sketch plays in its own folder. In a trial or a replay, it has a copy."""
    scratch: Path | None = None
    """Where such copies go, if a folder outlives this process and is then removed."""

    @abstractmethod
    def home(self, sketch: str) -> Path:
        """What messages call the sketch's file."""

    @abstractmethod
    def path(self, sketch: str, revision: int, name: str) -> Path:
        """Where a sketch can open a file."""

    @abstractmethod
    def content(self, sketch: str, revision: int, name: str) -> bytes: ...

    @abstractmethod
    def names_in(self, sketch: str, revision: int, folder: str) -> list[str]:
        """Of every file under a folder beside the sketch."""

    def key_of(self, path: Path) -> Key | None:
        """For a path that it gave out, and that another process would not."""
        return None

    def explain(self, text: str) -> str:
        """A message, with files called what the user calls them."""
        return text

    def load(self, sketch: str, revision: int = 0, seed: Sequence[int] = (0,)) -> loader.Code:
        return loader.load(self.home(sketch), partial(self.content, sketch, revision), seed)
