"""The `numba` that a sketch imports: its `jit` and `njit` keep compiled code under a digest.

So a kernel is compiled once, by whichever process meets it first, and not again for an edit
elsewhere. numba's own `cache=True` goes by the file, which changes with every save.
"""

import hashlib
import uuid
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from sketchbook.compute import numba_private
from sketchbook.compute.cache import OnDisk
from sketchbook.discovery.loader import MODULE_PREFIX

_loaded: dict[tuple[str, Any], Any] = {}
"""numba never unloads code, so each kernel is loaded once however often the sketch is."""


def _jit(signatures: Any = None, **options: Any) -> Any:
    if isinstance(signatures, FunctionType):
        return _jit(**options)(signatures)
    # Without the GIL, so that the window and Ctrl-C still work while it runs.
    options = {"nogil": not options.get("forceobj"), **options, "cache": False}

    def decorate(function: Any) -> Any:
        if numba.config.DISABLE_JIT:
            return function
        copy = _with_own_globals(function)
        kernel = numba.jit(**options)(copy)
        numba_private.set_cache(kernel, _ByDigest(function, copy, options))
        numba_private.keep_code_when_freed(kernel)
        if signatures is not None:
            listed = signatures if isinstance(signatures, list) else [signatures]
            numba_private.compile_only(kernel, listed)
        return kernel

    return decorate


def _with_own_globals(function: Any) -> Any:
    """They are filled just before each compile, with the real modules in place of stand-ins."""
    copy = FunctionType(
        function.__code__,
        {**function.__globals__},
        None,
        function.__defaults__,
        function.__closure__,
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


stand_in = ModuleType("numba")
vars(stand_in).update(jit=_jit, njit=_jit, __getattr__=partial(getattr, numba))


class _ByDigest(numba_private.NullCache):
    def __init__(self, written: Any, function: Any, options: dict[str, Any]) -> None:
        self.written, self.function, self.options, self._digest = written, function, options, ""

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba asks just before it would compile, by when all that the kernel calls is defined."""
        self.function.__globals__.update(_real_globals(self.written))
        text = "\n".join([repr(self.options), *_ingredients(self.written, (), set())])
        self._digest = hashlib.sha256(text.encode()).hexdigest()[:20]
        # Loaded code is linked by name, and its module must be one that any process can import.
        self.function.__qualname__ = f"{self.function.__name__}_{self._digest}"
        self.function.__module__ = "builtins"
        key = self._digest, signature
        context.refresh()  # A user's kernel may need any part of numba.
        if key not in _loaded and (found := OnDisk(self._digest).load_overload(signature, context)):
            _loaded[key] = found
        return numba_private.without_timings(_loaded[key]) if key in _loaded else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        _loaded[self._digest, signature] = compiled
        OnDisk(self._digest).save_overload(signature, compiled)


def _ingredients(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[str]:
    """All that numba freezes into a kernel, without line numbers. `names` are those in use."""
    if isinstance(cache := numba_private.cache_of(value), _ByDigest):
        yield repr(cache.options)
        value = cache.written
    value = getattr(value, "py_func", value)
    parts: Any = ()
    if isinstance(value, FunctionType) and "__source__" in value.__globals__:
        yield value.__name__
        if value not in seen:
            seen.add(value)
            names = _names(value.__code__)
            parts = [value.__code__, value.__defaults__]
            parts += [cell.cell_contents for cell in value.__closure__ or ()]
            parts += map(_real_globals(value).get, names)
    elif isinstance(value, ModuleType) and "__source__" in vars(value):
        if (value, names) not in seen:
            seen.add((value, names))
            parts = [vars(value).get(name) for name in names]
    elif isinstance(value, CodeType):
        yield repr((value.co_code, value.co_names, value.co_varnames, value.co_argcount))
        parts = value.co_consts
    elif isinstance(value, tuple):
        yield f"{len(value)} {getattr(value, '_fields', '')}"
        parts = value
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, FunctionType):
        yield f"{value.__module__}.{value.__qualname__}"
    elif isinstance(value, type) and value.__module__.startswith(MODULE_PREFIX):
        yield uuid.uuid4().hex  # Its class is new with each load, so this cannot be kept.
    else:
        yield repr(value)
    for part in parts:
        yield from _ingredients(part, names, seen)


def _real_globals(function: Any) -> dict[str, Any]:
    if not (importer := function.__globals__.get("__importer__")):
        return function.__globals__
    return {name: importer.randomness.real(value) for name, value in function.__globals__.items()}


def _names(code: CodeType) -> tuple[str, ...]:
    inner = (_names(part) for part in code.co_consts if isinstance(part, CodeType))
    return sum(inner, code.co_names)
