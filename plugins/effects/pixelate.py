"""Large square cells."""

import sketchbook as sb


class Pixelate(sb.Effect):
    cells = sb.Param(36, 2, 360, log=True, help="From top to bottom")

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.pixelate(self.cells)
