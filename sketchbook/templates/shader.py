"""Curtains of light, worked out for every pixel."""

import math

import sketchbook as sb


def curtains(x: float, y: float, t: float, folds: float, warp: float) -> tuple[float, float, float]:
    """Plain Python, compiled for all cores. x and y are in canvas heights, and t is the time."""
    y += warp * (0.22 * math.sin(2.3 * x + 0.5 * t) + 0.1 * math.sin(4.1 * x + 3 * y - 0.7 * t))
    ridge = math.sin(folds * y + 1.5 * x + t)
    glow = 0.05 / (0.055 + ridge * ridge) * math.exp(-5 * (y - 0.5) ** 2)
    warm = 0.5 + 0.5 * math.sin(1.7 * x + 4 * y - 0.4 * t)
    return glow * (0.2 + warm), glow * (0.9 - 0.5 * warm), 0.04 + glow * (1.1 - 0.4 * warm)


class Curtains(sb.Sketch):
    folds = sb.Param(22.0, 2, 80)
    warp = sb.Param(1.0, 0, 3)

    def step(self, tick: sb.Tick) -> None:
        if tick.pointer.down:
            self.warp = 3 * tick.pointer.xy[1]

    def draw(self, canvas: sb.Canvas) -> None:
        canvas.shade(curtains, self.folds, self.warp, blend="lighten")
