"""The GPU's loops, around the same per-cell and per-item functions that the CPU runs."""

from typing import Any

from sketchbook.compute.cuda_primitives import (
    TILE,
    block_in_grid,
    shared_tiles,
    thread_in_block,
    thread_in_grid,
    wait_for_block,
)
from sketchbook.compute.device import Kernel, as_one
from sketchbook.compute.lattice import LEFT, MIRROR, TOP, ZERO
from sketchbook.compute.maths import Array, f32, i32


def over_cells(cell: Kernel) -> Kernel:
    def cells(box: tuple[int, ...], args: Any) -> None:
        row, col, rows, cols = thread_in_grid()
        for y in range(box[0] + row, box[1], rows):
            for x in range(box[2] + col, box[3], cols):
                cell(y, x, *args)

    return cells


def over_items(item: Kernel) -> Kernel:
    def items(count: int, args: Any) -> None:
        _, first, _, stride = thread_in_grid()
        for i in range(first, count, stride):
            item(i, *args)

    return items


def in_steps(*cells: Kernel) -> Kernel:
    return over_cells(as_one(*cells))


def scattering(describe: Kernel, item: Kernel) -> Kernel:
    def scatter(i: int, totals: Array, shape: Any, args: Any, item_args: Any) -> None:
        top, bottom, record = describe(i, *args)
        if bottom >= 0.0 and top < f32(shape[0]):
            item(record, totals, (i32(0), i32(shape[0]), i32(shape[1])), *item_args)

    return over_items(scatter)


def gathering(finish: Kernel) -> Kernel:
    def cell(y: int, x: int, totals: Array, args: Any) -> None:
        finish(y, x, totals[y, x], *args)
        totals[y, x] = 0

    return over_cells(cell)


def _source(index: int, count: int, border: int) -> int:
    """The cell whose value a place beyond the border has, or -1 where it is zero."""
    if 0 <= index < count:
        return index
    if border == ZERO:
        return i32(-1)
    if border == MIRROR:
        index %= 2 * count
        return min(index, 2 * count - 1 - index)
    return index % count


def in_tiles(inner: Kernel, outer: Kernel | None) -> Kernel:
    """Several steps in shared memory. Each spoils one more ring of a tile, and its core is kept."""
    has_rim, rimmed = outer is not None, outer or inner

    def step_column(
        tiles: Array,
        now: int,
        first: int,
        last: int,
        k: int,
        top: int,
        col: int,
        layout: Any,
        args: Any,
    ) -> None:
        rows, cols, border, rim = i32(layout[0]), i32(layout[1]), i32(layout[2]), i32(layout[3])
        north, here = tiles[now, first - 1, k], tiles[now, first, k]
        for j in range(first, last):
            row, south = _source(top + i32(j), rows, border), tiles[now, j + 1, k]
            if row >= 0:
                around = (
                    here,
                    tiles[1 - now, j, k],
                    north,
                    south,
                    tiles[now, j, k - 1],
                    tiles[now, j, k + 1],
                )
                if has_rim and not (rim <= row < rows - rim and rim <= col < cols - rim):
                    tiles[1 - now, j, k] = rimmed(TOP + row, LEFT + col, *around, *args)
                else:
                    tiles[1 - now, j, k] = inner(TOP + row, LEFT + col, *around, *args)
            north, here = here, south

    def tile(
        steps: int,
        now: Array,
        before: Array,
        new_now: Array,
        new_before: Array,
        layout: Any,
        args: Any,
    ) -> None:
        rows, cols, border, halo = i32(layout[0]), i32(layout[1]), i32(layout[2]), i32(steps)
        tiles, core = shared_tiles(), TILE - 2 * halo
        down, across, tall, wide = thread_in_block()
        block = block_in_grid()
        top, left = i32(block[0]) * core - halo, i32(block[1]) * core - halo
        first, last = i32(down * TILE // tall), i32((down + 1) * TILE // tall)
        for k in range(across, TILE, wide):
            col = _source(left + i32(k), cols, border)
            for j in range(first, last):
                row = _source(top + i32(j), rows, border)
                inside = row >= 0 and col >= 0
                tiles[0, j, k] = now[TOP + row, LEFT + col] if inside else 0.0
                tiles[1, j, k] = before[TOP + row, LEFT + col] if inside else 0.0
        wait_for_block()
        for s in range(halo):
            for k in range(across, TILE, wide):
                col = _source(left + i32(k), cols, border)
                if col >= 0 and s < k < TILE - 1 - s:
                    step_column(
                        tiles,
                        s & 1,
                        max(first, s + 1),
                        min(last, TILE - 1 - s),
                        k,
                        top,
                        col,
                        layout,
                        args,
                    )
            wait_for_block()
        for k in range(across, TILE, wide):
            if halo <= k < TILE - halo and left + k < cols:
                for j in range(max(first, halo), min(min(last, TILE - halo), rows - top)):
                    new_now[TOP + top + j, LEFT + left + k] = tiles[halo & 1, j, k]
                    new_before[TOP + top + j, LEFT + left + k] = tiles[1 - (halo & 1), j, k]

    return tile
