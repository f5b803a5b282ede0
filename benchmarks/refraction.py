"""A 1080p picture seen through a surface: slopes, offsets and smooth sampling, beside OpenCV.

Ours follows Snell's law exactly; OpenCV gets the cheaper offset that is linear in the slope.
"""

import numpy as np

import sketchbook as sb
from benchmarks.timing import side_by_side
from sketchbook import compute
from sketchbook.fields import noise_map

WIDTH, HEIGHT, DEPTH = 1920, 1080, 0.3


def ours(height: np.ndarray, photo: np.ndarray):
    canvas, floor = sb.Canvas((WIDTH, HEIGHT)), sb.Picture(photo)

    def frame():
        canvas.begin(0.0, 1 / 60, 0.0)
        canvas.refract(height, floor, depth=DEPTH, shading=0, caustics=0, tint=0)

    return frame


def opencv(height: np.ndarray, photo: np.ndarray):
    import cv2

    cv2.setNumThreads(compute.cores())
    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    slopes, maps, out = (
        [np.empty_like(height) for _ in "xy"],
        [np.empty_like(x) for _ in "xy"],
        np.empty_like(photo),
    )
    scale = DEPTH * HEIGHT * 0.25 * len(height) / 8

    def frame():
        for axis, (slope, target, base) in enumerate(zip(slopes, maps, (x, y), strict=True)):
            cv2.Sobel(height, cv2.CV_32F, 1 - axis, axis, slope, scale=scale)
            wide = (
                slope if slope.shape == base.shape else cv2.resize(slope, (WIDTH, HEIGHT), target)
            )
            cv2.add(wide, base, target)
        cv2.remap(photo, *maps, cv2.INTER_LINEAR, out, cv2.BORDER_REFLECT)

    return frame


def measure():
    photo = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8) | np.uint8(
        [0, 0, 0, 255]
    )
    for rows in (360, 540, 1080):
        height = 0.012 * noise_map((rows, rows * 16 // 9), 9)
        contenders = {"ours": ours(height, photo), "opencv": opencv(height, photo)}
        ms = {name: 1000 * seconds for name, seconds in side_by_side(contenders).items()}
        yield f"surface of {rows} rows, ms", ms | {"x_opencv": ms["opencv"] / ms["ours"]}
