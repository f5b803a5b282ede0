"""The task that a Dask worker runs: it makes one piece.

Its result depends only on its arguments. The worker keeps the player from one piece to the next, so
that it need not simulate the show again from the start.
"""

import shutil
import tempfile
import threading
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from sketchbook import compute, processes
from sketchbook.errors import SketchbookError
from sketchbook.events import Event
from sketchbook.export import montage
from sketchbook.export.player import Player
from sketchbook.export.timeline import Timeline
from sketchbook.farm.job import FOLDER, SHEET, Job, Manifest, Result
from sketchbook.ports import Output
from sketchbook.sinks import sketchbook_open_sink
from sketchbook.storage.library import ListedLibrary
from sketchbook.version import source_digest
from sketchbook.window.pen import pen

VERSION = source_digest()
"""Taken now, as the files may be upgraded under a worker that goes on running the old ones."""
FORGET_SECONDS = 60

_makers: dict[str, "PieceMaker"] = {}
_turn = threading.Lock()
"""The device is the whole process's, so jobs that share a worker take turns."""


def make_piece(
    name: str, piece: int, threads: int, order: bytes, contents: dict[str, bytes]
) -> bytes:
    """`order` is the job and its manifest, which `name` stands for. Gives an encoded `Result`."""
    with _turn:
        try:
            if name not in _makers:
                job, manifest = msgspec.msgpack.decode(order, type=tuple[Job, Manifest])
                _makers[name] = PieceMaker(name, job, manifest, contents)
            result = _makers[name].make(piece, threads)
        except OSError as error:
            result = Result(error=f"Cannot use {error.filename}: {error.strerror}.")
    return msgspec.msgpack.encode(result)


def forget(name: str) -> None:
    with _turn:
        if maker := _makers.pop(name, None):
            maker.close()


class _Unlisted(KeyboardInterrupt):
    """The engine lets an interrupt through, even out of a sketch."""


class _JobLibrary(ListedLibrary):
    """The files that came with a job."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        super().__init__([folder], dict(manifest.blobs))
        self._manifest, self._lacking = manifest, dict(manifest.lacking)

    def home(self, sketch: str) -> Path:
        return Path(self._manifest.homes.get(sketch) or super().home(sketch))

    def stored_at(self, sketch: str, revision: int, name: str) -> Path:
        if (key := (sketch, revision, name)) in self._lacking:
            raise SketchbookError(self._lacking[key])
        if key not in self.blobs and not self._manifest.is_whole:
            raise _Unlisted
        return super().stored_at(*key)


class PieceMaker:
    """One job on one worker. It is dropped, with its files, when no piece has been asked for lately."""

    def __init__(self, name: str, job: Job, manifest: Manifest, contents: dict[str, bytes]) -> None:
        self._name, self._job, self._manifest = name, job, manifest
        self._scratch = tempfile.TemporaryDirectory(prefix="sketchbook-farm-")
        self._folder = Path(self._scratch.name)
        for blob, content in contents.items():
            (self._folder / blob).write_bytes(content)
        self._timeline = Timeline(
            job.plan,
            _JobLibrary(self._folder, manifest),
            job.size,
            self._script,
            pen,
            take_version=job.take_version,
            smooth=job.smooth,
            quick=job.quick,
            transparent=job.transparent,
            crop=job.crop,
            checksums=manifest.checksums,
            rewinds=manifest.rewinds,
        )
        self._player: Player | None = None
        self._warnings: list[str] = []
        self._idle = threading.Timer(FORGET_SECONDS, forget, [name])
        if job.take_version > 1 and not processes.orders_sets_our_way():
            self._warnings.append(
                "A worker orders sets of strings in another way than the show did. If a sketch loops"
                f" over one, start it with PYTHONHASHSEED={processes.ENVIRONMENT['PYTHONHASHSEED']}."
            )

    def make(self, piece: int, threads: int) -> Result:
        self._idle.cancel()
        path = self._folder / f"piece{self._job.ending}"
        try:
            compute.use(self._job.device, threads)
            self._write(piece, path)
            return Result(path.read_bytes(), self._warnings)
        except _Unlisted:
            return Result(needs_files=True)
        except SketchbookError as error:
            return Result(error=self._timeline.library.explain(str(error)))
        finally:
            self._idle = threading.Timer(FORGET_SECONDS, forget, [self._name])
            self._idle.daemon = True
            self._idle.start()

    def close(self) -> None:
        self._idle.cancel()
        self._scratch.cleanup()

    def _write(self, piece: int, path: Path) -> None:
        job = self._job
        if job.ending == SHEET:
            cell = montage.last_frame(self._timeline, piece, job.start + job.count, lambda: None)
            cell.tofile(path)
            return
        first, is_folder = job.start + piece, job.ending == FOLDER
        player, self._player = self._player, None  # One that fails is of no use to the next piece.
        if not player or player.stage.index > first:
            del player  # Not two at once in memory.
            player = Player(self._timeline, self._warnings.append)
        folder = self._folder / "frames"
        target = f"{folder}/" if is_folder else str(path)
        sink = sketchbook_open_sink(
            Output(
                target,
                self._timeline.output_size,
                job.plan.fps,
                True,
                job.quality,
                job.codec,
                recipe=job.recipe,
                transparent=job.transparent,
            )
        )
        assert sink
        with closing(sink):
            # Always from the clip's own start, which is where a quick run-up is counted from.
            frames = player.frames(job.start, piece + job.length(piece), leave_out=piece)
            for index, frame in enumerate(frames, piece if is_folder else 0):
                sink.write(frame, index)
        self._player = player
        if is_folder:
            with zipfile.ZipFile(path, "w") as bundle:
                for picture in folder.iterdir():
                    bundle.write(picture, picture.name)
            shutil.rmtree(folder)

    def _script(self) -> Iterator[list[Event]]:
        return map(msgspec.json.Decoder(list[Event]).decode, self._manifest.script.split(b"\n"))
