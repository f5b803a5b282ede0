"""Any values in range, and any events, leave a bundled sketch finite and drawing."""

import numpy as np
import pytest

import sketchbook as sb
from sketchbook import events as ev
from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.plan import Plan, ShowRequest
from sketchbook.engine.stage import Stage
from sketchbook.storage.compose import compose
from sketchbook.storage.library import DiskLibrary

CAPS = {"count": 3000, "grains": 3000, "detail": 90}
STEADY = {"courant": 0.7}
"""Past the limit, the cliff scene is meant to blow up."""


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
    name = str(rng.choice(list(knobs)))
    x, y = map(float, rng.uniform(-0.5, 2, 2))
    pitch, level = float(rng.choice([0, 8, 440, 20_000])), rng.random()
    events = [
        ev.Move(x, y, True), ev.Move(0.0, 1.0, True), ev.Move(x, y, False), ev.Wheel(20 * x - 15),
        ev.Set(layer.name, name, any_value(name, knobs[name], rng)), ev.Hit("bd", pitch, 4 * level, level),
        ev.Sound(level, (level,) * ev.BANDS, True, pitch),
        ev.Fire(layer.name, str(rng.choice(list(layer.instance.code.actions)))),
    ]  # fmt: skip
    return events[rng.integers(len(events))]


@pytest.mark.parametrize("sketch", ["wave", "chladni", "refract", "flow", "ink"])
def test_any_values_and_events(sketch):
    library = DiskLibrary(Catalog(Plugins().sketches))
    params = library.load(
        compose(ShowRequest([sketch], {}, []), library).scenes[0].layers[0].sketch
    ).params
    knobs = {name: knob for name, knob in params.items() if not isinstance(knob, sb.File)}
    for seed in range(9):
        rng = np.random.default_rng(seed)
        values = {name: any_value(name, knob, rng) for name, knob in knobs.items()}
        size, fps = [(96, 54), (33, 71), (256, 32)][seed % 3], int(rng.choice([5, 60, 240]))
        stage = Stage(
            Plan(compose(ShowRequest([sketch], values, []), library), size, (fps, 1), seed), library
        )
        for _ in range(20):
            events = [any_event(stage.layers[0], knobs, rng) for _ in range(rng.integers(4))]
            frame = stage.advance([*stage.due_changes(), *events])
        assert frame.shape == size[::-1]
        assert (frame >> 24 == 255).all()
        for name, part in vars(stage.layers[0].instance.sketch).items():
            for held in (
                vars(part).values() if type(part).__module__.startswith("sketchbook.fields") else ()
            ):
                if hasattr(held, "dtype"):
                    assert np.isfinite(sb.to_numpy(held)).all(), (seed, name, values)
        stage.layers[0].check_finite()
