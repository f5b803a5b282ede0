"""Makes a video, a folder of frames or a contact sheet's cells on a cluster."""

import logging
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import count as counting
from pathlib import Path
from typing import Any

import numpy as np

from sketchbook import compute, sinks
from sketchbook.controls.soundfile import SoundFile
from sketchbook.errors import SketchbookError
from sketchbook.farm.cluster import connected
from sketchbook.farm.crew import Crew
from sketchbook.farm.job import FOLDER, SHEET, Job
from sketchbook.farm.yard import Yard
from sketchbook.perform.reel import Reel
from sketchbook.ports import Frame, Output
from sketchbook.sinks.checked import explained
from sketchbook.sinks.files import whole_file
from sketchbook.sinks.join import join
from sketchbook.sinks.recipe import FRAME_NAME
from sketchbook.sinks.video import MUXERS

log = logging.getLogger(__name__)


@dataclass
class Farm:
    address: str
    local_workers: int | None
    reel: Reel
    output: Output
    start: int
    count: int
    advance: Callable[[int], None]

    def film(self, audio: str) -> None:
        output, ending = self.output, Path(self.output.target).suffix.lower()
        is_folder = sinks.is_folder(output.target)
        if "://" in output.target or not (is_folder or ending in MUXERS):
            raise SketchbookError(
                f"A cluster cannot make {output.target!r} in pieces. Write to {', '.join(MUXERS)}"
                " or a folder/, or leave out --cluster."
            )
        if sink := sinks.sketchbook_open_sink(output):  # Be refused now, not after the work.
            sink.close()
        job = self._job(
            FOLDER if is_folder else ending,
            quality=output.quality,
            codec=output.codec,
            recipe=output.recipe * is_folder,
        )
        with ExitStack() as leaving:
            sound = leaving.enter_context(closing(SoundFile(audio))) if audio else None
            pieces = leaving.enter_context(self._made(job))
            if is_folder:
                _unpack(pieces, Path(output.target))
            else:
                begins = float(self.start / output.fps)
                seconds = sound and (sound.read(begins + s, begins + s + 1) for s in counting())
                join(pieces, output, seconds or None)

    @contextmanager
    def cells(self, seeds: range) -> Iterator[Iterator[Frame]]:
        with self._made(self._job(SHEET, seeds=(seeds.start, seeds.stop))) as pieces:
            yield (np.fromfile(path, np.uint32).reshape(self.reel.size[::-1]) for path in pieces)

    def _job(self, ending: str, **more: Any) -> Job:
        reel = self.reel
        homes = {sketch: str(home) for sketch, home in reel.library.homes.items()}
        return Job(
            reel.plan, reel.size, reel.is_take, reel.smooth, reel.quick, homes, compute.device(),
            self.start, self.count, ending, **more,
        )  # fmt: skip

    @contextmanager
    def _made(self, job: Job) -> Iterator[list[Path]]:
        """The pieces in order. They are removed once they have been used."""
        yard, done = Yard(self.output.target, job, self.reel), False
        try:
            with connected(self.address, self.local_workers) as client, explained(str(yard.root)):
                yard.open()
                Crew(client, yard, self.advance).run()
            with explained(self.output.target):
                yield [yard.piece(piece) for piece in job.pieces]
            done = True
        finally:
            yard.close(done)
            if not done and yard.root.exists():
                log.info("Finished pieces are kept in %s. The same command resumes.", yard.root)


def _unpack(pieces: list[Path], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for stale in [path for path in folder.iterdir() if FRAME_NAME.fullmatch(path.name)]:
        stale.unlink()
    for piece in pieces:
        with zipfile.ZipFile(piece) as bundle:
            for name in filter(FRAME_NAME.fullmatch, bundle.namelist()):
                with whole_file(folder / name, overwrite=True) as file:
                    file.write(bundle.read(name))
