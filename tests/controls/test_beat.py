"""The beat of music, against grooves whose beats are known."""

import re
import wave
from types import SimpleNamespace

import numpy as np
import pytest
from command import sketchbook
from shows import write

from benchmarks.grooves import groove
from sketchbook import events as ev
from sketchbook.controls.beat_tracker import BeatTracker
from sketchbook.live.beat_keeper import BeatKeeper

COUNTER = """
import sketchbook as sb

class Counter(sb.Sketch):
    def step(self, tick):
        print("beat", tick.beat)
"""


def heard(music):
    tracker = BeatTracker()
    for stretch in music.reshape(-1, 4800, 2):
        tracker.hear(stretch)
        yield tracker.heard, tracker.beat(tracker.heard, 0)


@pytest.mark.parametrize(
    "style, bpm", [("rock", 80), ("hip hop", 91), ("house", 127.3), ("drum and bass", 175)]
)
def test_live_it_is_right_after_eight_seconds_and_through_a_break(style, bpm):
    music = groove(style, bpm, 30, seed=11, gap=(13, 25))
    at, beats, bpms = np.transpose([(t, b.beat, b.bpm) for t, b in heard(music) if t > 8])
    ahead = beats - at * bpm / 60
    assert np.abs(bpms - bpm).max() < 1
    assert np.abs(ahead - round(ahead[0])).max() * 60 / bpm < 0.04


def test_it_follows_the_next_song_and_finds_no_beat_in_noise():
    both = np.concatenate([groove("house", 124, 10), groove("rock", 96, 14)])
    assert [*heard(both)][-1][1].bpm == pytest.approx(96, abs=1)
    noise = np.random.default_rng(0).normal(0, 0.1, (480_000, 2)).astype(np.float32)
    assert not any(beat for _, beat in heard(noise))


def test_a_render_has_the_beat_from_its_start_and_its_index_at_the_front():
    with wave.open("a.wav", "wb") as file:
        file.setparams((2, 2, 48_000, 0, "NONE", ""))
        file.writeframes((groove("rock", 143, 10) * 30_000).astype("<i2").tobytes())
    words = write("counter.py", COUNTER), "--size=16x16", "--fps=10", "--audio=a.wav", "-o", "a.mp4"
    beats = np.array(re.findall(r"beat (\S+)", sketchbook("render", *words).stdout), float)
    assert np.abs(beats * 60 / 143 - np.arange(100) / 10).max() < 0.04
    with open("a.mp4", "rb") as file:
        assert re.findall(b"moov|mdat", file.read())[:2] == [b"moov", b"mdat"]


def test_any_other_clock_takes_over_from_the_music():
    keeper, now = BeatKeeper(print), SimpleNamespace(beat=0.0, bpm=120.0)
    assert keeper.answer(ev.HeardBeat(1, 99), now) == [ev.Beat(1, 99)]
    assert keeper.answer(ev.Beat(4, 140), now) == [ev.Beat(4, 140)]
    assert keeper.answer(ev.HeardBeat(1, 99), now) == []
