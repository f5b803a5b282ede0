"""The short cuts that a whole group of pixels takes, at borders and in a row's last, partial group."""

import numpy as np
import pytest
from scipy import ndimage

import sketchbook as sb

ROWS, COLS = 40, 141
PHOTO = np.random.default_rng(0).integers(0, 256, (ROWS, COLS, 3)) / 255
DOWN, ACROSS = np.indices((ROWS, COLS))


def drawn(picture, size=(COLS, ROWS)):
    canvas = sb.Canvas(size)
    canvas.begin(0.5, 1 / 60, 0)
    canvas.image(picture)
    return canvas.compositor.pixels.view(np.uint8).reshape(*size[::-1], 4)[..., 2::-1] / 255


def read_at(values, rows, cols):
    planes = np.moveaxis(values, 2, 0)
    return np.dstack([ndimage.map_coordinates(p, (rows, cols), None, 1, "mirror") for p in planes])


def moved(x, y, t, picture, right, down):
    return sb.sample(picture, x + right, y - down)


@pytest.mark.parametrize("right", [0.0, 0.25, -0.25, 3.0, -7.75, 139.5, 140.0, -140.5, 1000.25])
def test_a_picture_is_read_beside_each_pixel_and_mirrored(right):
    got = drawn(sb.Picture(PHOTO).apply(moved, right / ROWS, 1.5 / ROWS))
    assert np.abs(got - read_at(PHOTO, DOWN - 1.5, ACROSS + right)).max() < 2 / 255


@pytest.mark.parametrize(("rows", "cols"), [(ROWS, COLS), (3, 70), (ROWS, 2)])
@pytest.mark.parametrize("pixels", [0, 0.6, 2.1])
def test_a_narrow_blur_is_a_gaussian(rows, cols, pixels):
    photo = PHOTO[:rows, :cols]
    right = ndimage.gaussian_filter(photo, (pixels, pixels, 0), mode="mirror")
    got = drawn(sb.Picture(photo).blur(pixels / rows), (cols, rows))
    assert np.abs(got - right).max() < 1.6 / 255


def test_a_small_picture_is_stretched_smoothly():
    small = read_at(
        PHOTO, *np.meshgrid(4 * np.arange(10) + 1.5, 4 * np.arange(35) + 1.5, indexing="ij")
    )
    right = read_at(small, (DOWN[:, :140] - 1.5) / 4, (ACROSS[:, :140] - 1.5) / 4)
    got = drawn(sb.Picture(PHOTO[:, :140]).baked(0.25), (140, ROWS))
    assert np.abs(got - right).max() < 1.6 / 255


def hills(x, y, t, scale):
    return sb.vec3(0.5 + 0.3 * sb.noise(x * scale, y * scale, t))


@pytest.mark.parametrize("scale", [0.1, 0.7, 9.0])
def test_noise_is_the_same_whether_or_not_a_group_shares_a_cell(scale):
    right = sb.noise((ACROSS + 0.5) * scale / ROWS, (DOWN + 0.5) * scale / ROWS, 0.5)
    assert np.abs(drawn(sb.shader(hills, scale))[..., 0] - 0.5 - 0.3 * right).max() < 1.1 / 255


def test_cells_are_the_same_whether_or_not_a_group_shares_one():
    coarse, fine = (drawn(sb.voronoi(3), (COLS * n, ROWS * n)) for n in (1, 9))
    assert coarse.std() > 0.05 and np.mean(np.abs(fine[4::9, 4::9] - coarse) > 2 / 255) < 0.001
