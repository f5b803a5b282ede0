"""The sketches and effects that a performer may add to a show, and small pictures of them."""

import threading
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, TimeoutExpired
from typing import Any

from sketchbook import folders, processes
from sketchbook.discovery.catalog import Catalog, is_effect
from sketchbook.ports import Offer
from sketchbook.storage.library import digest, trust_mark

THUMBNAIL_SECONDS = 60


class Offers:
    """Any thread may use it."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._one_at_a_time = catalog, threading.Lock()
        self.listed: dict[str, Offer] = {}
        """As of the last `listing`."""
        self._paths: dict[str, Path] = {}
        self._tried: set[Path] = set()

    def listing(self) -> list[Offer]:
        found = [(path, text) for path, text in self._catalog.listing() if path.suffix != ".toml"]
        self._paths = {path.stem: path for path, _ in found}
        self.listed = {path.stem: Offer(path.stem, text, is_effect(path)) for path, text in found}
        return list(self.listed.values())

    def thumbnail(self, name: str) -> Path | None:
        """The one in `thumbnails/` beside it, or else one that is made, if this user has run its code."""
        if not (sketch := self._paths.get(name)):
            return None
        if (own := sketch.parent / "thumbnails" / f"{name}.jpg").is_file():
            return own
        with suppress(OSError), self._one_at_a_time:
            made = folders.cache("thumbnails") / f"{(code := digest(sketch))}.jpg"
            is_known = (
                trust_mark(code).exists()
                or sketch in self._catalog.installed
                or sketch.suffix != ".py"
            )
            if is_known and not made.exists() and made not in self._tried:
                self._tried.add(made)
                _make(sketch, made)
            return made if made.exists() else None
        return None


def _make(sketch: Path, picture: Path) -> None:
    streams: Any = {"stdin": PIPE, "stdout": DEVNULL, "stderr": DEVNULL}
    with processes.start(
        "sketchbook.app.thumbnail_main", str(sketch), str(picture), **streams
    ) as child:
        processes.lower_priority(child.pid)
        with suppress(TimeoutExpired):
            child.wait(THUMBNAIL_SECONDS)
        child.kill()
