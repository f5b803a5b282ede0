"""The fluid's step in Taichi: the same method, in a closed box, in a few kernels."""

import numpy as np

from sketchbook.fields import pressure
from sketchbook.fields.fluid_grid import TOLERANCE

THREADED_CELLS = 6000
"""On a smaller grid, Taichi's threads cost more than they save."""


def taichi_fluid(rows: int, cols: int, fine: int):
    """Its loops run along rows, for LLVM to vectorise, and its sums use no atomics."""
    import taichi as ti

    def grid(rows, cols):
        return ti.field(ti.f32, (rows + 3, (cols + 19) // 16 * 16))

    sizes = [(rows, cols)]
    while sizes[-1][0] * sizes[-1][1] > pressure.COARSEST_CELLS:
        sizes.append(tuple((side + 1) // 2 for side in sizes[-1]))
    wanted, found, spare, west, north, share = ([grid(*size) for size in sizes] for _ in range(6))
    u, v, cu, cv, mx, my, spin, fx, fy, got, low, high, p, heading = (
        grid(rows, cols) for _ in range(14)
    )
    dye, fetched = (ti.Vector.field(3, ti.f32, (rows * fine + 3, cols * fine + 3)) for _ in "ab")
    wide = ti.Vector.field(2, ti.f32, (rows + 3, cols * fine + 3))
    sums, fits = ti.field(ti.f32, (rows + 2, 2)), ti.field(ti.f32, 2)
    across, down = np.ones((rows, cols + 1), "f4"), np.ones((rows + 1, cols), "f4")
    across[:, [0, -1]] = down[[0, -1]] = 0
    for level in range(len(sizes)):
        if level:
            across, down = pressure._halved(across), pressure._halved(down.T).T
        total = across[:, :-1] + across[:, 1:] + down[:-1] + down[1:]
        for field, part in zip((west, north, share), (across, down, 1 / total), strict=True):
            whole = np.zeros(field[level].shape, "f4")
            whole[1 : 1 + part.shape[0], 1 : 1 + part.shape[1]] = part
            field[level].from_numpy(whole)
    inverse = ti.field(ti.f32, sizes[-1] * 2)
    inverse.from_numpy(pressure._inverse(across, down, False).astype("f4"))
    w1, w2, last = pressure.FIRST_WEIGHT, pressure.SECOND_WEIGHT, len(sizes) - 1
    cell = ti.template()

    @ti.func
    def over(work: cell, size: cell, a: cell, b: cell, number):
        ti.loop_config(serialize=size[0] * size[1] < THREADED_CELLS, block_dim=16)
        for y in range(1, size[0] + 1):
            for x in range(1, size[1] + 1):
                work(y, x, a, b, number)

    @ti.func
    def outflow(y, x, f: cell, k: cell):
        here = f[y, x]
        return (
            west[k][y, x] * (here - f[y, x - 1]) + west[k][y, x + 1] * (here - f[y, x + 1])
            + north[k][y, x] * (here - f[y - 1, x]) + north[k][y + 1, x] * (here - f[y + 1, x])
        )  # fmt: skip

    @ti.func
    def sweep(y, x, k: cell, pair: cell, weight):
        unmet = wanted[k][y, x] - outflow(y, x, pair[1], k)
        pair[0][y, x] = pair[1][y, x] + weight * share[k][y, x] * unmet

    @ti.func
    def remainder(y, x, k: cell, _: cell, __):
        spare[k][y, x] = wanted[k][y, x] - outflow(y, x, found[k], k)

    @ti.func
    def restrict(y, x, k: cell, fine: cell, _):
        total = fine[2 * y - 1, 2 * x - 1] + fine[2 * y - 1, 2 * x] + fine[2 * y, 2 * x - 1]
        wanted[k][y, x] = total + fine[2 * y, 2 * x]
        spare[k][y, x] = w1 * share[k][y, x] * wanted[k][y, x]

    @ti.func
    def outright(y, x, k: cell, _: cell, __):
        total = 0.0
        for row in range(sizes[k][0]):
            for col in range(sizes[k][1]):
                total += inverse[y - 1, x - 1, row, col] * wanted[k][row + 1, col + 1]
        found[k][y, x] = total

    @ti.func
    def correct(y, x, coarse: cell, fine: cell, _):
        for a, b in ti.static(ti.ndrange(2, 2)):
            fine[2 * y - a, 2 * x - b] += coarse[y, x]

    @ti.func
    def summed(work: cell, number):
        ti.loop_config(serialize=rows * cols < THREADED_CELLS, block_dim=16)
        for y in range(1, rows + 1):
            total = ti.Vector([0.0, 0.0])
            for x in range(1, cols + 1):
                total += work(y, x, number)
            sums[y, 0], sums[y, 1] = total[0], total[1]
        whole = ti.Vector([0.0, 0.0])
        ti.loop_config(serialize=True)
        for y in range(1, rows + 1):
            whole += ti.Vector([sums[y, 0], sums[y, 1]])
        return whole

    @ti.func
    def inflow(y, x, _):
        whole = u[y, x] - u[y, x + 1] + v[y, x] - v[y + 1, x]
        unmet = whole - outflow(y, x, p, 0)
        wanted[0][y, x], spare[0][y, x] = unmet, w1 * share[0][y, x] * unmet
        return ti.Vector([unmet * unmet, whole * whole])

    @ti.func
    def fit(y, x, _):
        return ti.Vector([wanted[0][y, x] * found[0][y, x], 0.0])

    @ti.func
    def turn(y, x, _: cell, __: cell, kept):
        heading[y, x] = found[0][y, x] + kept * heading[y, x]

    @ti.func
    def curvature(y, x, _):
        got[y, x] = outflow(y, x, heading, 0)
        return ti.Vector([got[y, x] * heading[y, x], 0.0])

    @ti.func
    def descend(y, x, far):
        unmet = wanted[0][y, x] - far * got[y, x]
        p[y, x] = p[y, x] + far * heading[y, x]
        wanted[0][y, x], spare[0][y, x] = unmet, w1 * share[0][y, x] * unmet
        return ti.Vector([unmet * unmet, 0.0])

    @ti.kernel
    def cycle() -> ti.f32:
        for k in ti.static(range(last)):
            over(sweep, sizes[k], k, (found[k], spare[k]), w2)
            over(remainder, sizes[k], k, 0, 0.0)
            over(restrict, sizes[k + 1], k + 1, spare[k], 0.0)
        over(outright, sizes[last], last, 0, 0.0)
        for k in ti.static(range(last - 1, -1, -1)):
            over(correct, sizes[k + 1], found[k + 1], found[k], 0.0)
            over(sweep, sizes[k], k, (spare[k], found[k]), w2)
            over(sweep, sizes[k], k, (found[k], spare[k]), w1)
        fits[1] = summed(fit, 0.0)[0]
        over(turn, sizes[0], 0, 0, fits[1] / fits[0])
        fits[0] = fits[1]
        return summed(descend, fits[1] / summed(curvature, 0.0)[0])[0]

    @ti.func
    def corners(f: cell, row, col, size: cell):
        row, col = ti.math.clamp(row, 1.0, size[0]), ti.math.clamp(col, 1.0, size[1])
        y, x = int(row), int(col)
        return f[y, x], f[y, x + 1], f[y + 1, x], f[y + 1, x + 1], col - x, row - y

    @ti.func
    def between(f: cell, row, col, size: cell):
        a, b, c, d, s, t = corners(f, row, col, size)
        return ti.math.mix(ti.math.mix(a, b, s), ti.math.mix(c, d, s), t)

    @ti.func
    def sharpened(f: cell, y, x, move):
        part = move - ti.floor(move)
        blur, here = 0.5 * part * (1 - part), f[y, x]
        sideways = 2 * here - f[y, x - 1] - f[y, x + 1]
        return here + blur.x * sideways + blur.y * (2 * here - f[y - 1, x] - f[y + 1, x])

    @ti.func
    def curl_and_trace(y, x, _: cell, __: cell, cells):
        spin[y, x] = 0.5 * (cv[y, x + 1] - cv[y, x - 1] - cu[y + 1, x] + cu[y - 1, x])
        row, col = y - 0.5 * cells * cv[y, x], x - 0.5 * cells * cu[y, x]
        mx[y, x] = cells * between(cu, row, col, sizes[0])
        my[y, x] = cells * between(cv, row, col, sizes[0])

    @ti.func
    def confine(y, x, _: cell, __: cell, swirl):
        east, south = (
            abs(spin[y, x + 1]) - abs(spin[y, x - 1]),
            abs(spin[y + 1, x]) - abs(spin[y - 1, x]),
        )
        strength = swirl * spin[y, x] / (ti.sqrt(east * east + south * south) + 1e-3)
        fx[y, x], fy[y, x] = strength * south, -strength * east

    @ti.func
    def accelerate(y, x, _: cell, __: cell, ___):
        u[y, x] = u[y, x] + 0.5 * (fx[y, x] + fx[y, x - 1])
        v[y, x] = v[y, x] + 0.5 * (fy[y, x] + fy[y - 1, x])

    @ti.func
    def face_move(y, x, up: cell):
        return 0.5 * ti.Vector(
            [mx[y, x] + mx[y - up, x + up - 1], my[y, x] + my[y - up, x + up - 1]]
        )

    @ti.func
    def fetch(y, x, f: cell, up: cell, _):
        move = face_move(y, x, up)
        a, b, c, d, s, t = corners(f, y - move.y, x - move.x, sizes[0])
        got[y, x] = ti.math.mix(ti.math.mix(a, b, s), ti.math.mix(c, d, s), t)
        low[y, x], high[y, x] = ti.min(a, b, c, d), ti.max(a, b, c, d)

    @ti.func
    def sharpen(y, x, pair: cell, up: cell, kept):
        sharp = ti.math.clamp(sharpened(got, y, x, face_move(y, x, up)), low[y, x], high[y, x])
        pair[0][y, x] = sharp * kept * pair[1][y, x]

    @ti.kernel
    def carry(dt: ti.f32, swirl: ti.f32, kept: ti.f32) -> ti.math.vec2:
        over(curl_and_trace, sizes[0], 0, 0, dt * rows)
        over(confine, sizes[0], 0, 0, dt * swirl)
        over(accelerate, sizes[0], 0, 0, 0.0)
        over(fetch, sizes[0], u, 0, 0.0)
        over(sharpen, sizes[0], (u, west[0]), 0, kept)
        over(fetch, sizes[0], v, 1, 0.0)
        over(sharpen, sizes[0], (v, north[0]), 1, kept)
        fits[0] = 1e30
        return summed(inflow, 0.0)

    @ti.func
    def subtract(y, x, _: cell, __: cell, ___):
        u[y, x] = u[y, x] - west[0][y, x] * (p[y, x] - p[y, x - 1])
        v[y, x] = v[y, x] - north[0][y, x] * (p[y, x] - p[y - 1, x])

    @ti.func
    def centre(y, x, _: cell, __: cell, ___):
        cu[y, x], cv[y, x] = 0.5 * (u[y, x] + u[y, x + 1]), 0.5 * (v[y, x] + v[y + 1, x])

    @ti.func
    def widen(y, x, _: cell, __: cell, ___):
        place = (x - 0.5) / fine + 0.5
        col = int(place)
        left, right = (
            ti.Vector([mx[y, col], my[y, col]]),
            ti.Vector([mx[y, col + 1], my[y, col + 1]]),
        )
        wide[y, x] = fine * ti.math.mix(left, right, place - col)

    @ti.func
    def dye_move(y, x):
        place = (y - 0.5) / fine + 0.5
        return ti.math.mix(wide[int(place), x], wide[int(place) + 1, x], place - int(place))

    dye_size = rows * fine, cols * fine

    @ti.func
    def fetch_dye(y, x, _: cell, __: cell, ___):
        move = dye_move(y, x)
        fetched[y, x] = between(dye, y - move.y, x - move.x, dye_size)

    @ti.func
    def sharpen_dye(y, x, _: cell, __: cell, kept):
        dye[y, x] = ti.math.clamp(kept * sharpened(fetched, y, x, dye_move(y, x)), 1e-12, 16.0)

    @ti.kernel
    def finish(kept: ti.f32):
        over(subtract, sizes[0], 0, 0, 0.0)
        over(centre, sizes[0], 0, 0, 0.0)
        over(widen, (rows, dye_size[1]), 0, 0, 0.0)
        over(fetch_dye, dye_size, 0, 0, 0.0)
        over(sharpen_dye, dye_size, 0, 0, kept)

    @ti.kernel
    def stir(at: ti.math.vec2, velocity: ti.math.vec2, reach: ti.f32):
        ti.loop_config(serialize=True)
        for y in range(int(at.y - reach), int(at.y + reach) + 2):
            for x in range(int(at.x - reach), int(at.x + reach) + 2):
                part = ti.max(1 - (ti.Vector([x, y]) - at).norm_sqr() / reach**2, 0.0) ** 2
                u[y, x] = ti.math.mix(u[y, x], velocity.x, part)
                v[y, x] = ti.math.mix(v[y, x], velocity.y, part)

    def step(at, velocity, radius, dt, swirl, half_life, fade):
        """Gives the cycles that it took."""
        stir(
            ti.math.vec2(*(part * rows + 0.75 for part in at)),
            ti.math.vec2(*velocity),
            1.6 * radius * rows,
        )
        (error, whole), cycles = carry(dt, swirl, 0.5 ** (dt / half_life)), 0
        while error > TOLERANCE**2 * whole and cycles < pressure.MOST_CYCLES:
            error, cycles = cycle(), cycles + 1
        finish(0.5 ** (dt / fade))
        ti.sync()
        return cycles

    def faces():
        return u.to_numpy()[1 : rows + 1, 1 : cols + 2], v.to_numpy()[1 : rows + 2, 1 : cols + 1]

    dye.fill(1)
    return step, faces
