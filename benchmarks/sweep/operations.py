"""Every source and operation of pictures, and text, as one sketch that draws the chosen one."""

import math

import numpy as np

import sketchbook as sb

PICTURES = {
    "plain": lambda a, b: a,
    "osc": lambda a, b: sb.osc(6, color=0.2),
    "clouds": lambda a, b: sb.clouds(4),
    "voronoi": lambda a, b: sb.voronoi(6),
    "shape": lambda a, b: sb.shape(5, 0.3),
    "gradient": lambda a, b: sb.gradient(),
    "solid": lambda a, b: sb.solid("teal"),
    "zoom": lambda a, b: a.zoom(1.7),
    "rotate": lambda a, b: a.rotate(0.5),
    "scroll": lambda a, b: a.scroll(0.51, 0.203),
    "repeat": lambda a, b: a.repeat(3),
    "kaleid": lambda a, b: a.kaleid(8),
    "pixelate": lambda a, b: a.pixelate(12),
    "warp": lambda a, b: a.warp(b, 0.02),
    "bent zoom": lambda a, b: a.zoom(b.levels(1, 1.03)),
    "hue": lambda a, b: a.hue(0.4),
    "saturate": lambda a, b: a.saturate(0),
    "brightness": lambda a, b: a.brightness(0.5),
    "contrast": lambda a, b: a.contrast(2),
    "levels": lambda a, b: a.levels(0.4, 1),
    "invert": lambda a, b: a.invert(),
    "posterize": lambda a, b: a.posterize(3),
    "threshold": lambda a, b: a.threshold(0.4),
    "tint": lambda a, b: a.tint("orange"),
    "shift": lambda a, b: a.shift(0.5),
    "colorama": lambda a, b: a.colorama(0.3),
    "channel": lambda a, b: a.channel("r"),
    "luma": lambda a, b: a.luma(0.4),
    "opacity": lambda a, b: a.opacity(0.4),
    "mask": lambda a, b: a.mask(b),
    "over": lambda a, b: a.over(b, 0.8),
    "mix": lambda a, b: a.mix(b),
    "add": lambda a, b: a.add(b),
    "subtract": lambda a, b: a.subtract(b),
    "multiply": lambda a, b: a.multiply(b),
    "difference": lambda a, b: a.difference(b),
    "screen": lambda a, b: a.screen(b),
    "lighten": lambda a, b: a.lighten(b),
    "blur 0.001": lambda a, b: a.blur(0.001),
    "blur 0.002": lambda a, b: a.blur(0.002),
    "blur 0.004": lambda a, b: a.blur(0.004),
    "blur 0.02": lambda a, b: a.blur(0.02),
    "bloom": lambda a, b: a.bloom(1, 0.02),
    "edges": lambda a, b: a.edges(0.003),
    "split": lambda a, b: a.split(0.03),
    "baked": lambda a, b: a.baked(0.1),
    "delay": lambda a, b: a.delay(0.05),
}
TEXTS = {
    "text": lambda canvas: canvas.text("sketchbook", size=0.3),
    "changing text": lambda canvas: canvas.text(f"{canvas.time:.3f} s", size=0.3),
    "growing text": lambda canvas: canvas.text("sketchbook", size=0.3 + 0.01 * canvas.time),
    "moving text": lambda canvas: canvas.text("sketchbook", (0.8 + 0.1 * canvas.time, 0.5), 0.3),
    "page of text": lambda canvas: canvas.text(("Ripples on a pool. " * 6 + "\n") * 24, size=0.03),
}


def rings(x, y, t):
    return sb.hsv(9 * math.hypot(x - 0.7, y - 0.4), 0.7, 0.6 + 0.4 * math.sin(150 * x * y))


def bands(x, y, t):
    return sb.hsv(3 * x + y, 0.8, 0.7 + 0.3 * math.sin(20 * y))


def cube(side: int = 33) -> str:
    """The text of a colour table. The operation `lut` is timed as its effect, which takes a file."""
    rows = np.indices((side,) * 3).reshape(3, -1).T[:, ::-1] / (side - 1)
    graded = rows ** (0.8, 1, 1.3)
    return f"LUT_3D_SIZE {side}\n" + "".join("{:.4f} {:.4f} {:.4f}\n".format(*c) for c in graded)


class Operations(sb.Sketch):
    operation = sb.Text("plain")

    def setup(self, world):
        self.a, self.b = sb.Picture(rings), sb.Picture(bands)

    def draw(self, canvas):
        if self.operation in TEXTS:
            TEXTS[self.operation](canvas)
        else:
            canvas.image(PICTURES[self.operation](self.a, self.b))
