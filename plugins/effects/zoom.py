"""Nearer or farther, and turned."""

import sketchbook as sb


class Zoom(sb.Effect):
    amount = sb.Param(1.5, 0.1, 10, log=True)
    angle = sb.Param(0.0, -3.2, 3.2, unit="rad")

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.zoom(self.amount).rotate(self.angle)
