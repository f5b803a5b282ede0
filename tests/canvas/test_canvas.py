"""The compositor, marks, optics, palettes and pictures, by the pixels that come out."""

import math

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import sketchbook as sb
from sketchbook import compute
from sketchbook.canvas.caustics import bending, caustics
from sketchbook.fields import Particles, flows


def seen(canvas):
    canvas.compositor.settle()
    pixels = sb.to_numpy(canvas.compositor.pixels)
    return pixels.view(np.uint8).reshape(*pixels.shape, 4)[..., 2::-1].astype(float)


def fresh(size=(96, 64), trail=1.0):
    canvas = sb.Canvas(size)
    canvas.begin(0, 1 / 60, trail)
    return canvas


def flat(x, y, t, color):
    return color


def filled(color):
    canvas = fresh()
    canvas.shade(flat, color)
    return canvas


@pytest.mark.parametrize("fps", [1, 24, 60, 240])
def test_a_trail_halves_in_its_half_life(fps):
    canvas = filled((1, 0.8, 0.4))
    for _ in range(fps):
        canvas.begin(0, 1 / fps, 0.5)
        last = seen(canvas)
    assert last.mean((0, 1)) == pytest.approx([63.75, 51, 25.5], abs=0.1)


@pytest.mark.parametrize("ground", [(0, 0, 0), (255, 255, 255), (3, 130, 251)])
def test_a_fade_really_gets_to_its_background(ground):
    canvas = filled((1, 0, 0.5))
    for _ in range(2400):
        canvas.begin(0, 1 / 60, 0)
        canvas.fade(2.5, to=np.divide(ground, 255))
        canvas.compositor.settle()
    assert (seen(canvas) == ground).all()


@pytest.mark.parametrize("blend", ["over", "add", "screen", "lighten"])
@pytest.mark.parametrize("trail", [0, 1])
def test_the_blends(blend, trail):
    below, above, canvas = np.array([0.2, 0.4, 0.0]), np.array([0.6, 0.2, 0.8]), fresh()
    seen(canvas)
    canvas.begin(0, 1 / 60, trail)
    canvas.shade(flat, tuple(below))
    canvas.shade(flat, tuple(above), opacity=0.5, blend=blend)
    full = {"over": above, "add": below + above, "screen": 1 - (1 - below) * (1 - above),
            "lighten": np.maximum(below, above)}[blend]  # fmt: skip
    assert seen(canvas).mean((0, 1)) == pytest.approx(255 * (below + full) / 2, abs=0.1)


def test_added_light_rolls_off_softly_in_any_order():
    def total(*lights):
        canvas = filled((0, 0, 0))
        canvas.shade(flat, (0, 0, 0))
        for light in lights:
            canvas.shade(flat, (light,) * 3, blend="add")
        return seen(canvas).mean()

    rises = np.diff([total(light) for light in np.arange(0, 4, 0.25)])
    assert rises.min() > 0.3
    assert np.diff(rises).max() < 0.1
    assert total(0.3, 1.2) == pytest.approx(total(1.5), abs=0.1) == total(1.0, 0.2, 0.3)


def test_a_dark_gradient_does_not_band():
    canvas, ramp = fresh((200, 200)), np.linspace(0, 4, 200)
    canvas.field(np.tile(ramp / 255, (4, 1)), "#000000,#ffffff")
    assert np.abs(seen(canvas).mean((0, 2)) - ramp).max() < 0.25


@pytest.mark.parametrize("rows", [64, 301])
@pytest.mark.parametrize("pixels", [0.3, 0.8, 1.2, 1.3, 3, 20])
def test_a_dot_has_its_area_and_place(rows, pixels):
    canvas, at = fresh((rows + 9, rows)), np.array([0.5137, 0.4711])
    canvas.dots([at], pixels / rows)
    ink = seen(canvas)[..., 0] / 255
    assert ink.sum() == pytest.approx(math.pi * pixels**2, rel=0.07)
    centre = (np.indices(ink.shape)[::-1] * ink).sum((1, 2)) / ink.sum() + 0.5
    assert centre == pytest.approx(at * rows, abs=0.1)


@pytest.mark.parametrize("pixels", [0.4, 1, 2.4, 2.6, 9])
@pytest.mark.parametrize("pieces", [1, 7, 500])
@pytest.mark.parametrize("end", [(0.9, 0.1), (0.9, 0.47), (0.9, 0.9)])
def test_a_path_has_its_area_and_no_gaps_at_any_speed(pixels, pieces, end):
    canvas, path = fresh((200, 200)), np.linspace((0.1, 0.1), end, pieces + 1)
    canvas.strokes(path[:-1], path[1:], pixels / 200, opacity=0.4, blend="add")
    ink, length = seen(canvas)[..., 0] / 255 / 0.4, math.dist(path[0], end) * 200
    assert ink.sum() == pytest.approx(pixels * length, rel=0.04)
    assert ink.sum(0)[28:172] == pytest.approx(pixels * length / 160, rel=0.2)


@pytest.mark.parametrize(("width", "opacity"), [(0.01, 0.04), (0.02, 1), (0.1, 1)])
def test_marks_off_the_canvas_are_cut_and_lost_ones_are_dropped(width, opacity):
    wild = [math.nan, math.inf, -math.inf, 1e30, -1e9, -3]
    lost = np.array([(a, b) for a in (*wild, 0.5) for b in wild])
    canvas = fresh()
    for places in (lost, lost[:, ::-1], lost[:0]):
        canvas.dots(places, width / 2)
        canvas.strokes(places, places + 0.1, width, opacity=opacity, blend="add")
    canvas.strokes([(0.5, 0.5)] * 3, [(math.nan, 0), (0, math.nan), (0, math.inf)], width)
    assert not seen(canvas).any()
    canvas.strokes([(-50, 0.51)], [(70, 0.51)], width, (0.5,) * 3, opacity=opacity, blend="add")
    assert seen(canvas).sum() / 3 / 127.5 == pytest.approx(96 * 64 * width * opacity, rel=0.1)


def test_overlapping_marks_cover_their_share_in_their_own_colours():
    canvas = fresh()
    colors = np.array([(1, 0.5, 0, 1)] * 3 + [(0, 0, 1, 0.5)])
    canvas.dots([(0.5, 0.5)] * 3 + [(1.2, 0.5)], 0.1, colors, opacity=0.3)
    assert seen(canvas)[32, 32] == pytest.approx((1 - 0.7**3) * 255 * colors[0, :3], abs=1.5)
    assert seen(canvas)[32, 77] == pytest.approx((0, 0, 38.25), abs=1.5)


def test_a_heap_of_marks_keeps_its_colour():
    """Up to 257 deep, where the sums are full."""
    canvas = fresh()
    canvas.dots([(0.5, 0.5)] * 250, 0.1, np.tile((1, 0.5, 0.1), (250, 1)))
    assert seen(canvas)[32, 32] == pytest.approx((255, 128, 26), abs=2)


def test_the_same_pixels_on_any_threads():
    device, pictures = compute.device(), []
    try:
        for threads in (1, 2, 3, 5):
            compute.use(device, threads)
            canvas, rng = fresh((641, 363)), np.random.default_rng(0)
            xy, colors = rng.uniform(-0.1, 1.9, (30_000, 2)), rng.random((30_000, 3))
            canvas.refract(rng.random((90, 160)) / 900, sb.Picture(rng.random((9, 16, 3))))
            for width, opacity in (0.002, 0.01), (0.004, 0.3), (0.008, 0.2):
                ends = xy + rng.normal(0, 0.03, xy.shape)
                canvas.strokes(xy, ends, width, colors, opacity=opacity, blend="add")
            pictures.append(seen(canvas))
    finally:
        compute.use(device)
    assert all(np.array_equal(pictures[0], other) for other in pictures[1:])


def test_flow_is_as_bright_at_any_count_size_and_rate():
    def brightness(count=60_000, rows=270, fps=60):
        canvas, particles = (
            sb.Canvas((rows, rows)),
            Particles(count, (1, 1), np.random.default_rng(0)),
        )
        for _ in range(fps):
            particles.advance(1 / fps, flows.curl((1, 1)), 0.16)
            canvas.begin(0, 1 / fps, 0.15)
            canvas.particles(particles, "age", "#ffffff,#ffffff", exposure=0.6)
        return seen(canvas).mean()

    usual = brightness()
    others = [brightness(count=n) for n in (20_000, 300_000)]
    others += [brightness(rows=n) for n in (90, 720)] + [brightness(fps=n) for n in (24, 240)]
    assert usual > 30
    assert others == pytest.approx([usual] * 6, rel=0.1)


@pytest.mark.parametrize(
    ("slope", "depth", "index", "offset"),
    [((0.1, 0), 100, 1.333, (2.495788, 0)), ((0, 1), 100, 1.333, (0, 23.019319)),
     ((-0.5, 0), 40, 1.5, (-6.492189, 0)), ((0, 0.3), 50, 2.42, (0, 8.708345)),
     ((0.3, 0.4), 100, 1.333, (7.327179, 9.769572)), ((0, 0), 100, 1.5, (0, 0)),
     ((0.3, 0.4), 100, 1, (0, 0))],
)  # fmt: skip
def test_refraction_shifts_the_floor_by_snells_law(slope, depth, index, offset):
    bent = bending(np.dot(slope, slope), index) * depth * np.array(slope)
    assert bent == pytest.approx(offset, abs=1e-5)
    canvas, (y, x) = fresh((120, 100)), np.indices((100, 120))
    floor = np.dstack([2 * x, 2 * y, 0 * x]).astype(np.uint8)
    surface = 7 + (slope[0] * x + slope[1] * y)[::2, ::2] / 100
    plain = {"shading": 0, "caustics": 0, "tint": 0}
    canvas.refract(surface, sb.Picture(floor), depth=depth / 100, index=index, **plain)
    assert (seen(canvas) - floor)[30:70, 30:70, :2].mean((0, 1)) / 2 == pytest.approx(
        offset, abs=0.26
    )


def test_no_depth_and_no_shading_leave_the_picture_unchanged():
    canvas, rng = fresh((97, 61)), np.random.default_rng(0)
    floor = rng.integers(0, 256, (61, 97, 3), np.uint8)
    canvas.refract(rng.random((20, 30)), sb.Picture(floor), depth=0, shading=0)
    np.testing.assert_array_equal(seen(canvas), floor)


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_caustics_under_a_crest_and_a_trough(turn):
    surface = turn(np.tile(0.5 * np.cos(2 * np.pi * np.arange(256) / 64), (256, 1))) / 256
    light = turn(sb.to_numpy(caustics(fresh().compositor, surface, 415.3 / 256)))
    assert light[100, [128, 160]] == pytest.approx([2, 2 / 3], rel=0.017)


@pytest.mark.parametrize("roughness", [0, 0.001, 0.02, 5])
def test_caustics_conserve_light(roughness):
    surface = np.random.default_rng(0).random((61, 97)) * roughness
    assert sb.to_numpy(
        caustics(fresh().compositor, surface, 0.5, slant=0.1)
    ).mean() == pytest.approx(1, abs=0.002)


def test_palettes_and_dead_cells():
    assert sb.palette("viridis", [0, 1]) * 255 == pytest.approx(
        np.array([(68, 1, 84), (253, 231, 37)]), abs=1
    )
    assert sb.palette("gray_r", [-1, 9]).tolist() == [[1, 1, 1], [0, 0, 0]]
    assert sb.palette("red, #0000ff", 0.25) == pytest.approx((0.75, 0, 0.25), abs=1e-3)
    assert sb.Palette().parse(" Plasma ") == "plasma"
    with pytest.raises(sb.SketchbookError, match="viridis"):
        sb.Palette().parse("virdis")
    canvas, field = fresh(), np.full((16, 24), 3.0)
    field[2, 2] = math.nan
    canvas.field(field, "#000000,#00ffff", 2, 6)
    assert seen(canvas)[50, 80] == pytest.approx((0, 63.75, 63.75), abs=1)
    assert seen(canvas)[10, 10, 0] > 200


def test_a_picture_covers_or_is_contained_and_plays_at_its_own_speed():
    frames = [Image.new("RGB", (20, 20), color) for color in ("red", "blue")]
    frames[0].save("a.gif", save_all=True, append_images=frames[1:], duration=[100, 300], loop=0)
    for fit, columns in ("cover", range(96)), ("contain", range(16, 80)):
        picture = sb.Picture("a.gif", fit)
        for time, channel in (0, 0), (0.11, 2), (0.39, 2), (0.41, 0), (86_400.2, 2):
            canvas, right = fresh(), np.zeros((64, 96, 3))
            canvas.begin(time, 1 / 60, 0)
            canvas.image(picture)
            right[:, columns, channel] = 255
            np.testing.assert_array_equal(seen(canvas), right)
    canvas = filled((0, 0, 1))
    canvas.image(sb.Picture(np.tile((1, 0, 0, 0.4), (3, 3, 1))))
    assert seen(canvas)[5, 5] == pytest.approx((102, 0, 153), abs=1)


@pytest.mark.parametrize(("cols", "width"), [(3, 40), (50, 333), (120, 120), (700, 97)])
def test_a_field_is_its_cubic_spline_at_any_scale(cols, width):
    grid = np.random.default_rng(cols).random((9, cols)).astype(np.float32)
    canvas = fresh((width, 30))
    canvas.field(grid, "gray")
    y, x = np.mgrid[:30, :width] + 0.5
    places = y * 9 / 30 - 0.5, x * cols / width - 0.5
    spline = ndimage.map_coordinates(grid, places, order=3, mode="nearest", prefilter=False)
    assert np.abs(seen(canvas)[..., 1] - 255 * spline).max() < 2


def test_a_stroke_across_many_bands_is_as_even_as_a_short_one():
    canvas = fresh((400, 1200))
    canvas.strokes([(0.02, -0.3)], [(0.3, 1.3)], 0.005)
    across = seen(canvas)[..., 0].sum(axis=1) / 255
    assert across == pytest.approx(6 * math.hypot(0.28, 1.6) / 1.6, rel=0.05)


def test_a_scratch_array_lasts_until_it_is_asked_for_with_another_type():
    canvas = fresh()
    compute.fill(canvas.scratch("totals", (2, 3), np.int32), 7)
    assert (sb.to_numpy(canvas.scratch("totals", (2, 3), np.int32)) == 7).all()
    assert canvas.scratch("totals", (2, 3)).dtype == np.float32
