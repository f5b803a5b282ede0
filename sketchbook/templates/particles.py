"""Sparks that circle the middle, or the pointer while it is down."""

import numpy as np

import sketchbook as sb


class Sparks(sb.Sketch):
    count = sb.Param(5000, 10, 200_000, log=True)
    swirl = sb.Param(0.9, -3, 3)
    wobble = sb.Param(0.5, 0, 2)
    trail = sb.Param(0.25, 0, 4, unit="s", help="Time for a trail to halve")
    palette = sb.Palette("ember")

    def setup(self, world: sb.World) -> None:
        self.orbit = 0.04 + 0.75 * world.rng.random(self.count) ** 1.5
        self.angle = world.rng.uniform(0, 2 * np.pi, self.count)
        self.centre = world.centre
        self.xy = self.previous = self.places(0)

    def places(self, time: float) -> np.ndarray:
        swing = np.sin(3 * self.angle + 14 * self.orbit - time)
        radius = self.orbit * (1 + 0.3 * self.wobble * swing)
        return self.centre + radius[:, None] * np.c_[np.cos(self.angle), np.sin(self.angle)]

    def step(self, tick: sb.Tick) -> None:
        goal = tick.pointer.xy if tick.pointer.down else tick.size / 2
        self.centre = self.centre + (goal - self.centre) * min(3 * tick.dt, 1)
        self.angle += self.swirl * tick.dt * 0.35 / (self.orbit + 0.1)
        self.previous, self.xy = self.xy, self.places(tick.time)

    @sb.action(key="g")
    def reverse(self) -> None:
        self.swirl = -self.swirl

    def draw(self, canvas: sb.Canvas) -> None:
        canvas.fade(half_life=self.trail)
        colors = sb.palette(self.palette, 0.95 - 0.8 * self.orbit)
        canvas.strokes(self.previous, self.xy, 0.0012, colors, opacity=0.5, blend="add")
