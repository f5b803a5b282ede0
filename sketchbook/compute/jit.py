"""How numba compiles for the CPU."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.extending import intrinsic

from sketchbook.compute import intrinsics, operators
from sketchbook.compute.cache import OnDisk
from sketchbook.compute.lanes import arithmetic, memory
from sketchbook.compute.translate import Target, Translation

log = logging.getLogger(__name__)
# Otherwise one 64-bit value in a loop halves the width of all its vectors.
llvm.set_option("sketchbook", "-vectorizer-maximize-bandwidth")

# No reference counts inside loops. Of the fast-maths flags only `contract`: the others may drop
# tests for NaN, or make a result depend on where a vector loop happens to end.
_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
}


class _SeparateArrays(compiler.Compiler):
    """Promises that no written array is passed twice. Loops with look-ups vectorise only then."""

    def define_pipelines(self) -> Any:
        log.info("compiling")
        self.state.flags.noalias = True
        return super().define_pipelines()


class _OnlyLinked(JITCodeLibrary):
    """Keeps a function as LLVM text for its callers, and makes no machine code of it.

    numba would optimise and compile each helper alone, and again inside every function above it.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _Inlined(_SeparateArrays):
    def define_pipelines(self) -> Any:
        self.state.library = _OnlyLinked(self.state.targetctx.codegen(), "inlined")
        return super().define_pipelines()


def _inline(function: Any) -> Any:
    return numba.njit(
        function,
        forceinline=True,
        no_cpython_wrapper=True,
        pipeline_class=_Inlined,
        **_OPTIONS,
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
        entry = numba.njit(made.function, nogil=True, pipeline_class=_SeparateArrays, **_OPTIONS)
        if _caching[-1]:
            entry._cache = OnDisk(made.digest)
        _loaded[made.digest] = entry
    return _loaded[made.digest]
