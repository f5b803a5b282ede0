"""Makes a video, a folder of frames or a contact sheet's cells on a cluster."""

import logging
import signal
import time
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import count as counting
from pathlib import Path
from typing import Any

import numpy as np

from sketchbook import compute, sinks
from sketchbook.controls.soundfile import SoundFile
from sketchbook.errors import SketchbookError
from sketchbook.export.exporter import Exporter, ProgressBar
from sketchbook.export.interrupts import on_signals
from sketchbook.export.player import Player
from sketchbook.export.stats import Stats
from sketchbook.export.timeline import Timeline
from sketchbook.farm.cluster import connected
from sketchbook.farm.dispatch import Dispatcher
from sketchbook.farm.job import FOLDER, SHEET, Job
from sketchbook.farm.job_files import JobFiles
from sketchbook.farm.pieces import PieceStore
from sketchbook.ports import Frame, Output
from sketchbook.sinks.checked import explained
from sketchbook.sinks.files import whole_file
from sketchbook.sinks.join import join
from sketchbook.sinks.metadata import FRAME_NAME
from sketchbook.sinks.video import MUXERS

log = logging.getLogger(__name__)


@dataclass
class FarmExporter(Exporter):
    """Has workers make the output in pieces, and joins them here."""

    address: str = "local"
    local_workers: int | None = None

    def _make_frames(self, player: Player, output: Output, loop: bool, stats: Stats) -> None:
        ending, audio = Path(output.target).suffix.lower(), self.audio
        is_folder = sinks.is_folder(output.target)
        if "://" in output.target or not (is_folder or ending in MUXERS):
            raise SketchbookError(
                f"A cluster cannot make {output.target!r} in pieces. Write to {', '.join(MUXERS)}"
                " or a folder/, or leave out --cluster."
            )
        if sink := sinks.sketchbook_open_sink(output):  # Be refused now, not after the work.
            sink.close()
        job = self._job(
            self.timeline,
            FOLDER if is_folder else ending,
            quality=output.quality,
            codec=output.codec,
            recipe=output.recipe if is_folder else "",
        )
        with ExitStack() as leaving:
            sound = leaving.enter_context(closing(SoundFile(audio))) if audio else None
            pieces = leaving.enter_context(self._made(job, self.timeline, self.count, stats))
            if is_folder:
                _unpack(pieces, Path(output.target))
            else:
                begins = float(self.start / output.fps)
                seconds = sound and (sound.read(begins + s, begins + s + 1) for s in counting())
                join(pieces, output, seconds or None)

    @contextmanager
    def _make_cells(
        self, timeline: Timeline, seeds: range, stats: Stats
    ) -> Iterator[Iterator[Frame]]:
        job = self._job(timeline, SHEET, seeds=(seeds.start, seeds.stop))
        with self._made(job, timeline, len(seeds), stats) as pieces:
            yield (np.fromfile(path, np.uint32).reshape(timeline.size[::-1]) for path in pieces)

    def _job(self, timeline: Timeline, ending: str, **more: Any) -> Job:
        return Job(
            plan=timeline.plan,
            size=timeline.size,
            take_version=timeline.take_version,
            smooth=timeline.smooth,
            quick=timeline.quick,
            device=compute.device(),
            start=self.start,
            count=self.count,
            ending=ending,
            transparent=timeline.transparent,
            crop=timeline.crop,
            **more,
        )

    @contextmanager
    def _made(self, job: Job, timeline: Timeline, total: int, stats: Stats) -> Iterator[list[Path]]:
        """The pieces in order. They are removed once they have been used."""

        def advance(frames: int) -> None:
            bar.step(frames)
            for _ in range(frames):
                stats.mark()

        on_signals(signal.default_int_handler)
        pieces, done, began = PieceStore(self.output.target), False, time.perf_counter()
        try:
            with (
                ProgressBar(total) as bar,
                connected(self.address, self.local_workers) as client,
                explained(str(pieces.root)),
            ):
                files = JobFiles(job, timeline)
                pieces.open(job, files)
                Dispatcher(client, job, files, pieces, advance).run()
            with explained(self.output.target):
                yield [pieces.path(piece) for piece in job.pieces]
            done, stats.extra["fps"] = True, total / (time.perf_counter() - began)
        finally:
            pieces.close(done)
            if not done and pieces.root.exists():
                log.info("Finished pieces are kept in %s. The same command resumes.", pieces.root)


def _unpack(pieces: list[Path], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for stale in [path for path in folder.iterdir() if FRAME_NAME.fullmatch(path.name)]:
        stale.unlink()
    for piece in pieces:
        with zipfile.ZipFile(piece) as bundle:
            for name in filter(FRAME_NAME.fullmatch, bundle.namelist()):
                with whole_file(folder / name, overwrite=True) as file:
                    file.write(bundle.read(name))
