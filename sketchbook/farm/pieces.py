"""The folder beside an output in which a job's finished pieces are kept."""

import hashlib
import re
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from sketchbook.farm.job import Job
from sketchbook.farm.job_files import JobFiles
from sketchbook.sinks.files import whole_file
from sketchbook.version import source_digest


class PieceStore:
    """`OUT.pieces/DIGEST/`. The digest covers the job and the files that are known at its start.

    Files that a sketch opens later are listed in the folder, and checked when the job resumes.
    """

    def __init__(self, target: str) -> None:
        self.root = Path(f"{Path(target).resolve()}.pieces")

    def open(self, job: Job, files: JobFiles) -> None:
        decisive = msgspec.json.encode([source_digest(), job, _listing(files), files.script])
        self._folder = self.root / hashlib.sha256(decisive).hexdigest()[:16]
        self._ending = job.ending
        if (listed := self._folder / "files.json").exists():
            files.find_the_rest()
            if listed.read_bytes() != _listing(files):
                shutil.rmtree(self._folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        if files.is_whole and not job.take_version:
            self.list_files(files)

    def list_files(self, files: JobFiles) -> None:
        with whole_file(self._folder / "files.json", overwrite=True) as file:
            file.write(_listing(files))

    def path(self, piece: int) -> Path:
        return self._folder / f"{piece:08d}{self._ending}"

    def add(self, piece: int, content: bytes) -> None:
        with whole_file(self.path(piece), overwrite=True) as file:
            file.write(content)

    def close(self, done: bool) -> None:
        """A finished output also takes with it the pieces of earlier attempts."""
        with suppress(OSError):
            for folder in self.root.iterdir():
                if re.fullmatch("[0-9a-f]{16}", folder.name) and (
                    done or not any(folder.glob("[0-9]*"))
                ):
                    shutil.rmtree(folder)
            self.root.rmdir()


def _listing(files: JobFiles) -> bytes:
    return msgspec.json.encode(sorted(files.blobs.items()))
