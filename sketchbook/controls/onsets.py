"""Where sounds begin: the moments when some bands stand well above their own recent peaks."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sketchbook.ports import SAMPLE_RATE

WINDOW, HOP = 1024, 200
# A frame is compared with the peaks of MEMORY earlier ones, which span more than a period of the
# lowest note, so that neither a buzz nor noise counts. The GAP between lets an attack grow.
MEMORY, GAP = 20, 3
REST = round(0.06 * SAMPLE_RATE / HOP)
LEEWAY, THRESHOLD = 1.3, 1.0
FAINTEST, MASKED = 3e-4, 0.03


def _filters() -> NDArray:
    """Overlapping triangles over the bins, so that vibrato moves power about smoothly."""
    frequencies = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
    centres = np.geomspace(300, 16_000, 22) - 300  # narrower bass bands would flicker in noise
    corners = [centres[i : i + 3] for i in range(len(centres) - 2)]
    return np.transpose([np.interp(frequencies, corner, [0, 1, 0]) for corner in corners])


_FILTERS = _filters()
_TAPER = np.hanning(WINDOW) / np.sqrt(WINDOW**2 * 3 / 16)
CENTRES = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)[_FILTERS.argmax(axis=0)]


class BandLevels:
    """Frames lie on a grid of their own, so they are the same however the sound is cut up."""

    def __init__(self) -> None:
        self.pending = np.zeros(WINDOW - HOP)

    def of(self, mono: NDArray) -> tuple[NDArray, NDArray]:
        """The frames that the next samples complete, and the amplitude of each in every band."""
        pending = np.concatenate([self.pending, mono])
        is_short = len(pending) < WINDOW
        frames = np.zeros((0, WINDOW)) if is_short else sliding_window_view(pending, WINDOW)[::HOP]
        self.pending = pending[len(frames) * HOP :]
        spectra = np.fft.rfft(frames * _TAPER)
        return frames, np.sqrt((spectra.real**2 + spectra.imag**2) @ _FILTERS)


class Onsets:
    def __init__(self) -> None:
        self._levels = BandLevels()
        self._past = np.zeros((MEMORY + GAP, _FILTERS.shape[1]))
        self._since = REST

    def find(self, mono: NDArray) -> list[int]:
        """For each onset in the next samples, how many of them came after it was noticed."""
        count = len(self._levels.pending) + len(mono)
        frames, now = self._levels.of(mono)
        if not len(frames):
            return []
        run = np.concatenate([self._past, now])
        self._past = run[len(now) :]
        peaks = sliding_window_view(run, MEMORY, axis=0)[: len(now)].max(axis=2)
        floor = FAINTEST + MASKED * peaks.max(axis=1, keepdims=True)
        rises = np.log(np.maximum((now + floor) / (LEEWAY * (peaks + floor)), 1)).sum(axis=1)
        found = []
        for index, rise in enumerate(rises):
            self._since += 1
            if rise > THRESHOLD and self._since > REST:
                louder = now[index].max() > LEEWAY * peaks[index].max()
                if louder or not _cut_off(frames[index]):
                    self._since = 0
                    found.append(count - WINDOW - index * HOP)
        return found


def _cut_off(frame: NDArray) -> bool:
    """A note that stops dead spills into every band, just as one that starts does."""
    return bool(np.mean(frame[-100:] ** 2) < 0.01 * np.mean(frame**2))
