"""A user's own functions, which LLVM has to vectorise by itself."""

import math

import sketchbook as sb


def rings(x, y, t):
    level = 0.5 + 0.5 * math.sin(40 * math.hypot(x - 0.9, y - 0.5) - t)
    return level, level * sb.smoothstep(0, 1, x), math.exp(-y)


def diffuse(row, col, heat):
    around = heat[row - 1, col] + heat[row + 1, col] + heat[row, col - 1] + heat[row, col + 1]
    return heat[row, col] + 0.2 * (around - 4 * heat[row, col])


class OwnShaders(sb.Sketch):
    def setup(self, world):
        self.heat = world.grid(180)

    def step(self, tick):
        sb.each_cell(diffuse, self.heat)

    def draw(self, canvas):
        canvas.shade(rings)
