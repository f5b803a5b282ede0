"""A plate that is small enough for the CUDA simulator."""

import sketchbook as sb
from sketchbook.fields import Plate, Sand


class SmallPlate(sb.Sketch):
    def setup(self, world):
        self.plate = Plate("square", world.size, modes=12, cells=24)
        self.sand = Sand(200, self.plate, world.rng)

    def step(self, tick):
        self.plate.drive(tick.dt, self.plate.resonances[1], (0.6, 0.4))
        self.sand.advance(tick.dt, self.plate)

    def draw(self, canvas):
        canvas.sand(self.plate, self.sand, radius=0.015)
