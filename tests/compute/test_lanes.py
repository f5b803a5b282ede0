"""Kernels in lanes against numpy, at every length of a row's last, partial vector."""

import numpy as np
import pytest
from scipy import ndimage

from sketchbook import compute
from sketchbook.compute import texture
from sketchbook.compute.access import pair, put
from sketchbook.compute.device import in_lanes
from sketchbook.compute.maths import clamp, f32, i32, in_any_lane, where
from sketchbook.kernels import unchecked
from sketchbook.sinks.yuv import Yuv420

LENGTHS = [*range(1, 36), 255, 256, 257, 1000]


def ours(kernel):
    """Users' functions may not write to arrays."""
    return in_lanes(unchecked(kernel))


@ours
def looked_up(y, x, out, shares, table):
    found = table[i32(clamp(shares[y, x] * 10.0, 0.0, 9.0))]
    out[y, x] = where(found > 0.5, found + f32(x), -abs(found))


@ours
def swapped(i, xy):
    x, y = pair(xy, 2 * i)
    if in_any_lane(x > y):
        put(xy, 2 * i, (min(x, y), max(x, y)))


@ours
def place(y, x, cols, rows):
    return cols[y, x] * texture.FINE, rows[y, x] * texture.FINE, ()


@ours
def green(y, x, found, out):
    out[y, x] = texture.channels(found[0])[1] * (255 / texture.FULL)


@pytest.mark.parametrize("cols", LENGTHS)
def test_look_ups_and_choices_write_only_inside_the_box(cols):
    rng = np.random.default_rng(cols)
    shares, table = rng.uniform(-0.2, 1.2, (3, cols + 5)).astype("f"), rng.random(10, "f")
    shares[1, 2] = np.nan
    out = np.full_like(shares, 7)
    compute.grid(looked_up, (0, 3, 2, cols + 2), out, shares, table)
    found = table[np.nan_to_num(shares * 10).clip(0, 9).astype(int)]
    right = np.where(found > 0.5, found + np.arange(cols + 5, dtype="f"), -found)
    right[:, :2] = right[:, -3:] = 7
    np.testing.assert_array_equal(out, right)


@pytest.mark.parametrize("count", LENGTHS)
def test_pairs_come_apart_and_go_back_together(count):
    xy = np.random.default_rng(count).random((count + 20, 2), "f")
    right = np.vstack([np.sort(xy[:count]), xy[count:]])
    compute.each(swapped, count, xy.reshape(-1))
    np.testing.assert_array_equal(xy, right)


@pytest.mark.parametrize("cols", [1, 7, 16, 300, 531])
def test_a_picture_is_read_between_its_pixels_and_mirrored(cols):
    rng = np.random.default_rng(cols)
    picture = rng.integers(0, 2**32, (11, 17), np.uint32)
    rows, across = (
        rng.uniform(-9, 19, (4, cols)).astype("f"),
        rng.uniform(-15, 31, (4, cols)).astype("f"),
    )
    out, places = np.zeros((4, cols), "f"), compute.Step(place, (across, rows))
    compute.after(texture.sampled(picture, places), green, out.shape, out)
    levels = (picture >> 8 & 255).astype(float)
    right = ndimage.map_coordinates(levels, (rows, across), order=1, mode="mirror")
    assert np.abs(out - right).max() < 2


@pytest.mark.parametrize("cols", [2, 14, 32, 70])
def test_yuv_is_bt709_in_limited_range(cols):
    rgb = np.random.default_rng(cols).integers(0, 256, (6, cols, 3))
    planes = Yuv420((rgb @ (1 << 16, 1 << 8, 1)).astype(np.uint32)).picture().to_ndarray()
    luma = rgb / 255 @ (0.2126, 0.7152, 0.0722)
    chroma = np.stack([(rgb[..., 2] / 255 - luma) / 1.8556, (rgb[..., 0] / 255 - luma) / 1.5748])
    chroma = chroma.reshape(2, 3, 2, cols // 2, 2).mean((2, 4))
    right = np.concatenate([16 + 219 * luma.ravel(), 128 + 224 * chroma.ravel()])
    assert np.abs(planes.ravel() - right).max() < 0.501
