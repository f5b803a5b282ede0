"""The stills, recordings and clips of one show, as the desk lists them."""

import threading
from pathlib import Path

from sketchbook.ports import MadeFile


class MadeFiles:
    """Any thread may use it. A file keeps its place in the list."""

    def __init__(self) -> None:
        self.listed: tuple[MadeFile, ...] = ()
        self._lock = threading.Lock()

    def note(
        self, target: str, status: str, share: float | None = None, is_ready: bool = False
    ) -> None:
        new = MadeFile(path := Path(target).absolute(), status, share, is_ready and path.is_file())
        with self._lock:
            self.listed = tuple(({file.path: file for file in self.listed} | {path: new}).values())
