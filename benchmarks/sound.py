"""How long the analysis of one tick's sound takes, and how far out its pitch can be."""

import json
import time

import numpy as np

from sketchbook.controls.analysis import Analyser
from sketchbook.ports import SAMPLE_RATE

TICK = SAMPLE_RATE // 60
TIMBRES = {"sine": range(1, 2), "sawtooth": range(1, 41), "missing fundamental": range(2, 7)}


def measure() -> dict:
    rng = np.random.default_rng(0)
    seconds = np.arange(12 * TICK) / SAMPLE_RATE
    milliseconds, worst = [], 0.0
    for harmonics in TIMBRES.values():
        for hertz in np.geomspace(80, 2000, 60):
            tone = sum(
                0.2 / k * np.sin(2 * np.pi * (k * hertz * seconds + rng.random()))
                for k in harmonics
                if k * hertz < SAMPLE_RATE / 2
            )
            analyser = Analyser()
            for index, tick in enumerate(np.float32([tone, tone]).T.copy().reshape(-1, TICK, 2)):
                began = time.perf_counter()
                sound, _ = analyser.analyse(tick)
                milliseconds.append(1000 * (time.perf_counter() - began))
                if index >= 3:  # the window is full
                    worst = max(worst, abs(sound.pitch / hertz - 1))
    return {
        "analysis_ms_p50": float(np.percentile(milliseconds, 50)),
        "analysis_ms_p99": float(np.percentile(milliseconds, 99)),
        "worst_pitch_error_percent": float(100 * worst),
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
