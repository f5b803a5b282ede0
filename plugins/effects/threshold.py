"""Black and white."""

import sketchbook as sb


class Threshold(sb.Effect):
    level = sb.Param(0.3, 0, 1)
    softness = sb.Param(0.02, 0, 0.5)

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.threshold(self.level, self.softness)
