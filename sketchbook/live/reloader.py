"""Watches a show's files, and lets a save through once it has passed its trial."""

import itertools
import math
import threading
import time
import unicodedata
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from sketchbook import events as ev
from sketchbook.engine.plan import LayerPlan, Scene, Show, ShowRequest
from sketchbook.engine.view import StageView
from sketchbook.errors import Problem, SketchbookError
from sketchbook.live.process import EnginePool
from sketchbook.live.supervisor import Supervisor
from sketchbook.live.warmer import Warmer
from sketchbook.runner.messages import Folders, Trial
from sketchbook.storage.compose import show_file
from sketchbook.storage.library import StoredLibrary, digest, is_code

SHOW = ""
"""Stands for the show file, among the sketches."""
SECOND_WRITE_SECONDS = 0.15
MENTIONED_SECONDS = 0.12
OVERTAKEN_SECONDS = 3
"""A trial that has taken this long gives way to a newer save."""


class Addition(NamedTuple):
    scene: str
    wish: ev.Arrange


class _Overtaken(Exception):
    pass


class Reloader:
    """Tries one save at a time, in the standby process. Those that pass wait in `passed`."""

    supervisor: Supervisor
    """Only its plan, device, view and cost are read."""

    def __init__(
        self, pool: EnginePool, library: StoredLibrary, places: Folders, request: ShowRequest
    ) -> None:
        self.passed: deque[ev.Reload | Show | Addition] = deque()
        """A show is the whole of the edited file's."""
        self._doing = ""
        """For the performer, while a save is slow to pass."""
        self.report: Callable[[str], None] = print
        self._pool, self._library, self._request = pool, library, request
        self._folders = places._replace(work=places.work.with_name("trial"))
        self._worker = ThreadPoolExecutor(1, "trials")
        self._waiting: set[str] = set()
        self._revisions = itertools.count(1)
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="watcher", daemon=True)
        self._warmer = Warmer(pool, library, places, self._worker, lambda: bool(self._waiting))
        self._warmer.head_start(request.sketches)

    @property
    def show_file(self) -> Path | None:
        return show_file(self._request, self._library)

    def start(self) -> None:
        if path := self.show_file:
            self._library.asked[path] = {SHOW}
        self._watcher.start()
        whole_show = self._trial(self.supervisor.view.outline.show.scenes)
        self._warmer.start(lambda: self.supervisor.view, whole_show)

    def close(self) -> None:
        self._done.set()
        self._warmer.close()
        self._worker.shutdown(wait=False, cancel_futures=True)
        if self._watcher.is_alive():
            self._watcher.join()
        self._write_back()

    def _write_back(self) -> None:
        try:
            self._library.write_back()
        except SketchbookError as error:
            self.report(str(error))

    @property
    def busy_with(self) -> str:
        """For the window. In a show's first seconds, a save waits for the compiler to start."""
        return self._doing or ("Starting the compiler…" if self._waiting else "")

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
                    self._write_back()
                    changed = {_loosely(path) for _, path in changes}
                    asked = list(self._library.asked.items()) if changes else ()
                    touched = {
                        sketch
                        for path, sketches in asked
                        if _loosely(path) in changed
                        for sketch in {*sketches}
                        if not self._library.wrote(sketch, path)
                    }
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
            if event := self._edited_show() if sketch == SHOW else self._edited_sketch(sketch):
                self.passed.append(event)
            else:
                self.report(Problem("", sketch))
        except _Overtaken:
            return
        except SketchbookError as error:
            # It may be half a file, from an editor that saves in two writes.
            time.sleep(SECOND_WRITE_SECONDS)
            if sketch not in self._waiting and not self._done.is_set():
                self.report(Problem(error, sketch))

    def _edited_sketch(self, sketch: str) -> ev.Reload | None:
        library, view = self._library, self.supervisor.view
        playing, revision = view.outline.revision(sketch), next(self._revisions)
        blobs = list(library.blobs.items())
        before = {key[2]: blob for key, blob in blobs if key[:2] == (sketch, playing)}
        for name in before:
            with suppress(SketchbookError):  # The edit may no longer need it.
                library.blob(sketch, revision, name)
        is_same = all(library.blobs.get((sketch, revision, n)) == b for n, b in before.items())
        is_failing = any(layer.plan.sketch == sketch for layer in view.failing())
        if is_same and not is_failing:
            return None
        plans, show = _with_connected(view, sketch), view.outline.show
        own, masters = ([p for p in plans if (p.on == ev.MASTER) == m] for m in (False, True))
        planned = (s for s in show.scenes if any(plan.sketch == sketch for plan in s.layers))
        scene = Scene("", own) if own else next(planned, Scene("", [LayerPlan("", sketch)]))
        trial = self._trial([scene], {sketch: revision})
        plan = replace(trial.plan, show=replace(trial.plan.show, effects=masters))
        self._ask(trial._replace(plan=plan), sketch)
        return ev.Reload(sketch, revision)

    def _edited_show(self) -> Show:
        playing = self.supervisor.view.outline.show
        return self._ask(self._trial(playing.scenes)._replace(request=self._request), SHOW)

    def try_adding(self, addition: Addition, show: Show) -> None:
        """`show` has the new layer or effect."""

        def attempt() -> None:
            scenes, sketch = (
                [x for x in show.scenes if x.name == addition.scene],
                addition.wish.what,
            )
            trial = self._trial(scenes)
            plan = replace(trial.plan, show=replace(show, scenes=scenes))
            try:
                self._ask(trial._replace(plan=plan), sketch)
                self.passed.append(addition)
            except SketchbookError as error:
                self.report(Problem(error, sketch))

        self._worker.submit(attempt)

    def _trial(self, scenes: list[Scene], trying: dict[str, int] | None = None) -> Trial:
        supervisor = self.supervisor
        revisions = {sketch: past[-1] for sketch, past in supervisor.view.outline.history.items()}
        return Trial(
            self._folders,
            replace(supervisor.plan, show=replace(supervisor.view.outline.show, scenes=scenes)),
            supervisor.device,
            revisions | (trying or {}),
            patience=20 * supervisor.work_seconds,
        )

    def _ask(self, question: Trial, subject: str) -> Any:
        process = self._pool.take()

        def waiting(seconds: float) -> None:
            if seconds > MENTIONED_SECONDS:
                doing = "Compiling" if process.is_excused else "Trying"
                self._doing = f"{doing} {subject or 'the show'}…"
            if seconds > OVERTAKEN_SECONDS and subject in self._waiting and not process.is_excused:
                process.close()
                raise _Overtaken

        try:
            return process.ask(question, self._library, math.inf, waiting, fresh=True)
        finally:
            self._doing = ""
            if process.is_sound:
                self._warmer.take_back(process)


def _with_connected(view: StageView, sketch: str) -> list[LayerPlan]:
    """A sketch's layers, and the sound ones that feed them or are fed by them, however indirectly."""
    plans = [layer.plan for layer in view.outline.layers]
    failing = {layer.plan.name for layer in view.failing()}
    found = {plan.name for plan in plans if plan.sketch == sketch}
    wires = [{plan.name, end.rpartition(".")[0]} for plan in plans for end in plan.inputs.values()]
    for _ in plans:
        found |= {name for wire in wires if wire & found for name in wire} - failing
    # With effects or alpha, how it is compiled depends on the rest of the scene.
    blends = {layer.values.get("blend") for layer in view.layers[1:] if layer.name in found}
    if found and (any(plan.on for plan in plans) or blends & {"over", "multiply"}):
        found |= {plan.name for plan in plans if not plan.on or plan.name not in failing}
    return [
        # Another sketch's `setup` may be failing on its newest values.
        replace(
            o.plan, values=layer.changed() | ({} if o.plan.sketch == sketch else o.reads), maps={}
        )
        for o, layer in zip(view.outline.layers, view.layers, strict=False)
        if o.plan.name in found
    ]


def _loosely(path: Path | str) -> str:
    """macOS reports a name as the disk spells it, which need not be as it was typed."""
    return unicodedata.normalize("NFC", str(path)).casefold()
