"""Real controllers' messages, through the mappings that users write for them."""

import itertools
from dataclasses import replace

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shows import write
from test_controls import WAVE, Recorder

from sketchbook import events as ev
from sketchbook.controls.osc import as_turns, translate
from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.controllers import signals_in
from sketchbook.engine.modulation import Mapping
from sketchbook.engine.plan import Plan, ShowRequest
from sketchbook.errors import SketchbookError
from sketchbook.export.player import Player
from sketchbook.export.timeline import Timeline, listening
from sketchbook.live.turns import Turns
from sketchbook.params import Param
from sketchbook.ports import Source
from sketchbook.storage.compose import compose
from sketchbook.storage.library import DiskLibrary

DESK = """
import sketchbook as sb

class Desk(sb.Sketch):
    a = sb.Param(50.0, 0, 127)
    b = sb.Param(50.0, 0, 127)
    on = sb.Param(False)
    look = sb.Choice("x", ["x", "y", "z"])

    def setup(self, world):
        self.fired, self.hits, self.beats = 0, [], []

    def step(self, tick):
        self.hits += [(tick.index, hit.pitch) for hit in tick.hits]
        self.beats.append(tick.beat)

    @sb.action
    def bang(self):
        self.fired += 1
"""


def played(messages, ticks=20, **maps):
    """The sketch after a render to a MIDI file, whose messages are half a tick apart."""
    track = [mido.Message.from_str(f"{m} time=24") if isinstance(m, str) else m for m in messages]
    mido.MidiFile(ticks_per_beat=480, tracks=[track]).save("a.mid")
    library = DiskLibrary(Catalog(()))
    show = compose(ShowRequest([write("desk.py", DESK)], maps=maps), library)
    script = listening(Plugins(), plan := Plan(show, (16, 16), (20, 1)), [Source("midi", "a.mid")])
    player = Player(Timeline(plan, library, plan.size, script))
    for _ in range(ticks):
        player.tick(draw=False)
    return player.stage.layers[0].instance.sketch


def cc(control, *values, channel=0):
    return [f"control_change channel={channel} control={control} value={v}" for v in values]


@pytest.mark.parametrize(
    "a, b, messages, values",
    [
        ("cc7@1", "cc7@8", [*cc(7, 10), *cc(7, 90, channel=7)], (10, 90)),
        ("cc7", "CC7@2", cc(7, 90, channel=7), (90, 50)),
        (
            "bend@1",
            "bend@2",
            ["pitchwheel pitch=8191", "pitchwheel channel=1 pitch=-8192"],
            (127, 0),
        ),
        ("cc16+twos", "cc16@2+twos", cc(16, 1, 1, 1, 5, 127, 126), (55, 50)),
        ("cc16+sign", "cc16+sign:127..0", cc(16, 1, 1, 1, 5, 65, 66), (55, 45)),
        ("cc16+offset", "cc17+offset", [*cc(16, 65, 65, 63), *cc(17, 0, 0, 64, 64, 67)], (51, 3)),
        ("cc1+14bit:0..1", "cc1", [*cc(1, 64), *cc(33, 100)], (8292 / 16383, 64)),
        (
            "note36",
            "cc9+toggle:1..2",
            ["note_on note=36 velocity=99", *cc(9, 127, 0, 127)],
            (99, 1),
        ),
    ],
)
def test_faders_and_encoders(a, b, messages, values):
    sketch = played(messages, a=a, b=b)
    assert (sketch.a, sketch.b) == pytest.approx(values, rel=1e-3)


def test_mapped_notes_run_actions_and_toggles_and_are_no_hits():
    def taps(note, times):
        return [f"note_on note={note} velocity=9", f"note_off note={note}"] * times

    messages = [*taps(36, 3), *taps(37, 3), *taps(38, 2), *taps(69, 1)]
    sketch = played(messages, bang="note36", on="note37@1", look="note38")
    assert (sketch.fired, sketch.on, sketch.look) == (3, True, "z")
    assert [pitch for _, pitch in sketch.hits] == [440]
    assert played(taps(37, 1)[:1], on="note37+hold").on
    assert not played(taps(37, 1), on="note37+hold").on


def test_a_midi_file_keeps_time_through_a_change_of_tempo():
    slower = mido.MetaMessage("set_tempo", tempo=1_000_000, time=480)
    sketch = played([slower, mido.Message("note_on", note=57, time=240)], ticks=31)
    assert sketch.hits == [(20, 220)]
    assert sketch.beats[::10] == pytest.approx([0, 1, 1.5, 2])


@pytest.mark.parametrize(
    "name, source, cause",
    [
        ("a", "cc7@17", "channel"),
        ("a", "cc40+14bit", "first half"),
        ("a", "note1+twos", "encoder"),
        ("a", "cc1+relative", "twos"),
        ("a", "bas", "bass"),
        ("bang", "bass", "button"),
    ],
)
def test_a_wrong_source_is_explained(name, source, cause):
    with pytest.raises(SketchbookError, match=cause):
        played([], **{name: source})


def test_touchosc_faders_and_buttons():
    show = Recorder().show
    assert translate("/wave/count/fader", [0.5], show) == [ev.Set("wave", "count", 5)]
    for address, pressed in [
        ("/scene/dusk", ev.Cue("dusk")),
        ("/scene/1", ev.Cue("dusk")),
        ("/wave/preset/pond", ev.LoadPreset("wave", "pond")),
    ]:
        assert [translate(address, [value], show) for value in (1.0, 0.0)] == [[pressed], []]


@given(st.text(max_size=12).map("/{}".format))
def test_any_osc_address_can_be_learnt_and_is_then_heard(address):
    turns, show = Turns(print), Recorder().show
    turns.learn(ev.Learn("wave", "speed"))
    (turn,) = as_turns(address, [0.25], (), learning=True)
    (_, tied), _ = turns.answer(turn, show)
    mapped = signals_in([replace(WAVE, maps={"speed": tied.source})])
    assert as_turns(address, [0.25], mapped, learning=False) == [turn]
    assert Mapping(Param(2, 2, 30), tied.source).controller.signal == turn.name


def test_learn_passes_over_the_touch_of_a_motor_fader():
    turns, show = Turns(print), Recorder().show
    turns.learn(ev.Learn("wave", "speed"))
    answers = [turns.answer(ev.Turn(name, 1.0), show)[0] for name in ("note104@1", "bend@1")]
    assert list(itertools.chain(*answers))[-1] == ev.Map("wave", "speed", "bend@1")


@pytest.mark.parametrize(
    "pairs, hit",
    [
        (["s", "bd", "pan", "c1", "gain", "c12"], ev.Hit("bd")),
        (["gain", 1.1, "amp", 0.2], ev.Hit(gain=0.732)),
        (["note", 60], ev.Hit(pitch=261.63)),
        (["note", "c4", "midinote", 60], ev.Hit(pitch=261.63)),
        (["_id_", "1", "note", 24], ev.Hit(pitch=1046.5)),
    ],
)
def test_tidal_and_strudel_are_read_as_they_sound(pairs, hit):
    assert translate("/dirt/play", pairs, Recorder().show) == [hit]
