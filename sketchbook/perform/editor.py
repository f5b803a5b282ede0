"""Watches a show's files, and lets a save through once it has passed its rehearsal."""

import itertools
import threading
import time
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import xxhash
from msgspec.structs import replace

import sketchbook
from sketchbook import compute, folders
from sketchbook import events as ev
from sketchbook.engine.compose import show_file
from sketchbook.engine.layer import Layer
from sketchbook.engine.library import Snapshots, digest, is_code
from sketchbook.engine.plan import LayerPlan, Request, Scene, Show
from sketchbook.engine.stage import Stage
from sketchbook.errors import SketchbookError
from sketchbook.perform.backstage import Backstage
from sketchbook.perform.jobs import Job, Verdict
from sketchbook.perform.spare import Spare

SHOW = ""
"""Stands for the show file, among the sketches."""
SECOND_WRITE_SECONDS = 0.15


class Editor:
    def __init__(
        self, stage: Stage, library: Snapshots, request: Request, backstage: Backstage,
        send: Callable[[ev.Event], None], fault: Callable[[str], None], spare: Spare,
    ) -> None:  # fmt: skip
        self._stage, self._library, self._request = stage, library, request
        self._backstage, self._send, self._fault = backstage, send, fault
        self._spare, self._warmer = spare, Spare(idle=True)
        self._worker = ThreadPoolExecutor(1, "editor")
        self._waiting: set[str] = set()
        self._revisions = itertools.count(1)
        self._done = threading.Event()
        if path := show_file(request, library):
            library.asked[path] = {SHOW}
        self._watcher = threading.Thread(target=self._watch, name="watcher", daemon=True)

    def start(self) -> None:
        self._watcher.start()
        self._spare.wake()
        threading.Thread(target=self._warm_choices, name="warmer", daemon=True).start()

    def close(self) -> None:
        self._done.set()
        self._worker.shutdown(wait=False, cancel_futures=True)
        self._spare.close()
        self._warmer.close()
        if self._watcher.is_alive():
            self._watcher.join()

    def _watch(self) -> None:
        import watchfiles

        def watched() -> set[Path]:
            # Folders, not files: an editor that saves by renaming replaces the file.
            return {path.parent for path in list(self._library.asked) if path.parent.is_dir()}

        starting = True
        while not self._done.wait(0.01):
            places = watched()
            options: Any = {
                "debounce": 60,
                "step": 15,
                "rust_timeout": 200,
                "yield_on_timeout": True,
            }
            with suppress(OSError):
                for changes in watchfiles.watch(
                    *places, watch_filter=None, recursive=False, stop_event=self._done, **options
                ):
                    changed = {_loosely(path) for _, path in changes}
                    asked = list(self._library.asked.items()) if changes else ()
                    touched = {s for path, who in asked if _loosely(path) in changed for s in who}
                    if starting:
                        touched, starting = touched | self._saved_while_starting(), False
                    for sketch in touched - self._waiting:
                        self._waiting.add(sketch)
                        self._worker.submit(self._consider, sketch)
                    if watched() != places:
                        break

    def _saved_while_starting(self) -> set[str]:
        library, saved = self._library, set()
        for (sketch, _, name), blob in list(library.blobs.items()):
            with suppress(OSError):
                if is_code(name) and not blob.startswith(digest(library.origin(sketch, name))):
                    saved.add(sketch)
        return saved

    def _consider(self, sketch: str) -> None:
        self._waiting.discard(sketch)
        try:
            event = self._edited_show() if sketch == SHOW else self._edited_sketch(sketch)
            if event is None:
                self._fault("")
            elif self._backstage.prepare(event):
                self._send(event)
        except SketchbookError as error:
            # It may be half a file, from an editor that saves in two writes.
            time.sleep(SECOND_WRITE_SECONDS)
            if sketch not in self._waiting and not self._done.is_set():
                self._fault(str(error))
        self._spare.wake()

    def _edited_sketch(self, sketch: str) -> ev.Event | None:
        library, stage = self._library, self._stage
        playing, revision = stage.cast.revision(sketch), next(self._revisions)
        before = {
            key[2]: blob
            for key, blob in list(library.blobs.items())
            if key[:2] == (sketch, playing)
        }
        for name in before:
            with suppress(SketchbookError):  # The edit may no longer need it.
                library.path(sketch, revision, name)
        layers = [
            replace(layer.plan, values=layer.values.changed(), maps={})
            for layer in _with_connected(stage.layers, sketch)
        ]
        failing = any(
            layer.failures or layer.stopped for layer in stage.layers if layer.plan.sketch == sketch
        )
        if not failing and all(
            library.blobs.get((sketch, revision, n)) == blob for n, blob in before.items()
        ):
            return None
        planned = (
            plan for scene in stage.show.scenes for plan in scene.layers if plan.sketch == sketch
        )
        scene = Scene("", layers or [next(planned, LayerPlan("", sketch))])
        self._rehearse(self._job([scene], {sketch: revision}))
        return ev.Reload(sketch, revision)

    def _edited_show(self) -> ev.Event | None:
        show = self._rehearse(self._job(self._stage.show.scenes, request=self._request)).show
        return None if show == self._stage.show else ev.Reshow(msgspec.to_builtins(show))

    def _job(self, scenes: list[Scene], trying: dict[str, int] | None = None, **more: Any) -> Job:
        stage, library = self._stage, self._library
        revisions = stage.cast.revisions() | (trying or {})
        blobs = [
            (key, blob)
            for key, blob in list(library.blobs.items())
            if key[1] == revisions.get(key[0], 0)
        ]
        homes = {sketch: str(library.home(sketch)) for sketch in (*(trying or ()), *library.homes)}
        installed = list(map(str, library.catalog.installed))
        plan = replace(stage.plan, show=Show("", scenes))
        patience = 3 * stage.cast.setup_seconds + 20 * stage.work_seconds
        return Job(
            plan,
            compute.device(),
            str(library.store),
            installed,
            homes,
            revisions,
            blobs,
            patience=patience,
            **more,
        )

    def _rehearse(self, job: Job) -> Verdict:
        verdict = self._spare.judge(job)
        for path, sketches in verdict.asked.items():
            self._library.asked.setdefault(Path(path), set()).update(sketches)
        if verdict.error:
            raise SketchbookError(verdict.error)
        # The show must play the very bytes that were tried, whatever is on the disk by now.
        for key, blob in verdict.blobs:
            self._library.adopt(key, blob)
        return verdict

    def _warm_choices(self) -> None:
        """Once for each version of the show and of sketchbook, in a process that then ends."""
        job = self._job(self._stage.show.scenes, every_choice=True)
        ours = max(path.stat().st_mtime for path in Path(sketchbook.__file__).parent.rglob("*.py"))
        sources = sorted(blob for key, blob in job.blobs if not key[2])
        layers = max(len(scene.layers) for scene in job.plan.show.scenes)
        mark = folders.cache("warm") / xxhash.xxh64_hexdigest(
            repr((sources, ours, layers, job.device, job.plan.size)).encode()
        )
        if not mark.exists() and not self._done.wait(3):
            with suppress(OSError):
                if not self._warmer.judge(job).error:
                    mark.touch()
            self._warmer.close()


def _with_connected(layers: list[Layer], sketch: str) -> list[Layer]:
    """A sketch's layers, and the sound ones that feed them or are fed by them, however indirectly."""
    found = {layer for layer in layers if layer.plan.sketch == sketch}
    wires = [{layer, source} for layer in layers for source, _ in list(layer.sources.values())]
    for _ in layers:
        near = {layer for wire in wires if wire & found for layer in wire}
        found |= {layer for layer in near if not (layer.failures or layer.stopped)}
    return [layer for layer in layers if layer in found]


def _loosely(path: Path | str) -> str:
    """macOS reports a name as the disk spells it, which need not be as it was typed."""
    return unicodedata.normalize("NFC", str(path)).casefold()
