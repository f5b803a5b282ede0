"""Colours in every spelling, palette files, crowded pixels and strokes from far away."""

from pathlib import Path

import numpy as np
import pytest
from test_canvas import fresh, seen

import sketchbook as sb
from sketchbook import compute, testing
from sketchbook.params import rgba

ORANGE = (255, 136, 0)


@pytest.mark.parametrize(
    "color, expected",
    [
        ("#ff880080", (*ORANGE, 128)), ("FF8800", (*ORANGE, 255)), ("#f808", (*ORANGE, 136)),
        ("rgba(255,136,0,0)", (*ORANGE, 0)), ("rgb(255 136 0 / 20%)", (*ORANGE, 51)),
        ("hsl(120deg 100% 25%)", (0, 127.5, 0, 255)), ("hwb(0 20% 20%)", (204, 51, 51, 255)),
        ("lab(54.29 80.8 69.89)", (255, 0, 0, 255)), ("oklch(0.452 0.313 264.05)", (0, 0, 255, 255)),
        ("transparent", (0, 0, 0, 0)), ("RebeccaPurple", (102, 51, 153, 255)),
        (ORANGE, (*ORANGE, 255)), ("255, 136, 0", (*ORANGE, 255)), ((*ORANGE, 128), (*ORANGE, 128)),
        ((*ORANGE, 0.2), (*ORANGE, 51)), (np.array([1, 2, 3], np.uint8), (1, 2, 3, 255)),
        ((2, 1.2, 0), (510, 306, 0, 255)),
    ],
)  # fmt: skip
def test_spellings(color, expected):
    assert np.multiply(rgba(color), 255) == pytest.approx(expected, abs=0.6)


@pytest.mark.parametrize(
    "color", ["", "tael", "rgb(1,2)", (300, 0, 0), (200.5, 9, 0), (1, 1), None]
)
def test_what_is_no_colour_is_refused(color):
    with pytest.raises(sb.SketchbookError, match="not a colour"):
        rgba(color)


def test_a_color_parameter_keeps_alpha():
    knob = sb.Color("rgb(255 136 0 / 1)")
    assert knob.default == knob.parse([255, 136, 0], clamp=True) == "#ff8800"
    assert knob.parse("1,0,0,0.2") == "#ff000033"
    assert knob.between(knob.parse("transparent"), "#ff8800", 0.2) == "#ff880033"


@pytest.mark.parametrize(
    "color, expected",
    [
        ("#ff880080", (128, 68, 0)), ("rgba(255,136,0,0)", (0, 0, 0)), (ORANGE, ORANGE),
        *((np.array([ORANGE], kind), ORANGE) for kind in (np.uint8, int, float)),
        (np.array([[*ORANGE, 128]]), (128, 68, 0)),
    ],
)  # fmt: skip
def test_marks_honour_alpha_and_bytes(color, expected):
    canvas = fresh()
    canvas.dots([[0.3, 0.5]], 0.2, color)
    canvas.strokes([[1, 0]], [[1, 1]], 0.2, color)
    assert np.abs(seen(canvas)[32, [19, 64]] - expected).max() <= 1


def test_an_array_of_fractions_out_of_255_is_refused():
    with pytest.raises(sb.SketchbookError, match="whole numbers up to 255"):
        fresh().dots([[0.3, 0.5]], 0.2, np.array([[254.5, 136, 0]]))


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.gpl", "GIMP Palette\nName: Été\nColumns: 2\n#\n255 136   0\tOrange 2\n  0 0 9\n"),
        ("A.HEX", "\ufeffFF8800\r\n\r\n#000009\r\n"),
    ],
)
def test_a_palette_file_is_spelt_out_and_only_when_typed(name, text):
    Path(name).write_text(text, "utf-8")
    assert sb.Palette().parse(name) == "#ff8800,#000009"
    assert sb.palette(Path(name), [0, 1]) * 255 == pytest.approx(np.array([ORANGE, (0, 0, 9)]))
    for played in (lambda: sb.Palette().parse(name, clamp=True), lambda: sb.palette(name, 0)):
        with pytest.raises(sb.SketchbookError, match=r"world\.file"):
            played()
    pictures = [
        testing.frame("wave", 1, size=(32, 18), values={"palette": palette})
        for palette in (name, "rgb(255, 136, 0), rgb(0 0 9)")
    ]
    assert np.array_equal(*pictures)


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("a.gpl", "GIMP Palette\n256 0 0\n", "a.gpl:2"), ("a.hex", "ff88\n", "a.hex:1"),
        ("a.hex", "", "0 colours"), ("a.hex", "ff8800\n" * 513, "1 to 512"),
    ],
    ids=range(4),
)  # fmt: skip
def test_a_bad_palette_file_is_explained(name, text, message):
    Path(name).write_text(text)
    with pytest.raises(sb.SketchbookError, match=message):
        sb.Palette().parse(name)


@pytest.mark.parametrize("width, opacity", [(0.1, 1), (0.03, 1), (0.03, 0.02)])
def test_a_crowd_of_marks_keeps_its_mean_colour(width, opacity):
    colors = np.repeat([[1, 0.2, 0], [0.6, 0.6, 0.4]], 3000, axis=0)
    starts, pictures = np.tile([0.2, 0.5], (6000, 1)), []
    for threads in (1, 3):
        with compute.using(compute.Cpu(threads)):
            canvas = fresh()
            canvas.strokes(starts, starts + np.array([1, 0]), width, colors, opacity=opacity)
            pictures.append(seen(canvas))
    assert np.array_equal(*pictures) and not pictures[0][:20].any()
    assert pictures[0][32, 40:43].max(axis=0) == pytest.approx([204, 102, 51], abs=3)


def test_a_crowd_of_added_dots_sums_up_and_leaves_the_others_alone():
    xy, canvas = np.array([[0.3, 0.5]] * 1000 + [[1.0, 0.5]] * 200), fresh()
    canvas.dots(xy, 0.1, np.tile([1, 0.6, 0.2], (1200, 1)), opacity=0.0005, blend="add")
    expected = np.outer([0.5, 0.1], [255, 153, 51])
    assert seen(canvas)[32, [19, 64]] == pytest.approx(expected, abs=1.1)


@pytest.mark.parametrize("width, opacity", [(0.1, 1), (0.02, 1), (0.02, 0.04)])
@pytest.mark.parametrize(
    "kind, way, back",
    [(float, (1, 1), 1), (float, (0.3, -1), 1), ("f4", (1, 0), 1), ("f4", (-1, 3), 0)],
)
def test_a_stroke_from_far_away_is_the_same_line(width, opacity, kind, way, back):
    def line(reach):
        canvas, through, change = fresh(), np.array([[0.7, 0.41]]), reach * np.array(way)
        ends = (through - back * change).astype(kind), (through + change).astype(kind)
        canvas.strokes(*ends, width, opacity=opacity)
        return seen(canvas)

    near = line(3)
    for reach in (1e3, 1e5, 1e9):
        assert np.abs(line(reach) - near).sum() < 0.03 * near.sum()
