"""Out of focus."""

import sketchbook as sb


class Blur(sb.Effect):
    radius = sb.Param(0.01, 0, 0.1, unit="heights")

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.blur(self.radius)
