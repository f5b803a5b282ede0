"""Chains of operations, feedback and alpha, against numpy and SciPy."""

import colorsys
import inspect
import itertools
import math

import numpy as np
import pytest
from generated import dealt, seeds
from scipy import ndimage
from shows import write

import sketchbook as sb
from sketchbook.params import BLENDS

SIZE = 96, 54
NOISE = ndimage.gaussian_filter(np.random.default_rng(0).random((54, 96, 3)), (2, 2, 0))
PHOTO = np.round((NOISE - NOISE.min()) / np.ptp(NOISE) * 255) / 255


def levels(canvas):
    words = sb.to_numpy(canvas.compositor.pixels)
    return words.view(np.uint8).reshape(*words.shape, 4)[..., [2, 1, 0, 3]] / 255


def drawn(picture, size=SIZE):
    canvas = sb.Canvas(size)
    canvas.begin(0.5, 1 / 60, 0)
    canvas.image(picture)
    return levels(canvas)[..., :3]


def turned_hue(rgb):
    hue, saturation, value = colorsys.rgb_to_hsv(*rgb)
    return colorsys.hsv_to_rgb(hue + 0.3, saturation, value)


GREY = PHOTO @ (0.2126, 0.7152, 0.0722)
OTHER = PHOTO[::-1]
RIGHT = {
    "zoom(-1)": PHOTO[::-1, ::-1],
    "zoom(-1, 1)": PHOTO[:, ::-1],
    "rotate(math.pi)": PHOTO[::-1, ::-1],
    "scroll(5 / 54, -2 / 54)": np.roll(PHOTO, (-2, 5), (0, 1)),
    "repeat(3)": np.tile(PHOTO[1::3, 1::3], (3, 3, 1)),
    "pixelate(18)": PHOTO[1::3, 1::3].repeat(3, 0).repeat(3, 1),
    "warp(sb.solid((1, 0.5, 0)), 2 / 54)": np.pad(PHOTO, ((0, 0), (0, 2), (0, 0)), "reflect")[
        :, 2:
    ],
    "hue(0.3)": np.apply_along_axis(turned_hue, 2, PHOTO),
    "saturate(0)": GREY[..., None].repeat(3, 2),
    "invert().brightness(0.5)": (1 - PHOTO) / 2,
    "contrast(2).levels(0.2, 0.6)": (0.2 + 0.4 * (2 * PHOTO - 0.5)).clip(0, 1),
    "posterize(2)": PHOTO.round(),
    "tint('#ff800080').channel('g')": PHOTO[..., [1, 1, 1]] * (128 / 255) ** 2,
    "opacity(0.25).over(other)": PHOTO / 4 + OTHER * 0.75,
    "mix(other, 0.25)": PHOTO * 0.75 + OTHER / 4,
    "add(other, 0.5)": (PHOTO + OTHER / 2).clip(0, 1),
    "subtract(other)": (PHOTO - OTHER).clip(0, 1),
    "multiply(other)": PHOTO * OTHER,
    "difference(other)": abs(PHOTO - OTHER),
    "screen(other)": 1 - (1 - PHOTO) * (1 - OTHER),
    "lighten(other)": np.maximum(PHOTO, OTHER),
    "mask(other)": PHOTO * GREY[::-1, :, None],
    "brightness(other)": PHOTO * GREY[::-1, :, None],
    "blur(1.5 / 54)": ndimage.gaussian_filter(PHOTO, (1.5, 1.5, 0), mode="mirror"),
}


@pytest.mark.parametrize("chain", RIGHT)
def test_an_operation(chain):
    got = drawn(
        eval(
            f"photo.{chain}",
            {"photo": sb.Picture(PHOTO), "other": sb.Picture(OTHER), "sb": sb, "math": math},
        )
    )
    assert np.abs(got - RIGHT[chain]).max() < 1.6 / 255


@pytest.mark.parametrize("radius", [0.004, 0.02, 0.06])
def test_a_blur_has_its_radius(radius):
    edge = drawn(sb.gradient().channel("r").threshold(0.5, 0).blur(radius), (960, 540))[270, :, 0]
    places = (np.arange(960) + 0.5 - 480) / 540
    assert np.abs(edge - [0.5 + math.erf(x / radius / 2**0.5) / 2 for x in places]).max() < 0.03


def test_a_kaleidoscope_is_mirrored_and_red_and_blue_split():
    picture = drawn(sb.Picture(PHOTO).kaleid(4))[:, 21:75]
    assert picture.std() > 0.05 and np.abs(picture - np.rot90(picture)).max() < 2 / 255
    parted = drawn(sb.Picture(PHOTO).split(1 / 54))
    assert np.abs(parted[:, 1:, 0] - PHOTO[:, :-1, 0]).max() < 1 / 255
    assert np.abs(parted[:, :-1, 2] - PHOTO[:, 1:, 2]).max() < 1 / 255


def swapped(x, y, t, picture, gain):
    return sb.sample(picture, sb.vec2(x, y)).bgr * gain


def test_a_users_function_joins_a_chain_twice_and_pictures_go_into_any_shader():
    photo = sb.Picture(PHOTO)
    assert (
        np.abs(drawn(photo.apply(swapped, 1).invert().apply(swapped, 0.5)) - (1 - PHOTO) / 2).max()
        < 0.006
    )
    grid = sb.array(np.zeros((2, 2)))
    sb.each_cell(red_of, grid, sb.solid("#400000"))
    assert grid == pytest.approx(np.full((2, 2), 64 / 255))


def red_of(row, col, grid, picture):
    return sb.sample(picture, 0.3, 0.3).r


SOURCES = sb.osc, sb.clouds, sb.voronoi, sb.shape, sb.gradient, sb.solid
OPERATIONS = [
    method
    for name, method in vars(sb.Picture).items()
    if name[0] != "_" and callable(method) and method.__annotations__["return"] == "Picture"
]
MOVING = "zoom", "rotate", "scroll", "repeat", "kaleid", "pixelate", "warp"
EXTREMES = 0, -1, 1e-30, 1e30, -1e30, 1e300, 10**30, math.inf, -math.inf, math.nan
BOUNDED = {"blur": "radius", "bloom": "radius", "delay": "seconds", "baked": "scale"}


def faded(x, y, t, picture, share):
    return sb.sample(picture, x, y).bgra * share


def any_arguments(function, rng, is_extreme):
    def number(usual):
        if is_extreme and rng.random() < 0.5:
            return EXTREMES[rng.integers(len(EXTREMES))]
        return (usual if isinstance(usual, float) and usual else 0.7) * rng.uniform(0.5, 1.5)

    def other():
        return [sb.Picture(OTHER), sb.osc(2, color=0.2), sb.shape(5, 0.4, 0.3)][rng.integers(3)]

    def argument(name, kind, usual):
        if name == BOUNDED.get(function.__name__):
            return rng.choice([0, 1e-30, 1]) if is_extreme else rng.uniform(0.5, 1) * usual
        if "Amount" in kind or "float | Picture" in kind:
            is_picture = rng.random() < 0.25
            return other().levels(number(usual), number(usual)) if is_picture else number(usual)
        return {
            "color": tuple(rng.random(4).tolist()), "name": str(rng.choice([*"rgba"])),
            "path": write("curves.cube", "LUT_1D_SIZE 2\n1 0 0.2\n0 1 0.7\n"),
            "function": faded, "args": rng.random(),
        }.get(name) or (other() if kind == "Picture" else number(usual))  # fmt: skip

    given = inspect.signature(function).parameters.values()
    return [argument(p.name, str(p.annotation), p.default) for p in given if p.name != "self"]


def any_chain(seed, is_extreme):
    """A source, and operations with their arguments."""
    rng, (source,) = np.random.default_rng(seed), dealt([*SOURCES, None], 1, seed)
    first = source(*any_arguments(source, rng, is_extreme)) if source else sb.Picture(PHOTO)
    return first, [(f, any_arguments(f, rng, is_extreme)) for f in dealt(OPERATIONS, 4, seed)]


def light_of(picture, blend="over"):
    """Before it is packed into bytes, where NaN would not show."""
    (canvas := sb.Canvas((37, 23))).compositor.show_alpha(True)
    canvas.begin(0.5, 1 / 60, 1)
    canvas.image(sb.solid((0.5, 0.2, 0.9, 0.5)), opacity=blend != "over")
    canvas.image(picture, blend=blend)
    assert (levels(canvas)[..., :3] <= levels(canvas)[..., 3:]).all()
    return np.dstack([sb.to_numpy(plane) for plane in canvas.compositor._light])


@pytest.mark.parametrize("seed", seeds(math.ceil(len(OPERATIONS) / 4)))
def test_any_chain_gives_a_valid_picture(seed):
    picture, steps = any_chain(seed, is_extreme=True)
    for operation, args in steps:
        picture = operation(picture, *args)
    light = light_of(picture, *dealt(BLENDS, 1, seed))
    assert light.min() >= 0 and light.max() <= 1 + 1e-6, steps
    assert (light[..., :3] <= light[..., 3:] + 1e-6).all(), steps


def within_range(x, y, t, picture):
    return sb.clamp(sb.sample(picture, x, y))


def nearest_pixel(x, y, t, picture):
    col, row = sb.clamp(math.floor(x * 23), 0, 36), sb.clamp(math.floor(y * 23), 0, 22)
    return sb.sample(picture, (col + 0.5) / 23, (row + 0.5) / 23)


@pytest.mark.parametrize("seed", seeds(math.ceil(len(OPERATIONS) / 4)))
def test_any_chain_is_the_same_fused_or_not(seed):
    """`baked` clamps, and has values only at pixels. With both done alike, rounding is what is left.

    That can carry a few pixels over a threshold.
    """
    first, steps = any_chain(seed, is_extreme=False)
    fused = apart = first
    for operation, args in steps:
        fused, apart = fused.apply(within_range), apart.baked()
        if operation.__name__ in MOVING or (operation.__name__ == "baked" and args[0] < 1):
            fused, apart = fused.apply(nearest_pixel), apart.apply(nearest_pixel)
        fused, apart = operation(fused, *args), operation(apart, *args)
    gaps = np.abs(light_of(fused) - light_of(apart)).max(axis=2)
    assert np.mean(gaps > 1 / 255) < 0.01, steps


def test_a_chain_is_the_same_fused_or_not():
    steps = "hue(0.2)", "scroll(3 / 54)", "invert()", "opacity(0.7)", "saturate(0.5)", "zoom(-1)"
    fused = apart = sb.Picture(PHOTO)
    for step in steps:
        fused, apart = eval(f"fused.{step}"), eval(f"apart.{step}").baked()
    assert np.abs(drawn(fused) - drawn(apart)).max() < 1.1 / 255


def fed_back(size, frames, change):
    canvas = sb.Canvas(size)
    for index in range(frames):
        canvas.begin(index / 60, 1 / 60, 0)
        canvas.image(change(canvas.previous))
        if index == 0:
            canvas.dots([(1.0, 0.4)], 0.08, "#ff8040")
    return levels(canvas)[..., :3]


def test_feedback_holds_still_fades_to_nothing_and_looks_the_same_at_any_size():
    first = fed_back(SIZE, 1, lambda last: last)
    assert (
        first.max() == 1
        and np.abs(fed_back(SIZE, 200, lambda last: last.zoom(1)) - first).max() < 0.005
    )
    assert fed_back(SIZE, 70, lambda last: last.opacity(0.99)).max() == pytest.approx(
        0.99**69, abs=0.006
    )
    assert fed_back(SIZE, 900, lambda last: last.opacity(0.99)).max() == 0
    small, large = (
        fed_back(s, 20, lambda last: last.zoom(1.03).rotate(0.05))
        for s in ((320, 180), (1280, 720))
    )
    assert (
        small.max() > 0.9
        and np.abs(small - large.reshape(180, 4, 320, 4, 3).mean((1, 3))).mean() < 0.005
    )


def test_a_delay_shows_an_earlier_frame():
    canvas = sb.Canvas(SIZE)
    for index in range(20):
        canvas.begin(index / 60, 1 / 60, 0)
        canvas.image(sb.solid((index / 255, 0, 0)).delay(0.1))
        assert round(levels(canvas)[0, 0, 0] * 255) == max(index - 6, 0)
    assert len(canvas.workspace.delays[0]) <= 8


def test_cube_tables():
    corners = [f"{b} {r} {g}" for b, g, r in itertools.product((0, 1), repeat=3)]
    write(
        "turn.cube",
        '\ufeffTITLE "é"\r\n# a comment\r\nLUT_3D_SIZE 2\r\n\r\n' + "\r\n".join(corners),
    )
    assert (
        np.abs(drawn(sb.Picture(PHOTO).lut("turn.cube")) - PHOTO[..., [2, 0, 1]]).max() < 1.1 / 255
    )
    write("curves.cube", "LUT_1D_SIZE 2\nDOMAIN_MAX 2 2 2\n1 0 0\n0 1 1\n")
    right = PHOTO * (-0.5, 0.5, 0.5) + (1, 0, 0)
    assert np.abs(drawn(sb.Picture(PHOTO).lut("curves.cube")) - right).max() < 1.1 / 255
    with pytest.raises(sb.SketchbookError, match="8 lines of three"):
        sb.osc().lut(write("short.cube", "LUT_3D_SIZE 2\n0 0 0\n"))


def disc(x, y, t):
    return sb.vec3(sb.length(sb.vec2(x - 0.9, y - 0.5)) < 0.3)


def test_samples_smooth_an_edge_and_a_scale_keeps_the_picture():
    def shaded(size=SIZE, **options):
        (canvas := sb.Canvas(size)).begin(0, 1 / 60, 0)
        canvas.shade(disc, **options)
        return levels(canvas)[..., 0]

    right = shaded((96 * 16, 54 * 16)).reshape(54, 16, 96, 16).mean((1, 3))
    assert np.abs(shaded(samples=16) - right).max() < 0.15 < 0.4 < np.abs(shaded() - right).max()
    assert np.abs(shaded(scale=0.5) - right).mean() < 0.015
    with pytest.raises(sb.SketchbookError, match="scale above 0"):
        shaded(scale=0)


@pytest.mark.parametrize("feedback", [False, True])
@pytest.mark.parametrize("trail", [0, 1])
@pytest.mark.parametrize("blend", BLENDS)
def test_blends_and_their_alpha(blend, trail, feedback):
    (canvas := sb.Canvas((16, 9))).compositor.show_alpha(True)
    canvas.begin(0, 1 / 60, trail)
    canvas.image(
        sb.solid((0.8, 0.8, 0.8, 0.5)).over(canvas.previous)
        if feedback
        else sb.solid((0.8, 0.8, 0.8, 0.5))
    )
    canvas.image(sb.solid((0.1, 0.1, 0.1)), blend=blend, opacity=0.5)
    right = {
        "over": (0.25, 0.75), "add": (0.45, 0.5), "screen": (0.43, 0.75), "lighten": (0.4, 0.75),
        "multiply": (0.22, 0.5), "difference": (0.35, 0.75), "subtract": (0.35, 0.5), "mask": (0.22, 0.275),
    }  # fmt: skip
    assert levels(canvas)[4, 8, 2:] == pytest.approx(right[blend], abs=1.1 / 255)


def test_mistakes_name_their_cause():
    with pytest.raises(sb.SketchbookError, match="Expected a picture, not str"):
        sb.osc().mix("red")
    with pytest.raises(sb.SketchbookError, match="at most 24 operations"):
        picture = sb.osc()
        for _ in range(99):
            picture = picture.zoom(1)
    with pytest.raises(
        sb.SketchbookError, match=r"test_pictures.py:\d+: sb.sample takes a grid with two"
    ):
        sb.each_cell(red_of, np.zeros((2, 2)), np.zeros((2, 2, 3)))


@pytest.mark.parametrize("amount", [(2, 1), [3, 4], None, "0.2", sb.vec2(1, 2), np.ones(2)])
def test_a_wrong_amount_is_refused_where_it_is_written(amount):
    for operation in (sb.osc, sb.osc().zoom, sb.osc().hue, sb.osc().edges):
        with pytest.raises(sb.SketchbookError, match="one number or a picture"):
            operation(amount)


def test_a_misspelt_operation_gets_a_hint():
    with pytest.raises(AttributeError, match="Did you mean 'kaleid'"):
        sb.osc().kaleido(4)
