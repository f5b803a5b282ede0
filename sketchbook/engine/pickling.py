"""Pickles a show's objects: arrays with their views intact, and the rest of the world by name."""

import io
import pickle
from collections.abc import Hashable, Mapping
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from sketchbook import compute
from sketchbook.engine.library import Library

LINE = 64
"""Arrays keep their place within a cache line, which kernels are tuned for."""
SMALL_BYTES = 4096


class Pickled(NamedTuple):
    """The buffers are the live arrays' own memory, until they are copied."""

    text: bytes
    buffers: list[Any]

    @property
    def size(self) -> int:
        return len(self.text) + sum(buffer.size for buffer in self.buffers)


def dump(value: Any, named: Mapping[Hashable, Any], library: Library) -> Pickled:
    """Whatever is in `named` is left out, and `load` is given its like under the same name."""
    text, buffers = io.BytesIO(), []

    def set_aside(buffer: pickle.PickleBuffer) -> bool:
        if (raw := buffer.raw()).nbytes < SMALL_BYTES:
            return True
        buffers.append(np.frombuffer(raw, np.uint8))
        return False

    pickler = _Pickler(text, 5, set_aside)
    pickler.names, pickler.library = {id(thing): name for name, thing in named.items()}, library
    pickler.dump(value)
    return Pickled(text.getvalue(), buffers)


def load(pickled: Pickled, named: Mapping[Hashable, Any], library: Library) -> Any:
    """The result takes the buffers as its own."""
    unpickler = _Unpickler(io.BytesIO(pickled.text), buffers=pickled.buffers)
    unpickler.given = {"_by_name": named.__getitem__, "_library_path": library.path}
    return unpickler.load()


def placed_like(content: np.ndarray, offset: int) -> memoryview:
    """A copy of some bytes that starts `offset` into a cache line."""
    room = np.empty(content.size + LINE, np.uint8)
    start = (offset - room.ctypes.data) % LINE
    room[start : start + content.size] = content
    # Through a memoryview, so that an array made on it does not count as a view of `room`.
    return room[start : start + content.size].data


class _Pickler(cloudpickle.Pickler):
    names: dict[int, Hashable]
    library: Library

    def reducer_override(self, thing: Any) -> Any:
        kind = type(thing)
        if id(thing) in self.names:
            return _by_name, (self.names[id(thing)],)
        if kind is np.ndarray:
            return NotImplemented if thing.base is None else _as_view(thing)
        if kind is FunctionType and "__source__" in thing.__globals__:
            parts = thing.__code__, thing.__defaults__, thing.__kwdefaults__, thing.__closure__
            return _function, (_by_globals(thing, self.names), *parts)
        if kind is ModuleType:  # It may be a sketch's stand-in for one.
            return import_module, (thing.__name__,)
        if isinstance(thing, Path) and (key := self.library.key_of(thing)):
            return _library_path, key
        if hasattr(kind, "copy_to_host"):
            return compute.array, (compute.to_numpy(thing).copy(), thing.dtype)
        return super().reducer_override(thing)


class _Unpickler(pickle.Unpickler):
    given: dict[str, Any]

    def find_class(self, module: str, name: str) -> Any:
        if module == __name__ and name in self.given:
            return self.given[name]
        return super().find_class(module, name)


def _by_name(name: Hashable) -> Any:
    raise pickle.UnpicklingError("Only `load` knows the names.")


def _library_path(sketch: str, revision: int, name: str) -> Path:
    raise pickle.UnpicklingError("Only `load` knows the library.")


def _by_globals(function: Any, names: Mapping[int, Hashable]) -> ModuleType:
    """The module of a sketch's lambda or inner function, which must be one that still plays."""
    for module in function.__globals__["__importer__"].modules.values():
        if vars(module) is function.__globals__ and id(module) in names:
            return module
    raise pickle.PicklingError("It is from an earlier version of the sketch.")


def _function(module: ModuleType, code: Any, defaults: Any, keywords: Any, closure: Any) -> Any:
    function = FunctionType(code, vars(module), None, defaults, closure)
    function.__kwdefaults__ = keywords
    return function


def _as_view(array: np.ndarray) -> Any:
    """numpy would pickle a view as a copy, which no longer follows the array that it is of."""
    owner = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    if owner is array or array.dtype.hasobject or not owner.flags.forc or not array.size:
        return NotImplemented
    offset = array.ctypes.data - owner.ctypes.data
    return _view, (owner, array.shape, array.dtype, offset, array.strides, array.flags.writeable)


def _view(owner: Any, shape: Any, dtype: Any, offset: int, strides: Any, writeable: bool) -> Any:
    view: Any = np.ndarray(
        shape, dtype, owner if owner.flags.c_contiguous else owner.T, offset, strides
    )
    view.flags.writeable = writeable and view.flags.writeable
    return view
