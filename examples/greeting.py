"""Ripples round a word, under greetings in other scripts."""

import sketchbook as sb
from sketchbook.fields import Rain, Wave

GREETINGS = "Привет · 你好 · こんにちは · 안녕\nمرحبا بالعالم · שלום · नमस्ते · สวัสดี 👋🏽🌊"


class Greeting(sb.Sketch):
    word = sb.Text("Hello")
    ink = sb.Color("oklch(0.9 0.12 85)")

    def setup(self, world):
        self.pool, self.rain = Wave.covering(world.size), Rain(world.size, world.rng)
        self.at = world.centre[0], 0.36
        self.pool.set_walls(sb.text_mask(self.word, self.at, 0.5, fit=1.3, within=world.size))
        self.rain.head_start(self.pool, 12, 0.4)

    def step(self, tick):
        self.rain.advance(tick.dt, self.pool, 4, 0.3)
        self.pool.advance(tick.dt, 0.3, 2)

    def draw(self, canvas):
        canvas.water(self.pool.height)
        canvas.text(self.word, self.at, 0.5, self.ink, fit=1.3)
        canvas.text(GREETINGS, (self.at[0], 0.78), 0.085, "rgb(255 255 255 / 90%)")
