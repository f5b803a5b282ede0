"""A ring of turning squares, drawn with py5."""

import math
from typing import Any

import sketchbook as sb


class Ring(sb.Sketch):
    squares = sb.Param(24, 3, 120)
    trail = sb.Param(0.35, 0, 4, unit="s", help="Time for a trail to halve")

    def setup(self, world: sb.World) -> None:
        self.time = 0.0
        self.centre = world.centre

    def step(self, tick: sb.Tick) -> None:
        self.time = tick.time
        if tick.pointer.down:
            self.centre = tick.pointer.xy

    def paint(self, g: Any) -> None:
        """`g` is a py5 graphics object. It counts in pixels, so scale by its height."""
        g.scale(g.height / 1000)
        g.translate(*(self.centre * 1000))
        g.color_mode(g.HSB, 1)
        g.fill(0, 0, 1)
        g.text_size(44)
        g.text_align(g.CENTER, g.CENTER)
        g.text("sketchbook", 0, 0)
        g.no_fill()
        g.stroke_weight(2)
        g.rect_mode(g.CENTER)
        for i in range(self.squares):
            turn = i / self.squares
            with g.push_matrix():
                g.rotate(math.tau * turn + 0.3 * self.time)
                g.translate(320 + 50 * math.sin(3 * math.tau * turn + self.time), 0)
                g.rotate(self.time + math.tau * turn)
                g.stroke(0.72 + 0.22 * math.sin(math.tau * turn), 0.7, 1)
                g.square(0, 0, 110)
