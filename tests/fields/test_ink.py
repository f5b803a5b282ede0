"""The `ink` sketch, and what its velocity does to other layers."""

import numpy as np
import pytest
from shows import play, staged, write

import sketchbook as sb
from sketchbook import events as ev
from sketchbook import testing

GALE = {"scene": "still", "edges": "tunnel", "ink.wind": 0.6, "ink.detail": 24, "ink.opacity": 0}
DOT = """
import sketchbook as sb
class Dot(sb.Sketch):
    def draw(self, canvas): canvas.dots([(0.6, 0.5)], 0.1)
"""


def test_every_preset_is_alive_at_once_and_unlike_the_others():
    last = []
    for preset in ("", "water", "smoke", "fire", "marbling", "street"):
        frames = list(
            testing.frames("ink", 15, size=(160, 90), fps=30, preset=preset, values={"detail": 30})
        )
        assert frames[-1].std(axis=(0, 1)).max() > 15 and (frames[-1] != frames[-2]).mean() > 0.02
        assert all(np.abs(frames[-1] - other).mean() > 8 for other in last)
        last.append(frames[-1].astype(float))


def test_the_pointer_and_hits_stir_it_and_its_walls_are_kept():
    stage = staged("ink", values={"scene": "still", "detail": 30, "text": "I"})
    fluid = stage.layers[0].instance.sketch.fluid
    play(stage, 2)
    assert not fluid.colors().any() and fluid.obstacles.solid[60, 106] > 0.5
    play(stage, 1, ev.Move(0.2, 0.5, True)), play(stage, 1, ev.Move(0.25, 0.5, True))
    assert fluid.colors()[60, 28].any() and sb.to_numpy(fluid.velocity)[15, 7, 0] > 0.3
    play(stage, 1, ev.Move(0.25, 0.5, False), ev.Hit("bd", pan=1.0))
    assert fluid.colors()[:, 180:].max() > 1
    play(stage, 1, ev.Set("ink", "tool", "wall"), ev.Move(1.5, 0.5, True))
    play(stage, 1, ev.Move(1.5, 0.5, False), ev.Set("ink", "detail", 40))
    play(stage, 2)
    assert stage.layers[0].instance.sketch.fluid.obstacles.solid[80, 240] > 0.5


def test_flow_rides_it_at_its_own_speed():
    values = GALE | {"flow.count": 500}
    stage = staged("ink", "flow", values=values, connections={"flow.velocity": "ink.velocity"})
    play(stage, 5)
    particles = stage.layers[1].instance.sketch.particles
    moved = np.median(sb.to_numpy(particles.xy) - sb.to_numpy(particles.previous), axis=0)
    assert moved / stage.dt == pytest.approx((0.6, 0), abs=0.01)


def test_smear_drags_a_layer_downwind_or_stirs_it_by_itself():
    write("dot.py", DOT)
    wire = {"smear.velocity": "ink.velocity"}
    blown = play(staged("ink", "dot.py", values=GALE, effects=["dot=smear"], connections=wire), 20)
    assert blown[45, 70, 0] > 30 and not blown[45, :40].any() and not blown[:30].any()
    alone, plain = (play(staged("dot.py", effects=each), 40) for each in (["smear"], []))
    assert np.abs(alone.astype(int) - plain).max() > 30
