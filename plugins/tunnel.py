"""A kaleidoscope that feeds on its own last frame."""

import sketchbook as sb


class Tunnel(sb.Sketch):
    zoom, spin = sb.Param(1.04, 0.95, 1.1), sb.Param(0.012, -0.05, 0.05, unit="rad")
    sides, hue = sb.Param(6, 2, 12), sb.Param(-0.0105, -0.05, 0.05, unit="turns")

    def draw(self, canvas: sb.Canvas) -> None:
        echo = canvas.previous.zoom(self.zoom).rotate(self.spin).hue(self.hue).opacity(0.992)
        seed = sb.shape(3, 0.035, line=0.003).tint("#ffd060").rotate(1.7 * canvas.time)
        canvas.image(seed.scroll(0.14 + 0.05 * sb.noise(canvas.time)).kaleid(self.sides).over(echo))
