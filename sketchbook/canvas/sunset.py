"""The sky that water in perspective has unless it is given another, as light."""

import math
from typing import Any

import numpy as np

from sketchbook.compute.maths import clamp, mix, smoothstep
from sketchbook.compute.vectors import vec3, vec4
from sketchbook.fields.noise import noise

WIDTH, SUN = 16 / 9, (0.95, 0.065)
"""Of its picture; and the sun's place, from the left and up from the horizon."""
_LOW, _MIDDLE, _HIGH = vec3(0.78, 0.29, 0.16), vec3(0.03, 0.12, 0.3), vec3(0.03, 0.1, 0.24)


def clear_sky(x: float, up: float) -> Any:
    """Without clouds, which small waves would reflect only as speckle. It is mirrored sideways."""
    aside = abs(x - np.rint(x * (0.5 / WIDTH)) * (2.0 * WIDTH)) - SUN[0]
    low = 1.0 - clamp(up * 1.9)
    light = mix(mix(_MIDDLE, _HIGH, clamp(up)), _LOW, low * low * low)
    near = 1.0 / (1.0 + 13.0 * (aside * aside + (up - SUN[1]) ** 2))
    core = (((near * near) ** 4) ** 4) ** 4
    return light + vec3(0.62, 0.42, 0.08) * near * near + vec3(9.0, 6.0, 3.0) * core


def cloudy_sky(x: float, y: float, t: float) -> Any:
    """A flat layer of cloud, which crowds together towards the horizon at the bottom edge."""
    up, aside = max(1.0 - y, 0.0), x - SUN[0]
    u, v, size, cloud = 1.1 * aside / (up + 0.1), 1.0 / (up + 0.1), 1.0, 0.0
    for octave in range(5):
        cloud += noise(u * size, v * size, 3.3 * octave + 0.5) * size**-0.7
        size *= 2.1
    near = 1.0 / (1.0 + 8.0 * aside * aside + 20.0 * up * up)
    lit = mix(vec3(0.8, 0.27, 0.22), vec3(1.1, 0.7, 0.28), near)
    shadowed = mix(vec3(0.07, 0.06, 0.15), vec3(0.4, 0.14, 0.1), near)
    cover = 0.85 * smoothstep(-0.1, 0.45, cloud) * smoothstep(0.0, 0.1, up)
    light = mix(clear_sky(x, up), mix(lit, shadowed, smoothstep(0.0, 0.7, cloud)), cover)
    return vec4(math.sqrt(light), 1.0)
