"""Hue, saturation and value shifted together."""

import sketchbook as sb


class Colorama(sb.Effect):
    amount = sb.Param(0.15, 0, 1)

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.colorama(self.amount)
