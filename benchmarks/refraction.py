"""A picture seen through a surface: slopes, offsets and smooth sampling, beside OpenCV.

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


def opencv(height: np.ndarray, photo: np.ndarray, relative: bool):
    """With `relative`, `remap` takes the offsets as they are. Which is quicker depends on the chip."""
    import cv2

    cv2.setNumThreads(compute.cores())
    y, x = np.indices(photo.shape[:2], np.float32)
    slopes, maps = [np.empty_like(height) for _ in "xy"], [np.empty_like(x) for _ in "xy"]
    out, scale = np.empty_like(photo), DEPTH * len(photo) * 0.25 * len(height) / 8
    # Where the maps hold places, the pixels' own are added while the surface is still small.
    bases = [cv2.resize(base, height.shape[::-1]) for base in (x, y)]
    how = cv2.INTER_LINEAR | (cv2.WARP_RELATIVE_MAP if relative else 0)

    def frame():
        for axis, slope in enumerate(slopes):
            cv2.Sobel(height, cv2.CV_32F, 1 - axis, axis, slope, scale=scale)
            if not relative:
                cv2.add(slope, bases[axis], slope)
            if slope.shape != x.shape:
                cv2.resize(slope, x.shape[::-1], maps[axis])
        cv2.remap(
            photo, *(slopes if height.shape == x.shape else maps), how, out, cv2.BORDER_REFLECT
        )

    return frame


def contenders(rows: int, width: int = 1920, height: int = 1080):
    photo = np.random.default_rng(0).integers(0, 256, (height, width, 4), np.uint8)
    photo[..., 3] = 255
    surface = 0.012 * noise_map((rows, rows * width // height), 9)
    return {
        "ours": ours(surface, photo),
        "places": opencv(surface, photo, False),
        "offsets": opencv(surface, photo, True),
    }


def measure():
    for rows, *size in (
        (288, 1920, 1080),
        (540, 1920, 1080),
        (1080, 1920, 1080),
        (288, 3840, 2160),
        (288, 640, 360),
    ):
        ours, *theirs = (1000 * s for s in side_by_side(contenders(rows, *size), 4).values())
        yield (
            "surface of {} rows at {}x{}, ms".format(rows, *size),
            {"ours": ours, "opencv": min(theirs), "x_opencv": min(theirs) / ours},
        )
