"""The fundamental of a short stretch of sound, by Boersma's windowed autocorrelation."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sketchbook.ports import SAMPLE_RATE

LOWEST, HIGHEST = 60.0, 4200.0
FFT_SIZE = 4096
FREQUENCIES = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)
CLEAR = 0.85
"""How like itself a sound must be, one period on, to have a pitch."""

# Overtones near the sampling limit make peaks too narrow to measure, even on half-sample lags.
_LAG_RATE = 2 * SAMPLE_RATE
_TREBLE_CUT = 1 / (1 + (FREQUENCIES / 6000) ** 4)


def power_spectrum(mono: NDArray) -> NDArray:
    """Of up to 3,000 samples. It sums to their mean square."""
    window, _ = _window(len(mono))
    spectrum = np.fft.rfft((mono - mono @ window / window.sum()) * window, FFT_SIZE)
    return spectrum.real**2 + spectrum.imag**2


def pitch(power: NDArray, length: int) -> float:
    """In Hz, or 0 for none, from the `power_spectrum` of `length` samples."""
    _, fading = _window(length)
    likeness = _correlation(power * _TREBLE_CUT)[: len(fading)]
    if likeness[0] <= 0:
        return 0.0
    likeness /= likeness[0] * fading
    before, here, after = likeness[:-2], likeness[1:-1], likeness[2:]
    past_first_dip = np.minimum.accumulate(here) < 0
    (peaks,) = np.nonzero((here > before) & (here >= after) & past_first_dip)
    if not len(peaks):
        return 0.0
    before, here, after = before[peaks], here[peaks], after[peaks]
    shifts = 0.5 * (after - before) / ((here - before) + (here - after))
    heights = here + 0.25 * (after - before) * shifts
    # Every multiple of the period fits as well, so take the first that is nearly the best.
    best = np.argmax(heights >= 0.95 * min(heights.max(), 1))
    found = _LAG_RATE / (peaks[best] + 1 + shifts[best])
    return float(found) if heights[best] > CLEAR and found < HIGHEST else 0.0


def _correlation(power: NDArray) -> NDArray:
    return np.fft.irfft(power, 2 * FFT_SIZE)


@lru_cache(maxsize=32)
def _window(length: int) -> tuple[NDArray, NDArray]:
    """A Hann window, and how its own correlation fades over the lags that it can judge."""
    window = np.hanning(length)
    window /= np.sqrt(window @ window * FFT_SIZE / 2)
    fading = _correlation(np.abs(np.fft.rfft(window, FFT_SIZE)) ** 2)
    lags = int(min(_LAG_RATE / LOWEST, _LAG_RATE / SAMPLE_RATE * length / 3))
    return window, fading[:lags] / fading[0]
