"""Mirrors round the centre."""

import sketchbook as sb


class Kaleid(sb.Effect):
    sides = sb.Param(6, 1, 32)
    angle = sb.Param(0.0, -3.2, 3.2, unit="rad", help="Which wedge is shown")

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.rotate(self.angle).kaleid(self.sides)
