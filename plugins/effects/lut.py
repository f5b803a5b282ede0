"""Colours graded by a .cube file."""

import sketchbook as sb


class Lut(sb.Effect):
    file = sb.File(help="A .cube table")

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.lut(self.file) if self.file else picture
