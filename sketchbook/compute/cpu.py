"""Runs kernels on plain threads. OpenMP's threads spin, and collapse when a core is taken."""

import math
from typing import Any

import numpy as np

from sketchbook.compute import cpu_loops, cpu_scatter, cpu_stencil, jit
from sketchbook.compute.device import Box, Device, Kernel, Program, Scatter
from sketchbook.compute.gl.dual import DUAL
from sketchbook.compute.lattice import TOP, WRAP, Lattice, Pushes
from sketchbook.compute.maths import Array
from sketchbook.compute.threads import run_together
from sketchbook.compute.translate import Translation

CELLS_A_PIECE = 32_768
"""About what a thread gets through in the time that it takes to wake."""
PLAIN_COST = 50
"""A shader's operations that take as long as one plain cell."""
STEPS_A_SWEEP = 8
BAND_BYTES = 400_000
NO_MORE_TICKETS = 1 << 40


class Cpu(Device):
    """Shares each job among so many threads, the caller's among them."""

    name = "cpu"
    target = jit.TARGET

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def zeros(self, shape: tuple[int, ...], dtype: Any) -> Array:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        raw = np.zeros(size + 64, np.uint8)
        start = -raw.ctypes.data % 64
        return raw[start : start + size].view(dtype).reshape(shape)

    def upload(self, array: np.ndarray) -> Array:
        return array

    def entry_point(self, made: Translation) -> Any:
        return jit.entry_point(made)

    def grid(self, cell: Kernel, box: Box, args: tuple[Any, ...], cost: int = 1) -> None:
        band = max(CELLS_A_PIECE // (cost * (box[3] - box[2])), 1)
        pieces = math.ceil((box[1] - box[0]) / band)
        self._share(self.program(cpu_loops.over_rows, cell), pieces, box, band, *args)

    def each(self, item: Kernel, count: int, args: tuple[Any, ...]) -> None:
        self._share(
            self.program(cpu_loops.over_items, item), count // cpu_loops.CHUNK, count, *args
        )

    def shade(self, traced: Any, values: list[Any], box: Box) -> int:
        from sketchbook.compute.shading.native import native_code

        values = [each.in_memory() if isinstance(each, DUAL) else each for each in values]
        code, (top, bottom, left, right) = native_code(traced), box
        work = max(traced.builder.cost // PLAIN_COST, 1)
        if traced.leading == "item":  # as rows that follow one another
            length = max(cpu_loops.CHUNK // work // 64, 1) * 64
            header = 0, (pieces := math.ceil(right / length)), 1, 0, length, length, right
        else:
            band = max(CELLS_A_PIECE // (work * (right - left)), 1)
            header, pieces = (top, bottom, band, left, right, 0, right), (bottom - top) // band
        tickets = np.zeros(2, np.int64)
        given = tickets.ctypes.data, code.given(header, values)
        run_together(code.run, given, min(self.threads, pieces) - 1)
        return int(tickets[1])

    def in_steps(self, cells: tuple[Kernel, ...], box: Box, args: tuple[Any, ...]) -> None:
        # Tall bands, as a row's look-ups fall near those of the row above.
        band = max((box[1] - box[0]) // (20 * self.threads), 1)
        program = self.program(cpu_loops.in_steps, *cells)
        self._share(program, math.ceil((box[1] - box[0]) / band), box, band, args)

    def scatter(self, job: Scatter, finish: Kernel, box: Box, args: tuple[Any, ...]) -> None:
        (rows, cols), chunks = job.shape, math.ceil(job.items / cpu_loops.CHUNK)
        fits = BAND_BYTES // (cols * np.dtype(job.dtype).itemsize)
        band = max(min(fits, rows // (8 * self.threads)), 8)
        bands = math.ceil(rows / band)
        records = np.empty(4 * job.items, np.int32)
        starts = np.zeros((chunks, 2 * bands + 4), np.int32)
        own, keys = (np.empty((self.threads, n * cpu_loops.CHUNK), np.int32) for n in (4, 2))
        sort = self.program(cpu_scatter.sorting, job.describe)
        self._share(sort, chunks, records, starts, own, keys, job.items, rows, band, *job.args)
        buffers = np.empty((self.threads, band * cols), job.dtype)
        program = self.program(cpu_scatter.over_bands, job.item, finish)
        pieces = math.ceil((box[1] - box[0]) / band)
        self._share(program, pieces, records, starts, buffers, box, cols, job.item_args, *args)

    def stencil(
        self,
        inner: Kernel,
        outer: Kernel | None,
        on: Lattice,
        steps: int,
        pushes: Pushes,
        args: tuple[Any, ...],
    ) -> None:
        program = self.program(cpu_stencil.in_sweeps, inner, outer)
        rows, cols, amounts = pushes
        row_starts = np.searchsorted(rows, TOP + np.arange(on.rows + 1)) if len(rows) else rows
        while steps:
            together = min(steps, STEPS_A_SWEEP, max(on.rows // 2, 1))
            worth = on.rows * on.cols * together // (16 * CELLS_A_PIECE)
            parts = max(min(4 * self.threads, worth, on.rows // (2 * together)), 1)
            parts = 1 if self.threads == 1 else parts - parts % min(parts, self.threads)
            # This thread starts first, and had better finish last than sleep and be woken.
            extra = 8 * CELLS_A_PIECE // (on.cols * together)
            extra = max(min(extra, on.rows - 2 * together * parts), 0)
            state = parts, extra, together, on.now, on.before, on.layout, row_starts, cols, amounts
            self._share(program, parts, False, *state, *args)
            if together > 1 and (parts > 1 or on.border == WRAP):
                self._share(program, parts // 4, True, *state, *args)
            if together % 2:
                on.swap()
            steps, amounts = steps - together, amounts[together:]

    def _share(self, program: Program, pieces: int, *args: Any) -> None:
        run, tickets = program.entry, np.zeros(2, np.int64)
        # Alone the first time, so that only this thread compiles, and fails.
        helpers = min(self.threads, pieces) - 1 if run.overloads else 0
        try:
            run_together(run, (tickets, *args), helpers)
        except Exception as error:
            tickets[0] = NO_MORE_TICKETS
            raise program.explain(error) from None


class DryRun(Cpu):
    """Runs no kernel, and notes which were asked for."""

    def __init__(self) -> None:
        super().__init__(threads=1)
        self._asked: list[tuple[Program, tuple[Any, ...]]] = []

    def shade(self, traced: Any, values: list[Any], box: Box) -> int:
        from sketchbook.compute.shading.native import native_code

        native_code(traced)
        return 0

    def compile_backwards(self) -> None:
        for program, args in reversed(self._asked):
            program.entry(np.array([NO_MORE_TICKETS, 0], np.int64), *args)

    def _share(self, program: Program, pieces: int, *args: Any) -> None:
        self._asked.append((program, args))
