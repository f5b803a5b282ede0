"""The files that a farm job's workers get. Only this machine decides which those are."""

import hashlib
import itertools
from contextlib import suppress
from dataclasses import replace

import msgspec

from sketchbook.engine.builder import LayerBuilder
from sketchbook.engine.library import Key
from sketchbook.errors import SketchbookError
from sketchbook.export.player import Player
from sketchbook.export.timeline import Timeline
from sketchbook.farm.job import Job, Manifest
from sketchbook.storage.library import DiskLibrary, ListedLibrary


class JobFiles:
    """A take lists its files. A render's are those that its sketches ask for here.

    Each is read once, so a sketch can be edited while its job runs.
    """

    def __init__(self, job: Job, timeline: Timeline) -> None:
        assert isinstance(timeline.library, DiskLibrary)
        self._job, self._timeline, self._library = job, timeline, timeline.library
        ticks = itertools.islice(timeline.script(), job.start + job.count)
        self.script = b"\n".join(map(msgspec.json.encode, ticks))
        self.blobs: dict[Key, str] = {}
        self.contents: dict[str, bytes] = {}
        self.is_whole = isinstance(self._library, ListedLibrary)
        if isinstance(self._library, ListedLibrary):
            self._read(list(self._library.blobs))
            return
        builder = LayerBuilder(job.plan, self._library, (16, 16))
        for need in (n for scene in job.plan.show.all_scenes[1:] for n in builder.for_scene(scene)):
            with suppress(SketchbookError):  # It will be reported if that scene plays.
                builder.build(need).release()
        self._read_used()

    def find_the_rest(self) -> None:
        """For a sketch that opens files as it goes: play the whole job here, without painting."""
        job, timeline = self._job, self._timeline
        for seed in range(*job.seeds) or [job.plan.seed]:
            plan = msgspec.structs.replace(job.plan, seed=seed)
            # A worker will meet any error too, after the pieces before it.
            with suppress(SketchbookError):
                player = Player(replace(timeline, plan=plan), lambda text: None)
                for _ in player.frames(job.start + job.count, 0):
                    pass
        self.is_whole = True
        self._read_used()

    def manifest(self) -> Manifest:
        library, timeline = self._library, self._timeline
        lacking = [
            ((sketch, 0, name), f"There is no file {library.origin(sketch, name)}. Check the path.")
            for sketch, name in library.lacked
        ]
        homes = {sketch: str(home) for sketch, home in library.homes.items()}
        blobs = list(self.blobs.items())
        return Manifest(
            blobs, lacking, self.is_whole, homes, self.script, timeline.checksums, timeline.rewinds
        )

    def _read_used(self) -> None:
        self._read([(sketch, 0, name) for sketch, name in sorted(self._library.used)])

    def _read(self, keys: list[Key]) -> None:
        for key in (key for key in keys if key not in self.blobs):
            content, ending = self._library.content(*key), self._library.path(*key).suffix.lower()
            self.blobs[key] = blob = hashlib.sha256(content).hexdigest() + ending
            self.contents[blob] = content
