"""The pool in heights and seconds."""

import math

import numpy as np
import pytest

import sketchbook as sb
from sketchbook.fields import Swell, Wave

EDGES = ["fixed", "free", "open", "wrap"]


def play(pool, seconds, fps=60, **how):
    for _ in range(round(seconds * fps)):
        pool.advance(1 / fps, **how)
    return sb.to_numpy(pool.height).copy()


@pytest.mark.parametrize(("rows", "slowed"), [(100, 1), (270, 1), (270, 0.5)])
def test_speed_is_in_heights_a_second_and_damping_is_a_half_life(rows, slowed):
    pool, x = Wave(rows, 2 * rows, "wrap"), (np.arange(2 * rows) + 0.5) / rows
    pool.lens((1, 0.5), radius=3, speed=slowed)
    packet = np.exp(-(((x - 1) / 0.1) ** 2)) * np.cos((x - 1) * 40)
    pool.set_height(np.tile(packet, (rows, 1)))
    power = play(pool, 2 / slowed, speed=0.3, half_life=2 / slowed)[0, rows:] ** 2
    assert np.average(x[rows:], weights=power) == pytest.approx(1.6, abs=0.012)
    assert math.sqrt(power.sum() / (packet**2).sum()) == pytest.approx(0.5 / 2, rel=0.02)


@pytest.mark.parametrize("edges", EDGES)
def test_the_water_is_the_same_at_any_frame_rate(edges):
    results = []
    for fps in (1, 24, 60, 240):
        pool = Wave(61, 83, edges)
        pool.splash((0.4, 0.4), 0.06)
        pool.source((0.9, 0.6), 1.5)
        results.append(play(pool, 4, fps, speed=0.33, half_life=2))
    assert np.abs(results[0]).max() > 0.3
    assert np.abs(results - results[0]).max() < 1e-4


@pytest.mark.parametrize(("rows", "speed"), [(120, 0.2), (240, 0.5)])
@pytest.mark.parametrize("to", [None, (0.5, 1.5)])
def test_a_source_has_its_amplitude_frequency_and_phase(rows, speed, to):
    traces, frequency = [], speed / 0.2
    for phase in (0, math.pi / 2):
        pool = Wave(rows, rows, "open")
        pool.source((0.5, -0.5 if to else 0.5), frequency, 0.7, phase, to=to)
        pool.advance(10 / frequency, speed)
        quarters = [play(pool, 0.25 / frequency, 4 * frequency, speed=speed) for _ in range(5)]
        traces.append([sb.sample(heights, 0.7, 0.5) for heights in quarters])
    assert math.hypot(*traces[0][:2]) == pytest.approx(0.7, rel=0.04)
    assert traces[0][4] == pytest.approx(traces[0][0], abs=0.02)
    assert traces[1][:4] == pytest.approx(traces[0][1:], abs=0.02)


def test_a_source_is_no_wall():
    plain, crossed = Wave(60, 60), Wave(60, 60)
    crossed.source((0.5, 0), 1, amplitude=0, to=(0.5, 1))
    for pool in (plain, crossed):
        pool.splash((0.3, 0.5), 0.05)
    np.testing.assert_array_equal(play(plain, 2), play(crossed, 2))


@pytest.mark.parametrize("edges", EDGES)
def test_no_speed_makes_it_unstable(edges):
    pool = Wave(40, 50, edges)
    pool.lens((0.7, 0.5), speed=1.4)
    pool.splash((0.5, 0.5), 0.1)
    for speed in (0, 1e-9, 0.3, 0, 500, 0.01, 2000):
        assert np.abs(play(pool, 0.05, speed=speed)).max() < 1.5


@pytest.mark.parametrize("edges", ["free", "wrap"])
def test_the_level_holds_for_a_day(edges):
    pool, rng = Wave(12, 16, edges), np.random.default_rng(0)
    for _ in range(24 * 6):
        pool.splash(rng.random(2), 0.2, 5)
        pool.advance(600, 0.2, half_life=100)
    assert abs(pool.to_numpy().mean()) < 1e-3
    pool.source((0.5, 0.5), 0.4, phase=1)
    levels = [play(pool, 20, 1, speed=0.2, half_life=100).mean() for _ in range(30)]
    assert np.abs(levels).max() < 1e-3


@pytest.mark.parametrize("edges", ["free", "wrap"])
@pytest.mark.parametrize("at", [(0.503, 0.497), (0.01, 0.5), (1.19, 0.98), (0, 0)])
def test_a_splash_adds_no_water_even_at_an_edge(edges, at):
    pool = Wave(100, 120, edges)
    pool.splash(at, 0.04)
    assert pool.to_numpy().max() > 0.9
    assert abs(pool.to_numpy().sum()) < 0.01


def test_a_splash_lands_at_its_true_place_across_a_wrapped_edge():
    pool = Wave(100, 120, "wrap")
    pool.splash((0.0123, 0.9871), 0.04, 2)
    y, x = (np.indices(pool.shape) + 0.5) / 100
    far = (((x - 0.0123 + 0.6) % 1.2 - 0.6) ** 2 + ((y - 0.9871 + 0.5) % 1 - 0.5) ** 2) / 0.04**2
    np.testing.assert_allclose(pool.to_numpy(), 2 * (1 - far) * np.exp(-far), atol=2e-4)


def test_a_fast_drag_leaves_an_even_ridge():
    pool = Wave(101, 200)
    pool.splash((0.1, 0.5), 0.02, to=(1.9, 0.5))
    ridge = pool.to_numpy()[50, 25:175]
    assert ridge == pytest.approx(math.sqrt(math.pi) / 2, rel=0.01)


@pytest.mark.parametrize("slant", [0, 0.3, 1, 1.7])
def test_the_thinnest_wall_is_tight_until_it_is_erased(slant):
    pool, ends = Wave(80, 200), ((1.2 - slant / 2, 0), (1.2 + slant / 2, 1))
    pool.wall(*ends, radius=0)
    pool.splash((0.2, 0.7), 0.03)
    assert not play(pool, 3, speed=1)[:, 175:].any()
    pool.erase(*ends)
    assert np.abs(play(pool, 3, speed=1)[:, 175:]).max() > 0.01


def test_wild_places_and_bad_values():
    pool = Wave(30, 30, "open")
    for far in ((-1e6, 0.5), (0.5, 1e6)):
        for tool in (pool.splash, pool.wall, pool.lens, pool.erase):
            tool(far, to=(0.5, 0.5))
        pool.source(far, 1)
    assert np.abs(play(pool, 0.2)).max() < 10
    for mistake in (
        lambda: pool.splash((math.nan, 0)), lambda: pool.advance(1, -1), lambda: pool.advance(1e9),
        lambda: pool.lens((0, 0), speed=2), lambda: Wave(2, 9), lambda: Wave(9, 9, "opne"),
        lambda: pool.wall((math.nan, 0)), lambda: pool.source((0, 0), math.nan),
    ):  # fmt: skip
        with pytest.raises(sb.SketchbookError):
            mistake()
    assert np.isfinite(play(pool, 0.2)).all()


def test_a_swell_travels_in_its_direction_a_day_in():
    swell = Swell((40, 60))
    for dt in (86_400, 0.3):
        swell.advance(dt, [(0.02, 0.5, 30)], 0.1, np.ones((40, 60)), relief=0.5)
    y, x = (np.indices((40, 60)) + 0.5) / 40
    right = 0.5 + 0.02 * np.sin(math.tau * (x * math.sqrt(0.75) + y / 2 - 0.03) / 0.5)
    np.testing.assert_allclose(sb.to_numpy(swell.height), right, atol=1e-6)


def test_a_source_inside_a_wall_is_silent():
    pool = Wave(60, 60)
    pool.source((0.5, 0.5), 3)
    pool.wall((0.5, 0.5), radius=0.2)
    assert not play(pool, 0.5).any()
