"""Any picture, seen through moving water."""

import sketchbook as sb
from sketchbook.canvas import floors
from sketchbook.fields import Rain, Swell, Wave

MEDIA = {"air": 1.0, "water": 1.333, "glass": 1.52, "diamond": 2.42}
WAVES, SHADED, DEEP = ("both", "waves"), ("both", "shading"), ("both", "refraction")


class Refract(sb.Sketch):
    image = sb.File(help="A still, a GIF, a video, `camera` or a stream")
    fit = sb.Choice("cover", ["cover", "contain"])
    pattern = sb.Choice("tiles", ["tiles", "pebbles"], help="The floor when there is no image")
    depth = sb.Param(0.45, 0, 2, unit="heights").when(show=DEEP)
    medium = sb.Param(1.333, 1, 3, names=MEDIA, help="Index of refraction")
    show = sb.Choice("both", ["both", "refraction", "shading"])
    shading = sb.Param(0.6, 0, 3, help="Light on the surface itself").when(show=SHADED)
    caustics = sb.Param(1.0, 0, 1).when(show=DEEP)
    glints = sb.Param(1.0, 0, 4).when(show=SHADED)
    tint = sb.Param(0.35, 0, 5).when(show=DEEP)
    fringe = sb.Param(0.0, 0, 0.3, help="How much more blue bends than green").when(show=DEEP)
    surface = sb.Choice("both", ["both", "pool", "waves"])
    rain = sb.Param(4.0, 0, 30, unit="drops/s").when(surface=("both", "pool"))
    speed = sb.Param(0.16, 0.02, 1, unit="heights/s", log=True)
    amplitude1 = sb.Param(0.005, 0, 0.02, unit="heights").when(surface=WAVES)
    wavelength1 = sb.Param(0.31, 0.03, 1, unit="heights", log=True).when(surface=WAVES)
    direction1 = sb.Param(25.0, 0, 360, unit="°").when(surface=WAVES)
    amplitude2 = sb.Param(0.0025, 0, 0.02, unit="heights").when(surface=WAVES)
    wavelength2 = sb.Param(0.19, 0.03, 1, unit="heights", log=True).when(surface=WAVES)
    direction2 = sb.Param(130.0, 0, 360, unit="°").when(surface=WAVES)
    detail = sb.Param(288, 60, 4320, unit="rows", log=True)
    floor = sb.Input("picture", help="Another layer's picture, in place of the image")

    def setup(self, world: sb.World) -> None:
        pattern = floors.tiles if self.pattern == "tiles" else floors.pebbles
        self.picture = sb.Picture(self.image or pattern, self.fit)
        self.pool = Wave.covering(world.size, self.detail, "free")
        self.swell = Swell(self.pool.shape)
        self.cloud = Rain(world.size, world.rng, radius=0.036, height=0.8, rebounds=3)
        self.cloud.head_start(self.pool, drops=26, farthest=0.8)

    def step(self, tick: sb.Tick) -> None:
        pointer = tick.pointer
        if pointer.pressed:
            self.cloud.drop(pointer.previous, 1.5)
        if pointer.down:
            self.pool.splash(pointer.previous, 0.03, 0.6, to=pointer.xy)
        self.cloud.play(tick.hits)
        self.cloud.advance(tick.dt, self.pool, self.rain, self.speed)
        self.pool.advance(tick.dt, self.speed, half_life=4)
        waves = [
            (self.amplitude1, self.wavelength1, self.direction1),
            (self.amplitude2, self.wavelength2, self.direction2),
        ]
        pool = None if self.surface == "waves" else self.pool.height
        self.swell.advance(
            tick.dt, [] if self.surface == "pool" else waves, self.speed / 2, pool, 0.009
        )

    def draw(self, canvas: sb.Canvas) -> None:
        canvas.refract(
            self.swell.height,
            self.floor or self.picture,
            depth=0 if self.show == "shading" else self.depth,
            shading=0 if self.show == "refraction" else self.shading,
            index=self.medium,
            caustics=self.caustics,
            glints=self.glints,
            tint=self.tint,
            fringe=self.fringe,
            blend="lighten",
        )

    @sb.action(key="c")
    def calm(self) -> None:
        """Flatten the pool"""
        self.pool.clear()

    @sb.output
    def height(self) -> sb.Grid:
        return self.pool.height
