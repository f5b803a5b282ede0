"""Sound in, a tick at a time; level, bands, pitch and onsets out."""

from __future__ import annotations

import math

import numpy as np

from sketchbook.controls.hits import hit
from sketchbook.controls.onsets import Onsets
from sketchbook.controls.pitch import FREQUENCIES, pitch, power_spectrum
from sketchbook.events import BANDS, Hit, Sound
from sketchbook.ports import SAMPLE_RATE, Samples

WINDOW = 2560
LEVEL_WINDOW = 1200
ATTACK = 2048
"""Samples that describe a hit, where so many are known by then."""
NOTICED_AFTER = 300

# Level and bands are shares of their own recent peaks, which suits a quiet room as well as a loud
# master. The limits keep hiss, and the bands beside a lone tone, from being raised to full scale.
SILENT = 10 ** (-70 / 20)
LEAST_PEAK = 10 ** (-42 / 20)
LEAST_BAND_SHARE = 0.25
PEAK_HALF_LIFE = 8.0

_EDGES = np.searchsorted(FREQUENCIES, 62.5 * 2 ** (np.arange(BANDS + 1) - 0.5))
_EDGES[0] = 2  # the lowest band takes in the sub-bass
_TILT = 1.2 ** np.arange(BANDS)  # music has less power in each octave up


class Analyser:
    def __init__(self) -> None:
        self._recent = np.zeros((WINDOW, 2), np.float32)
        self._onsets = Onsets()
        self._peak, self._band_peaks, self._hit_peak = 0.0, np.zeros(BANDS), 0.0

    def analyse(self, samples: Samples, ahead: Samples | None = None) -> tuple[Sound, list[Hit]]:
        """`ahead` is what follows, where that is known. It only sharpens the hits."""
        heard = np.concatenate([self._recent, samples])
        self._recent = heard[-WINDOW:]
        mono = 0.5 * (heard[:, 0] + heard[:, 1]).astype(np.float64)
        fade = 0.5 ** (len(samples) / SAMPLE_RATE / PEAK_HALF_LIFE)
        self._peak *= fade
        self._hit_peak *= fade
        self._band_peaks *= fade

        hits = []
        for since in self._onsets.find(mono[WINDOW:]):
            known = heard if ahead is None else np.concatenate([heard, ahead])
            hits.append(self._describe(known[len(heard) - since - NOTICED_AFTER :][:ATTACK]))

        loudness = math.sqrt(heard[-max(len(samples), LEVEL_WINDOW) :].var(axis=0).mean())
        if loudness < SILENT:
            return Sound(onset=bool(hits)), hits
        self._peak = max(self._peak, loudness, LEAST_PEAK)
        power = power_spectrum(mono[-WINDOW:])
        bands = np.sqrt(np.add.reduceat(power, _EDGES)[:-1]) * _TILT
        self._band_peaks = np.maximum(self._band_peaks, bands)
        least = max(LEAST_BAND_SHARE * self._band_peaks.max(), LEAST_PEAK / 2)
        bands /= np.maximum(self._band_peaks, least)
        level = round(loudness / self._peak, 3)
        tone = round(pitch(power, WINDOW), 1)
        return Sound(level, tuple(bands.round(3).tolist()), bool(hits), tone), hits

    def _describe(self, attack: Samples) -> Hit:
        height = float(np.abs(attack).max())
        self._hit_peak = max(self._hit_peak, height, 2 * LEAST_PEAK)
        # Under the constant-power law, a pan is the angle between the channels' strengths.
        left, right = attack.std(axis=0)
        pan = math.atan2(right, left) / (math.pi / 2) if left + right else 0.5
        tone = pitch(power_spectrum(attack.mean(axis=1)), len(attack))
        return hit("onset", tone, height / self._hit_peak, pan)
