"""Seeded values and events. `TEST_SEEDS=20 pytest FILE` tries twenty times as many seeds."""

import os

import numpy as np

from sketchbook import events as ev

CAPS = {"count": 3000, "grains": 3000, "detail": 90}
STEADY = {"courant": 0.7}
"""Past the limit, the cliff scene is meant to blow up."""


def seeds(count):
    return range(count * int(os.environ.get("TEST_SEEDS", 1)))


def dealt(things, count, seed):
    """So many for each seed, from a shuffled pack, so that the first seeds cover them all."""
    places = range(seed * count, (seed + 1) * count)
    packs = (np.random.default_rng(n // len(things)).permutation(len(things)) for n in places)
    return [things[pack[n % len(things)]] for n, pack in zip(places, packs, strict=True)]


def any_value(name, knob, rng):
    def share():
        return float(np.clip(rng.uniform(-0.25, 1.25), 0, 1))

    if knob.kind == "color":
        return knob.parse([share(), share(), share()])
    if knob.kind == "point":
        return knob.parse([knob.low + share() * (knob.high - knob.low) for _ in range(2)])
    if knob.kind == "text":
        return str(rng.choice(["", " ", "ink", "i\nl"]))
    if name == "shape":  # The curved bodies take seconds to solve.
        return str(rng.choice(["square", "disc", "membrane"]))
    value = knob.at(share())
    return min(value, limit) if (limit := (CAPS | STEADY).get(name)) else value


def any_event(layer, knobs, rng):
    name, actions = str(rng.choice(list(knobs))), list(layer.instance.code.actions) or [""]
    x, y = map(float, rng.uniform(-0.5, 2, 2))
    pitch, level = float(rng.choice([0, 8, 440, 20_000])), rng.random()
    events = [
        ev.Move(x, y, True), ev.Move(0.0, 1.0, True), ev.Move(x, y, False), ev.Wheel(20 * x - 15),
        ev.Set(layer.name, name, any_value(name, knobs[name], rng)), ev.Hit("bd", pitch, 4 * level, level),
        ev.Sound(level, (level,) * ev.BANDS, True, pitch),
        ev.Fire(layer.name, str(rng.choice(actions))),
    ]  # fmt: skip
    return events[rng.integers(len(events))]
