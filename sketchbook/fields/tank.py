"""The experiments of a ripple tank, as walls, glass and sources in a pool."""

import math

import numpy as np

from sketchbook import compute
from sketchbook.errors import unknown
from sketchbook.fields.noise import noise_map
from sketchbook.fields.wave import Wave
from sketchbook.sketch import World

SCENES = [
    "pool", "drum", "single-slit", "double-slit", "grating", "lens", "frosted-glass", "prism",
    "mirror", "ellipse", "waveguide", "two-sources", "beats", "ring", "array", "doppler",
    "sonic-boom", "pulse", "standing", "cliff",
]  # fmt: skip
PACES = {"doppler": 0.5, "sonic-boom": 1.6}
"""Of the source, as a share of the waves' speed."""


def lay_out(pool: Wave, scene: str, world: World) -> None:
    """Set up one of `SCENES` in an empty pool that covers the world."""
    if scene not in SCENES:
        raise unknown("scene", scene, SCENES)
    (width, _), (mid, _) = world.size, world.centre
    x, y = np.ogrid[: pool.cols, : pool.rows]
    x, y = (x.T + 0.5) / pool.rows - mid, (y.T + 0.5) / pool.rows - 0.5
    _build_walls(pool, scene, width, x, y)
    _build_glass(pool, scene, world, x, y)
    _place_sources(pool, scene, mid)
    if scene == "pulse":
        pool.set_height(9 * np.exp(-(x**2 + y**2) / 0.022**2))


def _build_walls(pool: Wave, scene: str, width: float, x: np.ndarray, y: np.ndarray) -> None:
    """`x` and `y` are measured from the centre."""
    mid, cells = width / 2, pool.rows / 3
    screen = abs(x + 0.86 * mid) < max(0.005, 1 / pool.rows)
    if scene == "drum":
        pool.set_walls(0.5 + (np.hypot(x, y) - 0.48 * min(width, 1)) * cells)
    elif scene in ("pulse", "standing"):
        pool.set_walls(np.maximum(abs(x), abs(y)) > 0.48 * min(width, 1))
    elif "slit" in scene:
        gaps = abs(y) < 0.07 if scene == "single-slit" else abs(abs(y) - 0.085) < 0.02
        pool.set_walls(screen & ~gaps)
    elif scene == "grating":
        pool.set_walls(screen & ((abs((y + 0.04) % 0.08 - 0.04) > 0.018) | (abs(y) > 0.2)))
    elif scene == "mirror":  # Its focus is 0.25 in front of it.
        behind = (y * y - 0.85 * mid - x - 0.006) / np.hypot(1, 2 * y)
        dish, ahead = np.minimum(0.006 - abs(behind), 0.46 - abs(y)), x + 0.85 * mid - 0.25
        cap = np.minimum(0.004 - abs(np.hypot(ahead, y) - 0.0415), ahead)  # It hides the source.
        pool.set_walls(0.5 + np.maximum(dish, cap) * cells)
    elif scene == "ellipse":
        foci = np.hypot(x - 0.56 * mid, y) + np.hypot(x + 0.56 * mid, y)
        pool.set_walls(0.5 + (foci / 2 - math.hypot(0.56 * mid, 0.46 * min(width, 1))) * cells)
    elif scene == "waveguide":
        bend = np.clip(x / mid / 0.6, -1, 1) * math.pi / 2
        aside = (y - 0.22 * np.sin(bend)) / np.hypot(1, 0.58 * np.cos(bend) / mid)
        pool.set_walls(0.5 + np.minimum(0.006 - abs(abs(aside) - 0.05), 0.62 * mid - x) * cells)


def _build_glass(pool: Wave, scene: str, world: World, x: np.ndarray, y: np.ndarray) -> None:
    mid = world.centre[0]
    if scene == "lens":
        pool.lens((0.6 * mid, 0.5), radius=0.28, speed=0.68)
    elif scene == "frosted-glass":
        bumps = compute.to_numpy(noise_map(pool.shape, 7, world.rng.uniform(0, 99)))
        pool.set_speed(1 - np.clip(0.2 + 0.22 * bumps, 0, 0.5) * np.clip((x + 0.8 * mid) * 6, 0, 1))
    elif scene == "prism":  # The beam meets its long side at 45°, past the critical 37°.
        inside = np.minimum(np.minimum(x + 0.3, 0.16 - y), (y + 0.16 - x) / math.sqrt(2))
        pool.set_speed(1 - 0.4 * np.clip(0.5 + inside * pool.rows, 0, 1))


def _place_sources(pool: Wave, scene: str, mid: float) -> None:
    if "slit" in scene or scene == "grating":
        pool.source((0.01, -0.1), 1, 0.9, to=(0.01, 1.1))
    elif scene in ("lens", "frosted-glass"):
        pool.source((0.01, -0.1), 1, 0.35, to=(0.01, 1.1))
    elif scene == "prism":
        for half in (0.06, 0.09, 0.12, 0.15):  # A beam with soft sides spreads less.
            pool.source((0.01, 0.37 - half), 1, 0.16, to=(0.01, 0.37 + half))
    elif scene == "mirror":
        pool.source((0.15 * mid + 0.25, 0.5), 1, 0.8)
    elif scene == "ellipse":
        pool.source((0.44 * mid, 0.5), 1, 0.4)
    elif scene == "waveguide":
        pool.source((0.01, 0.25), 1, 0.6, to=(0.01, 0.31))
    elif scene in ("two-sources", "beats"):
        pool.source((mid - 0.12, 0.5), 1, 0.7)
        pool.source((mid + 0.12, 0.5), 1.1 if scene == "beats" else 1, 0.7)
    elif scene == "ring":
        for turn in np.arange(12) * math.tau / 12:
            pool.source((mid + 0.33 * math.cos(turn), 0.5 + 0.33 * math.sin(turn)), 1, 0.3)
    elif scene == "array":
        for i in range(16):
            pool.source((0.1, 0.5 + (i - 7.5) * 0.02), 1, 0.25)
    elif scene in PACES:
        source = pool.source((0.6 * mid / PACES[scene] ** 0.5 - 0.3, 0.5), 0.7, 0.9)
        source.velocity = PACES[scene], 0
    elif scene == "standing":
        pool.source((mid, 0.5), 0.5, 0.5)
