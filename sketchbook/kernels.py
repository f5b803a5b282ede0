"""What the library's own renderers are made of, for writing one that is as fast. See docs/kernels.md."""

from sketchbook.canvas.pixels import pack, unpack
from sketchbook.compute import Scatter, Step, after, each, fill, flat, grid, zeros
from sketchbook.compute.access import pair
from sketchbook.compute.device import in_lanes
from sketchbook.compute.maths import accumulate, f32, i32, place, u32, u64, where, within
from sketchbook.compute.translate import unchecked

__all__ = [
    "Scatter", "Step", "accumulate", "after", "each", "f32", "fill", "flat", "grid", "i32",
    "in_lanes", "pack", "pair", "place", "u32", "u64", "unchecked", "unpack", "where", "within",
    "zeros",
]  # fmt: skip
