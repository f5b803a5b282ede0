"""24 hours of show time, or LONG_RUN_HOURS, on a small grid with nothing to hold the level."""

import os
import time

import numpy as np

import sketchbook as sb
from sketchbook.fields import Particles, Wave, flows
from sketchbook.fields.rain import Rain

FPS = 30


def measure():
    hours, size, rng = (
        int(os.environ.get("LONG_RUN_HOURS", 24)),
        (16 / 9, 1),
        np.random.default_rng(0),
    )
    pool, rain = Wave.covering(size, 36, "free"), Rain(size, rng, radius=0.05, rebounds=1)
    swarm, flow = Particles(64, size, rng), flows.classic()
    for hour in range(1, hours + 1):
        began = time.process_time()
        for _ in range(3600 * FPS):
            rain.advance(1 / FPS, pool, 1.0, 0.2)
            pool.advance(1 / FPS, 0.2, 3.0)
        cost = (time.process_time() - began) / (3600 * FPS)
        # With time in single precision, the field at one place would stand still and then jump.
        swarm.time, angles = hour * 3600.0, []
        for _ in range(240):
            swarm.xy[:], swarm.age[:] = (0.3, 0.6), 0
            swarm.advance(1 / 240, flow, 24.0)
            angles.append(np.arctan2(*(swarm.xy[0] - swarm.previous[0])[::-1]))
        jerk = np.abs(np.diff(np.unwrap(angles), 2)).max()
        if hour in (1, hours // 2, hours):
            heights = sb.to_numpy(pool.height)
            yield (
                f"hour {hour}",
                {
                    "level": float(heights.mean()),
                    "rms": float(heights.std()),
                    "tick_us": 1e6 * cost,
                    "flow_jerk_rad": float(jerk),
                },
            )
