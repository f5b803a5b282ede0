"""A pool of real waves: splash it, wall it, bend it with lenses."""

import math

import numpy as np

import sketchbook as sb
from sketchbook.fields import Rain, Wave, noise_map

SCENES = [
    "pool", "drum", "single-slit", "double-slit", "lens", "frosted-glass", "two-sources", "beats",
    "ring", "array", "pulse", "standing", "cliff",
]  # fmt: skip


class Pool(sb.Sketch):
    scene = sb.Choice("pool", SCENES)
    view = sb.Choice("water", ["water", "height", "intensity"])
    palette = sb.Palette("auto")
    speed = sb.Param(0.2, 0.02, 1, unit="heights/s", log=True)
    damping = sb.Param(3.0, 0.2, 120, unit="s", log=True, help="Time for a wave to halve")
    rain = sb.Param(4.5, 0, 40, unit="drops/s", help="In the pool and on the drum")
    wavelength = sb.Param(0.05, 0.02, 0.3, unit="heights", log=True, help="Of the sources")
    contrast = sb.Param(1.0, 0.1, 8, log=True)
    tool = sb.Choice("splash", ["splash", "wall", "lens", "source", "erase"])
    brush = sb.Param(0.016, 0.004, 0.2, unit="heights", log=True, help="The wheel sets it too")
    edges = sb.Choice("open", ["open", "fixed", "free", "wrap"])
    walls = sb.File(help="A picture whose figure becomes walls")
    detail = sb.Param(540, 60, 4320, unit="rows", log=True)
    courant = sb.Param(0.7, 0.5, 0.9, help="In the cliff scene only. The limit is 0.7071")

    def setup(self, world: sb.World) -> None:
        self.pool = pool = Wave.covering(world.size, self.detail, self.edges)
        (width, _), (mid, _), scene = world.size, world.centre, self.scene
        x, y = np.ogrid[: pool.cols, : pool.rows]
        x, y = (x.T + 0.5) / pool.rows - mid, (y.T + 0.5) / pool.rows - 0.5
        if scene in ("single-slit", "double-slit", "lens", "frosted-glass"):
            pool.source((0.01, -0.1), 1, 0.9 if "slit" in scene else 0.35, to=(0.01, 1.1))
        if scene == "drum":
            pool.set_walls(0.5 + (np.hypot(x, y) - 0.48 * min(width, 1)) * pool.rows / 3)
        elif scene in ("pulse", "standing"):
            pool.set_walls(np.maximum(abs(x), abs(y)) > 0.48 * min(width, 1))
        elif "slit" in scene:
            gaps = abs(y) < 0.07 if scene == "single-slit" else abs(abs(y) - 0.085) < 0.02
            pool.set_walls((abs(x + 0.86 * mid) < max(0.005, 1 / pool.rows)) & ~gaps)
        elif scene == "lens":
            pool.lens((0.6 * mid, 0.5), radius=0.28, speed=0.68)
        elif scene == "frosted-glass":
            bumps = sb.to_numpy(noise_map(pool.shape, 7, world.rng.uniform(0, 99)))
            pool.set_speed(
                1 - np.clip(0.2 + 0.22 * bumps, 0, 0.5) * np.clip((x + 0.8 * mid) * 6, 0, 1)
            )
        if scene in ("two-sources", "beats"):
            pool.source((mid - 0.12, 0.5), 1, 0.7)
            pool.source((mid + 0.12, 0.5), 1.1 if scene == "beats" else 1, 0.7)
        elif scene == "ring":
            for turn in np.arange(12) * math.tau / 12:
                pool.source((mid + 0.33 * math.cos(turn), 0.5 + 0.33 * math.sin(turn)), 1, 0.3)
        elif scene == "array":
            for i in range(16):
                pool.source((0.1, 0.5 + (i - 7.5) * 0.02), 1, 0.25)
        elif scene == "standing":
            pool.source(world.centre, 0.5, 0.5)
        elif scene == "pulse":
            pool.set_height(9 * np.exp(-(x**2 + y**2) / 0.022**2))
        if self.walls:
            pool.set_walls(sb.read_mask(self.walls))
        self.rain_cloud = Rain(world.size, world.rng, height=1.9)
        self.rainy = scene in ("pool", "drum", "cliff")
        self.hurry = 4.0 * bool(pool.sources)  # so that the first waves soon cross the pool
        if self.rainy and pool.obstacles.has_walls:  # which would cut ready-made rings
            self.rain_cloud.drop(world.centre - 0.1, size=2)
        elif self.rainy:
            self.rain_cloud.head_start(pool, drops=11)

    def step(self, tick: sb.Tick) -> None:
        pool, pointer = self.pool, tick.pointer
        if pointer.wheel:
            self.brush *= 0.88**pointer.wheel
        if pointer.down:
            self.use_tool(pointer)
        if self.scene == "array":
            lag = math.tau * 0.02 / self.wavelength * 0.4 * math.sin(tick.time / 2)
            for i, source in enumerate(pool.sources[:16]):
                source.phase = (i - 7.5) * lag
        self.hurry *= 0.5 ** (tick.dt / 0.8)
        dt = tick.dt * (1 + self.hurry * min(0.2 / self.speed, 1))
        self.rain_cloud.play(tick.hits)
        self.rain_cloud.advance(dt, pool, self.rain * self.rainy, self.speed)
        half_life = self.damping * (1 if self.rainy else 4)
        courant = self.courant if self.scene == "cliff" else 0.5
        pool.advance(dt, self.speed, half_life, tune=self.speed / self.wavelength, courant=courant)

    def use_tool(self, pointer: sb.Pointer) -> None:
        pool, start, end = self.pool, pointer.previous, pointer.xy
        if self.tool == "splash":
            if pointer.pressed:
                self.rain_cloud.drop(start, self.brush / 0.011)
            pool.splash(start, self.brush, 0.7, to=end)
        elif self.tool == "wall":
            pool.wall(start, end, self.brush / 2)
        elif self.tool == "lens":
            pool.lens(start, end, self.brush * 4, speed=0.6)
        elif self.tool == "erase":
            pool.erase(start, end, self.brush * 3)
        elif pointer.pressed:
            pool.source(end, 1, 0.6)

    def draw(self, canvas: sb.Canvas) -> None:
        pool, gain = self.pool, self.contrast
        own = {"water": "deep", "height": "tide", "intensity": "ember"}[self.view]
        palette, blend = own if self.palette == "auto" else self.palette, "lighten"
        if self.view == "water":
            canvas.water(pool.height, palette, relief=0.0056 * gain, blend=blend)
        elif self.view == "height":
            canvas.field(pool.height, palette, -0.6 / gain, 0.6 / gain, blend=blend)
        else:
            canvas.field(pool.intensity, palette, 0, 0.25 / gain**2, root=True, blend=blend)
        canvas.obstacles(pool)
        if self.scene == "cliff":
            canvas.caption(
                f"Courant number {self.courant:.3f}; the limit is 0.707. Move it with + and -."
            )
        if pool.overdriven and not pool.finite:
            canvas.warn("The field has blown up: the red cells are not numbers. C recovers.")

    @sb.action(key="c")
    def clear(self) -> None:
        """Flatten the water"""
        if self.pool.overdriven:
            self.courant = 0.7
        self.pool.clear()

    raise_courant = courant.nudge(0.005, key="+")
    lower_courant = courant.nudge(-0.005, key="-")
    splash_tool, wall_tool, lens_tool, source_tool, erase_tool = tool.keys("12345")

    @sb.output
    def height(self) -> sb.Grid:
        return self.pool.height
