"""Red and blue moved apart."""

import sketchbook as sb


class Split(sb.Effect):
    distance = sb.Param(0.006, 0, 0.1, unit="heights")
    angle = sb.Param(0.0, -3.2, 3.2, unit="rad")

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.split(self.distance, self.angle)
