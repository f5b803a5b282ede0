"""Parameters, as people type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sketchbook as sb

NUMBER = sb.Param(440.0, 20, 2000, unit="Hz", log=True, names={"Concert A": 440})
COUNT, SWITCH = sb.Param(5, 1, 10**7), sb.Param(True)
CHOICE = sb.Choice("pool", ["pool", "double-slit", "0"])
COLOR, POINT, FILE = sb.Color("teal"), sb.Point((0.5, 0.5)), sb.File()
KNOBS = NUMBER, COUNT, SWITCH, CHOICE, COLOR, POINT, FILE, sb.Palette()


@pytest.mark.parametrize(
    ("knob", "typed", "value"),
    [
        (NUMBER, [" 440 ", "4.4e2", "440Hz", "440 hz", "concert_a", 440], 440.0),
        (COUNT, ["1e6", "1_000_000", "1000000.0", 1e6], 10**6),
        (SWITCH, ["ON", "True", " yes", "1", 1.0], True),
        (SWITCH, ["off", "False", "no", "0", 0], False),
        (CHOICE, ["Double Slit", "double_slit", 1, "1", 1.2], "double-slit"),
        (CHOICE, ["0", 2], "0"),
        (COLOR, ["#F00", "Red", "ff0000", "rgb(255, 0, 0)", "hsl(0,100%,50%)"], "#ff0000"),
        (COLOR, ["1, 0, 0", [1, 0, 0]], "#ff0000"),
        (POINT, ["0.5,1", "(.5, 1)", "[0.5 1]", [0.5, 1]], (0.5, 1.0)),
        (FILE, ["", None], None),
        (FILE, ["my é.PNG"], "my é.PNG"),
    ],
)  # fmt: skip
def test_what_people_type(knob, typed, value):
    for raw in typed:
        assert (knob.parse(raw), type(knob.parse(raw))) == (value, type(value))


@pytest.mark.parametrize(
    ("knob", "typed", "hint"),
    [
        (NUMBER, ["5", "nan", "inf", "fast", "", "44,1", None, [440], 10**400], "20 to 2000 Hz"),
        (COUNT, ["1.5", 0], "a whole number"),
        (SWITCH, ["maybe", 2], "true or false"),
        (CHOICE, ["duble-slit", 3, -1], "double-slit"),
        (COLOR, ["#12", "blurple", [300, 128, 0], [1, 0], 5], "#ffd27a"),
        (POINT, ["1", "1,2,3", "3,0", "a,b", 1], "x,y"),
        (FILE, [5, "a\0b", "a" * 5000], "path"),
    ],
)
def test_a_refusal_says_what_would_do(knob, typed, hint):
    for raw in typed:
        with pytest.raises(sb.SketchbookError, match=hint):
            knob.parse(raw)


def test_faders_glides_and_live_input():
    assert [NUMBER.at(share) for share in (0, 0.5, 1, 2)] == pytest.approx([20, 200, 2000, 2000])
    assert NUMBER.share(200) == pytest.approx(0.5)
    assert [CHOICE.at(share) for share in (0, 0.5, 1)] == list(CHOICE.choices)
    assert (SWITCH.at(0.4), SWITCH.at(0.6), COUNT.parse(-3.5, clamp=True)) == (False, True, 1)
    assert COLOR.between("#000000", "#ff0080", 0.25) == "#400020"
    assert POINT.between((0, 0), (1, 2), 0.25) == (0.25, 0.5)


def test_a_wrong_declaration_is_refused():
    for declare in (
        lambda: sb.Param(0.5), lambda: sb.Param(5, 0, 1), lambda: sb.Param(1, 0, 2, log=True),
        lambda: sb.Param("red"), lambda: sb.Choice(3, [2, 3]), lambda: sb.Choice("a", "abc"),
        lambda: sb.Choice("c", ["a"]), lambda: sb.Color("nope"),
    ):  # fmt: skip
        with pytest.raises(sb.SketchbookError):
            declare()


@pytest.mark.parametrize("knob", KNOBS)
@given(st.text() | st.floats() | st.integers() | st.none() | st.lists(st.floats(), max_size=4))
def test_anything_is_refused_or_settles(knob, raw):
    try:
        value = knob.parse(raw, clamp=True)
    except sb.SketchbookError:
        return
    assert knob.parse(value) == value
