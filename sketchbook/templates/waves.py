"""Three singers in a pool."""

import numpy as np

import sketchbook as sb
from sketchbook.fields import Wave


class Singers(sb.Sketch):
    speed = sb.Param(0.25, 0.02, 1, unit="heights/s")
    pitch = sb.Param(4.0, 1, 12, unit="Hz")
    damping = sb.Param(2.0, 0.2, 20, unit="s", help="Time for a wave to halve")
    palette = sb.Palette("deep")

    def setup(self, world: sb.World) -> None:
        self.pool = Wave.covering(world.size, rows=360, edges="open")
        for turn in np.arange(3) * 2 * np.pi / 3:
            self.pool.source(world.centre + 0.2 * np.array([np.cos(turn), np.sin(turn)]), 1, 0.6)
        self.pool.advance(2, speed=0.25, half_life=2, tune=4)  # so it starts full of waves

    def step(self, tick: sb.Tick) -> None:
        if tick.pointer.pressed:
            self.pool.splash(tick.pointer.xy, radius=0.02, height=4)
        for hit in tick.hits:
            self.pool.splash(tick.size * (hit.pan, 0.5), radius=0.02, height=4 * hit.gain)
        self.pool.advance(tick.dt, self.speed, self.damping, tune=self.pitch)

    def draw(self, canvas: sb.Canvas) -> None:
        canvas.water(self.pool.height, self.palette, blend="lighten")
