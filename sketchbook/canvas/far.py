"""Shortens strokes that start far outside the canvas, where 32 bits no longer place a pixel."""

import numpy as np

from sketchbook.compute.maths import clamp, where

FAR = 32.0
"""In canvas heights. The widest mark, cut off here, does not reach the widest canvas."""
LOST = 1e30


def is_far(x0: float, y0: float, x1: float, y1: float) -> bool:
    reach = abs(x0) + abs(y0) + abs(x1) + abs(y1)
    return (reach > 4 * FAR) & (reach < LOST)


def pulled_in(x0: float, y0: float, x1: float, y1: float) -> tuple[float, float, float, float]:
    """For kernels. A far stroke is cut along its longer axis; any other stays as it is."""
    steep, far = abs(y1 - y0) > abs(x1 - x0), is_far(x0, y0, x1, y1)
    a0, b0 = where(steep, y0, x0), where(steep, x0, y0)
    a1, b1 = where(steep, y1, x1), where(steep, x1, y1)
    slope = (b1 - b0) / where(abs(a1 - a0) > 0.0, a1 - a0, 1.0)
    level = where(abs(a0) < abs(a1), b0 - slope * a0, b1 - slope * a1)  # from the nearer end
    a0, a1 = clamp(a0, -FAR, FAR), clamp(a1, -FAR, FAR)
    b0, b1 = level + slope * a0, level + slope * a1
    return (
        where(far, where(steep, b0, a0), x0), where(far, where(steep, a0, b0), y0),
        where(far, where(steep, b1, a1), x1), where(far, where(steep, a1, b1), y1),
    )  # fmt: skip


def pulled_in_exactly(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same in 64 bits, for places that would lose the line by being narrowed first."""
    lines = np.stack([starts.reshape(-1, 2), ends.reshape(-1, 2)], 1).astype(float)
    reach = np.abs(lines).sum((1, 2))
    far = (reach > 4 * FAR) & (reach < LOST)
    cut = lines[far]
    run = np.abs(cut[:, 1] - cut[:, 0])
    steep = run[:, 1] > run[:, 0]
    cut[steep] = cut[steep, :, ::-1]
    (a0, b0), (a1, b1) = cut.transpose(1, 2, 0)
    slope = (b1 - b0) / np.where(a1 == a0, 1, a1 - a0)
    level = np.where(np.abs(a0) < np.abs(a1), b0 - slope * a0, b1 - slope * a1)
    cut[..., 0] = cut[..., 0].clip(-FAR, FAR)
    cut[..., 1] = level[:, None] + slope[:, None] * cut[..., 0]
    cut[steep] = cut[steep, :, ::-1]
    lines[far] = cut
    return lines[:, 0], lines[:, 1]
