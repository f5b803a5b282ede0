"""The steady pulse in a few seconds of music, from how sharply its sound rises at each moment."""

from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyfit
from numpy.typing import NDArray

from sketchbook.controls.onsets import HOP
from sketchbook.ports import SAMPLE_RATE

RATE = SAMPLE_RATE / HOP
"""Frames a second."""
SLOWEST, FASTEST = 78, 178
LEAST_REPETITION = 0.2
LEAST_SUPPORT = 0.25
"""Of the average, for the beats in each quarter of the stretch. With less, the music has a gap."""
MARKED = 0.3
"""Of the heavy beats, for a lighter one to count."""
REACH = round(0.035 * RATE)

_PERIODS = 60 * RATE / np.geomspace(SLOWEST, FASTEST, 1200)
_BEATS_APART = np.array([0.5, 1, 2, 3, 4, 8])
_WEIGHTS = np.array([0.5, 1, 1, 0.25, 1, 1])
_SMOOTH = np.hanning(9) / 4


class Pulse(NamedTuple):
    at: float
    """The time of one beat, in seconds."""
    period: float
    weight: float
    """How heavy its beats are."""
    heard: NDArray
    """Rows of the time and the height of each beat that it was fitted to."""

    def beats(self, seconds: Any) -> Any:
        return (seconds - self.at) / self.period

    def fitted_to(self, heard: NDArray) -> "Pulse":
        times, heights = heard.T
        at, period = polyfit(np.rint(self.beats(times)), times, 1, w=heights**2)
        return Pulse(float(at), float(period), self.weight, heard)


def find_pulse(rises: NDArray, start: float) -> Pulse | None:
    """`rises` has two columns: of all the sound, and of its low and middle part, where drums and
    bass mark the beat. Its first frame is at `start` seconds.
    """
    whole, body = (np.convolve(column, _SMOOTH, "same") for column in rises.T)
    if not (whole.std() > 0 and body.std() > 0):
        return None
    mixed = whole / whole.std() + body / body.std()
    if not (period := _period(mixed)):
        return None
    period = _octave(whole, body, period)
    near = _around_beats(body / body.std() + 0.3 * whole / whole.std(), period)
    peaks = near[np.arange(len(near)), mixed[near].argmax(axis=1)]
    heights = np.maximum(mixed[peaks] - np.median(mixed), 0)
    quarters = [part.max() for part in np.array_split(heights, 4)]
    if min(quarters) <= LEAST_SUPPORT * np.mean(quarters):
        return None
    heard = np.column_stack([start + peaks / RATE, heights])
    rough = Pulse(start + near[0, REACH] / RATE, period / RATE, float(body[peaks].mean()), heard)
    return rough.fitted_to(heard)


def _period(rises: NDArray) -> float:
    """In frames: the one at whose multiples the music is most like itself. 0 if there is none."""
    count = len(rises)
    spectrum = np.fft.rfft(rises - rises.mean(), 4096)
    alike = np.fft.irfft(spectrum.real**2 + spectrum.imag**2)[:count] / (count - np.arange(count))
    lags = _PERIODS[:, None] * _BEATS_APART
    weights = _WEIGHTS * (lags < 0.7 * count)
    scores = (np.interp(lags, np.arange(count), alike) * weights).sum(axis=1) / weights.sum(axis=1)
    return float(_PERIODS[scores.argmax()]) if scores.max() > LEAST_REPETITION * alike[0] else 0.0


def _octave(whole: NDArray, body: NDArray, period: float) -> float:
    """Where a tempo or its double may be meant, it is the double if nearly all those beats are
    marked, or if many are and each is divided again.
    """
    short = period / 2 if period / 2 >= _PERIODS[-1] else period
    if 2 * short > _PERIODS[0]:
        return short
    weights = body[_around_beats(body, short)].max(axis=1) - np.median(body)
    light, heavy = np.quantile(weights, (0.2, 0.8))
    shares = _halfway_share(_folded(body, 2 * short)), _halfway_share(_folded(whole, short))
    is_even = light > MARKED * heavy or min(shares) > MARKED
    return short if is_even else 2 * short


def _around_beats(rises: NDArray, period: float) -> NDArray:
    """A row of frames for each beat, at the phase that has the most."""
    first = _folded(rises, period).argmax()
    beats = np.arange(first if first >= REACH else first + period, len(rises) - REACH - 1, period)
    return np.rint(beats).astype(int)[:, None] + np.arange(-REACH, REACH + 1)


def _halfway_share(folded: NDArray) -> float:
    """Of the highest peak, for what lies half a period from it."""
    folded = folded - np.median(folded)
    halfway = folded.argmax() + len(folded) // 2 + np.arange(-REACH // 2, REACH // 2 + 1)
    return float(folded.take(halfway, mode="wrap").max() / (folded.max() or 1))


def _folded(rises: NDArray, period: float) -> NDArray:
    """The average at each frame of one period."""
    places = (np.arange(len(rises)) % period).astype(int)
    return (np.bincount(places, rises) / np.bincount(places))[: int(period)]
