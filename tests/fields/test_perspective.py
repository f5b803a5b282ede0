"""Grids as a camera sees them, against geometry and optics worked out by hand."""

import math

import numpy as np
import pytest

import sketchbook as sb
from sketchbook import events, testing
from sketchbook.canvas import lake

SIZE = 16 / 9, 1
FLAT = np.zeros((90, 160), np.float32)
Y, X = (np.mgrid[:90, :160] + 0.5) / 90


def drawn(method, *args, size=(320, 180), **options):
    canvas = sb.Canvas(size)
    canvas.begin(0.0, 1 / 60, 0.0)
    getattr(canvas, method)(*args, scale=1, **options)
    pixels = sb.to_numpy(canvas.compositor.pixels).view(np.uint8)
    return pixels.reshape(size[1], size[0], 4)[..., 2::-1] / 255


def water(camera, sky, floor):
    return drawn("perspective", FLAT, camera, sky=sb.solid(sky), floor=floor, swell=0, depth=0.2)


def centre_of(weights):
    y, x = np.indices(weights.shape) + 0.5
    return np.array([np.average(x, weights=weights), np.average(y, weights=weights)]) / len(weights)


def test_the_camera_finds_the_place_that_it_shows():
    rng = np.random.default_rng(0)
    for turn, tilt, distance, *place in rng.uniform(
        (-400, 5, 1.1, 0, 0), (400, 90, 4, 1.7, 1), (50, 5)
    ):
        camera = sb.Camera(turn, tilt, distance)
        assert camera.ground(camera.screen(place, SIZE), SIZE) == pytest.approx(place)
        assert camera.screen(np.divide(SIZE, 2), SIZE) == pytest.approx(np.divide(SIZE, 2))
    assert sb.Camera(tilt=10).ground((0.9, 0.1), SIZE) is None
    # From straight above, and as far as its focal length, it shows the canvas as it is.
    assert sb.Camera(0, 90, 1.2).screen((0.3, 0.8), SIZE) == pytest.approx((0.3, 0.8))


@pytest.mark.parametrize("tilt", [5, 20, 36.9, 80])
def test_still_water_reflects_by_fresnels_law(tilt):
    outside = math.radians(90 - tilt)
    inside = math.asin(math.sin(outside) / 1.333)
    across = math.sin(outside - inside) / math.sin(outside + inside)
    along = math.tan(outside - inside) / math.tan(outside + inside)
    sky = 0.7**2 * (1 + lake.OVERHEAD * math.cos(outside))
    red = water(sb.Camera(0, tilt), (0.7, 0, 0), sb.solid("black"))[89:91, 159:161, 0].mean()
    assert red**2 / sky == pytest.approx((across**2 + along**2) / 2, rel=0.04)


def test_the_floor_shows_where_snells_law_puts_it():
    # The ray through the centre meets the water 60° from upright.
    ahead = 0.2 * math.tan(math.asin(math.sin(math.radians(60)) / 1.333))
    spot = sb.Picture(np.exp(-((X - 8 / 9 - ahead) ** 2 + (Y - 0.5) ** 2) / 0.03**2))
    red = water(sb.Camera(90, 30), "black", spot)[60:120, 130:190, 0]
    assert centre_of(red**2) == pytest.approx((0.5, 0.5), abs=0.02)


def test_repeated_water_has_no_seam():
    # A ramp's slope turns over at the grid's edge, which would be a step in what it reflects.
    options = {"sky": sb.solid("red"), "floor": sb.solid("black"), "swell": 0, "repeat": True}
    seen = drawn("perspective", Y, sb.Camera(0, 40, 1.4), size=(1280, 720), relief=0.1, **options)
    assert np.abs(np.diff(seen[20:-20, 640, 0])).max() < 3.5 / 255


def test_a_ridge_hides_what_is_behind_it_and_its_outline_is_smooth():
    camera, palette = sb.Camera(0, 20, 1.5), "#000000, #000000, #000000, #ff0000"
    pit = -np.exp(-((X - 0.9) ** 2 + (Y - 0.4) ** 2) / 0.05**2)
    ridge = np.exp(-(((Y - 0.6) / 0.05) ** 2)) * (4 + 0.3 * X)

    def reddest(height):
        return (
            drawn("surface", height, camera, palette, 1.2, -0.8, relief=0.03) @ (1, -1, 0)
        ).max()

    assert reddest(pit) > 0.5 and reddest(pit + ridge) < 0.02
    # Alone, its top is a straight line that climbs a fraction of a pixel in each column.
    top = drawn("surface", ridge, camera, "red, red", relief=0.06, mask=Y > 0.55)[:, 110:210, 0]
    first = (top > 0).argmax(axis=0), np.arange(100)
    edge = first[0] + 1 - np.minimum(top[first] / top[first[0] + 1, first[1]], 1)
    line = np.polyval(np.polyfit(first[1], edge, 1), first[1])
    assert np.ptp(edge) > 1 and (edge - line).std() < 0.12  # Whole pixels would give 0.29.


@pytest.mark.parametrize("view", ["perspective", "surface"])
def test_the_pointer_splashes_where_it_points(view):
    # `pool` would show the splash in its mirror images too.
    values = {"scene": "cliff", "view": view, "rain": 0, "turn": 50, "tilt": 30, "detail": 180}

    click = {0: [events.Move(1.1, 0.6, True)], 1: [events.Move(1.1, 0.6, False)]}
    calm, splashed = (
        testing.frame("wave", 5, size=(320, 180), values=values | {"depth": 0}, events=each).astype(
            float
        )
        for each in ({}, click)
    )
    assert centre_of(((splashed - calm) ** 2).sum(axis=2)) == pytest.approx((1.1, 0.6), abs=0.04)


def test_bad_input_is_named_and_a_grid_that_blew_up_still_draws():
    for call, cause in {
        lambda: sb.Camera(tilt=0): "tilt from 1 to 90",
        lambda: drawn("perspective", FLAT[0]): "rows and columns",
        lambda: drawn("perspective", FLAT, sky="blue"): "sb.Picture",
        lambda: drawn("surface", FLAT, low=1): "must differ",
    }.items():
        with pytest.raises(sb.SketchbookError, match=cause):
            call()
    wild = np.random.default_rng(1).choice([np.nan, np.inf, -1e30, 1e5, 0], FLAT.shape)
    for method in ("perspective", "surface"):
        assert drawn(method, wild, sb.Camera(10, 3, 0.1)).std() > 0.01
