"""Ink, smoke and fire in a real fluid: stir it, and wall it."""

import math

import numpy as np

import sketchbook as sb
from sketchbook.fields import Drawing, Fluid

SCENES = ["jets", "drops", "smoke", "fire", "marbling", "street", "still"]
EDGES = {"smoke": "open", "fire": "chimney", "street": "tunnel"}
NEON = "#ff1450, #ff6a00, #ffc814, #0fe08c, #008cff, #4a1fff, #d014ff, #ff1450"


class Ink(sb.Sketch):
    scene = sb.Choice("jets", SCENES, help="What stirs it. The presets have a look for each")
    energy = sb.Param(1.0, 0, 3, help="How hard the scene plays").when(scene=SCENES[:-1])
    speed = sb.Param(1.0, 0.1, 3, log=True)
    swirl = sb.Param(3.0, 0, 60, unit="/s", help="How much eddies are fed")
    viscosity = sb.Param(0.0, 0, 0.005, unit="heights²/s")
    buoyancy = sb.Param(0.0, -3, 3, unit="heights/s²", help="Ink rises, or below 0 sinks")
    wind = sb.Param(0.0, 0, 1.5, unit="heights/s")
    damping = sb.Param(1.5, 0.1, 60, unit="s", log=True, help="Time for the flow to halve")
    fade = sb.Param(1.0, 0.1, 120, unit="s", log=True, help="Time for the ink to halve")
    cooling = sb.Param(0.0, 0, 1, help="Blue fades first, and then green, as in a flame")
    palette = sb.Palette("auto")
    look = sb.Choice("light", ["light", "stain"], help="A stain needs a light background")
    background = sb.Color("#020208")
    exposure = sb.Param(1.0, 0.1, 8, log=True)
    shading = sb.Param(1.0, 0, 3)
    glow = sb.Param(0.6, 0, 3)
    tool = sb.Choice("ink", ["ink", "stir", "wall", "erase"])
    brush = sb.Param(0.04, 0.01, 0.2, unit="heights", log=True, help="The wheel sets it too")
    edges = sb.Choice("auto", ["auto", "closed", "open", "chimney", "wrap", "tunnel"])
    walls = sb.File(help="A picture whose figure becomes walls")
    text = sb.Text("", help="Words that become walls")
    detail = sb.Param(120, 24, 540, unit="rows", log=True, help="The ink has four times as many")

    def setup(self, world: sb.World) -> None:
        edges = EDGES.get(self.scene, "closed") if self.edges == "auto" else self.edges
        self.fluid = fluid = Fluid.covering(world.size, self.detail, edges)
        if self.walls:
            fluid.set_walls(sb.read_mask(self.walls))
        elif self.text.strip():
            width = 0.7 * world.size[0]
            fluid.set_walls(sb.text_mask(self.text, size=0.6, fit=width, within=world.size))
        elif self.scene == "street":
            fluid.wall((0.15 * world.size[0], 0.5), radius=0.055)
        self.drawing = Drawing(self.scene)
        self.size, self.clock = world.size, world.rng.uniform(0, 100)
        self.playing, self.drops = "", []

    def step(self, tick: sb.Tick) -> None:
        if tick.pointer.wheel:
            self.brush *= 0.88**tick.pointer.wheel
        if tick.pointer.down:
            self.use_tool(tick.pointer, tick.dt)
        for hit in tick.hits:
            at = np.array([0.1 + 0.8 * hit.pan, tick.rng.uniform(0.25, 0.75)]) * self.size
            share = math.log2(hit.pitch) if hit.pitch > 0 else tick.rng.random()
            self.splat(at, tick.rng.uniform(0, math.tau), share, 0.5 + min(hit.gain, 1.5))
        self.drawing.apply(self.fluid)
        hurry = 1 + 2.5 * 0.5**self.fluid.time  # so that the tank soon fills
        dt = tick.dt * self.speed * hurry * (1 + 0.5 * tick.sound.level)
        self.clock += dt
        if self.playing != self.scene or not self.fluid.time:
            self.playing, self.drops = self.scene, []
            self.open_scene(tick.rng)
        if self.energy and self.scene != "still":
            getattr(self, f"play_{self.scene}")(dt, tick.rng)
        fade = self.fade / (1 + self.cooling * np.array([0, 1.2, 4]))
        self.fluid.advance(
            dt, viscosity=self.viscosity, swirl=self.swirl, buoyancy=self.buoyancy,
            wind=self.wind, half_life=self.damping, fade=fade,
        )  # fmt: skip

    def use_tool(self, pointer: sb.Pointer, dt: float) -> None:
        start, end = pointer.previous, pointer.xy
        if self.tool == "wall":
            self.drawing.add("wall", start, end, self.brush / 3)
        elif self.tool == "erase":
            self.drawing.add("erase", start, end, self.brush * 1.5)
        else:
            self.fluid.stir(start, (end - start) / dt, self.brush, to=end)
        if self.tool == "ink":
            self.fluid.pour(start, self.color(self.clock / 5), self.brush * 0.7, 2, end, cover=0.8)

    def color(self, share: float) -> np.ndarray:
        return sb.palette(NEON if self.palette == "auto" else self.palette, share % 1)

    def splat(self, at: np.ndarray, angle: float, share: float, size: float) -> None:
        self.fluid.stir(at, (1.8 * math.cos(angle), 1.8 * math.sin(angle)), 0.06 * size)
        self.fluid.pour(at, self.color(share), 0.045 * size, 3, cover=0.7)

    def squirt(self, x: float, rng: np.random.Generator) -> None:
        until, slant = self.clock + rng.uniform(0.7, 1.8), rng.normal(0, 0.15)
        self.drops.append((until, (x * self.size[0], 0.04), rng.random(), slant))

    def open_scene(self, rng: np.random.Generator) -> None:
        """So that its first moments are not an empty tank."""
        fluid = self.fluid
        if self.scene == "jets":
            for k in range(14):
                at = rng.normal(((k // 2 + 0.5) / 7, 0.28 + 0.44 * (k % 2)), 0.06) * self.size
                self.splat(at, rng.uniform(0, math.tau), self.clock / 19 + k / 17, 1.7)
        elif self.scene == "drops":
            for x in (0.14, 0.38, 0.6, 0.84):
                self.squirt(x, rng)
        elif self.scene == "marbling":
            y, x = np.indices(fluid.dye_shape, np.float32, sparse=True)
            y, x = y / len(y), x / len(y)
            combed = y + 0.07 * np.sin(5 * x) - 0.07 * abs(np.sin(24 * x + 2 * np.sin(7 * y)))
            stripes = self.color(np.arange(33) * 0.382)
            fluid.set_colors(stripes[(26 * combed + 4).astype(int)])
        elif self.scene == "street":  # A nudge, or the wake would take long to start swinging.
            fluid.stir((0.15 * self.size[0] + 0.14, 0.5), (0, 0.6), 0.08)

    def play_jets(self, dt: float, rng: np.random.Generator) -> None:
        """Nozzles that wander and turn."""
        for k in range(5):
            rates = np.array([0.31 + 0.05 * k, 0.83 - 0.09 * k])
            angles = rates * self.clock + (2.4 * k, 2.7 * k)
            at = ((0.14 + 0.18 * k, 0.5) + (0.1, 0.33) * np.sin(angles)) * self.size
            aim = (-1) ** k * 0.9 * self.clock + 2 * k
            ahead = np.array([math.cos(aim), math.sin(aim)])
            pulse = self.energy * (0.85 + 0.35 * math.sin(2.3 * self.clock + 2 * k))
            self.fluid.stir(at, pulse * ahead, 0.05)
            for strand in (-1, 0, 1):  # Side by side, they are drawn out into ribbons.
                start = at + 0.027 * strand * ahead[::-1] * (1, -1)
                color = self.color(self.clock / 19 + k / 7 + 0.07 * strand)
                amount = 2.6 * pulse * (1 + 0.7 * math.sin(7 * self.clock + 2 * strand + k))
                self.fluid.pour(start, color, 0.014, amount, start + pulse * dt * ahead, cover=1)

    def play_drops(self, dt: float, rng: np.random.Generator) -> None:
        """Squirts from above, each of which lasts a moment."""
        for x in rng.uniform(0.08, 0.92, min(rng.poisson(0.9 * self.energy * dt), 4)):
            self.squirt(x, rng)
        self.drops = [drop for drop in self.drops if drop[0] > self.clock]
        for _, at, share, slant in self.drops:
            self.fluid.stir(at, (slant + 0.4 * sb.noise(5 * self.clock, 9 * share), 1), 0.05)
            self.fluid.pour(at, self.color(share), 0.04, 2.2, cover=1)

    def play_smoke(self, dt: float, rng: np.random.Generator) -> None:
        for k in range(3):
            at = (0.2 + 0.3 * k) * self.size[0], 0.98
            sway = 0.3 * sb.noise(1.3 * self.clock, 7.5 * k)
            self.fluid.stir(at, (sway, -0.3 * self.energy), 0.04)
            self.fluid.pour(at, self.color(0.1 + 0.4 * k), 0.035, 40 * dt * self.energy)

    def play_fire(self, dt: float, rng: np.random.Generator) -> None:
        shares = np.linspace(0.1, 0.9, 20)
        for share, flare in zip(shares, sb.noise(9 * shares, 2.2 * self.clock), strict=True):
            heat = self.energy * max(0.6 + 1.5 * flare, 0.1) * math.sin(math.pi * share)
            self.fluid.stir((share * self.size[0], 0.93), (0, -1.1 * heat), 0.025)
            self.fluid.pour((share * self.size[0], 1), self.color(share), 0.07, 55 * dt * heat)

    def play_marbling(self, dt: float, rng: np.random.Generator) -> None:
        """Drops that swell in rings, and a comb that is drawn through them."""
        if not self.drops or self.drops[0][0] < self.clock:
            self.drops = [(self.clock + 2.4, at * self.size) for at in rng.random((3, 2))]
        for k, (_, at) in enumerate(self.drops):
            self.fluid.swell(at, 0.045 * self.energy * dt)
            self.fluid.pour(at, self.color((self.clock // 0.3 + k) * 0.382), 0.014, cover=1)
        for k in range(7):
            x = (k + 0.5 + 0.5 * math.sin(0.21 * self.clock)) / 7 * self.size[0]
            angle = 0.4 * self.clock + math.pi * k
            pace = 0.18 * math.cos(angle) * self.energy
            self.fluid.stir((x, 0.5 + 0.46 * math.sin(angle)), (0, pace), 0.02)

    def play_street(self, dt: float, rng: np.random.Generator) -> None:
        """Streaks that enter with the wind."""
        for k in range(14):
            y, amount = 0.5 + (k - 6.5) * 0.034, self.energy * 3.2 / (1 + 0.5 * abs(k - 6.5))
            self.fluid.pour((0, y), self.color((k + 0.5) / 14), 0.008, amount, (0.04, y), cover=1)

    def draw(self, canvas: sb.Canvas) -> None:
        canvas.dye(
            self.fluid, self.look, self.background, exposure=self.exposure, shading=self.shading,
            glow=self.glow, blend="lighten",
        )  # fmt: skip
        canvas.obstacles(self.fluid)

    @sb.action(key="c")
    def clear(self) -> None:
        """Take out the ink"""
        self.fluid.clear()

    @sb.action(key="x")
    def burst(self) -> None:
        """A ring of splats"""
        for turn in (np.arange(9) / 9 + self.clock) * math.tau:
            at = self.size / 2 + 0.17 * np.array([math.cos(turn), math.sin(turn)])
            self.splat(at, turn, turn / math.tau, 0.8)

    ink_tool, stir_tool, wall_tool, erase_tool = tool.keys("1234")

    @sb.output
    def velocity(self) -> sb.Grid:
        return self.fluid.velocity
