"""Keeps compiled code on disk under a digest of all that went into it.

numba's own key is the function's file, which misses a change in a callee elsewhere and is upset by
a change to an unrelated line. So each kernel is made to look as if it came from a file of its own.
"""

import hashlib
import os
import pickle
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.runtime import rtsys

from sketchbook import folders


@cache
def _folder() -> Path:
    here = Path(__file__).parent
    names = "operators.py", "intrinsics.py", "jit.py"
    toolchain = b"".join((here / name).read_bytes() for name in names)
    return folders.cache(f"kernels/{numba.__version__}-{hashlib.sha256(toolchain).hexdigest()[:8]}")


def rehoused(function: Any, digest: str) -> Any:
    """A copy of `function` that numba's `cache=True` files under `digest`."""
    home = _folder() / f"{digest}.py"
    if not home.exists():
        home.touch()
    code = function.__code__.replace(co_filename=str(home), co_firstlineno=1)
    return FunctionType(code, function.__globals__, None, function.__defaults__)


def one_file_each(dispatcher: Any, digest: str) -> Any:
    """Name each compiled version after its types. numba numbers them, in an index that the show and
    its spare processes could write at the same time, and so mix them up.
    """
    disk = dispatcher._cache

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return disk._load_overload(signature, context)

    if not isinstance(disk, NullCache):
        # numba's own way to load first sets up its whole compiler, which takes half a second.
        disk._cache_file, disk.load_overload = _Files(digest), load
    return dispatcher


class _Files:
    def __init__(self, digest: str) -> None:
        self._digest = digest

    def load(self, key: Any) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            return pickle.loads(self._path(key).read_bytes())
        return None

    def save(self, key: Any, data: Any) -> None:
        path = self._path(key)
        with suppress(OSError):  # A full disk costs only another compile.
            part = path.with_suffix(f".{os.getpid()}")
            part.write_bytes(serialize.dumps(data))
            part.replace(path)

    def _path(self, key: Any) -> Path:
        version = hashlib.sha256(repr((key[:2], sys.version)).encode()).hexdigest()[:16]
        return _folder() / f"{self._digest}-{version}.nbc"
