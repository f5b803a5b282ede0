"""Sliding along, and round again."""

import sketchbook as sb


class Scroll(sb.Effect):
    speed = sb.Param(0.1, -2, 2, unit="heights/s")
    upright = sb.Param(False)
    moved = 0.0

    def step(self, tick: sb.Tick) -> None:
        self.moved += tick.dt * self.speed

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.scroll(0, self.moved) if self.upright else picture.scroll(self.moved)
