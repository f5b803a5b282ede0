"""The picture as it was a moment ago. With a mix of 0.5, a ghost."""

import sketchbook as sb


class Delay(sb.Effect):
    seconds = sb.Param(0.25, 0, 2, unit="s")

    def apply(self, picture: sb.Picture) -> sb.Picture:
        return picture.delay(self.seconds)
