"""Keeps compiled code on disk under a digest of all that went into it.

numba's own cache is keyed by the function's file, which misses a change in a callee elsewhere and
is upset by a change to an unrelated line. It also numbers its files in an index, which two
engine processes could write at the same time.
"""

import hashlib
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import xxhash

from sketchbook import folders
from sketchbook.compute import numba_private

CHECKSUM_BYTES = 8


@cache
def folder() -> Path:
    here = Path(__file__).parent
    files = [
        here / name for name in ("operators.py", "intrinsics.py", "jit.py", "numba_private.py")
    ]
    toolchain = b"".join(path.read_bytes() for path in (*files, *sorted(here.glob("lanes/*.py"))))
    return folders.cache(f"kernels/{numba.__version__}-{hashlib.sha256(toolchain).hexdigest()[:8]}")


def rehoused(function: Any, digest: str) -> Any:
    """A copy of `function` that numba's own cache, which CUDA needs, files under `digest`."""
    home = folder() / f"{digest}.py"
    if not home.exists():
        home.touch()
    code = function.__code__.replace(co_filename=str(home), co_firstlineno=1)
    return FunctionType(code, function.__globals__, None, function.__defaults__)


def read_checked(path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, saved = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
    # A power cut can leave zeros in a whole file.
    return saved if checksum == xxhash.xxh3_64_digest(saved) else None


def write_checked(path: Path, content: bytes) -> None:
    part = path.with_suffix(f".{os.getpid()}")
    with suppress(OSError):
        part.write_bytes(xxhash.xxh3_64_digest(content) + content)
        part.replace(path)
    with suppress(OSError):
        part.unlink()


class OnDisk(numba_private.NullCache):
    """A dispatcher's cache. A damaged file, or a folder that cannot be written, costs only a compile."""

    def __init__(self, digest: str) -> None:
        self._digest = digest

    def load_overload(self, signature: Any, context: Any) -> Any:
        saved = read_checked(self._path(signature))
        return saved and numba_private.compiled_from_bytes(saved, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        if saved := numba_private.compiled_to_bytes(result):
            write_checked(self._path(signature), saved)

    def _path(self, signature: Any) -> Path:
        processor = numba_private.processor()
        version = hashlib.sha256(repr((signature, processor, sys.version)).encode()).hexdigest()
        return folder() / f"{self._digest}-{version[:16]}.nbc"
