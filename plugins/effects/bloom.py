"""A glow round whatever is bright."""

import sketchbook as sb


class Bloom(sb.Effect):
    amount = sb.Param(1.5, 0, 4)
    radius = sb.Param(0.02, 0.002, 0.1, unit="heights", log=True)
    level = sb.Param(0.5, 0, 1)

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.bloom(self.amount, self.radius, self.level)
