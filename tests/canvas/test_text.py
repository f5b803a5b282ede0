"""Text, by what is known of how each script is written."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from test_canvas import fresh, seen

import sketchbook as sb
from sketchbook import testing
from sketchbook.export.overlay import Overlay
from sketchbook.media.text import fonts, lettering, shaping

DEJAVU = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")


def need_letters(text):
    if not (os.environ.get("CI") or all(fonts.find().for_letter(c).has(c) for c in text)):
        pytest.skip(f"needs a font for {text}")


def written(text, *args, **more):
    canvas = fresh((320, 180))
    canvas.text(text, *args, **more)
    return seen(canvas)


def bounds(picture):
    rows, cols = np.nonzero(picture.max(axis=2) > 60)
    return cols.min(), rows.min(), cols.max() + 1, rows.max() + 1


def glyphs(text):
    need_letters(text)
    return [(g.font, g.number) for g in shaping.typeset(text, fonts.find()).glyphs]


@pytest.mark.skipif(not DEJAVU.exists(), reason="needs DejaVu Sans")
@pytest.mark.parametrize("font", [DEJAVU, str(DEJAVU), "dejavu sans"])
def test_letters_agree_with_freetype(font):
    theirs, pen = Image.new("L", (320, 180)), ImageFont.truetype(DEJAVU, 100)
    ImageDraw.Draw(theirs).text((18, 126), "Rag", 255, pen, "ls")
    ours = written("Rag", (0.1, 0.5), 100 / 180, font=font, align="left")[..., 0]
    assert np.abs(ours - np.asarray(theirs)).sum() < 0.12 * ours.sum()


def test_place_alignment_fit_and_lines():
    left, top, right, bottom = bounds(written("HH"))
    assert ((left + right) / 2, (top + bottom) / 2) == pytest.approx((160, 90), abs=1.5)
    assert bounds(written("HH", (1, 0.5), align="right"))[2] == pytest.approx(178, abs=3)
    assert bounds(written("H" * 20, fit=1.5))[::2] == pytest.approx((25, 295), abs=2)
    assert np.array_equal(written("HH", size=0.2, fit=1.5), written("HH"))
    assert bounds(written("HH\nHH"))[1::2] == pytest.approx((top - 22.5, bottom + 22.5), abs=1)
    assert np.array_equal(written("HH", (0, 0))[:90, :160], written("HH")[90:, 160:])
    assert not written("").any() and not written("H", (-9, 0)).any()


def test_colour_and_alpha():
    assert written("H", size=1, color="#ff880080").max((0, 1)) == pytest.approx([128, 68, 0], abs=1)


def test_arabic_joins_and_hebrew_runs_from_the_right():
    need_letters("سلم")
    assert ndimage.label(sb.text_mask("سلم"))[1] == 1
    assert glyphs("a אב 12 ג b") == [glyphs(letter)[0] for letter in "aג12באb"]


def test_a_devanagari_vowel_goes_before_its_consonant():
    assert glyphs("कि")[1] == glyphs("क")[0] and len(glyphs("क्ष")) == 1


def test_other_fonts_fill_in_and_emoji_keep_their_colours():
    assert all(number for _, number in glyphs("a日本語한글ไทย😀"))
    assert len(glyphs("👩\u200d🚀")) == 1
    red, green, blue = np.median(written("😀", size=0.8, color="blue")[70:110, 140:180], (0, 1))
    assert red > 200 and green > 150 and blue < 100


def test_text_that_stays_or_moves_is_drawn_once(monkeypatch):
    calls, draw = [], lettering.draw
    monkeypatch.setattr(lettering, "draw", lambda *args: calls.append(args) or draw(*args))
    for step in range(5):
        written("once", (0.8 + step / 180, 0.5))
    assert len(calls) == 1


def test_a_mask_lies_where_the_text_does():
    mask = sb.text_mask("Bo", (0.7, 0.4), 0.5, within=(16 / 9, 1), rows=180)
    assert (mask != (written("Bo", (0.7, 0.4), 0.5)[..., 0] > 127)).sum() < 0.03 * mask.sum()
    cut = sb.text_mask("B", rows=5000)[::10, ::10]  # in several tiles
    assert cut.dtype == bool and ndimage.label(cut)[1] == 1 and ndimage.label(~cut)[1] == 3


@pytest.mark.parametrize(
    "more, message",
    [
        ({"font": "No Such"}, "Unknown font"), ({"font": "no.ttf"}, "no font file"),
        ({"font": "bad.ttf"}, "cannot be read as a font"), ({"size": 48}, "canvas heights"),
        ({"align": "top"}, "alignment"), ({"at": (np.nan, 0)}, "place"), ({"fit": -1}, "fit"),
        ({"text": "a" * 10_001}, "10,000"),
    ],
)  # fmt: skip
def test_bad_arguments_are_explained(more, message):
    Path("bad.ttf").write_text("no font")
    with pytest.raises(sb.SketchbookError, match=message):
        written(**{"text": "a"} | more)


def test_a_text_parameter():
    knob = sb.Text("a")
    assert knob.parse(" 007, <b>\r\n\x1b") == " 007, <b>\n"
    assert knob.parse(["room", 101]) == "room 101"
    assert knob.parse("é" * 1001, clamp=True) == "é" * 1000
    for bad in ("é" * 1001, None, {}):
        with pytest.raises(sb.SketchbookError, match="1,000 characters"):
            knob.parse(bad)
    Path("title.py").write_text(
        "import sketchbook as sb\nclass Title(sb.Sketch):\n    words = sb.Text('a')\n"
        "    def draw(self, canvas):\n        canvas.text(self.words)\n"
    )
    frame = testing.frame("title.py", 1, size=(320, 180), values={"words": "1,2\nx"})
    assert np.abs(frame - written("1,2\nx")).max() <= 1


def test_the_overlay_tells_letters_of_other_scripts_apart():
    def page(source):
        overlay = Overlay((640, 720))
        overlay.follow(source, 0, wait=True)
        return overlay.over(np.full((720, 640), 0xFF000000, np.uint32), 9).copy()

    need_letters("日本")
    assert (page("a = '日日'\n") != page("a = '本本'\n")).sum() > 50  # Boxes would be alike.
