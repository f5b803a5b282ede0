"""How numba compiles for the CPU."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, compiler, types
from numba.extending import intrinsic

from sketchbook.compute import maths, operators
from sketchbook.compute.cache import one_file_each, rehoused
from sketchbook.compute.translate import Target, Translation

log = logging.getLogger(__name__)

# No reference counts inside loops. Of the fast-maths flags only `contract`: the others may drop
# tests for NaN, or make a result depend on where a vector loop happens to end.
_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
}


def _inline(function: Any) -> Any:
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


@intrinsic
def _saturating_sum(typing: Any, a: Any, b: Any) -> Any:
    """Every CPU has one instruction for this."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(16), 4)
        add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(lanes, [lanes, lanes]), "llvm.uadd.sat.v4i16"
        )
        return builder.bitcast(
            builder.call(add, [builder.bitcast(arg, lanes) for arg in args]), args[0].type
        )

    return types.uint64(types.uint64, types.uint64), generate


@intrinsic
def _pair(typing: Any, values: Any, index: Any) -> Any:
    both = types.UniTuple(values.dtype, 2)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        half, word = ir.IntType(32), ir.IntType(64)
        address = builder.gep(context.make_array(values)(context, builder, args[0]).data, [args[1]])
        loaded = builder.load(builder.bitcast(address, word.as_pointer()), align=4)
        parts = (builder.trunc(part, half) for part in (loaded, builder.lshr(loaded, word(32))))
        kind = context.get_value_type(values.dtype)
        return context.make_tuple(builder, both, [builder.bitcast(part, kind) for part in parts])

    return both(values, types.intp), generate


@intrinsic
def _promise_room(typing: Any, col: Any, room: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.assume(builder.icmp_signed(">=", args[0], args[1]))
        for kind, value in zip(values, cgutils.unpack_tuple(builder, args[2]), strict=True):
            if isinstance(kind, types.Array) and kind.ndim == 2:
                cols = builder.extract_value(
                    context.make_array(kind)(context, builder, value).shape, 1
                )
                builder.assume(
                    builder.icmp_signed("<", builder.add(args[0], args[1], flags=["nsw"]), cols)
                )
        return context.get_dummy_value()

    return types.none(types.intp, types.intp, values), generate


TARGET = Target(
    "cpu",
    _inline,
    operators.compiled(intrinsic),
    {maths.saturating_sum: _saturating_sum, maths.pair: _pair, maths.promise_room: _promise_room},
)


class _SeparateArrays(compiler.Compiler):
    """Promises that no written array is passed twice. Loops with look-ups vectorise only then."""

    def define_pipelines(self) -> Any:
        log.info("compiling")
        self.state.flags.noalias = True
        return super().define_pipelines()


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
        function = rehoused(made.function, made.digest)
        entry = numba.njit(
            function, nogil=True, cache=_caching[-1], pipeline_class=_SeparateArrays, **_OPTIONS
        )
        _loaded[made.digest] = one_file_each(entry, made.digest)
    return _loaded[made.digest]


@intrinsic
def prefetch(typing: Any, values: Any, index: Any) -> Any:
    """Start loading `values[index]` into the cache. It is harmless past the end."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = builder.gep(context.make_array(values)(context, builder, args[0]).data, [args[1]])
        word, pointer = ir.IntType(32), cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [builder.bitcast(address, pointer), word(0), word(2), word(1)])
        return context.get_dummy_value()

    return types.none(values, types.intp), generate


@intrinsic
def next_ticket(typing: Any, counter: Any) -> Any:
    """Add one to `counter[0]` atomically, and return what it held."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", address, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), generate
