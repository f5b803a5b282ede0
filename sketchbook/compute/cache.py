"""Keeps compiled code on disk under a digest of all that went into it.

numba's own key is the function's file, which misses a change in a callee elsewhere and is upset by
a change to an unrelated line. So each kernel is made to look as if it came from a file of its own.
"""

import hashlib
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba

from sketchbook import folders


@cache
def _folder() -> Path:
    here = Path(__file__).parent
    toolchain = b"".join((here / name).read_bytes() for name in ("operators.py", "jit.py"))
    return folders.cache(f"kernels/{numba.__version__}-{hashlib.sha256(toolchain).hexdigest()[:8]}")


def rehoused(function: Any, digest: str) -> Any:
    """A copy of `function` that numba's `cache=True` files under `digest`."""
    home = _folder() / f"{digest}.py"
    if not home.exists():
        home.touch()
    code = function.__code__.replace(co_filename=str(home), co_firstlineno=1)
    return FunctionType(code, function.__globals__, None, function.__defaults__)
