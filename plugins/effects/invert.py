"""The negative."""

import sketchbook as sb


class Invert(sb.Effect):
    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.invert()
