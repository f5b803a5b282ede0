"""Colours turned round the wheel."""

import sketchbook as sb


class Hue(sb.Effect):
    turns = sb.Param(0.33, 0, 1)

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.hue(self.turns)
