import math
import socket
import struct
import subprocess
import time
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_message_builder import build_msg
from support import need
from test_controls import WAVE, Recorder, wait_for

from sketchbook.controls.osc import GLOBAL_ADDRESSES, addresses, translate
from sketchbook.errors import SketchbookError
from sketchbook.events import (
    COMMANDS,
    Beat,
    Command,
    Cue,
    Fire,
    Hit,
    LoadPreset,
    Move,
    Record,
    Set,
)


def message(address, *arguments):
    return build_msg(address, list(arguments)).dgram


def bundle(when, *parts):
    stamp = 1 if when is None else int((when + 2_208_988_800) * 2**32)
    sized = b"".join(struct.pack(">i", len(part)) + part for part in parts)
    return b"#bundle\0" + struct.pack(">Q", stamp) + sized


class Listening(Recorder):
    def __init__(self):
        super().__init__()
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", 0))
            self.number = probe.getsockname()[1]
        self.control = self.open("osc", str(self.number), options={"offset": 0.05})

    def exchange(self, *packets):
        """What the packets lead to. A last message marks when they have all been read."""
        self.sent, self.times = [], []
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for packet in (*packets, message("/hit", "the end")):
                sender.sendto(packet, ("127.0.0.1", self.number))
        wait_for(lambda: Hit("the end") in self.sent, self.control)
        return self.sent[:-1]

    def close(self):
        self.control.close()


@pytest.fixture
def port():
    with closing(Listening()) as port:
        yield port


def test_every_address_from_a_real_client(port):
    need("oscsend")
    expected = {
        "/wave/speed f 1.5": Set("wave", "speed", 1.5),
        "/wave/speed i 70": Set("wave", "speed", 2.0),
        "/wave/speed s 0.25": Set("wave", "speed", 0.25),
        "/wave/count d 4.2": Set("wave", "count", 4),
        "/wave/rain T": Set("wave", "rain", True),
        "/wave/edges S fixed": Set("wave", "edges", "fixed"),
        "/wave/edges i 0": Set("wave", "edges", "open"),
        "/wave/tint s red": Set("wave", "tint", "#ff0000"),
        "/wave/tint fff 0 1 0": Set("wave", "tint", "#00ff00"),
        "/wave/source ff 0.5 9": Set("wave", "source", (0.5, 2.0)),
        "/master/fade f 0.5": Set("master", "fade", 0.5),
        "/wave/calm f 0": None,
        "/wave/calm": Fire("wave", "calm"),
        "/wave/calm I": Fire("wave", "calm"),
        "/wave/preset s storm": LoadPreset("wave", "storm"),
        "/wave/preset si pond 4": LoadPreset("wave", "pond", 4.0),
        "/pointer ff 9 0.5": Move(2.0, 0.5, False),
        "/pointer ffi 0.25 0.5 1": Move(0.25, 0.5, True),
        "/record i 1": Record(True),
        "/record s off": Record(False),
        "/scene s dusk": Cue("dusk"),
        "/scene i 0": Cue("dawn"),
        "/hit": Hit(),
        "/hit if 220 0.5": Hit("", 220, 0.5),
        "/hit sfff bd 1e9 99 7": Hit("bd", 20_000, 2, 1),
        "/bpm fi 90 8": Beat(8, 90),
        "/next i 0": None,
        **{f"/{name}": Command(name) for name in COMMANDS},
    }
    for line in expected:
        subprocess.run(["oscsend", "127.0.0.1", str(port.number), *line.split()], check=True)
    events = [event for event in expected.values() if event]
    wait_for(lambda: len(port.sent) >= len(events))
    assert (port.sent, port.reports) == (events, {})


def test_the_list_of_addresses_is_complete_and_names_no_file():
    names = ["speed", "count", "rain", "edges", "tint", "source", "calm", "preset"]
    assert [address for address, _ in addresses(WAVE)] == [f"/wave/{name}" for name in names]
    assert {f"/{name}" for name in COMMANDS} <= dict(GLOBAL_ADDRESSES).keys()


def test_a_tempo_fader_leaves_the_beat_where_it_is(port):
    port.show = replace(port.show, beat=20, bpm=120)
    assert port.exchange(message("/bpm", 60)) == [Beat(20, 60)]
    port.show = replace(port.show, beat=23, bpm=60)
    assert port.exchange(message("/bpm", 90)) == [Beat(23, 90)]


def test_tidal_is_held_until_its_time_plus_the_offset(port):
    when = time.time() + 20
    pairs = "_id_", "1", "cps", 0.5625, "cycle", 10.25, "s", "arpy", "note", 9.0, "pan", 0.25
    events = port.exchange(bundle(when, message("/dirt/play", *pairs, "gain", 0.5)))
    assert events == [Beat(41, 135), Hit("arpy", 440, 0.062, 0.25)]
    assert port.times == [pytest.approx(when + 0.05, abs=1e-4, rel=0)] * 2 + [None]


@pytest.mark.parametrize(
    "pairs, hit",
    [
        (["s", "bd"], Hit("bd")),
        (["n", -3, "amp", 0.2], Hit("", 220, 0.5)),
        (["midinote", 81, "note", 1], Hit("", 880)),
        (["freq", 100, "midinote", 81], Hit("", 100)),
        (["note", 9, "octave", 3, "n", 2], Hit("", 110)),
    ],
)
def test_tidal_pitch(pairs, hit):
    assert translate("/dirt/play", pairs, Recorder().show) == [hit]


def test_bundles_nest_and_may_be_immediate_late_or_too_far_ahead(port):
    now, tap = time.time(), message("/tap")
    packets = bundle(None, tap, bundle(now + 1, tap)), bundle(now - 5, tap), bundle(now + 999, tap)
    assert port.exchange(*packets) == [Command("tap")] * 3
    assert port.times[0] is None
    assert [at - now for at in port.times[1:3]] == pytest.approx([1.05, -4.95], abs=1e-4)
    assert list(port.reports) == ["osc-time"]


@pytest.mark.parametrize(
    "packet, words",
    [
        (message("/wave/sped", 1), "Did you mean '/wave/speed'"),
        (message("/wave/speed", math.nan), "speed takes 0 to 2"),
        (message("/wave/speed"), "speed takes 0 to 2"),
        (message("/wave/picture", "photo.png"), "over the network"),
        (message("/wave/preset", "../storm"), "Unknown preset"),
        (message("/scene", "noon"), "Unknown scene"),
        (message("/pointer", 1), "x y"),
        (message("/dirt/play", "s", "bd", "gain", math.inf), "finite"),
        (message("/dirt/play", "s"), "pairs"),
        (b"", "well-formed"),
        (b"/\xff\xfe\0,\0\0\0", "well-formed"),
        (b"/hit\0\0\0\0,Z\0\0", "well-formed"),
        (bundle(None) + struct.pack(">i", -4), "well-formed"),
        (bundle(None, message("/hit", 1.0))[:-2], "well-formed"),
    ],
)
def test_bad_input_is_reported_once_and_changes_nothing(port, caplog, packet, words):
    said = []
    port.report = lambda kind, text: said.append(text)
    assert port.exchange(packet, packet) == []
    assert len(said) == 1 and words in said[0]
    assert not caplog.records


def test_damaged_packets_never_stop_the_listener(port):
    whole = bundle(None, message("/dirt/play", "s", "bd", "n", 1.0), message("/wave/tint", b"abc"))

    @given(st.lists(st.tuples(st.integers(0, len(whole) - 1), st.binary(max_size=4)), max_size=30))
    def damage(edits):
        port.exchange(*(whole[:at] + new + whole[at + len(new) :] for at, new in edits))

    damage()
    port.sent.clear()
    subject = message("/tap")
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(subject, ("127.0.0.1", port.number))
    wait_for(lambda: port.sent == [Command("tap")])


anything = st.floats() | st.integers(-(2**63), 2**63) | st.text() | st.binary() | st.none()
KEYS = ["s", "n", "note", "midinote", "freq", "octave", "gain", "amp", "pan", "cps", "cycle"]


@given(st.dictionaries(st.sampled_from(KEYS), anything), st.lists(anything, max_size=4))
def test_any_arguments_give_bounded_events_or_a_plain_refusal(pairs, arguments):
    tries = [(address, arguments) for address, _ in GLOBAL_ADDRESSES + addresses(WAVE)]
    for address, values in [*tries, ("/dirt/play", [x for pair in pairs.items() for x in pair])]:
        try:
            events = translate(address, values, Recorder().show)
        except SketchbookError:
            continue
        for hit in (event for event in events if isinstance(event, Hit)):
            assert len(hit.sound) <= 32 and 0 <= hit.pitch <= 20_000
            assert 0 <= hit.gain <= 2 and 0 <= hit.pan <= 1


def test_a_burst_arrives_whole_and_in_order(port):
    values = [step / 128 for step in range(150)]
    events = port.exchange(*(message("/wave/speed", value) for value in values))
    assert [event.value for event in events] == values


def test_it_listens_on_loopback_and_frees_its_port(port):
    assert port.control._socket.getsockname()[0] == "127.0.0.1"
    with pytest.raises(SketchbookError, match=f"127.0.0.1:{port.number}"):
        port.open("osc", str(port.number))
    port.close()
    port.open("osc", f"127.0.0.1:{port.number}").close()


@pytest.mark.parametrize("address", ["", "0", "70000", "nine", "127.0.0.1:"])
def test_a_bad_port_is_refused(address):
    with pytest.raises(SketchbookError, match="1 to 65535"):
        Recorder().open("osc", address)
