"""Only a few levels."""

import sketchbook as sb


class Posterize(sb.Effect):
    levels = sb.Param(4, 2, 32)

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.posterize(self.levels)
