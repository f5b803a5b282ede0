"""One colour."""

import sketchbook as sb


class Flat(sb.Sketch):
    color = sb.Color("#000000")
    level = sb.Param(0.0, 0, 10)
    floor = sb.Input("picture")

    def draw(self, canvas):
        canvas.fade(0, to=self.color)
