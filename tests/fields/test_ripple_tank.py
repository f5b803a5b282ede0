"""Moving sources against the textbook, and what `wave`'s scenes and tools do."""

import math

import numpy as np
import pytest
from shows import play, staged

import sketchbook as sb
from sketchbook import events as ev
from sketchbook.fields import Wave


def passed_by(pace, frequency, seconds):
    """A pool of 300 rows whose waves go one height a second, and its source's column."""
    pool = Wave(300, 600, "open")
    source = pool.source((1.1 - pace * seconds, 0.5), frequency)
    source.velocity = pace, 0
    pool.advance(seconds, speed=1)
    assert source.start == pytest.approx((1.1, 0.5), abs=0.01)
    return pool.to_numpy(), round(source.start[0] * 300)


def wavelength(heights):
    rises = np.flatnonzero((heights[:-1] < 0) & (heights[1:] >= 0))
    rises = rises + heights[rises] / (heights[rises] - heights[rises + 1])
    return np.diff(rises).mean() / 300


def test_the_doppler_shift():
    heights, col = passed_by(0.4, 8, 1.2)
    assert wavelength(heights[150, col + 20 : col + 140]) == pytest.approx(0.6 / 8, rel=0.03)
    assert wavelength(heights[150, col - 300 : col - 20]) == pytest.approx(1.4 / 8, rel=0.03)


@pytest.mark.parametrize("pace", [1.4, 2.0])
def test_the_cone_of_a_sonic_boom(pace):
    heights, col = passed_by(pace, 12, 0.9)
    behind = np.arange(30, 130)
    widths = 150 - (np.abs(heights[:150, col - behind]) > 0.005).argmax(axis=0)
    angle = math.degrees(math.atan(np.polyfit(behind, widths, 1)[0]))
    assert angle == pytest.approx(math.degrees(math.asin(1 / pace)), abs=2)


def settled(scene):
    stage = staged("wave", values={"scene": scene, "detail": 270, "speed": 1.0})
    play(stage, 100)
    return sb.to_numpy(stage.layers[0].instance.sketch.pool.intensity)


def mean(grid, left, right, top, bottom):
    return grid[
        round(top * 270) : round(bottom * 270), round(left * 270) : round(right * 270)
    ].mean()


def test_the_scenes_send_their_waves_where_optics_says():
    prism = settled("prism")
    assert mean(prism, 0.7, 1.1, 0.75, 0.95) > 10 * mean(prism, 1.3, 1.7, 0.25, 0.5)
    far_half = settled("ellipse")[:, 240:]
    row, col = np.unravel_index(far_half.argmax(), far_half.shape)
    assert (col / 270, row / 270) == pytest.approx((0.56 * 8 / 9, 0.5), abs=0.025)
    guide = settled("waveguide")
    assert mean(guide, 1.3, 1.4, 0.69, 0.75) > 50 * mean(guide, 1.3, 1.4, 0.25, 0.31)
    mirror = settled("mirror")  # A beam, which does not weaken as rings do.
    assert mean(mirror, 1.2, 1.3, 0.1, 0.9) > 0.8 * mean(mirror, 0.6, 0.7, 0.1, 0.9)
    # With slits 1.6 wavelengths apart, the first order leaves at 38.7°, and little goes between.
    grating = settled("grating")
    assert mean(grating, 0.66, 0.7, 0.92, 0.96) > 2 * mean(grating, 0.96, 1.0, 0.82, 0.86)


def stroke(stage, tool, start, end):
    name = stage.layers[0].name
    play(stage, 1, ev.Set(name, "tool", tool), ev.Move(*start, True))
    play(stage, 1, ev.Move(*end, True))
    play(stage, 1, ev.Move(*end, False))


def change(stage, name, value):
    play(stage, 1, ev.Set(stage.layers[0].name, name, value))
    play(stage, 2)
    return stage.layers[0].instance.sketch


def test_what_was_drawn_and_dragged_outlasts_edges_and_detail_but_not_the_scene():
    stage = staged("wave", values={"scene": "two-sources", "detail": 100})
    stroke(stage, "wall", (0.3, 0.2), (0.3, 0.8))
    stroke(stage, "erase", (0.3, 0.7), (0.3, 0.7))
    stroke(stage, "lens", (1.4, 0.5), (1.4, 0.5))
    stroke(stage, "source", (1.0, 0.1), (1.0, 0.1))
    stroke(stage, "splash", (8 / 9 + 0.12, 0.5), (1.2, 0.9))
    for name, value in (("edges", "wrap"), ("detail", 230)):
        pool = change(stage, name, value).pool
        assert value in (pool.edges, pool.rows)
        speeds = [
            sb.sample(pool.obstacles.medium(), *at) for at in ((0.3, 0.4), (0.3, 0.7), (1.4, 0.5))
        ]
        assert speeds == pytest.approx([0, 1, 0.6])
        places = [source.start for source in pool.sources]
        assert np.allclose(places, [(8 / 9 - 0.12, 0.5), (1.2, 0.9), (1.0, 0.1)], atol=1e-3)
    pool = change(stage, "scene", "pool").pool
    assert not pool.sources and not pool.obstacles.version


def test_the_probe_plots_the_height_where_it_is_put():
    stage = staged("wave", values={"scene": "standing", "detail": 100})
    before = play(stage, 60)
    stroke(stage, "probe", (0.7, 0.3), (1.0, 0.4))
    after, sketch = play(stage, 90), stage.layers[0].instance.sketch
    assert sketch.readings[-1] == pytest.approx(sb.sample(sketch.pool.height, 1.0, 0.4), abs=1e-3)
    assert np.ptp(sketch.readings) > 0.1
    assert after[75:88, 48:112, 1].max() > before[75:88, 48:112, 1].min() + 40
