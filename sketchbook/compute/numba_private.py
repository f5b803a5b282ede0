"""Every use of numba's private parts. They are why numba is held to one minor version."""

import pickle
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numba
from numba import _helperlib
from numba.core import cgutils, compiler, serialize, typeinfer
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global

__all__ = ["AbstractTemplate", "Conversion", "NullCache", "cgutils", "infer_global"]
before_compiling: list[Callable[[], None]] = []


def processor() -> tuple[str, str, str]:
    """The triple, the name and the features that code is made for."""
    return cpu_target.target_context.codegen().magic_tuple()


def set_cache(kernel: Any, cache: NullCache) -> None:
    kernel._cache = cache


def cache_of(kernel: Any) -> Any:
    return getattr(kernel, "_cache", None)


def compiled_to_bytes(result: Any) -> bytes | None:
    """None for code that holds only in this process."""
    if result.library.has_dynamic_globals or result.lifted:
        return None
    return serialize.dumps(result._reduce())


def compiled_from_bytes(saved: bytes, context: Any) -> Any:
    # numba's own way to load first sets up its whole compiler, which takes half a second.
    rtsys.initialize(context)
    return compiler.CompileResult._rebuild(context, *pickle.loads(saved))


def without_timings(result: Any) -> Any:
    """numba would refuse to note them twice."""
    return result._replace(metadata=None)


def keep_code_when_freed(kernel: Any) -> None:
    """A kernel that is freed withdraws the code in its first table, which others may share."""
    kernel.overloads = type(kernel.overloads)()


def compile_only(kernel: Any, signatures: list[Any]) -> None:
    with typeinfer.register_dispatcher(kernel):
        for signature in signatures:
            kernel.compile(signature)
    kernel.disable_compile()


def seed_this_thread(seed: int) -> None:
    """Seed `random` and `np.random` as compiled code on this thread sees them."""
    _helperlib.rnd_seed(_helperlib.rnd_get_py_state_ptr(), seed)
    _helperlib.rnd_seed(_helperlib.rnd_get_np_state_ptr(), seed ^ 1)


class SeparateArrays(compiler.Compiler):
    """Promises that no written array is passed twice. Loops with look-ups vectorise only then."""

    def define_pipelines(self) -> Any:
        for listener in before_compiling:
            listener()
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


class Inlined(SeparateArrays):
    """For a helper, which is only ever compiled into its callers."""

    def define_pipelines(self) -> Any:
        self.state.library = _OnlyLinked(self.state.targetctx.codegen(), "inlined")
        return super().define_pipelines()


def without_reference_counts(function: Any, **options: Any) -> Any:
    return numba.njit(function, _nrt=False, no_cfunc_wrapper=True, **options)
