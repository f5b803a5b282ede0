"""Sand on a singing metal plate, gathering where the plate is still."""

import numpy as np

import sketchbook as sb
from sketchbook.fields import Membrane, Plate, Sand


class Chladni(sb.Sketch):
    shape = sb.Choice("square", ["square", "disc", "violin", "guitar", "membrane"])
    view = sb.Choice("sand", ["sand", "amplitude", "bending", "surface"])
    tour = sb.Param(True, help="Go from resonance to resonance. Setting a frequency stops it")
    dwell = sb.Param(4.0, 0.5, 30, unit="s", log=True, help="Time on each figure").when(tour=True)
    frequency = sb.Param(1500.0, 40, 2400, unit="Hz", log=True).stops("tour")
    driver = sb.Point((0.5, 0.5), 0, 1, help="Where it is driven, as shares of the plate's frame")
    drive = sb.Param(1.0, 0, 3, help="How high the sand hops")
    tool = sb.Choice("drive", ["drive", "scatter", "pour"])
    grains = sb.Param(300_000, 1000, 10_000_000, log=True)
    color = sb.Color("#f3e3c3").when(view="sand")
    palette = sb.Palette("auto").when(view=("amplitude", "bending", "surface"))
    outline = sb.File(help="A picture whose figure becomes the plate")
    orbit = sb.Param(6.0, -45, 45, unit="°/s", help="Of the camera").when(view="surface")
    tilt = sb.Param(35.0, 5, 80, unit="°", help="How far the camera looks down").when(
        view="surface"
    )

    def setup(self, world: sb.World) -> None:
        shape = sb.read_mask(self.outline) if self.outline else self.shape
        membrane = not self.outline and self.shape == "membrane"
        self.plate = Membrane(world.size) if membrane else Plate(shape, world.size, pitch=40)
        self.sand = Sand(self.grains, self.plate, world.rng)
        self.playing = self.waited = 0.0  # the frequency that is sounding, and for how long
        self.turn = 25.0

    def step(self, tick: sb.Tick) -> None:
        plate, pointer = self.plate, tick.pointer
        corner = np.array(plate.corner)
        frame = tick.size - 2 * corner
        self.turn = (self.turn + self.orbit * tick.dt) % 360
        xy = self.camera().ground(pointer.xy, tick.size) if self.view == "surface" else pointer.xy
        tool = self.tool if pointer.down and xy is not None else None
        if tool == "drive":
            self.driver = tuple((xy - corner) / frame)
        elif tool == "scatter":
            self.sand.scatter(plate, xy)
        elif tool == "pour":
            self.sand.pour(plate, xy, 0.15 * tick.dt)
        at = corner + frame * self.driver
        if not self.playing:
            plate.drive(0, self.frequency, at)
        self.choose_frequency(tick)
        # A glide through the frequencies between, so that one figure dissolves into the next.
        gap = self.frequency / (self.playing or self.frequency)
        gap_left = gap ** (0.5 ** (tick.dt / 0.04)) if abs(gap - 1) > 1e-4 else 1
        self.playing = self.frequency / gap_left
        plate.drive(tick.dt, self.playing, at)
        kick = 1 + min(sum(hit.gain for hit in tick.hits), 2) * 2
        self.sand.advance(tick.dt, plate, 0.014 * self.drive * kick, pile=0.1)

    def camera(self) -> sb.Camera:
        return sb.Camera(self.turn, self.tilt, 1.6)

    def choose_frequency(self, tick: sb.Tick) -> None:
        self.waited += tick.dt
        sung = next((hit.pitch for hit in reversed(tick.hits) if hit.pitch), tick.sound.pitch)
        if sung:
            # Up an octave, where a voice reaches the finer figures, and to the nearest of them.
            self.play(self.nearest(2 * sung))
        elif self.tour and not self.playing:
            self.play(self.nearest(self.frequency))
        elif self.tour and self.waited > self.dwell:
            loud = self.plate.loudest()
            others = [f for f in loud[len(loud) // 4 :] if f != self.frequency]
            self.play(tick.rng.choice(others or loud))

    def nearest(self, frequency: float) -> float:
        return min(self.plate.loudest(), key=lambda resonance: abs(np.log(resonance / frequency)))

    def play(self, frequency: float) -> None:
        self.frequency, self.waited = frequency, 0.0

    @sb.action(key="]")
    def next_resonance(self) -> None:
        self.tour = False
        higher = [f for f in self.plate.loudest() if f > self.frequency * 1.001]
        self.play(min(higher, default=self.frequency))

    @sb.action(key="[")
    def previous_resonance(self) -> None:
        self.tour = False
        lower = [f for f in self.plate.loudest() if f < self.frequency / 1.001]
        self.play(max(lower, default=self.frequency))

    @sb.action(key="c")
    def spread(self) -> None:
        """Spread the sand evenly"""
        self.sand.spread(self.plate)

    drive_tool, scatter_tool, pour_tool = tool.keys("123")

    def draw(self, canvas: sb.Canvas) -> None:
        if self.view == "sand":
            canvas.sand(self.plate, self.sand, self.color, blend="lighten")
        else:
            own = "sepia" if self.view == "amplitude" else "tide"
            palette = own if self.palette == "auto" else self.palette
            canvas.plate(self.plate, self.view, palette, camera=self.camera(), blend="lighten")
        canvas.plot(np.log(self.plate.curve(40, 2400)), np.log(self.playing / 40) / np.log(60))
        canvas.caption(f"{self.playing:.0f} Hz")

    @sb.output
    def amplitude(self) -> sb.Grid:
        return self.plate.amplitude()
