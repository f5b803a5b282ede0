"""Any values in range, and any events, leave a bundled sketch finite and drawing."""

import numpy as np
import pytest
from generated import any_event, any_value

import sketchbook as sb
from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.plan import Plan, ShowRequest
from sketchbook.engine.stage import Stage
from sketchbook.storage.compose import compose
from sketchbook.storage.library import DiskLibrary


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
