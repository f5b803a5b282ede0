"""Lines where the picture changes."""

import sketchbook as sb


class Edges(sb.Effect):
    width = sb.Param(0.003, 0.001, 0.03, unit="heights", log=True)
    gain = sb.Param(2.0, 0, 10)

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.edges(self.width, self.gain)
