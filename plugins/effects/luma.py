"""See-through where it is dark."""

import sketchbook as sb


class Luma(sb.Effect):
    level = sb.Param(0.3, 0, 1)
    softness = sb.Param(0.05, 0, 0.5)

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.luma(self.level, self.softness)
