"""A pool of real waves: splash it, wall it, bend it with lenses."""

import math

import numpy as np

import sketchbook as sb
from sketchbook.fields import Drawing, Rain, Wave, tank

PALETTES = {"water": "deep", "height": "tide", "intensity": "ember", "surface": "tide"}
RAINY, VIEWS_3D = ("pool", "drum", "cliff"), ("perspective", "surface")
PROBE_TICKS = 240


class Pool(sb.Sketch):
    scene = sb.Choice("pool", tank.SCENES)
    view = sb.Choice("water", ["water", "height", "intensity", "perspective", "surface"])
    palette = sb.Palette("auto").when(view=tuple(PALETTES))
    speed = sb.Param(0.2, 0.02, 1, unit="heights/s", log=True)
    damping = sb.Param(3.0, 0.2, 120, unit="s", log=True, help="Time for a wave to halve")
    rain = sb.Param(4.5, 0, 40, unit="drops/s").when(scene=RAINY)
    wavelength = sb.Param(0.05, 0.02, 0.3, unit="heights", log=True, help="Of the sources")
    contrast = sb.Param(1.0, 0.1, 8, log=True)
    tool = sb.Choice("splash", ["splash", "wall", "lens", "source", "erase", "probe"])
    brush = sb.Param(0.016, 0.004, 0.2, unit="heights", log=True, help="The wheel sets it too")
    edges = sb.Choice("open", ["open", "fixed", "free", "wrap"])
    walls = sb.File(help="A picture whose figure becomes walls")
    detail = sb.Param(540, 60, 4320, unit="rows", log=True)
    courant = sb.Param(0.7, 0.5, 0.9, help="The limit is 0.7071").when(scene="cliff")
    probe = sb.Param(False, help="Plot the height at one place")
    probe_at = sb.Point((0.7, 0.5), 0, 1, help="As shares of the pool").when(probe=True)
    orbit = sb.Param(3.0, -45, 45, unit="°/s", help="Of the camera").when(view=VIEWS_3D)
    turn = sb.Param(0.0, -180, 180, unit="°").when(view=VIEWS_3D)
    tilt = sb.Param(15.0, 3, 70, unit="°", help="Downwards").when(view=VIEWS_3D)
    distance = sb.Param(1.0, 0.4, 3, unit="heights", log=True).when(view=VIEWS_3D)
    depth = sb.Param(0.12, 0, 0.5, unit="heights").when(view="perspective")
    sharpness = sb.Param(0.42, 0.2, 1, help="A share of the size").when(view=VIEWS_3D)
    sky_image = sb.File(help="A picture for the water to reflect").when(view="perspective")
    sky = sb.Input("picture", help="Another layer's picture, in place of that")

    def setup(self, world: sb.World) -> None:
        self.pool = pool = Wave.covering(world.size, self.detail, self.edges)
        tank.lay_out(pool, scene := self.scene, world)
        if self.walls:
            pool.set_walls(sb.read_mask(self.walls))
        self.drawing = Drawing(scene)  # It outlasts the pool, when `edges` or `detail` changes.
        self.rain_cloud = Rain(world.size, world.rng, height=1.9)
        self.rainy = scene in RAINY
        self.hurry = 4.0 if pool.sources else 0.0  # so that the first waves soon cross the pool
        if self.rainy and pool.obstacles.has_walls:  # which would cut ready-made rings
            self.rain_cloud.drop(world.centre - 0.1, size=2)
        elif self.rainy:
            self.rain_cloud.head_start(pool, drops=11)
        self.sky_picture = sb.Picture(self.sky_image) if self.sky_image else None
        self.size, self.orbited, self.held, self.readings = world.size, 0.0, None, []

    def step(self, tick: sb.Tick) -> None:
        pool, pointer = self.pool, tick.pointer
        if pointer.wheel:
            self.brush *= 0.88**pointer.wheel
        if pointer.down:
            self.use_tool(pointer)
        else:
            self.held = None
        self.drawing.apply(pool)
        if self.scene == "array":
            lag = math.tau * 0.02 / self.wavelength * 0.4 * math.sin(tick.time / 2)
            for i, source in enumerate(pool.sources[:16]):
                source.phase = (i - 7.5) * lag
        for source in pool.sources:
            if source.velocity[0] and source.start[0] > self.size[0] + 0.1:
                source.shift(-self.size[0] - 0.2, 0)
        self.hurry *= 0.5 ** (tick.dt / 0.8)
        dt = tick.dt * (1 + self.hurry * min(0.2 / self.speed, 1))
        self.rain_cloud.play(tick.hits)
        self.rain_cloud.advance(dt, pool, self.rain if self.rainy else 0.0, self.speed)
        half_life = self.damping * (1 if self.rainy else 4)
        courant = self.courant if self.scene == "cliff" else 0.5
        pool.advance(dt, self.speed, half_life, tune=self.speed / self.wavelength, courant=courant)
        self.orbited = (self.orbited + self.orbit * tick.dt) % 360
        if self.probe:
            reading = float(np.nan_to_num(pool.height_at(self.size * self.probe_at)).clip(-9, 9))
            self.readings = [*self.readings[1 - PROBE_TICKS :], reading]

    def camera(self) -> sb.Camera | None:
        turn = self.turn + self.orbited
        if self.view == "surface":  # From higher and further, so that all of it shows.
            return sb.Camera(turn + 25, self.tilt + 20, 1.5 * self.distance)
        return sb.Camera(turn, self.tilt, self.distance) if self.view == "perspective" else None

    def pointed_at(self, pointer: sb.Pointer) -> np.ndarray | None:
        """The start and end of the pointer's stroke in the pool."""
        ends = [pointer.previous, pointer.xy]
        if camera := self.camera():
            ends = [camera.ground(end, self.size) for end in ends]
        if ends[0] is None or ends[1] is None:
            return None
        if self.view == "perspective" and self.scene == "pool":  # which is mirrored without end
            return abs((np.array(ends) + self.size) % (2 * self.size) - self.size)
        return np.array(ends)

    def use_tool(self, pointer: sb.Pointer) -> None:
        if (stroke := self.pointed_at(pointer)) is None:
            return
        pool, draw, (start, end) = self.pool, self.drawing.add, stroke
        if pointer.pressed:
            can_drag = self.tool in ("splash", "source")
            self.held = pool.source_near(start, 0.025) if can_drag else None
        if self.held is not None:
            draw("drag", self.held, start, end)
        elif self.tool == "splash":
            if pointer.pressed:
                self.rain_cloud.drop(start, self.brush / 0.011)
            pool.splash(start, self.brush, 0.7, to=end)
        elif self.tool == "wall":
            draw("wall", start, end, self.brush / 2)
        elif self.tool == "lens":
            draw("lens", start, end, self.brush * 4, 0.6)
        elif self.tool == "erase":
            draw("erase", start, end, self.brush * 3)
        elif self.tool == "probe":
            self.probe, self.probe_at = True, tuple(end / self.size)
        elif pointer.pressed:
            draw("source", end, 1, 0.6)

    def draw(self, canvas: sb.Canvas) -> None:
        pool, gain, camera, blend = self.pool, self.contrast, self.camera(), "lighten"
        palette = PALETTES.get(self.view) if self.palette == "auto" else self.palette
        if self.view == "water":
            canvas.water(pool.height, palette, relief=0.0056 * gain, blend=blend)
        elif self.view == "height":
            canvas.field(pool.height, palette, -0.6 / gain, 0.6 / gain, blend=blend)
        elif self.view == "intensity":
            canvas.field(pool.intensity, palette, 0, 0.25 / gain**2, root=True, blend=blend)
        elif self.view == "surface":
            canvas.surface(
                pool.height, camera, palette, -0.8 / gain, 0.8 / gain, blend=blend,
                relief=(0.05 if self.scene == "pulse" else 0.02) * gain,
                mask=1 - pool.obstacles.solid if pool.obstacles.version else None,
                scale=min(1.5 * self.sharpness, 1),
            )  # fmt: skip
        else:
            canvas.perspective(
                pool.height, camera, relief=0.007 * gain, sky=self.sky or self.sky_picture,
                depth=self.depth, repeat=self.scene == "pool", walls=pool, scale=self.sharpness,
                blend=blend,
            )  # fmt: skip
        if camera:
            self.mark(canvas, [s.start for s in pool.sources if not s.end], 0.005, "#fff4dc")
        else:
            canvas.obstacles(pool)
        if self.probe and self.readings:
            self.draw_probe(canvas)
        if self.scene == "cliff":
            canvas.caption(
                f"Courant number {self.courant:.3f}; the limit is 0.707. Move it with + and -."
            )
        if pool.overdriven and not pool.finite:
            canvas.warn("The field has blown up: the red cells are not numbers. C recovers.")

    def mark(self, canvas: sb.Canvas, places: list, radius: float, color: str) -> None:
        if places and (camera := self.camera()):
            places = camera.screen(places, self.size)
        canvas.dots(places, radius, color)

    def draw_probe(self, canvas: sb.Canvas) -> None:
        """The last moments' heights, along the bottom, scaled to the largest of them."""
        for radius, color in ((0.01, "#000000"), (0.007, "#7dff9e")):
            self.mark(canvas, [self.size * self.probe_at], radius, color)
        left, right = 0.3 * self.size[0], 0.7 * self.size[0]
        canvas.strokes([(left, 0.9)], [(right, 0.9)], 0.15, "#02060c", opacity=0.8)
        canvas.strokes([(left, 0.9)], [(right, 0.9)], 0.001, "#ffffff", opacity=0.3)
        xs = np.linspace(left, right, PROBE_TICKS)[-len(self.readings) :]
        largest = max(*map(abs, self.readings), 0.05)
        curve = np.column_stack([xs, 0.9 - np.array(self.readings) * 0.06 / largest])
        canvas.strokes(curve[:-1], curve[1:], 0.0025, "#7dff9e")
        canvas.caption(f"Probe: {self.readings[-1]:+.2f}, on a scale of ±{largest:.2f}")

    @sb.action(key="c")
    def clear(self) -> None:
        """Flatten the water"""
        if self.pool.overdriven:
            self.courant = 0.7
        self.pool.clear()

    raise_courant = courant.nudge(0.005, key="+")
    lower_courant = courant.nudge(-0.005, key="-")
    splash_tool, wall_tool, lens_tool, source_tool, erase_tool, probe_tool = tool.keys("123456")

    @sb.output
    def height(self) -> sb.Grid:
        return self.pool.height
