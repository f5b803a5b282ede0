"""The fluid against textbook flows."""

import math
import pickle

import numpy as np
import pytest

import sketchbook as sb
from sketchbook import compute
from sketchbook.compute.cpu import Cpu
from sketchbook.fields import Fluid

EDGES = ["closed", "open", "chimney", "wrap", "tunnel"]


def places(fluid, fine=1):
    y, x = (np.mgrid[: fluid.rows * fine, : fluid.cols * fine] + 0.5) / (fluid.rows * fine)
    return x, y


def divergence(fluid):
    across, down = fluid.face_velocities()
    return np.diff(across, axis=1) + np.diff(down, axis=0)


def test_a_taylor_green_vortex_keeps_its_shape_and_decays_by_viscosity():
    fluid, k, viscosity = Fluid(64, 64, "wrap", fine=1), math.tau, 0.004
    x, y = places(fluid)
    start = 0.2 * np.dstack([np.sin(k * x) * np.cos(k * y), -np.cos(k * x) * np.sin(k * y)])
    fluid.set_velocity(start)
    steps = round(60 * math.log(2) / (2 * viscosity * k * k))
    for _ in range(steps):
        fluid.advance(1 / 60, viscosity=viscosity)
    expected = start * math.exp(-2 * viscosity * k * k * steps / 60)
    assert np.abs(sb.to_numpy(fluid.velocity) - expected).max() < 0.05 * expected.max()


def test_a_lid_driven_cavity_agrees_with_ghia():
    fluid, lid = Fluid(48, 48, "closed", fine=1), 0.8
    for _ in range(1200):
        fluid.advance(1 / 60, viscosity=lid / 100, wind=lid)
    centre_line = fluid.face_velocities()[0][::-1, 24] / lid
    assert centre_line.min() == pytest.approx(-0.211, rel=0.05)
    assert (centre_line.argmin() + 0.5) / 48 == pytest.approx(0.453, rel=0.05)


def test_a_cylinder_sheds_vortices_at_the_right_rate():
    fluid, wind, across = Fluid(120, 180, "tunnel", fine=1), 0.4, 0.1
    fluid.wall((0.45, 0.5), radius=across / 2)
    fluid.stir((0.6, 0.5), (0, 0.3))
    sway = []
    for _ in range(900):
        fluid.advance(1 / 60, viscosity=wind * across / 100, wind=wind)
        sway.append(fluid.face_velocities()[1][60, 85])
    rises = np.flatnonzero(np.diff(np.sign(sway[400:])) > 0)
    assert np.ptp(sway[400:]) > 0.3 * wind
    assert 60 / np.diff(rises).mean() * across / wind == pytest.approx(0.165, rel=0.15)


@pytest.mark.parametrize("edges", EDGES)
@pytest.mark.parametrize("shape", [(45, 80), (37, 23), (4, 70)])
def test_projection_leaves_a_thousandth_and_nothing_crosses_a_wall(edges, shape):
    fluid, rng = Fluid(*shape, edges, fine=3), np.random.default_rng(shape)
    x, y = places(fluid, 3)
    solid = (abs(np.hypot(x - 0.3, y - 0.5) - 0.25) < 0.04) | (rng.random(x.shape) < 0.01)
    fluid.set_walls(solid)
    stirred = rng.normal(size=(*shape, 2))
    fluid.set_velocity(stirred)
    before = np.gradient(stirred[..., 0], axis=1) + np.gradient(stirred[..., 1], axis=0)
    assert np.linalg.norm(divergence(fluid)) < 1.2e-3 * np.linalg.norm(before)
    (across, down), walled = fluid.face_velocities(), solid[1::3, 1::3]
    assert walled.any() and across.std() > 0.05
    for faces in (across[:, :-1], across[:, 1:], down[:-1], down[1:]):
        assert not faces[walled].any()


def test_a_wall_thinner_than_a_cell_stops_the_wind_and_a_gap_passes_all_of_it():
    fluid = Fluid(30, 50, "tunnel")
    fluid.wall((0.8, -0.1), (0.9, 1.1), radius=0.001)
    fluid.advance(0.1, wind=0.5)
    assert np.abs(sb.to_numpy(fluid.velocity)).max() < 1e-3
    fluid.erase((0.85, 0.5), radius=0.1)
    fluid.advance(0.1, wind=0.5)
    assert np.allclose(fluid.face_velocities()[0].mean(axis=0), 0.5, rtol=0.01)


def test_fine_dye_is_carried_round_the_world_and_stays_sharp():
    fluid = Fluid(20, 20, "wrap", fine=6)
    x, y = places(fluid, 6)
    stripes = np.dstack([1 + np.sin(math.tau * 6 * x), 1 + np.sin(math.tau * 6 * y), x * 0])
    fluid.set_colors(stripes)
    fluid.set_velocity(np.broadcast_to([1.25, -1.25], (20, 20, 2)))  # 2.5 cells a step
    for _ in range(48):
        fluid.advance(1 / 60)
    # Reading between cells, and no more, would leave 55% of the stripes.
    assert np.abs(fluid.colors() - stripes).max() < 0.03


def test_dye_rises_fades_by_colour_and_is_pushed_aside_by_a_drop():
    fluid = Fluid(40, 40)
    x, y = places(fluid, 4)
    fluid.pour((0.5, 0.7), "white", 0.08)
    poured = fluid.colors().sum(axis=(0, 1))
    for _ in range(30):
        fluid.advance(1 / 60, buoyancy=2, fade=(math.inf, 0.5, 0.25))
    assert fluid.colors().sum(axis=(0, 1)) / poured == pytest.approx([1, 0.5, 0.25], rel=0.05)
    assert np.average(y, weights=fluid.colors()[..., 0]) < 0.65
    fluid.clear()
    fluid.set_colors(np.dstack([np.hypot(x - 0.5, y - 0.5) < 0.2] * 3))
    fluid.swell((0.5, 0.5), 0.1)
    fluid.advance(1 / 60)
    assert fluid.colors().mean() == pytest.approx(math.pi * 0.2**2 + 0.1, rel=0.02)


def played(fluid, seed, ticks):
    rng = np.random.default_rng(seed)
    for _ in range(ticks):
        at, to = rng.uniform(-0.5, 2, (2, 2))
        wild = 10.0 ** rng.uniform(-4, 9, 7) * rng.integers(2, size=7)
        fluid.stir(at, rng.normal(0, 1, 2) * wild[0], rng.random() ** 4, to)
        fluid.pour(at, rng.random(3), rng.random() ** 4, wild[1], to)
        if rng.random() < 0.3:
            (fluid.wall, fluid.erase)[rng.integers(2)](at, to, 0.1 * rng.random())
        fluid.advance(
            min(wild[2], 0.1), viscosity=wild[3], swirl=wild[4], buoyancy=-wild[5], wind=wild[6]
        )
    return fluid


@pytest.mark.parametrize("edges", EDGES)
def test_nothing_makes_it_unstable(edges):
    fluid = played(Fluid(21, 38, edges, fine=2), 1, 150)
    assert np.abs(sb.to_numpy(fluid.velocity)).max() < 8 * 38 and not fluid.is_spoiled()
    assert 0 <= fluid.colors().min() < fluid.colors().max() <= 16


def test_threads_and_snapshots_change_nothing():
    results = []
    for threads in (1, 3):
        with compute.using(Cpu(threads)):
            fluid = played(Fluid(200, 350, fine=2), 2, 3)
            fluid = played(pickle.loads(pickle.dumps(fluid)) if threads > 1 else fluid, 3, 3)
        results.append((fluid.colors(), sb.to_numpy(fluid.velocity)))
    assert all(a.any() and np.array_equal(a, b) for a, b in zip(*results, strict=True))


def test_bad_input_is_refused():
    fluid = Fluid(8, 8)
    for call, cause in {
        lambda: Fluid(8, 8, "sticky"): "edges",
        lambda: Fluid(9000, 9000): "cells a side",
        lambda: fluid.advance(0.1, viscosity=-1): "0 or more",
        lambda: fluid.advance(0.1, fade=(1, 2)): "fade",
        lambda: fluid.stir((0, 0), (math.nan, 0)): "NaN",
        lambda: fluid.set_velocity(np.zeros((8, 8))): "shape",
    }.items():
        with pytest.raises(sb.SketchbookError, match=cause):
            call()
