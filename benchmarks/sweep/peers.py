"""Operations beside OpenCV's quickest way to the same picture, on 8-bit BGRA.

OpenCV writes into arrays that are made once. It neither dithers nor heeds alpha.
"""

import math
from functools import partial

import cv2
import numpy as np

import sketchbook as sb
from benchmarks.sweep.operations import PICTURES, bands, rings
from benchmarks.timing import side_by_side


def opencv(a: np.ndarray, b: np.ndarray) -> dict:
    (rows, cols), out = a.shape[:2], np.empty_like(a)
    how = {"dst": out, "borderMode": cv2.BORDER_REFLECT_101}
    slopes, pushes = [np.empty(a.shape, np.int16) for _ in "xy"], np.empty((rows, cols, 2), "f4")
    two, hsv, spare = (np.empty((rows, cols, count), np.uint8) for count in (2, 3, 4))
    steps = np.uint8(np.round(np.arange(256) / 127.5) * 127.5)

    def affine(degrees: float, scale: float):
        matrix = cv2.getRotationMatrix2D((cols / 2, rows / 2), degrees, scale)
        return lambda: cv2.warpAffine(a, matrix, (cols, rows), **how)

    def warp():
        reach = 0.02 * rows
        cv2.transform(b, np.array([[0, 0, 1, 0], [0, 1, 0, 0]], "f4"), two)
        cv2.addWeighted(two, reach / 127.5, two, 0, -reach, pushes, cv2.CV_32F)
        cv2.remap(a, pushes, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, **how)

    def hue():
        cv2.cvtColor(a, cv2.COLOR_BGR2HSV_FULL, hsv)
        cv2.add(hsv, (100, 0, 0), hsv)
        cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR_FULL, out, 4)

    def blur(radius: float):
        halvings = max(math.ceil(math.log2(radius * rows / 2.2)), 0)  # As ours does.
        small = a
        for _ in range(halvings):
            small = cv2.resize(small, None, None, 0.5, 0.5, cv2.INTER_AREA)
        soft = cv2.GaussianBlur(small, (0, 0), radius * len(small), None if halvings else out)
        return cv2.resize(soft, (cols, rows), out) if halvings else soft

    def edges():
        for slope, order, sink in zip(slopes, ((1, 0), (0, 1)), (out, spare), strict=True):
            cv2.convertScaleAbs(cv2.Sobel(a, cv2.CV_16S, *order, slope), sink)
        cv2.add(out, spare, out)

    return {
        "zoom": affine(0, 1.7),
        "rotate": affine(-math.degrees(0.5), 1),
        "warp": warp,
        "hue": hue,
        "posterize": lambda: cv2.LUT(a, steps, out),
        "mix": lambda: cv2.addWeighted(a, 0.5, b, 0.5, 0, out),
        **{name: partial(blur, float(name[5:])) for name in PICTURES if name.startswith("blur")},
        "edges": edges,
    }


def compared(size: tuple[int, int], is_wanted):
    canvas, (a, b) = sb.Canvas(size), (sb.Picture(rings), sb.Picture(bands))
    bgra = (each.pixels(size).view(np.uint8).reshape(*size[::-1], 4) for each in (a, b))

    def ours(name: str) -> None:
        canvas.begin(0, 1 / 60, 0)
        canvas.image(PICTURES[name](a, b))

    for name, theirs in opencv(*bgra).items():
        if is_wanted(f"operation {name}"):
            took = side_by_side({"ours": partial(ours, name), "OpenCV": theirs}, 3, 0.04)
            ms = {who: 1000 * seconds for who, seconds in took.items()}
            yield name, ms | {"times": ms["OpenCV"] / ms["ours"]}
