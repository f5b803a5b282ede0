"""Slime mould (Physarum): agents follow one another's scent, and the pointer feeds them."""

import math

import sketchbook as sb


def smell(scent: sb.Grid, x: float, y: float, heading: float, reach: float) -> float:
    x, y = x + reach * math.cos(heading), y + reach * math.sin(heading)
    found = sb.sample(scent, x % (scent.shape[1] / scent.shape[0]), y % 1)
    return min(found, 0.4 - found)  # crowds repel, or the web would shrink to a few ropes


def crawl(
    i: int, agents: sb.Grid, scent: sb.Grid, gait: tuple, food: tuple, salt: int
) -> tuple[float, float, float]:
    reach, turn, stride = gait
    x, y, heading = agents[i, 0], agents[i, 1], agents[i, 2]
    left = smell(scent, x, y, heading - 0.5, reach)
    ahead = smell(scent, x, y, heading, reach)
    right = smell(scent, x, y, heading + 0.5, reach)
    # Now and then an agent ignores the scent, and starts a new vein.
    if ahead < max(left, right) and sb.random(i, salt // 30 + 1_000_000) > 0.04:
        heading += (turn if right > left else -turn) * 2 * sb.random(i, salt)
    dx, dy = food[0] - x, food[1] - y
    heading += food[2] * math.sin(math.atan2(dy, dx) - heading) / (1 + 60 * (dx * dx + dy * dy))
    x, y = x + stride * math.cos(heading), y + stride * math.sin(heading)
    return x % (scent.shape[1] / scent.shape[0]), y % 1, heading % math.tau


def evaporate(row: int, col: int, scent: sb.Grid, spread: float, keep: float) -> float:
    around = scent[row - 1, col] + scent[row + 1, col] + scent[row, col - 1] + scent[row, col + 1]
    return sb.mix(scent[row, col], around / 4, spread) * keep + 1e-9  # denormal floats are slow


class Slime(sb.Sketch):
    reach = sb.Param(0.02, 0.005, 0.1, log=True, help="How far ahead an agent smells")
    turn = sb.Param(20.0, 0, 60, unit="rad/s")
    speed = sb.Param(0.15, 0.02, 0.5)
    linger = sb.Param(0.12, 0.03, 1, unit="s", log=True, help="Time for the scent to halve")

    def setup(self, world: sb.World) -> None:
        self.agents = sb.array(world.rng.random((80_000, 3)) * (*world.size, math.tau))
        self.scent = world.grid(540)

    def step(self, tick: sb.Tick) -> None:
        dt, pointer = tick.dt, tick.pointer
        gait = self.reach, self.turn * dt, self.speed * dt
        food = *pointer.xy, 40 * dt * pointer.down
        sb.each_particle(crawl, self.agents, self.scent, gait, food, tick.index)
        sb.deposit(self.scent, self.agents, 2 * dt)
        sb.each_cell(evaporate, self.scent, min(25 * dt, 0.8), 0.5 ** (dt / self.linger))

    def draw(self, canvas: sb.Canvas) -> None:
        canvas.field(self.scent, "#020308, #06141f, #17665c, #d8c83c, #fffbe0", high=0.6, root=True)
