"""How numba compiles for the CPU."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from llvmlite import binding as llvm
from numba.extending import intrinsic

from sketchbook.compute import intrinsics, numba_private, operators
from sketchbook.compute.cache import OnDisk
from sketchbook.compute.lanes import arithmetic, memory
from sketchbook.compute.translate import Target, Translation

log = logging.getLogger(__name__)
# Otherwise one 64-bit value in a loop halves the width of all its vectors.
llvm.set_option("sketchbook", "-vectorizer-maximize-bandwidth")

numba_private.before_compiling.append(lambda: log.info("compiling"))

# Of the fast-maths flags only `contract`: the others may drop tests for NaN, or make a result
# depend on where a vector loop happens to end.
_compiled = partial(
    numba_private.without_reference_counts, error_model="numpy", fastmath={"contract"}
)
_inline = partial(
    _compiled, forceinline=True, no_cpython_wrapper=True, pipeline_class=numba_private.Inlined
)

TARGET = Target(
    "cpu",
    _inline,
    operators.compiled(intrinsic) | arithmetic.OPERATORS,
    intrinsics.STAND_INS | arithmetic.STAND_INS | memory.STAND_INS,
)


_loaded: dict[str, Any] = {}
_caching = [True]


@contextmanager
def uncached() -> Iterator[None]:
    """Really compile whatever is first run in here."""
    _caching.append(False)
    try:
        yield
    finally:
        _caching.pop()


def entry_point(made: Translation) -> Any:
    """Callable from Python, without the GIL. Code that is already loaded is used again."""
    if made.digest not in _loaded or not _loaded[made.digest].signatures:
        entry = _compiled(made.function, nogil=True, pipeline_class=numba_private.SeparateArrays)
        if _caching[-1]:
            numba_private.set_cache(entry, OnDisk(made.digest))
        _loaded[made.digest] = entry
    return _loaded[made.digest]
