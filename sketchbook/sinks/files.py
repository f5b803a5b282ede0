"""Creating files without harming what is already there."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


class GrowingFile:
    """A file that has its name while it is written, so that a crash leaves it there to play."""

    def __init__(self, target: str, overwrite: bool) -> None:
        self._path = Path(target)
        _prepare(self._path)
        self._inherited = False
        self.begun = False
        try:
            self.file = self._path.open("xb", buffering=0)
        except FileExistsError:
            if not overwrite:
                raise
            self.file = self._path.open("r+b", buffering=0)
            self._inherited = True

    def begin(self) -> None:
        """Call with the first frame in hand. Until then an older file is left as it was."""
        if os.fstat(self.file.fileno()).st_size:
            self.file.truncate(0)
        self.begun = True

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:  # a nearly full disk takes only a part
            rest = rest[self.file.write(rest) :]

    def close(self) -> None:
        self.file.close()
        if not self.begun and not self._inherited:
            self._path.unlink(missing_ok=True)


@contextmanager
def whole_file(path: Path, overwrite: bool) -> Iterator[BinaryIO]:
    """A file that gets its name only once it is complete."""
    with draft_in(path.parent) as draft:
        with draft.open("wb") as file:
            yield file
        if not overwrite:
            try:
                os.link(draft, path)  # unlike a rename, this refuses a name that is taken
                return
            except FileExistsError:
                raise
            except OSError:  # exFAT drives have no links
                path.touch(exist_ok=False)
        draft.replace(path)


def check_free(path: Path, overwrite: bool) -> None:
    """Fail now, and not at the end, if `whole_file` would."""
    _prepare(path)
    if path.exists() or path.is_symlink():
        if not overwrite:
            raise FileExistsError(path)
        path.open("r+b").close()
    with draft_in(path.parent):
        pass


def _prepare(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise NotADirectoryError(errno.ENOTDIR, f"{error.filename} is not a folder") from error
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "it is a folder")


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    # Not tempfile, whose files only their owner can read.
    draft = folder / f".sketchbook-{secrets.token_hex(8)}.part"
    draft.touch(exist_ok=False)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
