"""The few things that only a GPU has, and what it does in place of the CPU's plain adds."""

import math
from typing import Any

from numba import config, cuda

from sketchbook.compute import maths, operators
from sketchbook.compute.maths import Array, f32
from sketchbook.compute.translate import Target

SIMULATED = bool(config.ENABLE_CUDASIM)
TILE = 64


def _inline(function: Any) -> Any:
    # The simulator takes locks round every device function, which can starve its threads.
    return function if SIMULATED else cuda.jit(function, device=True)


if SIMULATED:
    TARGET = Target("cuda", _inline, operators.interpreted())
else:
    from numba.extending import intrinsic

    TARGET = Target("cuda", _inline, operators.compiled(intrinsic), {maths.floor: math.floor})


def primitive(function: Any) -> Any:
    """Compiled as it is written, since the translator knows nothing of CUDA's own names."""
    TARGET.stand_ins[function] = cuda.jit(function, device=True, inline="always")
    return function


@primitive
def thread_in_grid() -> tuple[int, int, int, int]:
    """Row and column of this thread among all, and how many rows and columns of threads there are."""
    (x, y), (cols, rows) = cuda.grid(2), cuda.gridsize(2)
    return y, x, rows, cols


@primitive
def thread_in_block() -> tuple[int, int, int, int]:
    return cuda.threadIdx.y, cuda.threadIdx.x, cuda.blockDim.y, cuda.blockDim.x


@primitive
def block_in_grid() -> tuple[int, int]:
    return cuda.blockIdx.y, cuda.blockIdx.x


@primitive
def shared_tiles() -> Array:
    return cuda.shared.array((2, TILE, TILE), f32)


@primitive
def wait_for_block() -> None:
    cuda.syncthreads()


@primitive
def _add_atomically(totals: Array, index: int, amount: int) -> None:
    cuda.atomic.add(totals, index, amount)


@primitive
def _swap_if_unchanged(totals: Array, index: int, expected: int, value: int) -> int:
    return cuda.atomic.cas(totals, index, expected, value)


def _add_shorts_atomically(totals: Array, index: int, amounts: int) -> None:
    seen = totals[index]
    while True:
        found = _swap_if_unchanged(totals, index, seen, maths.saturating_sum(seen, amounts))
        if found == seen:
            return
        seen = found


TARGET.stand_ins[maths.accumulate] = TARGET.stand_ins[_add_atomically]
TARGET.stand_ins[maths.accumulate_shorts] = _add_shorts_atomically
