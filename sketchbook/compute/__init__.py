"""Runs a per-cell or per-item function on CPU threads or on CUDA.

A kernel is a plain function of numbers and arrays. It is compiled when first run and kept on disk.
No array that a kernel writes may be passed to it twice.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from sketchbook.compute.cpu import Cpu
from sketchbook.compute.device import (
    Box,
    Device,
    Kernel,
    Precise,
    Scatter,
    Step,
    narrowed,
    wants_lockstep,
)
from sketchbook.compute.gl.dual import DUAL, PLANE, DualArray
from sketchbook.compute.jit import uncached
from sketchbook.compute.lattice import Lattice, Pushes
from sketchbook.compute.maths import Array
from sketchbook.compute.translate import ShaderError
from sketchbook.errors import SketchbookError

__all__ = ["Array", "Precise", "Scatter", "Step", "uncached"]
D = TypeVar("D", bound=Device)


def is_card_failure(error: BaseException) -> bool:
    """The driver's errors; and the compiler's, as all that compiles for the CPU should compile here."""
    return _device.name == "cuda" and type(error).__module__.startswith(("numba", "cuda"))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_device: Device = Cpu(cores())


def use(device: str = "cpu", threads: int | None = None) -> None:
    """Choose `cpu`, `cuda` or `gl` for the whole process. Arrays made earlier stay where they are."""
    global _device
    if device == "cuda":
        from sketchbook.compute.choice import card

        usable, reason = card()
        if not usable:
            raise SketchbookError(f"Cannot use --device cuda: {reason}. Use --device cpu.")
        from sketchbook.compute.cuda import Cuda

        _device = Cuda()
    elif device == "gl":
        from sketchbook.compute.gl.context import renderer
        from sketchbook.compute.gl.device import Gl

        renderer()  # It says what is missing.
        _device = Gl(threads or cores())
    else:
        _device = Cpu(threads or cores())


@contextmanager
def using(stand_in: D) -> Iterator[D]:
    global _device
    usual, _device = _device, stand_in
    try:
        yield stand_in
    finally:
        _device = usual


def device() -> str:
    return _device.name


def zeros(shape: int | tuple[int, ...], dtype: Any = np.float32) -> Array:
    return _device.zeros((shape,) if isinstance(shape, int) else shape, dtype)


def picture_zeros(shape: tuple[int, ...], layout: str) -> Array:
    """For the pixels that shaders write. On OpenGL, they stay there from one pass to the next."""
    values = zeros(shape, np.float32 if layout == PLANE else np.uint32)
    return DualArray(values, layout) if _device.name == "gl" else values


def in_reach(values: Array) -> Array:
    """As a sketch may use it: numpy's, or CUDA's."""
    return values.in_memory() if isinstance(values, DUAL) else values


def array(values: Any, dtype: Any = np.float32) -> Array:
    """`values` where kernels run. It is not copied if it is there already."""
    if on_card(values):  # Kernels take only whole arrays, and not a slice with gaps.
        return values if getattr(values, "is_c_contiguous", lambda: True)() else _packed(values)
    return _device.upload(np.require(in_reach(values), dtype, ["C", "W", "E"]))


def _packed(values: Array) -> Array:
    if len(values.shape) != 2:
        return array(values.copy_to_host(), values.dtype)
    grid(_copy_cell, values.shape, whole := zeros(values.shape, values.dtype), values)
    return whole


def _copy_cell(y: int, x: int, target: Array, source: Array) -> None:
    target[y, x] = source[y, x]


def on_card(values: Any) -> bool:
    return hasattr(values, "copy_to_host")


def to_numpy(values: Array) -> np.ndarray:
    """`values` in main memory. It is not copied if it is there already."""
    if not on_card(values):
        return np.asarray(in_reach(values))
    from sketchbook.compute.cuda import download

    return download(values)


def grid(cell: Kernel, area: tuple[int, int] | Box, *args: Any, cost: int = 1) -> None:
    """Call `cell(y, x, *args)` over a shape or a box. It may write only to its own cell.

    `cost` is how many plain cells' worth of work a call is.
    """
    box = (0, area[0], 0, area[1]) if len(area) == 2 else area
    if box[0] >= box[1] or box[2] >= box[3]:
        return
    if wants_lockstep(cell):
        _shade(cell, "cell", args, box)
    else:
        _device.grid(cell, box, narrowed(args), cost)


def each(item: Kernel, count: int, *args: Any) -> None:
    """Call `item(i, *args)` for `count` items. It may write only to its own item."""
    if count and wants_lockstep(item):
        _shade(item, "item", args, (0, 1, 0, count))
    elif count:
        _device.each(item, count, narrowed(args))


def _shade(kernel: Kernel, leading: str, args: tuple[Any, ...], box: Box) -> None:
    from sketchbook.compute.shading.program import traced

    program, values = traced(kernel, leading, args, _device.name)
    if code := _device.shade(program, values, box):
        raise ShaderError(program.builder.failures[code - 1])


def after(job: Scatter | Step, finish: Kernel, area: tuple[int, int] | Box, *args: Any) -> None:
    """Call `finish(y, x, result, *args)` over a shape or a box, with the job's result for each cell."""
    box = (0, area[0], 0, area[1]) if len(area) == 2 else area
    if isinstance(job, Scatter):
        job = job._replace(args=narrowed(job.args), item_args=narrowed(job.item_args))
        _device.scatter(job, finish, box, narrowed(args))
    else:
        cells, args = Step(finish, args, job).unrolled()
        _device.in_steps(cells, box, narrowed(args))


def stencil(
    inner: Kernel, outer: Kernel | None, on: Lattice, steps: int, pushes: Pushes, *args: Any
) -> None:
    """Step `next = cell(y, x, now, before, north, south, west, east, *args)`, in padded indices."""
    _device.stencil(inner, outer, on, steps, pushes, narrowed(args))


def can_fail(cell: Kernel, *args: Any) -> bool:
    """Whether a kernel in lockstep may fail as it runs, as a `while` loop does when it never ends."""
    from sketchbook.compute.shading.program import traced

    return bool(traced(cell, "cell", args, _device.name)[0].builder.failures)


def _fill(i: int, values: Array, value: Any) -> None:
    values[i] = value


def fill(values: Array, value: float = 0) -> None:
    each(_fill, values.size, flat(values), values.dtype.type(value))


def _copy(i: int, target: Array, source: Array) -> None:
    target[i] = source[i]


def copy(target: Array, source: Array) -> None:
    if source is target:
        return
    if on_card(target):
        each(_copy, target.size, flat(target), flat(source))
    else:
        in_reach(target)[...] = to_numpy(source)


def flat(values: Array) -> Array:
    """One axis over the same memory. Look-ups with one 32-bit index are the fastest."""
    return values.reshape(values.size)
