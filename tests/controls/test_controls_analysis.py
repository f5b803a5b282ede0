import numpy as np
import pytest

from sketchbook.controls.analysis import Analyser
from sketchbook.events import Sound

RATE = 48_000


def clock(seconds):
    return np.arange(round(seconds * RATE)) / RATE


def tone(hertz, seconds, harmonics=(1,), fall=1):
    rng, t = np.random.default_rng(0), clock(seconds)
    audible = [k for k in harmonics if k * hertz < RATE / 2]
    wave = sum(np.sin(2 * np.pi * (k * hertz * t + rng.random())) / k**fall for k in audible)
    return 0.5 * wave / np.abs(wave).max()


def noise(seconds, slope=0):
    """White, or with a slope of 0.5 pink and of 1 brown."""
    count = round(seconds * RATE)
    spectrum = np.fft.rfft(np.random.default_rng(2).normal(size=count))
    wave = np.fft.irfft(spectrum / np.maximum(np.fft.rfftfreq(count, 1 / RATE), 20) ** slope)
    return 0.1 * wave / wave.std()


def listen(mono, fps=60):
    analyser, step = Analyser(), RATE // fps
    stereo = np.float32([mono, mono]).T
    return [analyser.analyse(stereo[at : at + step])[0] for at in range(0, len(mono), step)]


def onsets(sounds):
    return [tick for tick, sound in enumerate(sounds) if sound.onset]


@pytest.mark.parametrize(
    "harmonics, fall",
    [([1], 1), (range(1, 40), 1), (range(1, 40, 2), 1), (range(2, 7), 1), (range(1, 30), 0)],
    ids=["sine", "sawtooth", "square", "missing fundamental", "pulse"],
)
def test_pitch_is_within_one_percent(harmonics, fall):
    for hertz in np.geomspace(80, 2000, 41):
        for sound in listen(tone(hertz, 0.1, harmonics, fall))[3:]:
            assert sound.pitch == pytest.approx(hertz, rel=0.01)


def test_pitch_survives_a_noisy_room_and_an_offset():
    for sound in listen(tone(196, 0.5, range(1, 9)) + 0.4 * noise(0.5, 0.5) + 0.2)[4:]:
        assert sound.pitch == pytest.approx(196, rel=0.01)


@pytest.mark.parametrize("slope", [0, 0.5, 1])
def test_noise_has_no_pitch_and_only_one_beginning(slope):
    sounds = listen(noise(5, slope))
    assert not any(sound.pitch for sound in sounds)
    assert onsets(sounds) == [0]


def test_silence_and_dither_give_zeros():
    assert set(listen(np.zeros(8000)) + listen(noise(0.2) * 1e-3)) == {Sound()}
    assert listen(np.r_[tone(440, 0.2), np.zeros(4000)])[-1] == Sound()


@pytest.mark.parametrize("band", range(8))
def test_a_tone_lights_its_own_band(band):
    bands = listen(tone(62.5 * 2**band, 0.3))[-1].bands
    assert bands[band] > 0.9
    assert sorted(bands)[-2] < 0.5


@pytest.mark.parametrize("gain", [0.1, 2], ids=["-40 dBFS", "-14 dBFS"])
def test_quiet_and_loud_music_both_fill_the_range(gain):
    sounds = listen(gain * noise(2, 0.5) * np.exp(-6 * (clock(2) % 0.5)))[30:]
    readings = np.array([(sound.level, *sound.bands) for sound in sounds])
    assert (readings.max(axis=0) > 0.6).all() and readings.max() <= 1
    assert (readings.min(axis=0) < 0.15).all()


@pytest.mark.parametrize("hertz", [41, 55, 110, 440, 3000])
@pytest.mark.parametrize("harmonics", [[1], range(1, 30)])
def test_a_held_note_begins_once_even_if_it_stops_dead(hertz, harmonics):
    for length in (0.4, 0.4011, 0.4023, 0.4035):
        assert onsets(listen(np.r_[tone(hertz, length, harmonics), np.zeros(4000)])) == [0]


def test_vibrato_is_no_onset():
    phase = 2 * np.pi * np.cumsum(330 * (1 + 0.04 * np.sin(2 * np.pi * 6 * clock(2)))) / RATE
    assert onsets(listen(sum(0.2 / k * np.sin(k * phase) for k in range(1, 12)))) == [0]


@pytest.mark.parametrize("fps", [24, 60, 120])
@pytest.mark.parametrize("gain", [0.03, 1])
def test_drums_over_a_chord_land_within_a_frame(fps, gain):
    t = clock(0.2)
    kick = 0.6 * np.sin(2 * np.pi * (50 * t + 2 * (1 - np.exp(-40 * t)))) * np.exp(-20 * t)
    snare = 2 * noise(0.2) * np.exp(-30 * t)
    hat = 0.5 * np.diff(noise(0.2), prepend=0) * np.exp(-80 * t)
    mix = sum(0.12 * tone(hertz, 3.5, range(1, 6)) for hertz in (220, 277, 330))
    starts = [round((0.3 + 0.2537 * k) * RATE) for k in range(12)]
    for start, drum in zip(starts, [kick, hat, snare, hat] * 3, strict=True):
        mix[start : start + len(drum)] += drum
    found = onsets(listen(gain * mix, fps))[1:]
    assert len(found) == len(starts)
    assert set(np.subtract(found, np.floor_divide(starts, RATE // fps))) <= {0, 1}
