"""Brightness, contrast, saturation and a tint."""

import sketchbook as sb


class Grade(sb.Effect):
    gain = sb.Param(1.0, 0, 4)
    contrast = sb.Param(1.0, 0, 4)
    saturation = sb.Param(1.3, 0, 4)
    tint = sb.Color("#ffffff")

    def apply(self, picture: sb.Picture) -> sb.Picture:
        graded = picture.brightness(self.gain).contrast(self.contrast).saturate(self.saturation)
        return graded.tint(self.tint)
