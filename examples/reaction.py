"""Gray-Scott reaction-diffusion: coral that grows, and heals where the pointer cuts it."""

import sketchbook as sb


def laplacian(row: int, col: int, g: sb.Grid) -> float:
    sides = g[row - 1, col] + g[row + 1, col] + g[row, col - 1] + g[row, col + 1]
    corners = g[row - 1, col - 1] + g[row - 1, col + 1] + g[row + 1, col - 1] + g[row + 1, col + 1]
    return 0.2 * sides + 0.05 * corners - g[row, col]  # corners keep stripes off the grid's axes


def react(row: int, col: int, u: sb.Grid, v: sb.Grid, feed: float, kill: sb.Grid) -> tuple:
    a, b = u[row, col], v[row, col]
    da = laplacian(row, col, u) - a * b * b + feed * (1 - a)
    db = 0.5 * laplacian(row, col, v) + a * b * b - (feed + kill[row, col]) * b
    return a + da, max(b + db, 1e-9)  # denormal floats are slow


def tide(row: int, col: int, grid: sb.Grid, kill: float, t: float) -> float:
    return kill + 0.004 * sb.noise(col / 70, row / 70, t / 12)


def glaze(x: float, y: float, t: float, v: sb.Grid) -> tuple[float, float, float]:
    here = sb.sample(v, x, y)
    body = sb.smoothstep(0.14, 0.19, here)
    light = sb.clamp(0.8 + 6 * (here - sb.sample(v, x - 0.004, y - 0.004)), 0.3, 1.4)
    sea = (1 - body) * (0.04 + 2 * here)
    return body * light, 0.6 * sea + 0.5 * body * light**2, sea + body * (0.2 + 0.15 * light**4)


class Reaction(sb.Sketch):
    feed = sb.Param(0.037, 0.02, 0.06)
    kill = sb.Param(0.061, 0.055, 0.066, help="Low makes holes, then stripes, then spots")
    speed = sb.Param(960, 0, 2000, unit="steps/s")

    def setup(self, world: sb.World) -> None:
        self.u, self.v, self.kills = world.grid(216, fill=1), world.grid(216), world.grid(216)
        for place in world.rng.random((45, 2)) * world.size:
            sb.stamp(self.v, place, 0.016, 0.5)

    def step(self, tick: sb.Tick) -> None:
        if tick.pointer.down:
            sb.stamp(self.v, tick.pointer.previous, 0.05, 0, to=tick.pointer.xy)
        sb.each_cell(tide, self.kills, self.kill, tick.time)  # so that it never settles
        steps = tick.steps(self.speed)
        sb.each_cell(react, (self.u, self.v), self.feed, self.kills, steps=steps)

    def draw(self, canvas: sb.Canvas) -> None:
        canvas.shade(glaze, self.v)
