"""What was heard, as shaders expect it. A take keeps only bands and pitch, so both come from those."""

import numpy as np

from sketchbook.events import BANDS, Sound

SAMPLES, TOP_HERTZ, SAMPLE_RATE = 512, 11_025, 44_100
_CENTRES = 62.5 * 2.0 ** np.arange(BANDS)
_BINS = np.log((np.arange(SAMPLES) + 0.5) * TOP_HERTZ / SAMPLES)


def spectrum(sound: Sound) -> np.ndarray:
    return np.interp(_BINS, np.log(_CENTRES), sound.bands)


def waveform(sound: Sound, time: float) -> np.ndarray:
    """A tone for each band, about 0.5, and as tall as the sound is loud."""
    hertz = _CENTRES.copy()
    if sound.pitch > 0:
        hertz[np.abs(np.log(hertz / sound.pitch)).argmin()] = sound.pitch
    moments = time + np.arange(SAMPLES) / SAMPLE_RATE
    wave = np.sin(2 * np.pi * np.outer(moments, hertz)) @ np.power(sound.bands, 4)
    return 0.5 + 0.5 * sound.level * wave / max(np.abs(wave).max(), 1e-9)
