"""Generated floors, as shaders for `Picture`."""

from sketchbook.compute.maths import clamp, floor, fract, i32, mix, random, smoothstep, sqrt
from sketchbook.fields.noise import noise

Color = tuple[float, float, float]


def tiles(x: float, y: float, t: float) -> Color:
    """Glazed pool mosaic."""
    u, v = x * 14.0 + 0.55, y * 14.0 + 0.5
    tile = i32(floor(u)) + 977 * i32(floor(v))
    du, dv = abs(fract(u) - 0.5), abs(fract(v) - 0.5)
    corner_u, corner_v = max(du - 0.4, 0.0), max(dv - 0.4, 0.0)
    inset = 0.072 - sqrt(corner_u * corner_u + corner_v * corner_v)
    deep = random(tile, 1) ** 3 * 0.75 + 0.2 * noise(x * 2.0, y * 2.0, 0.5)
    glaze = 0.94 + 0.1 * random(tile, 2) + 0.05 * noise(u * 3.0, v * 3.0, 1.5)
    glaze *= mix(0.84, 1.0, smoothstep(0.0, 0.07, inset))
    face = smoothstep(-0.008, 0.008, inset)
    return (
        mix(0.13, mix(0.23, 0.06, deep) * glaze, face),
        mix(0.36, mix(0.62, 0.36, deep) * glaze, face),
        mix(0.48, mix(0.76, 0.66, deep) * glaze, face),
    )


def pebbles(x: float, y: float, t: float) -> Color:
    """River stones, heaped at random. The highest at each place is the one that shows."""
    u, v = (
        x * 13.0 + 0.2 * noise(x * 9.0, y * 9.0, 0.5),
        y * 13.0 + 0.2 * noise(x * 9.0, y * 9.0, 7.5),
    )
    highest, stone, light, shadow = -1.0, i32(0), 0.0, 1.0
    for k in range(36):
        heap, cell = i32(k // 9), i32(k % 9)
        col, row = floor(u) + cell % 3 - 1.0, floor(v) + cell // 3 - 1.0
        name = i32(col) + 613 * i32(row) + 100_003 * heap
        dx, dy = u - col - random(name, 1), v - row - random(name, 2)
        skew, size = random(name, 3) - 0.5, 0.26 + 0.3 * random(name, 4)
        far = (
            dx * dx * (1.0 + skew)
            + dy * dy * (1.0 - skew)
            + dx * dy * (random(name, 5) - 0.5) * 1.4
        ) / (size * size)
        level = heap + random(name, 6)
        if level > highest:
            shadow *= mix(0.45, 1.0, smoothstep(0.8, 1.9, far))
            if far < 1.0:
                dome = sqrt(1.0 - far)
                light = (0.3 + 0.62 * dome - 0.26 * (dx + dy) / size) * (0.6 + 0.11 * level)
                highest, stone, shadow = level, name, 1.0
    grain = 1.0 + 0.1 * noise(x * 160.0, y * 160.0, 3.5) + 0.12 * noise(x * 40.0, y * 40.0, 9.5)
    tone = clamp(
        (0.2 if highest < 0.0 else light * (0.5 + 0.5 * random(stone, 7))) * shadow * grain,
        0.0,
        1.0,
    )
    warm = random(stone, 8) ** 2
    return tone * mix(0.82, 1.08, warm), tone * mix(0.86, 0.84, warm), tone * mix(0.88, 0.62, warm)
