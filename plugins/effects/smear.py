"""Carried along by a fluid, as wet paint would be."""

import sketchbook as sb
from sketchbook.fields import Fluid

REACH = 0.1
"""The furthest that the picture moves in a frame, in canvas heights."""


def origin(x: float, y: float, t: float, flow: sb.Grid, seconds: float) -> tuple:
    """Where the fluid at a place came from, as the colour that `warp` takes."""
    col, row, total = x * len(flow) - 0.5, y * len(flow) - 0.5, sb.vec2(0)
    for r in (int(row), int(row) + 1):
        for c in (int(col), int(col) + 1):
            share = sb.clamp(1 - abs(row - r)) * sb.clamp(1 - abs(col - c))
            total += sb.vec2(flow[r, c, 0], flow[r, c, 1]) * share
    return *(0.5 - total * seconds / (2 * REACH)), 0


class Smear(sb.Effect):
    amount = sb.Param(1.0, 0, 4, help="How fast the picture goes with the flow")
    heal = sb.Param(0.3, 0.02, 20, unit="s", log=True, help="Time for a smear to halve")
    velocity = sb.Input(help="Another layer's, such as ink's, in place of its own fluid")

    def setup(self, world: sb.World) -> None:
        self.fluid = Fluid.covering(world.size, 54, fine=1)
        self.flow, self.dt = self.fluid.velocity, 0.0

    def step(self, tick: sb.Tick) -> None:
        self.dt, self.flow, pointer = tick.dt, self.velocity, tick.pointer
        if self.flow is not None:
            return
        if pointer.down:
            velocity = (pointer.xy - pointer.previous) / tick.dt
            self.fluid.stir(pointer.previous, velocity, 0.08, to=pointer.xy)
        if tick.index == 0 or tick.rng.random() < 4 * tick.dt:
            self.fluid.stir(tick.rng.random(2) * tick.size, tick.rng.normal(0, 0.5, 2), 0.15)
        self.fluid.advance(tick.dt, swirl=2, half_life=2)
        self.flow = self.fluid.velocity

    def apply(self, picture: sb.Picture) -> sb.Picture:
        origins = sb.shader(origin, self.flow, self.amount * self.dt).baked(0.125)
        return picture.mix(self.previous.warp(origins, REACH), 0.5 ** (self.dt / self.heal))
