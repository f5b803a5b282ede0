"""A grid in perspective, as a lit sheet that is coloured by its height."""

import math
from typing import Any

import numpy as np

from sketchbook.canvas import enlarge, palettes, terrain
from sketchbook.canvas.camera import Camera, turned
from sketchbook.canvas.compositor import Compositor
from sketchbook.compute.maths import Array, clamp, smoothstep
from sketchbook.compute.vectors import dot, normalize, vec3, vec4

SCALE = 2 / 3
CAMERA = Camera(turn=25, tilt=35, distance=1.5)
MESH = 24
"""Lines in a canvas height."""


def draw(
    onto: Compositor, height: Array, area: terrain.Rectangle, relief: float, camera: Camera,
    palette: str, ends: tuple[float, float], mask: Array, scale: float, blend: str, opacity: float,
) -> None:  # fmt: skip
    size = onto.width / onto.height, 1.0
    if mask is not None:
        mask = terrain.checked(mask)
    ground = terrain.ground_of(onto, terrain.heights_of(onto, height, relief, scale), area, mask)
    sides = area[0], area[1], area[0] + area[2], area[1] + area[3]
    corners = camera.screen([(x, y) for x in sides[::2] for y in sides[1::2]], size)[:, 1]
    span = np.nanmin(corners) - 0.01, np.nan_to_num(corners.max(), nan=math.inf) + 0.01
    ramp = (
        palettes.table(palette),
        1 / (relief * (ends[1] - ends[0])),
        ends[0] / (ends[0] - ends[1]),
    )
    args = ground, mask is not None, ramp, camera.parts(size)[1], sides, 1 / (scale * onto.height)
    enlarge.draw(onto, terrain.seen(onto, camera, scale, span, _sheet_at, *args), blend, opacity)


def _line(place: float, gap: float) -> float:
    """The share of a sample that the nearest line of the mesh covers."""
    away = abs(place - np.rint(place * MESH) * (1 / MESH))
    return clamp(1.0 - away / gap) * min(0.0012 / gap, 1.0)


def _sheet_at(
    x: float, y: float, sight: Any, ground: Any, is_masked: bool, ramp: Any, turn: Any, sides: Any,
    pixel: float,
) -> Any:  # fmt: skip
    """Its colour, multiplied by how much of the sample is on the sheet."""
    right, ahead, fall, reach = sight
    height, east, south, mask = terrain.ground_at(ground, x, y, is_curved=True)
    across, along = pixel * reach, pixel * reach / max(fall, 1e-4)
    gap_x = abs(turn[0]) * across + abs(turn[1]) * along
    gap_y = abs(turn[1]) * across + abs(turn[0]) * along
    cover = clamp(min(x - sides[0], sides[2] - x) / (1.5 * gap_x))
    cover *= clamp(min(y - sides[1], sides[3] - y) / (1.5 * gap_y))
    cover *= fall > 1e-4
    cover *= smoothstep(0.25, 0.75, mask) if is_masked else 1.0
    if cover == 0.0:
        return height, vec4(0.0)
    # The lamp goes round with the camera: to its left, and a little beyond the sheet.
    normal = normalize(vec3(turned(-east, -south, turn), 1.0))
    lamp, back = vec3(-0.55, 0.25, 0.8), normalize(vec3(-right, -ahead, fall))
    gloss, rim = max(dot(normal, normalize(lamp + back)), 0.0), 1.0 - clamp(dot(normal, back))
    shine = 0.4 * ((gloss**4) ** 3) ** 3 + 0.1 * gloss**4 + 0.25 * rim**4
    color = vec3(palettes.look_up(ramp[0], height * ramp[1] + ramp[2]))
    color = color * (0.4 + 0.7 * max(dot(normal, lamp), 0.0)) + vec3(0.8, 0.9, 1.0) * shine
    color += (vec3(0.75, 0.85, 1.0) - color) * (0.22 * max(_line(x, gap_x), _line(y, gap_y)))
    return height, vec4(clamp(color) * cover, cover)
