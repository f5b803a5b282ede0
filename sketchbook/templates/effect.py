"""Ripples that spread from the centre of whatever it is put on."""

import math

import sketchbook as sb


def rippled(
    x: float, y: float, t: float, picture: sb.Picture, centre: sb.vec2, depth: float
) -> sb.vec4:
    away = sb.vec2(x, y) - centre
    swing = math.sin(40 * sb.length(away) - 4 * t)
    return sb.sample(picture, centre + away + sb.normalize(away) * swing * depth)


class Ripples(sb.Effect):
    depth = sb.Param(0.01, 0, 0.05, unit="heights")
    hue = sb.Param(0.0, 0, 1, unit="turns")

    def setup(self, world: sb.World) -> None:
        self.centre = sb.vec2(*world.centre)

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.apply(rippled, self.centre, self.depth).hue(self.hue)
