"""Particles that ride a flow field and leave fading trails of light."""

import math

import numpy as np

import sketchbook as sb
from sketchbook.fields import Flow, Particles, flows


def custom(x: float, y: float, t: float, scale: float) -> tuple[float, float]:
    """The field called `custom`. Copy this sketch with `sketchbook new mine --from flow` to edit it."""
    return math.sin(y * scale * 700 + 0.3 * t), math.cos(x * scale * 700 - 0.2 * t)


class Flowing(sb.Sketch):
    field = sb.Choice("curl", ["curl", "classic", "vortices", "custom"])
    count = sb.Param(60_000, 10, 50_000_000, log=True)
    scale = sb.Param(0.006, 0.003, 0.03, log=True, help="Higher makes smaller eddies")
    speed = sb.Param(0.16, 0.01, 1.5, unit="heights/s", log=True)
    pull = sb.Param(0.3, -1, 1, unit="heights/s", help="Towards the pointer, while it is down")
    gather = sb.Param(0.2, 0, 1, help="How much curl and vortices draw particles into threads")
    life = sb.Param(10 / 3, 0.3, 20, unit="s", log=True)
    trail = sb.Param(0.45, 0, 10, unit="s", help="Time for a trail to halve")
    color = sb.Choice("angle", ["angle", "speed", "age", "ink"], help="An image overrides it")
    palette = sb.Palette("aurora").when(color=("angle", "speed", "age"))
    ink = sb.Color("#ffffff", help="One plain colour, at 30% opacity").when(color="ink")
    background = sb.Color("#020208")
    exposure = sb.Param(1.2, 0.1, 8, log=True)
    width = sb.Param(0.0009, 0.0003, 0.01, unit="heights", log=True)
    image = sb.File(help="A picture to take the colours from")
    wind = sb.File(help="A .npy of (rows, cols, 2), or webgl-wind's .png")
    terrain = sb.Input(help="Another layer's field, whose slopes the particles run down")
    ride = sb.Param(0.1, 0, 1, help="How strongly they follow the terrain")
    velocity = sb.Input(help="Another layer's velocity, such as ink's, which carries the particles")

    def setup(self, world: sb.World) -> None:
        self.particles = Particles(self.count, world.size, world.rng)
        self.picture = sb.Picture(self.image) if self.image else None
        self.wind_map = flows.wind(sb.read_wind(self.wind), world.size) if self.wind else None
        self.vortices = [
            (*(world.rng.uniform(0.12, 0.88, 2) * world.size), (-1) ** i) for i in range(7)
        ]
        self.weather = world.rng.uniform(0, 100)

    def current(self, tick: sb.Tick) -> Flow:
        if (velocity := self.velocity) is not None:
            return flows.velocity(velocity, tick.size, unit=self.speed)
        if self.terrain is not None:
            return flows.slopes(self.terrain, down=self.ride, along=self.ride * (1 - self.gather))
        if self.wind_map:
            return self.wind_map
        if self.field == "classic":
            return flows.classic(self.scale)
        if self.field == "custom":
            return Flow(custom, self.scale)
        if self.field == "curl":
            return flows.curl(
                tick.size, self.scale * 380, self.weather + 0.07 * tick.time, self.gather
            )
        sway = [
            (0.05 * math.sin(0.3 * tick.time + i), 0.05 * math.cos(0.23 * tick.time + 2 * i), 0)
            for i in range(len(self.vortices))
        ]
        centres = np.reshape(self.vortices, (-1, 3)) + np.reshape(sway, (-1, 3))
        return flows.vortices(tick.size, centres, sink=self.gather)

    def step(self, tick: sb.Tick) -> None:
        pointer = tick.pointer
        if pointer.pressed and self.field == "vortices":
            spin = -self.vortices[-1][2] if self.vortices else 1
            self.vortices = [*self.vortices[-15:], (*pointer.xy, spin)]
        for hit in tick.hits:
            at = np.array([0.1 + 0.8 * hit.pan, tick.rng.uniform(0.3, 0.7)]) * tick.size
            self.particles.burst(at, 1.2 * min(hit.gain, 1.5))
        self.particles.advance(
            tick.dt,
            self.current(tick),
            self.speed * (1 + tick.sound.level),
            life=self.life,
            toward=pointer.xy,
            pull=self.pull if pointer.down else 0,
        )

    def draw(self, canvas: sb.Canvas) -> None:
        particles = self.particles
        canvas.fade(self.trail, to=self.background)
        if self.color == "ink" and not self.picture:
            canvas.strokes(particles.previous, particles.xy, self.width, self.ink, opacity=0.3)
        else:
            by = self.picture or self.color
            canvas.particles(particles, by, self.palette, width=self.width, exposure=self.exposure)

    @sb.action(key="c")
    def clear_vortices(self) -> None:
        self.vortices = []
