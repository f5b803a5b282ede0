import os
import subprocess
import sys
import tracemalloc
import wave
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import need
from test_controls import Recorder

from sketchbook.controls.microphone import Slack
from sketchbook.controls.soundfile import SoundFile
from sketchbook.errors import SketchbookError
from sketchbook.events import Hit, Sound

RATE = 48_000


def save(name, samples, rate=RATE):
    whole = np.round(np.reshape(samples, (len(samples), -1)) * 32767).astype("<i2")
    with wave.open(name, "wb") as file:
        file.setparams((whole.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes(whole.tobytes())
    return whole / 32768


def sweep(t):
    return 0.5 * np.sin(2 * np.pi * (100 * t + 10 * t**2))


def render(name, ticks, fps=60, **options):
    port = Recorder()
    port.hit_ticks = []
    with closing(port.open("audio", name, live=False, options=options)) as control:
        for tick in ticks:
            control.poll(tick / fps, (tick + 1) / fps)
            port.hit_ticks += [tick] * (len(port.all(Hit)) - len(port.hit_ticks))
    return port


def test_any_spans_in_any_order_give_the_very_samples():
    truth = save("noise: 100%.wav", np.random.default_rng(0).uniform(-1, 1, (6 * RATE, 2)))
    padded = np.pad(truth, ((RATE, 5 * RATE), (0, 0)))
    with closing(SoundFile("noise: 100%.wav")) as file:

        @given(st.lists(st.tuples(st.floats(-1, 10), st.floats(0, 0.3)), min_size=4, max_size=8))
        def read(spans):
            for start, length in spans:
                first, last = round(start * RATE), round((start + length) * RATE)
                samples = file.read(start, start + length)
                assert samples.dtype == np.float32
                assert np.array_equal(samples, padded[RATE + first : RATE + last])

        read()
        assert file.seconds == 6


@pytest.mark.parametrize("ending", ["wav", "flac", "mp3", "ogg", "opus", "m4a", "aiff"])
def test_formats_keep_their_time_and_level_through_seeks(ending):
    need("ffmpeg")
    seconds = 20 if ending in ("ogg", "opus") else 6  # a short Ogg file is read from its start
    save("source.wav", sweep(np.arange(seconds * 44_100) / 44_100), 44_100)
    subprocess.run(["ffmpeg", "-v", "error", "-i", "source.wav", f"song.{ending}"], check=True)
    with closing(SoundFile(f"song.{ending}")) as file:
        assert file.seconds == pytest.approx(seconds, abs=0.025)
        for start in (0.1, 4.5, 2, 0.2, seconds - 0.2):
            truth = sweep(start + np.arange(4800) / RATE)
            assert np.abs(file.read(start, start + 0.1) - truth[:, None]).mean() < 0.03
        assert not file.read(100, 100.1).any()


def test_a_file_cut_short_ends_in_silence():
    save("song.wav", np.full(RATE, 0.5))
    Path("song.wav").write_bytes(Path("song.wav").read_bytes()[: 44 + RATE + 1])
    with closing(SoundFile("song.wav")) as file:
        assert file.seconds == pytest.approx(0.5, abs=0.05)
        assert file.read(0, 0.4).all() and not file.read(0.6, 0.7).any()


def test_memory_stays_flat():
    save("long.wav", np.zeros(120 * 8000), 8000)
    with closing(SoundFile("long.wav")) as file:
        tracemalloc.start()
        for quarter in range(480):
            file.read(quarter / 4, (quarter + 1) / 4)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < 5e6  # the whole would take 46 MB


@pytest.mark.parametrize(
    "name, text",
    [
        ("missing.mp3", None),
        ("empty.wav", ""),
        ("words.mp3", "not music"),
        ("list.wav", "ffconcat version 1.0\nfile other.wav\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.wav\n#EXT-X-ENDLIST\n"),
    ],
)
def test_unreadable_files_and_lists_of_other_files_are_refused(name, text):
    save("other.wav", np.zeros(RATE))
    if text is not None:
        Path(name).write_text(text)
    with pytest.raises(SketchbookError, match=name):
        Recorder().open("audio", name, live=False)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting_for_a_writer():
    os.mkfifo("pipe.wav")
    with pytest.raises(SketchbookError, match="is a pipe"):
        Recorder().open("audio", "pipe.wav", live=False)


def test_a_render_cannot_listen_to_a_device():
    with pytest.raises(SketchbookError, match="Give a sound file"):
        Recorder().open("audio", "mic", live=False)


@pytest.fixture
def notes():
    """Each is a time, a pitch, a gain and a pan."""
    notes = [(0.25, 110, 1, 0.5), (0.7071, 440, 0.5, 0), (1.2, 880, 0.25, 0.75)]
    song, t = np.zeros((round(1.6 * RATE), 2)), np.arange(RATE // 3) / RATE
    for start, hertz, gain, pan in notes:
        sides = np.array([np.cos(pan * np.pi / 2), np.sin(pan * np.pi / 2)])
        note = 0.8 * gain * np.sin(2 * np.pi * hertz * t) * np.exp(-15 * t)
        song[round(start * RATE) :][: len(t)] += np.outer(note, sides / sides.max())
    return notes, save("notes.wav", song)


@pytest.mark.parametrize("fps", [60, 30_000 / 1001])
def test_a_render_hears_every_sample_and_each_note_on_time(notes, fps, monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    notes, song = notes
    port = render("notes.wav", range(round(3 * fps)), fps)
    heard = np.concatenate(port.heard)
    assert len(heard) == round(round(3 * fps) / fps * RATE)
    assert np.array_equal(heard[: len(song)], song) and not heard[len(song) :].any()
    for note, hit, tick in zip(notes, port.all(Hit), port.hit_ticks, strict=True):
        assert tick - int(note[0] * fps) in (0, 1)
        assert (hit.sound, hit.pitch) == ("onset", pytest.approx(note[1], rel=0.01))
        assert (hit.gain, hit.pan) == pytest.approx(note[2:], abs=0.05)
    sounds = port.all(Sound)
    assert sounds[-1] == Sound() != sounds[-2]
    assert not port.reports
    assert port.sent == render("notes.wav", range(round(3 * fps)), fps).sent


def test_starting_or_jumping_into_a_note_is_no_onset(notes):
    port = render("notes.wav", [0, 1, 27, 28], start=0.35)
    assert np.array_equal(port.heard[0], notes[1][16_800:17_600])
    assert np.array_equal(port.heard[2], notes[1][38_400:39_200])
    assert [round(sound.pitch / 10) for sound in port.all(Sound)] == [11, 11, 44, 44]
    assert not port.all(Hit)


def test_with_no_way_to_play_it_the_file_still_drives_the_show(notes, monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    port = Recorder()
    with closing(port.open("audio", "notes.wav")) as control:
        control.poll(0, 0.3)
    assert "[devices]" in port.reports["audio-output"]
    assert len(port.all(Hit)) == 1


def test_slack_turns_uneven_blocks_into_unbroken_ticks():
    slack, ramp = Slack(), np.float32([np.arange(1, 200_000)] * 2).T
    arrived = [tick * 800 // 1024 * 1024 for tick in range(201)]
    ticks = [slack.exchange(ramp[arrived[i] : arrived[i + 1]], 800) for i in range(200)]
    assert {len(tick) for tick in ticks} == {800}
    assert (np.diff(np.concatenate(ticks[20:])[:, 0]) == 1).all()


def test_slack_does_not_let_a_backlog_delay_the_sound_for_good():
    slack, ramp = Slack(), np.float32([np.arange(200_000)] * 2).T
    slack.exchange(ramp[:40_000], 800)
    for at in range(40_000, 120_000, 800):
        last = slack.exchange(ramp[at : at + 800], 800)[-1, 0]
    assert 120_000 - last < RATE / 20
