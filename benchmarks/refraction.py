"""A 1080p picture seen through a surface: slopes, offsets and smooth sampling, beside OpenCV.

Ours follows Snell's law exactly; OpenCV gets the cheaper offset that is linear in the slope.
"""

import numpy as np

import sketchbook as sb
from benchmarks.timing import side_by_side
from sketchbook import compute
from sketchbook.fields import noise_map

DEPTH = 0.3


def ours(height: np.ndarray, photo: np.ndarray):
    canvas, floor = sb.Canvas(photo.shape[1::-1]), sb.Picture(photo)

    def frame():
        canvas.begin(0.0, 1 / 60, 0.0)
        canvas.refract(height, floor, depth=DEPTH, shading=0, caustics=0, tint=0)

    return frame


def opencv(height: np.ndarray, photo: np.ndarray):
    import cv2

    cv2.setNumThreads(compute.cores())
    y, x = np.indices(photo.shape[:2], np.float32)
    slopes, maps, out = (
        [np.empty_like(height) for _ in "xy"],
        [np.empty_like(x) for _ in "xy"],
        np.empty_like(photo),
    )
    scale = DEPTH * len(photo) * 0.25 * len(height) / 8

    def frame():
        for axis, (slope, target, base) in enumerate(zip(slopes, maps, (x, y), strict=True)):
            cv2.Sobel(height, cv2.CV_32F, 1 - axis, axis, slope, scale=scale)
            wide = slope if slope.shape == base.shape else cv2.resize(slope, x.shape[::-1], target)
            cv2.add(wide, base, target)
        cv2.remap(photo, *maps, cv2.INTER_LINEAR, out, cv2.BORDER_REFLECT)

    return frame


def contenders(rows: int, width: int = 1920, height: int = 1080):
    photo = np.random.default_rng(0).integers(0, 256, (height, width, 4), np.uint8)
    photo[..., 3] = 255
    surface = 0.012 * noise_map((rows, rows * width // height), 9)
    return {"ours": ours(surface, photo), "opencv": opencv(surface, photo)}


def measure():
    for rows in (360, 540, 1080):
        ms = {name: 1000 * seconds for name, seconds in side_by_side(contenders(rows)).items()}
        yield f"surface of {rows} rows, ms", ms | {"x_opencv": ms["opencv"] / ms["ours"]}
