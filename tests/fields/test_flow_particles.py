"""Flows, noise and the particles that ride them."""

import numpy as np
import pytest

import sketchbook as sb
from sketchbook.fields import Particles, flows, noise_map

SIZE = (1.5, 1.0)


def swarm(count):
    return Particles(count, SIZE, np.random.default_rng(0))


def velocities(flow, places, time=0.0, **how):
    """As particles at these places really move, in units of their speed."""
    particles = swarm(len(places))
    particles.xy, particles.time = sb.array(np.array(places)), time
    particles.advance(1, flow, 0.01, life=1e9, **how)
    return (sb.to_numpy(particles.xy) - sb.to_numpy(particles.previous)) / 0.01


@pytest.mark.parametrize(
    ("x", "y", "t", "angle"),
    [(100, 200, 0, 0.114315), (400, 300, 2.5, -5.794644),
     (0, 0, 86_400.01, np.pi * (np.sin(0.35 * 86_400.01) + np.cos(0.28 * 86_400.01)))],
)  # fmt: skip
def test_the_classic_angles(x, y, t, angle):
    got = velocities(flows.classic(), [(x / 600, y / 600)], t)[0]
    assert got == pytest.approx([np.cos(angle), np.sin(angle)], abs=1e-4 + 1e-7 * t)


def test_the_pull_falls_to_nothing_at_220_pixels():
    gaps = np.array([10, 110, 219, 260])
    places = np.outer(gaps / 600, (0.6, -0.8)) + np.array([0.7, 0.5])
    got = velocities(flows.wind(np.zeros((2, 2, 2)), SIZE), places, toward=(0.7, 0.5), pull=0.012)
    right = np.outer(1.2 * np.maximum(1 - gaps / 220, 0), (-0.6, 0.8))
    np.testing.assert_allclose(got, right, atol=1e-4)


def test_lives_last_120_to_280_frames():
    particles, births = swarm(2000), []
    for _ in range(600):
        particles.advance(1 / 60, flows.classic(), speed=0)
        births.append(sb.to_numpy(particles.age) == 0)
    lives = [np.diff(np.flatnonzero(born))[0] for born in np.transpose(births)]
    assert np.percentile(lives, [0, 50, 100]) == pytest.approx([120, 200, 280], abs=4)


@pytest.mark.parametrize("count", [5000, 200_001])
def test_leavers_are_reborn_evenly_and_draw_no_line_there(count):
    particles, east = swarm(count), flows.wind(np.array([[[3.0, 0.0]]]), SIZE)
    for _ in range(2):
        particles.advance(1, east, speed=2, life=1e9)
    xy = sb.to_numpy(particles.xy)
    np.testing.assert_array_equal(xy, sb.to_numpy(particles.previous))
    counts = np.histogram2d(*xy.T, (4, 3), ((0, 1.5), (0, 1)))[0]
    assert counts.sum() == count
    assert counts == pytest.approx(count / 12, rel=0.15)


def test_a_wind_map_is_stretched_over_the_world_and_interpolated():
    vectors = np.array([[(5, 0), (0, -5)], [(-3, 4), (-5, 0)]]) * 1e3
    places = [(0, 0), (1.125, 0.25), (0.375, 0.75), (1.5, 1), (0.75, 0.5)]
    right = [(1, 0), (0, -1), (-0.6, 0.8), (-1, 0), (-0.15, -0.05)]
    np.testing.assert_allclose(velocities(flows.wind(vectors, SIZE), places), right, atol=2e-3)


def test_curl_noise_does_not_gather():
    y, x = (np.mgrid[4:124, 4:188] + 0.5) / 128
    u, v = velocities(flows.curl(SIZE, 2, 0.3), np.c_[x.ravel(), y.ravel()]).T.reshape(2, *x.shape)
    stretch, squeeze = np.gradient(u, axis=1)[1:-1, 1:-1], np.gradient(v, axis=0)[1:-1, 1:-1]
    assert (stretch + squeeze).std() < 0.05 * stretch.std()
    assert 0.5 < np.hypot(u, v).mean() < 1.5


def test_a_vortex_turns_clockwise_and_slopes_run_downhill():
    got = velocities(flows.vortices(SIZE, [(0.7, 0.5, 1)]), [(0.9, 0.5), (0.7, 0.1)])
    speeds = [0.2 * r / (r * r + 0.06**2) for r in (0.2, 0.4)]
    np.testing.assert_allclose(got, [(0, speeds[0]), (speeds[1], 0)], atol=0.005)
    assert not velocities(flows.vortices(SIZE, []), [(0.9, 0.5)]).any()
    y, x = np.indices((20, 30)) / 20
    assert velocities(flows.slopes(2 * x - y), [(1, 0.5)])[0] == pytest.approx([-2, 1], abs=0.002)


def test_noise_is_smooth_even_and_without_repeats():
    values, fine = (sb.to_numpy(noise_map((300, 400), scale, 0.4)) for scale in (60, 3))
    assert abs(values.mean()) < 0.02
    assert 0.6 < np.abs(values).max() < 1.3
    for shift in (10, 20, 80, 160):
        assert abs(np.corrcoef(values[:, shift:].ravel(), values[:, :-shift].ravel())[0, 1]) < 0.06
    assert max(np.abs(np.diff(fine, 2, axis)).max() for axis in (0, 1)) < 0.002
    now, soon = (sb.to_numpy(noise_map((30, 40), 4, t)) for t in (86_400.5, 86_400.501))
    assert 0 < np.abs(soon - now).max() < 0.004
