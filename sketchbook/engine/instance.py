"""Sets a sketch up. This depends on its code, the seed and the values it reads, and nothing else,
so it can be done ahead of time on another thread.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.pictures import Picture
from sketchbook.compute import numba_private
from sketchbook.discovery.loader import Code, blame
from sketchbook.engine import state
from sketchbook.engine.library import Library
from sketchbook.engine.plan import Plan
from sketchbook.engine.values import Values, with_mixing
from sketchbook.errors import SketchbookError
from sketchbook.events import Value
from sketchbook.media import reading
from sketchbook.sketch import World


@dataclass(frozen=True)
class InstanceKey:
    """Which instance to build."""

    sketch: str
    revision: int
    twin: int = 0
    """Counts the layers below that play the same sketch. Each gets its own randomness."""
    bottom: bool = True
    is_effect: bool = False


class SketchInstance:
    """One sketch object with its own run of its module. The sketch's parameters talk to it.

    Its code is loaded when it is made; `set_up`, or a snapshot, then gives it its state.
    """

    def __init__(self, key: InstanceKey, library: Library, plan: Plan) -> None:
        self.key, self.library, self._seed = key, library, plan.seed
        self.path, self.plan_size, self.size = library.home(key.sketch), plan.size, plan.size
        self.code: Code = library.load(key.sketch, key.revision, (plan.seed, key.twin))
        self.knobs = (
            dict(self.code.params) if key.is_effect else with_mixing(self.code.params, key.bottom)
        )
        self.values = Values(self.knobs)
        self.reads: dict[str, Value] = {}
        """What `setup` read. The sketch goes on seeing these until it is set up again."""
        self.writes: dict[str, Value] = {}
        self.starts: dict[str, int] = {}
        """A fingerprint of each attribute as `setup` left it."""
        self.may_be_infinite: set[str] = set()
        self.input: Callable[[str], Any] = lambda name: None
        self._size, self._setting_up = np.array(plan.world_size), False
        self._given: set[str] = set()
        with self.blaming():
            cls: Any = self.code.cls
            self.sketch = cls.__new__(cls)
            self.sketch._host = self

    def set_up(self, values: Values, size: tuple[int, int]) -> None:
        self.values, self.size, self._setting_up = values, size, True
        with self.blaming():
            self.seed_kernels(0)
            self.sketch.__init__()
            self.sketch.setup(self._world())
            self._setting_up = False
            for name, value in state.attributes(self.sketch).items():
                self.starts[name] = state.fingerprint(value)
                if not state.is_finite(value):
                    self.may_be_infinite.add(name)
            for value in state.attributes(self.sketch).values():
                if type(value) is Picture:  # Decoded and scaled now, not in the first frame.
                    value.pixels(size)

    def start_process(self) -> None:
        """A plain py5 sketch that looked like an edit has none yet, and Java is slow to start."""
        if self.code.is_plain_py5:
            with self.blaming():
                self.sketch.running.start()

    def own_size(self, values: Values) -> tuple[int, int]:
        """What a plain py5 sketch asks for."""
        self.values = values
        with self.blaming():
            return self.sketch.own_size(self._world())

    def _world(self) -> World:
        rng = np.random.default_rng([self._seed, self.key.twin])
        return World(self._size, rng, self._beside, compute.array)

    def seed_kernels(self, moment: int) -> None:
        """Compiled code draws from generators of its own, one for each thread."""
        if self.code.importer.uses_numba:
            numba_private.seed_this_thread(hash((self._seed, self.key.twin, moment)) % (1 << 32))

    def blame(self, error: BaseException) -> SketchbookError:
        """A bad file that was given as a parameter is no fault of the sketch's code."""
        if type(error) is SketchbookError and any(name in str(error) for name in self._given):
            return error
        return blame(error, self.path, self.code.cls)

    @contextmanager
    def blaming(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise self.blame(error) from error

    def read(self, name: str) -> Value:
        if self._setting_up and name not in self.writes:
            self.reads[name] = self.values.current[name]
        return (
            self.reads[name]
            if name in self.reads and name not in self.writes
            else self.values.current[name]
        )

    def write(self, name: str, value: Value) -> None:
        if self._setting_up:
            self.writes[name] = value
        self.values.set(name, value)

    def file(self, name: str) -> Path:
        default = any(knob.kind == "file" and knob.default == name for knob in self.knobs.values())
        self._given.add(PurePath(name).name)
        path = self._beside(name if default else f"@{name}")
        self._given.add(path.name)
        return path

    def _beside(self, name: str) -> Path:
        find = partial(self.library.path, self.key.sketch, self.key.revision)
        path, stem = find(str(name)), os.path.splitext(name)[0]
        reading.partners[path] = lambda ending: find(stem + ending)
        return path

    def side_files(self, folder: str) -> list[str]:
        return self.library.names_in(self.key.sketch, self.key.revision, folder)

    def outdated_by(self, values: Values) -> dict[str, Value]:
        """The values that `setup` read, and that are different now."""
        current = values.current
        return {
            n: current[n]
            for n, read in self.reads.items()
            if current[n] != read and n not in self.writes
        }

    def inherit(self, old: "SketchInstance") -> None:
        """Take over each attribute that starts as the old one did: the water keeps moving, and an
        edited wall still appears. Attributes that `setup` made one object stay one.
        """
        running = state.attributes(old.sketch)
        kept = {name: value for name, value in running.items() if self._may_keep(name, value, old)}
        fresh = state.attributes(self.sketch)
        parts = {name: state.shared_parts(v) - {id(self._size)} for name, v in fresh.items()}
        by_id = {id(fresh[name]): kept[name] for name in kept if parts.get(name)}
        kept |= {n: by_id[id(v)] for n, v in fresh.items() if n not in kept and id(v) in by_id}
        # What is held inside an attribute that starts afresh must start afresh with it.
        while held := [
            name
            for name in kept.keys() & parts.keys()
            if any(parts[name] & parts[other] for other in parts.keys() - kept.keys())
        ]:
            kept = {name: value for name, value in kept.items() if name not in held}
        for name, value in kept.items():
            vars(self.sketch)[name] = state.adopted(value, self.code.importer.modules)
        self.code.importer.randomness.state = old.code.importer.randomness.state

    def take_back(self, faulty: "SketchInstance") -> None:
        """Play again in place of the edit that took over from this, with what is sound of its state."""
        own = state.attributes(self.sketch)
        for name, value in state.attributes(faulty.sketch).items():
            if name not in own or not state.same_form(own[name], value):
                del vars(faulty.sketch)[name]
        self.inherit(faulty)
        for name, value in state.attributes(self.sketch).items():
            vars(self.sketch)[name] = state.adopted(value, self.code.importer.modules)

    def _may_keep(self, name: str, value: Any, old: "SketchInstance") -> bool:
        unedited = self.starts.get(name) == old.starts.get(name)
        declared = name in self.knobs or (hasattr(self.code.cls, name) and name not in self.starts)
        return unedited and not declared and (name in old.may_be_infinite or state.is_finite(value))

    def release(self) -> None:
        """Free its arrays now. It is part of cycles, which Python may not look for in hours."""
        del self.sketch, self.input

    def spoiled(self) -> list[str]:
        """The attributes that have gone to NaN or infinity."""
        now = state.attributes(self.sketch).items()
        return [
            n for n, value in now if n not in self.may_be_infinite and not state.is_finite(value)
        ]
