"""A plain py5 sketch as a sketch of ours."""

import ast
import math
import shutil
import weakref
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NoReturn

import numpy as np

from sketchbook import compute, params
from sketchbook import events as ev
from sketchbook.canvas import Canvas
from sketchbook.canvas.fitting import show_whole
from sketchbook.discovery.loader import SketchError
from sketchbook.discovery.plain import process
from sketchbook.discovery.plain.folder import SideFiles
from sketchbook.discovery.plain.messages import CODED, Draw, Edit, Open, Shape, Size
from sketchbook.discovery.plain.source import ARROWS, Py5Source
from sketchbook.params import Knob
from sketchbook.sketch import Pointer, Sketch, Tick, World, action

MOST_WAITING = 256
MEMORY_CHECK_TICKS = 30


class Running:
    """A sketch in its process. One with the same identity is carried over an edit."""

    _all: ClassVar[weakref.WeakSet["Running"]] = weakref.WeakSet()

    def __init__(
        self, question: Open, files: SideFiles, identity: object, copies: bool, scratch: Path | None
    ) -> None:
        """If it `copies`, it plays in a copy of its folder, within `scratch`."""
        self._question, self._side_files = question, files
        self._copies, self._scratch, self._loss = copies, scratch, ""
        self._key, self.files = identity, question.files
        self._process: process.Py5Process | None = None
        self.shape = Shape((1, 1), 1)

    def _identity(self) -> object:
        """What `engine.state` compares in place of the process."""
        return self._key

    def __reduce__(self) -> NoReturn:
        raise TypeError("A snapshot cannot hold Java's state.")

    @property
    def is_an_edit(self) -> bool:
        """Of one that plays, whose process will be kept."""
        return any(each._key == self._key and each.files != self.files for each in list(self._all))

    def start(self) -> None:
        if self._process:
            return
        self._process, question = process.take(self._side_files.jars), self._question
        if self._copies:
            scratch, folder = self._side_files.copied(self._scratch)
            weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
            question = question._replace(folder=folder)
        weakref.finalize(self, process.give_back, self._process).atexit = False
        self.shape = self.ask(question)
        self._all.add(self)

    def ask(self, question: Open | Edit | Draw, line: int = 1) -> Any:
        assert self._process
        try:
            if isinstance(question, Draw) and question.tick.index % MEMORY_CHECK_TICKS == 0:
                self._process.check_memory()
            reply = self._process.ask(question)
        except process.ProcessLost as error:
            self._loss = self._loss or f"{self._question.path}:{line}: {error}"
            raise SketchError(self._loss) from None
        if reply.error:
            raise SketchError(reply.error)
        return reply.value

    @property
    def pixels(self) -> np.ndarray:
        assert self._process
        cols, rows = (side * self.shape.density for side in self.shape.size)
        frame = self._process.frame.view(4 * cols * rows)
        return np.frombuffer(frame, np.uint32).reshape(rows, cols)


class PlainSketch(Sketch):
    """Its `draw` runs in ours, so a slow one loses frames as it would in py5."""

    source: ClassVar[Py5Source]
    _host: Any

    def setup(self, world: World) -> None:
        self.running = self._running(world, only_measure=False)
        self.input: list[ev.Move | ev.Wheel | ev.Key] = []
        self.pointer = _move(world.centre, False)
        self.pressed: list[str] = []
        """By actions, in this tick."""
        self.typed: set[str] = set()
        """In the last tick."""
        no_rng: Any = None
        self.tick = Tick(0, 0.0, 0.0, no_rng, Pointer(world.centre, world.centre), world.size)
        if not self.running.is_an_edit:
            self.running.start()
            if not (self.running.shape.loops or self.source.knobs):
                self._draw()  # A still may take long, and `setup` runs beside the show.

    def own_size(self, world: World) -> Size:
        (running := self._running(world, only_measure=True)).start()
        return running.shape.size

    def _running(self, world: World, only_measure: bool) -> Running:
        source, host = self.source, self._host
        files = SideFiles(source, world.file, host.side_files)
        read = {name: host.read(name) for name in source.knobs_read_at_the_start}
        values = {name: host.knobs[name].default for name in source.knobs} | read
        seed = int(world.rng.integers(1 << 31))
        question = Open(
            source.path, source.kind, source.files, source.path.parent, values, seed,
            host.plan_size, None if source.counts_pixels else host.size, only_measure,
        )  # fmt: skip
        identity = source.path, source.setup_text, read, files.assets, seed, question.sharp_at
        copies = only_measure or not host.library.saves_files
        return Running(question, files, identity, copies, host.library.scratch)

    def step(self, tick: Tick) -> None:
        pointer = tick.pointer
        if pointer.pressed:
            self._point(_move(pointer.previous, False))
            self._point(_move(pointer.previous, True, pointer.button))
        self._point(_move(pointer.xy, pointer.down, pointer.button if pointer.down else 0))
        self.input += [*tick.keys, *([ev.Wheel(pointer.wheel)] if pointer.wheel else ())]
        del self.input[:-MOST_WAITING]
        # The window sends a key, and then fires its action, perhaps a tick later.
        typed = {_name_of(key) for key in tick.keys if key.down}
        for name in (name for name in self.pressed if name.lower() not in typed | self.typed):
            key, code = (CODED, ARROWS[name]) if name in ARROWS else (name, ord(name.upper()[0]))
            self.input += [ev.Key(key, code, True), ev.Key(key, code, False)]
        self.pressed, self.typed = [], typed
        hits = (*self.tick.hits, *tick.hits)[-MOST_WAITING:]  # Those of frames that were left out.
        self.tick = replace(tick, hits=hits, rng=self.tick.rng)

    def _point(self, move: ev.Move) -> None:
        if move != self.pointer:
            self.pointer = move
            self.input.append(move)

    def draw(self, canvas: Canvas) -> None:
        if not self._draw():
            canvas.caption(f"{self.source.path.name} has ended. Restart to play it again.")
        show_whole(canvas, compute.array(self.running.pixels, np.uint32))

    def _draw(self) -> bool:
        running, source = self.running, self.source
        running.start()
        values = {name: self._host.values.current[name] for name in source.knobs}
        if running.files != source.files:
            running.files = source.files
            running.ask(Edit(source.files, values))
        (width, height), (across, _) = running.shape.size, self.tick.size
        scale = max(width / across, height)

        def placed(move: ev.Move) -> ev.Move:
            x, y = (move.x - across / 2) * scale + width / 2, (move.y - 0.5) * scale + height / 2
            return ev.Move(math.floor(x), math.floor(y), move.down, move.button)

        given = [placed(each) if isinstance(each, ev.Move) else each for each in self.input]
        question = Draw(self.tick, given, values)
        self.input, self.tick = [], replace(self.tick, hits=())
        return running.ask(question, source.line_of("draw"))


def sketch_class(source: Py5Source) -> tuple[type[PlainSketch], dict[str, Knob]]:
    """And the knobs that it declares, for which only those lines and plain constants are run."""
    names: dict[str, Any] = {"sb": params, "sketchbook": params, "__source__": ""}
    for statement in source.main.body:
        if statement in source.knobs.values():
            exec(compile(ast.Module([statement], []), source.path, "exec"), names)
        elif isinstance(statement, ast.Assign):
            with suppress(ValueError, TypeError):
                ast.literal_eval(statement.value)
                exec(compile(ast.Module([statement], []), source.path, "exec"), names)
    knobs: dict[str, Knob] = {name: names[name] for name in source.knobs}
    members = {f"key_{_word(key)}": _key_action(key) for key in source.keys}
    return type(source.path.stem, (PlainSketch,), {"source": source, **members}), knobs


def _move(xy: np.ndarray, down: bool, button: int = 0) -> ev.Move:
    return ev.Move(float(xy[0]), float(xy[1]), down, button)


def _word(key: str) -> str:
    if key in ARROWS or key == " ":
        return "space" if key == " " else key.lower()
    return key if key.isascii() and key.isalnum() else str(ord(key))


def _key_action(key: str) -> Any:
    """It makes the key the sketch's own, so the window does not act on it too."""

    def method(sketch: PlainSketch) -> None:
        sketch.pressed.append(key)

    method.__doc__ = f"Press {'space' if key == ' ' else key}"
    return action(key="space" if key == " " else key.lower())(method)


def _name_of(key: ev.Key) -> str:
    arrows = (name for name, code in ARROWS.items() if (CODED, code) == (key.key, key.code))
    return next(arrows, key.key).lower()
