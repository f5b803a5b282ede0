"""A raymarched flight through a twisting lattice."""

import math

import sketchbook as sb
from sketchbook import vec3


def distance(p, twist, kick):
    q = vec3(sb.rotate(p.xy, twist * p.z), p.z) % 2 - 1
    bars = math.sqrt(min(sb.dot(q.xy, q.xy), sb.dot(q.yz, q.yz), sb.dot(q.xz, q.xz))) - 0.07
    ball = sb.length(q) - 0.25 - 0.12 * kick
    near = sb.clamp(0.5 + 2.5 * (ball - bars))
    return sb.mix(ball, bars, near) - 0.2 * near * (1 - near)


def flight(x, y, t, centre, twist, kick):
    eye, ray = vec3(0, 0, 1.2 * t), sb.normalize(vec3(sb.vec2(x, y) - centre, 0.7))
    far = glow = 0.0
    for _ in range(64):
        gap = distance(eye + ray * far, twist, kick)
        glow += 0.012 / (1 + 40 * gap * gap)
        far += 0.85 * gap
        if gap < 0.002 * far or far > 16:
            break
    p, here = eye + ray * far, distance(eye + ray * far, twist, kick)
    east = distance(p + vec3(0.002, 0, 0), twist, kick)
    south = distance(p + vec3(0, 0.002, 0), twist, kick)
    normal = sb.normalize(vec3(east, south, distance(p + vec3(0, 0, 0.002), twist, kick)) - here)
    lit = max(sb.dot(normal, sb.normalize(vec3(0.5, -0.7, -0.5))), 0)
    rim = (1 - abs(sb.dot(normal, ray))) ** 3
    color = vec3(1, 0.35, 0.1) * (lit + lit**24) + vec3(0.1, 0.7, 1) * rim
    return color * 1.5 * math.exp(-0.22 * far) + vec3(0.25, 0.1, 0.7) * glow * (1 + 2 * kick)


class Lattice(sb.Sketch):
    twist = sb.Param(0.12, -0.4, 0.4)
    detail = sb.Param(0.5, 0.1, 1, help="The share of the canvas's size that is worked out")

    def step(self, tick: sb.Tick) -> None:
        self.centre, self.kick = sb.vec2(*tick.size / 2), (1 - tick.beat % 1) ** 3

    def draw(self, canvas: sb.Canvas) -> None:
        canvas.shade(flight, self.centre, self.twist, self.kick, scale=self.detail)
