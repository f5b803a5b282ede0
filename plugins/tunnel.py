"""A kaleidoscope that feeds on its own last frame."""

import sketchbook as sb


class Tunnel(sb.Sketch):
    zoom, sides = sb.Param(1.016, 0.95, 1.1), sb.Param(6, 2, 12)

    def draw(self, canvas: sb.Canvas) -> None:
        echo = canvas.previous.zoom(self.zoom).rotate(0.004).hue(0.003).opacity(0.99)
        threads = sb.clouds(9, 0.25).baked(0.25).edges(0.004, 0).screen(sb.solid("#ff3070"))
        canvas.image(threads.mask(sb.shape(self.sides, 0.05)).over(echo).kaleid(self.sides))
