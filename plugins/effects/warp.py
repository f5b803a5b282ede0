"""Pushed about by noise, or by another layer."""

import sketchbook as sb


class Warp(sb.Effect):
    amount = sb.Param(0.04, 0, 0.3, unit="heights")
    scale = sb.Param(4.0, 0.5, 30, log=True)
    by = sb.Input("picture", help="In place of the noise")

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.warp(self.by or sb.clouds(self.scale).baked(0.25), self.amount)
