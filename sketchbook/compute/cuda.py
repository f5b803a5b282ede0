"""Runs kernels on an NVIDIA GPU. Arrays stay on the card until `to_numpy` asks for one."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

from sketchbook import compute
from sketchbook.compute import cuda_schedules as schedules
from sketchbook.compute.cache import rehoused
from sketchbook.compute.cuda_primitives import SIMULATED, TARGET, TILE
from sketchbook.compute.device import Box, Device, Kernel, Program, Scatter, narrowed
from sketchbook.compute.lattice import Lattice, Pushes
from sketchbook.compute.maths import Array
from sketchbook.compute.translate import Translation
from sketchbook.errors import SketchbookError

STEPS_A_LAUNCH = 8
MOST_TOTALS = 8
"""Grids of a scatter's totals that are kept for the next of their shape."""
# Every loop strides, so any shape of launch is right. The simulator makes a Python thread for each.
BLOCK, LINE, TILE_BLOCK, MOST_BLOCKS = (
    ((2, 2), 3, (2, 2), 2) if SIMULATED else ((32, 8), 256, (TILE, 8), 65_535)
)


def download(values: Array) -> np.ndarray:
    """A frame comes back into page-locked memory of its own, which is several times faster."""
    if values.dtype != np.uint32 or len(values.shape) != 2:
        return values.copy_to_host()
    if "mirror" not in vars(values):
        values.mirror = cuda.pinned_array(values.shape, values.dtype)
    return values.copy_to_host(values.mirror)


def _clear(i: int, values: Array) -> None:
    values[i] = 0


def _push(i: int, now: Array, rows: Array, cols: Array, amounts: Array, step: int) -> None:
    now[rows[i], cols[i]] += amounts[step, i]


class Cuda(Device):
    """Launches are queued, so a failure of the card may show only in a later call."""

    name = "cuda"
    target = TARGET

    def __init__(self) -> None:
        self._totals: dict[tuple[Any, ...], Array] = {}
        self._loaded: dict[str, Any] = {}
        warnings.filterwarnings("ignore", message=".*Grid size .* under-utilization")
        if SIMULATED:  # Hashes overflow on purpose, and numpy's numbers remark on it.
            warnings.filterwarnings("ignore", message="overflow encountered")

    def zeros(self, shape: tuple[int, ...], dtype: Any) -> Array:
        values = self._allocated(
            lambda: cuda.device_array(shape, dtype), math.prod(shape) * np.dtype(dtype).itemsize
        )
        if values.size:
            self.each(_clear, values.size, (compute.flat(values),))
        return values

    def upload(self, array: np.ndarray) -> Array:
        return self._allocated(lambda: cuda.to_device(array), array.nbytes)

    def entry_point(self, made: Translation) -> Any:
        if SIMULATED:
            return cuda.jit(made.function)
        if made.digest not in self._loaded:
            self._loaded[made.digest] = cuda.jit(
                rehoused(made.function, f"cuda-{made.digest}"), cache=True
            )
        return self._loaded[made.digest]

    def grid(self, cell: Kernel, box: Box, args: tuple[Any, ...], cost: int = 1) -> None:
        self._over_box(self.program(schedules.over_cells, cell), box, args)

    def each(self, item: Kernel, count: int, args: tuple[Any, ...]) -> None:
        self._over_items(self.program(schedules.over_items, item), count, args)

    def shade(self, traced: Any, values: list[Any], box: Box) -> int:
        from sketchbook.compute.shading import python

        failure = traced.compiled.pop("failure", None)
        failure = self.zeros((1,), np.int32) if failure is None else failure
        kernel = python.kernel_of(traced)
        args = narrowed((failure, python.arguments_of(traced, values)))
        if traced.leading == "item":
            self.each(kernel, box[3], args)
        else:
            self.grid(kernel, box, args)
        if traced.builder.failures and (code := int(compute.to_numpy(failure)[0])):
            return code
        traced.compiled["failure"] = failure
        return 0

    def in_steps(self, cells: tuple[Kernel, ...], box: Box, args: tuple[Any, ...]) -> None:
        self._over_box(self.program(schedules.in_steps, *cells), box, (args,))

    def scatter(self, job: Scatter, finish: Kernel, box: Box, args: tuple[Any, ...]) -> None:
        key = job.shape, job.dtype
        # Taken out while in use: an error leaves no dirty totals, and another thread gets its own.
        totals = self._totals.pop(key, None)
        totals = self.zeros(job.shape, job.dtype) if totals is None else totals
        if job.items:
            program = self.program(schedules.scattering, job.describe, job.item)
            scattered = compute.flat(totals), job.shape, job.args, job.item_args
            self._over_items(program, job.items, scattered)
        self._over_box(self.program(schedules.gathering, finish), box, (totals, args))
        self._totals = dict([*self._totals.items()][1 - MOST_TOTALS :]) | {key: totals}

    def stencil(
        self,
        inner: Kernel,
        outer: Kernel | None,
        on: Lattice,
        steps: int,
        pushes: Pushes,
        args: tuple[Any, ...],
    ) -> None:
        program = self.program(schedules.in_tiles, inner, outer)
        on.spares = on.spares or tuple(self.zeros(on.now.shape, np.float32) for _ in range(2))
        if pushed := len(pushes.cols):
            rows, cols, amounts = map(self.upload, pushes)
        while steps:
            # A rim cell has a memory, which only one tile may update, so tiles cannot overlap.
            together = 1 if outer or pushed else min(steps, STEPS_A_LAUNCH)
            core = TILE - 2 * together
            blocks = math.ceil(on.cols / core), math.ceil(on.rows / core)
            levels = on.now, on.before, *on.spares
            self.launch(program, blocks, TILE_BLOCK, together, *levels, on.layout, args)
            (on.now, on.before), on.spares = on.spares, (on.now, on.before)
            if pushed:
                self.each(_push, pushed, (on.now, rows, cols, amounts, len(amounts) - steps))
            steps -= together

    def launch(
        self, program: Program, blocks: tuple[int, int], threads: tuple[int, int], *args: Any
    ) -> None:
        try:
            program.entry[blocks, threads](*args)
        except Exception as error:
            raise program.explain(error) from None

    def _over_box(self, program: Program, box: Box, args: tuple[Any, ...]) -> None:
        across = math.ceil((box[3] - box[2]) / BLOCK[0])
        down = math.ceil((box[1] - box[0]) / BLOCK[1])
        self.launch(program, (min(across, MOST_BLOCKS), min(down, MOST_BLOCKS)), BLOCK, box, args)

    def _over_items(self, program: Program, count: int, args: tuple[Any, ...]) -> None:
        self.launch(program, (min(math.ceil(count / LINE), MOST_BLOCKS), 1), (LINE, 1), count, args)

    def _allocated(self, allocate: Callable[[], Array], size: int) -> Array:
        try:
            return allocate()
        except Exception as error:
            if not isinstance(error, MemoryError) and "OUT_OF_MEMORY" not in str(error):
                raise
            raise SketchbookError(
                f"The GPU has no room for {size / 1e6:,.0f} MB more. Try a smaller size, count or"
                " detail, or --device cpu."
            ) from None
