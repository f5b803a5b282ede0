"""Echoes that grow, turn and change colour."""

import sketchbook as sb


class Feedback(sb.Effect):
    keep = sb.Param(0.95, 0, 1, help="The share of an echo that is left a frame later")
    zoom = sb.Param(1.015, 0.9, 1.1)
    spin = sb.Param(0.005, -0.1, 0.1, unit="rad")
    hue = sb.Param(0.004, -0.05, 0.05, unit="turns")

    def apply(self, picture: sb.Picture) -> sb.Picture:
        echo = self.previous.zoom(self.zoom).rotate(self.spin).hue(self.hue)
        return picture.lighten(echo, self.keep)
