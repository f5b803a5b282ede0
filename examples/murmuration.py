"""A murmuration of 50,000 starlings, which keep apart and fly alike. The pointer is a hawk."""

import math

import sketchbook as sb

BIRDS, DUSK = 50_000, "#41598c, #8c8bb0, #dba59a, #fbc48d, #ffe3ae"


def fly(i: int, birds: sb.Grid, flock: sb.Neighbours, spots: sb.Grid, hawk: tuple, t, dt) -> tuple:
    place, velocity = sb.vec2(birds[i, 0], birds[i, 1]), sb.vec2(birds[i, 2], birds[i, 3])
    count, apart, alike = 0.0, sb.vec2(0), sb.vec2(0)
    for j in sb.near(flock, place):
        gap = place - sb.vec2(birds[j, 0], birds[j, 1])
        apart += gap * (1 / (sb.dot(gap, gap) + 1e-5))
        alike += sb.vec2(birds[j, 2], birds[j, 3])
        count += 1
    gust = sb.vec2(sb.noise(2 * place, 0.3 * t), sb.noise(2 * place, 9 - 0.3 * t))
    push = 0.008 * apart + 12 * (alike / count - velocity) + 0.7 * gust - place * (0.6, 1.1)
    away = sb.vec2(spots[i, 0] - hawk[0], spots[i, 1] - hawk[1])
    push += away * (90, -90) * hawk[2] * math.exp(-60 * sb.dot(away, away))
    velocity += (push + 1.5 * (0.14 * sb.normalize(velocity) - velocity)) * dt
    return *(place + velocity * dt), *velocity


def seen(i: int, spots: sb.Grid, birds: sb.Grid, middle: float, t: float) -> tuple[float, float]:
    """The flock is a sheet over the ground. It billows, and is dark where it is seen edge on."""
    x, y = birds[i, 0], birds[i, 1]
    height = 0.42 * sb.noise(1.7 * x + 0.2 * t, 2.6 * y, 0.3 * t) + 0.03 * sb.random(i) + 0.3 * y
    x += 0.35 * sb.noise(1.1 * x, 2.4 * y, 40 + 0.25 * t) + 0.02 * sb.random(i, 1)
    return middle + x * 3 / (3 + y), 0.48 - height * 3 / (3 + y)


class Murmuration(sb.Sketch):
    def setup(self, world: sb.World) -> None:
        self.birds = sb.array(world.rng.normal(0, (0.26, 0.19, 0.01, 0.01), (BIRDS, 4)))
        self.spots = sb.array([(0, 0)] * BIRDS)

    def step(self, tick: sb.Tick) -> None:
        flock, hawk = sb.neighbours(self.birds, 0.006), (*tick.pointer.xy, tick.pointer.down)
        sb.each_particle(fly, self.birds, flock, self.spots, hawk, tick.time, min(tick.dt, 0.04))
        sb.each_particle(seen, self.spots, self.birds, tick.size[0] / 2, tick.time)

    def draw(self, canvas: sb.Canvas) -> None:
        canvas.field([[row / 19] for row in range(20)], DUSK)
        canvas.dots(self.spots, 0.0008, "#0c0a14", opacity=0.85)
