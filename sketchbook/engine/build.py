"""Sets a sketch up. This depends on its code, the seed and the values it reads, and nothing else,
so it can be done ahead of time on another thread.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.discovery.loader import Code, blame
from sketchbook.engine import state
from sketchbook.engine.library import Library
from sketchbook.engine.values import Values, with_mixing
from sketchbook.events import Value
from sketchbook.sketch import World


@dataclass(frozen=True)
class Order:
    """Which instance to build."""

    sketch: str
    revision: int
    twin: int = 0
    """Counts the layers below that play the same sketch. Each gets its own randomness."""
    bottom: bool = True


class Built:
    """A sketch that has been set up. It is also what the sketch's parameters talk to."""

    def __init__(
        self, order: Order, library: Library, seed: int, world_size: np.ndarray,
        choose: Callable[[dict[str, Any]], Values],
    ) -> None:  # fmt: skip
        self.order, self._library = order, library
        self.path = library.home(order.sketch)
        self.code: Code = library.load(order.sketch, order.revision)
        self.knobs = with_mixing(self.code.params, order.bottom)
        self.values = choose(self.knobs)
        self.reads: dict[str, Value] = {}
        """What `setup` read. The sketch goes on seeing these until it is set up again."""
        self.writes: dict[str, Value] = {}
        self.input: Callable[[str], Any] = lambda name: None
        self._setting_up = True
        try:
            cls: Any = self.code.cls
            self.sketch = cls.__new__(cls)
            self.sketch._host = self
            self.sketch.__init__()
            rng = np.random.default_rng([seed, order.twin])
            self._size = world_size.copy()
            self.sketch.setup(World(self._size, rng, self._beside, compute.array))
            start = state.attributes(self.sketch)
            self.starts = {name: state.fingerprint(value) for name, value in start.items()}
            self.may_be_infinite = {
                name for name, value in start.items() if not state.is_finite(value)
            }
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise blame(error, self.path) from error
        self._setting_up = False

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
        return self._beside(name if default else f"@{name}")

    def _beside(self, name: str) -> Path:
        return self._library.path(self.order.sketch, self.order.revision, str(name))

    def outdated_by(self, values: Values) -> dict[str, Value]:
        """The values that `setup` read, and that are different now."""
        current = values.current
        return {
            n: current[n]
            for n, read in self.reads.items()
            if current[n] != read and n not in self.writes
        }

    def warm(self, size: tuple[int, int]) -> None:
        """Decode and scale its pictures now, rather than in the first frame."""
        for value in state.attributes(self.sketch).values():
            if hasattr(type(value), "_warm"):
                try:
                    value._warm(size)
                except Exception as error:
                    raise blame(error, self.path) from error

    def inherit(self, old: "Built") -> None:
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
            state.adopt_classes(value, self.code.module)
            vars(self.sketch)[name] = value

    def _may_keep(self, name: str, value: Any, old: "Built") -> bool:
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
