import random
from contextlib import closing
from types import SimpleNamespace

import pytest
from jack import jack_server  # noqa: F401
from support import need_module
from test_controls import Recorder, wait_for

from sketchbook.controls.midi import MidiClock
from sketchbook.errors import SketchbookError
from sketchbook.events import Hit, Turn

with_jack = pytest.mark.usefixtures("jack_server")


def keyboard(name="keys"):
    import mido

    return mido.Backend().open_output("out", client_name=name)


def play(device, *messages):
    import mido

    for text in messages:
        device.send(mido.Message.from_str(text))


def connect(device, port, control):
    """JACK makes a connection a moment after it is asked to."""
    port.sent.clear()
    wait_for(lambda: play(device, "control_change control=1") or port.sent, control)
    play(device, "control_change control=2")
    wait_for(lambda: Turn("cc2", 0) in port.sent, control)
    port.sent.clear()


@with_jack
def test_notes_controllers_and_clock_from_a_real_port():
    port = Recorder()
    with keyboard() as device, closing(port.open("midi", "KEY")) as control:
        connect(device, port, control)
        play(
            device,
            "note_on note=69 velocity=127",
            "note_on note=69 velocity=0",
            "note_off note=69",
            "control_change control=123 value=0",
            "control_change channel=5 control=74 value=127",
            "pitchwheel pitch=0",
            "songpos pos=32",
            "continue",
            "clock",
        )
        wait_for(lambda: len(port.sent) >= 4, control)
    assert port.sent[:3] == [Hit("note", 440, 1, 0.552), Turn("cc74", 1), Turn("bend", 0.5)]
    assert port.sent[3].beat == 8
    assert not port.reports


@with_jack
def test_a_device_may_come_late_leave_and_return(monkeypatch):
    monkeypatch.setattr("sketchbook.controls.midi.SCAN_SECONDS", 0.02)
    port = Recorder()
    with closing(port.open("midi", "")) as control:
        assert list(port.reports) == ["midi-none"]
        with keyboard() as device:
            connect(device, port, control)
        wait_for(lambda: len(port.reports) == 2, control)
        assert "keys:out is gone" in list(port.reports.values())[1]
        with keyboard() as device:
            connect(device, port, control)
            play(device, "note_on note=57")
            wait_for(lambda: port.sent, control)
    assert port.sent[0].pitch == 220


@with_jack
def test_a_wrong_name_gets_the_right_ones():
    with keyboard(), pytest.raises(SketchbookError, match="keys:out"):
        Recorder().open("midi", "launchpad")


def test_a_wrong_backend_is_named(monkeypatch):
    need_module("mido", "rtmidi")
    monkeypatch.setenv("MIDO_BACKEND", "mido.backends.rtmidi/NONSENSE")
    with pytest.raises(SketchbookError, match="MIDO_BACKEND"):
        Recorder().open("midi", "")


class Sequencer:
    def __init__(self):
        self.clock, self.seconds, self.rng = MidiClock(), 0.0, random.Random(1)

    def say(self, kind, **more):
        late = self.rng.uniform(0, 0.004)
        return self.clock.follow(SimpleNamespace(type=kind, **more), self.seconds + late, 120)

    def run(self, beats, bpm):
        events = []
        for _ in range(24 * beats):
            events.append(self.say("clock"))
            self.seconds += 60 / bpm / 24
        return [event for event in events if event]


@pytest.mark.parametrize("bpm", [40, 97, 174])
def test_a_jittery_clock_gives_a_steady_tempo_twice_a_beat(bpm):
    beats = Sequencer().run(12, bpm)
    assert [event.beat for event in beats] == [half / 2 for half in range(24)]
    assert all(event.bpm == pytest.approx(bpm, rel=0.003) for event in beats[6:])


def test_stop_continue_and_start():
    sequencer = Sequencer()
    sequencer.run(4, 100)
    sequencer.say("stop")
    assert sequencer.run(2, 100) == []
    sequencer.say("continue")
    assert sequencer.run(1, 100)[0].beat == 4
    sequencer.say("stop")
    sequencer.seconds += 5
    sequencer.say("start")
    again = sequencer.run(2, 150)
    assert again[0].beat == 0
    assert again[-1].bpm == pytest.approx(150, rel=0.01)
