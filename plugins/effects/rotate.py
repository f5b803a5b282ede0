"""Turned about the centre, or spinning."""

import sketchbook as sb


class Rotate(sb.Effect):
    angle = sb.Param(0.3, -3.2, 3.2, unit="rad")
    spin = sb.Param(0.0, -3, 3, unit="rad/s")
    moved = 0.0

    def step(self, tick: sb.Tick) -> None:
        self.moved += tick.dt * self.spin

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.rotate(self.angle + self.moved)
