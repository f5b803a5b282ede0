"""Tiles."""

import sketchbook as sb


class Repeat(sb.Effect):
    across = sb.Param(3, 1, 32)
    down = sb.Param(3, 1, 32)
    stagger = sb.Param(0.0, 0, 1)

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.repeat(self.across, self.down, self.stagger)
