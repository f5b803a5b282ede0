"""Gives each loaded sketch its own seeded `random` and `np.random`, and sets with a fixed order.

The real modules' generators are the whole process's, so one layer's draws would move another's,
and a `setup` on another thread would race with the show.
"""

import builtins
import random
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

_hashes: dict[int, int] = {}
"""By id. They are kept here, so that an object keeps its hash when an edit changes its class."""


class _Serial:
    count = 0


_serials = weakref.WeakValueDictionary[str, _Serial]()
"""By the name of a sketch's module, so that no other load moves its count."""


class HashedInOrder:
    """The base of a sketch's own classes. All loads share it, or no object could change its class."""

    __slots__ = ()

    def __hash__(self) -> int:
        if (key := id(self)) not in _hashes:
            serial = _serials.get(type(self).__module__)
            if not serial or not type(self).__weakrefoffset__:
                return object.__hash__(self)
            weakref.finalize(self, _hashes.pop, key).atexit = False
            _hashes[key] = serial.count = serial.count + 1
        return _hashes[key]


class Randomness:
    """The stand-in modules of one load of one sketch."""

    def __init__(self, seed: Sequence[int]) -> None:
        self.python = random.Random(repr(list(seed)))
        self.numpy = np.random.RandomState(np.random.MT19937([*seed, 2]))
        self.serial = _Serial()
        self._real: dict[int, Any] = {}
        own_numpy = self._like(np.random, _methods(self.numpy, np.random))
        vars(own_numpy)["default_rng"] = self._default_rng
        self.modules = {
            "random": self._like(random, _methods(self.python, random)),
            "numpy.random": own_numpy,
            "numpy": self._like(np, {"random": own_numpy}),
        }

    @property
    def state(self) -> tuple[Any, Any]:
        return self.python.getstate(), self.numpy.get_state(legacy=False)

    @state.setter
    def state(self, state: tuple[Any, Any]) -> None:
        self.python.setstate(state[0])
        self.numpy.set_state(state[1])

    def real(self, value: Any) -> Any:
        """What a stand-in stands for. numba knows only that."""
        return self._real.get(id(value), value)

    def build_class(self, body: Callable[[], None], name: str, *bases: Any, **more: Any) -> Any:
        """Python hashes an object by its address, which would decide its place in a set."""
        cls = builtins.__build_class__(body, name, *(bases or [HashedInOrder]), **more)
        _serials[cls.__module__] = self.serial
        return cls

    def _default_rng(self, seed: Any = None) -> np.random.Generator:
        return np.random.default_rng(self.numpy.randint(1 << 31, size=4) if seed is None else seed)

    def _like(self, module: ModuleType, own: dict[str, Any]) -> ModuleType:
        stand_in = ModuleType(module.__name__)
        vars(stand_in).update(vars(module), **own, __getattr__=partial(getattr, module))
        self._real |= {id(value): getattr(module, name) for name, value in own.items()}
        self._real[id(stand_in)] = module
        return stand_in


def _methods(generator: object, module: ModuleType) -> dict[str, Any]:
    return {name: getattr(generator, name) for name in module.__all__ if hasattr(generator, name)}
