"""The solver in cells and steps, against closed forms and a plain double-precision solver."""

import math
import platform

import numpy as np
import pytest
from scipy.ndimage import map_coordinates
from scipy.special import j0

from sketchbook import compute
from sketchbook.fields import Wave

PADDING = {"fixed": "constant", "free": "symmetric", "wrap": "wrap", "open": "constant"}


def laplacian(u, edges="fixed"):
    p = np.pad(u, 1, PADDING[edges])
    return p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u


def reference(u, steps, courant, retain, edges):
    free = np.ones(u.shape)
    if edges == "fixed":
        free = np.pad(free[1:-1, 1:-1], 1)
    u, push, g = u * free, courant**2 * free, (1 - retain) / (1 + retain)
    p = u + push * laplacian(u, edges) / 2
    for _ in range(steps):
        u, p = (2 * u - (1 - g) * p + push * laplacian(u, edges)) / (1 + g), u
    return u


def radii(shape, row, col):
    y, x = np.indices(shape)
    return np.hypot(y - row, x - col)


def ripple(shape, row, col, width):
    far = (radii(shape, row, col) / width) ** 2
    return (1 - far) * np.exp(-far)


def holding(heights, edges="fixed"):
    pool = Wave(*heights.shape, edges)
    pool.set_height(heights)
    return pool


def after(pool, *how):
    pool.step(*how)
    return pool.to_numpy().astype(float)


@pytest.mark.parametrize("edges", ["fixed", "free", "wrap"])
@pytest.mark.parametrize("shape", [(3, 3), (4, 17), (19, 16), (34, 18), (61, 47)])
def test_it_matches_a_plain_solver(edges, shape):
    start = np.random.default_rng(0).normal(size=shape)
    got = after(holding(start, edges), 43, 0.6, 0.99)
    np.testing.assert_allclose(got, reference(start, 43, 0.6, 0.99, edges), atol=3e-5)


def test_an_open_pool_matches_an_endless_one():
    start = ripple((45, 67), 20, 40, 5)
    right = reference(np.pad(start, 50), 120, 0.5, 0.99, "open")[50:-50, 50:-50]
    np.testing.assert_allclose(after(holding(start, "open"), 120, 0.5, 0.99), right, atol=1e-3)


@pytest.mark.parametrize("edges", PADDING)
@pytest.mark.parametrize("shape", [(5, 7), (17, 33), (37, 9001), (403, 811)])
def test_sweeps_equal_single_steps_on_any_threads(edges, shape):
    start, device, results = np.random.default_rng(1).normal(size=shape), compute.device(), []
    try:
        for threads, batch in (1, 1), (1, 21), (2, 21), (3, 7), (5, 21):
            compute.use(device, threads)
            pool = holding(start, edges)
            pool.lens((0.5, 0.5))
            pool.wall((0.1, 0.2), (0.9, 0.4))
            for _ in range(21 // batch):
                pool.step(batch, 0.5, 0.999)
            results.append(pool.to_numpy())
    finally:
        compute.use(device)
    assert all(np.array_equal(results[0], other) for other in results[1:])


def test_a_gaussian_pulse():
    r, a, c = radii((257, 257), 128, 128), 16, math.sqrt(0.2)
    k, along = np.linspace(0, 0.6, 1500), np.arange(0, 183, 0.25)
    spectrum = a * a / 2 * np.exp(-((k * a) ** 2) / 4) * np.cos(c * k * 200) * k * k[1]
    right = np.interp(r, along, j0(np.outer(along, k)) @ spectrum)
    got = after(holding(np.exp(-((r / a) ** 2))), 200, c)
    assert np.linalg.norm(got - right) < 0.008 * np.linalg.norm(right)


@pytest.mark.parametrize(
    ("m", "n", "omega"), [(1, 1, 0.0409029), (2, 1, 0.0589846), (3, 2, 0.0984741)]
)
def test_drum_modes(m, n, omega):
    y, x = np.indices((49, 65))
    mode = np.sin(m * np.pi * x / 64) * np.sin(n * np.pi * y / 48)
    steps = round(10.5 * math.pi / omega)  # near a zero, where the phase shows best
    share = (after(holding(mode), steps) * mode).sum() / (mode**2).sum()
    assert share == pytest.approx(math.cos(omega * steps), abs=1e-4 * omega * steps)


def test_damping_adds_no_restoring_force():
    side = np.sin(np.pi * np.arange(101) / 100)
    pool = holding(np.outer(side, side))
    centre = np.array([after(pool, 1, 0.4, 0.995)[50, 50] for _ in range(500)])
    crossings = np.flatnonzero(np.diff(np.sign(centre)))
    assert 2 * np.diff(crossings).mean() == pytest.approx(357, abs=2)


def furnished(heights):
    pool = Wave(*heights.shape)
    walls, speed = np.zeros(pool.shape, bool), np.where(radii(pool.shape, 60, 80) < 20, 0.5, 1)
    walls[10:50, 45:48] = True
    pool.set_walls(walls)
    pool.set_speed(speed)
    pool.set_height(heights)
    return pool, walls, 0.5 * speed


def test_energy_is_conserved_among_walls_and_a_lens():
    (pool, walls, c), energies = furnished(ripple((97, 129), 30, 25, 5)), []
    for _ in range(11):
        p, u = after(pool, 999), after(pool, 1)
        energies.append(((u - p) ** 2 / c**2).sum() / 2 - (u * laplacian(p)).sum() / 2)
        assert not u[walls].any()
    assert energies == pytest.approx([energies[0]] * 11, rel=1e-5)


def test_superposition():
    a, b = ripple((97, 129), 30, 25, 5), ripple((97, 129), 70, 100, 7)
    one, other, both = (after(furnished(start)[0], 1000) for start in (a, b, 2 * a - b))
    assert np.abs(2 * one - other - both).max() < 5e-5 * np.abs(both).max()


@pytest.mark.parametrize(("edges", "echo"), [("fixed", -1), ("free", 1)])
def test_a_fixed_edge_inverts_a_crest_and_a_free_one_does_not(edges, echo):
    start = np.tile(2 * np.exp(-(((np.arange(400) - 60) / 14) ** 2)), (301, 1))
    row = after(holding(start, edges), 220)[150, :110]
    assert row[np.abs(row).argmax()] == pytest.approx(echo, abs=0.005)


@pytest.mark.parametrize("place", [(60, 60), (14, 14), (106, 106)])
def test_an_open_edge_reflects_under_a_twentieth_of_a_percent(place):
    def energy(u, p):
        slopes = sum((np.diff(u, axis=axis) ** 2).sum() for axis in (0, 1))
        return ((u - p) ** 2).sum() / 0.25 + slopes

    start = ripple((121, 121), *place, 4)
    pool, endless, worst = holding(start, "open"), holding(np.pad(start, 160)), 0
    for _ in range(24):
        p, u = (after(pool, n) - after(endless, n)[160:-160, 160:-160] for n in (24, 1))
        worst = max(worst, energy(u, p))
    assert worst < 0.0005 * energy(start, start)


@pytest.mark.parametrize("speed", [1, 1.4])
def test_an_open_pool_stays_stable_with_a_wall_to_its_edge(speed):
    pool = holding(np.random.default_rng(2).normal(size=(50, 70)), "open")
    pool.set_speed(np.full(pool.shape, speed))
    pool.wall((-0.1, 0.3), (0.5, 0.5))
    earlier, later = (np.abs(after(pool, 10_000)).max() for _ in range(2))
    assert later <= earlier < 0.1


def test_the_stability_limit_and_that_a_dead_field_says_so():
    pool = holding(np.random.default_rng(3).normal(size=(101, 101)))
    assert np.abs(after(pool, 5000, 0.707)).max() < 200
    assert pool.finite
    assert np.isnan(after(pool, 2000, 0.708)).any()
    pool.advance(1, half_life=0.01)
    assert not pool.finite
    assert np.isnan(compute.to_numpy(pool.height)).any()
    pool.clear()
    assert pool.finite
    assert not after(pool, 5).any()


@pytest.mark.parametrize("edges", ["fixed", "open"])
def test_a_damped_field_has_no_denormals(edges):
    if platform.machine().lower() not in ("x86_64", "amd64") or compute.device() != "cpu":
        pytest.skip("only x86 is slowed by them")
    pool = holding(1e-15 * ripple((21, 21), 10, 10, 3), edges)
    for _ in range(60):
        heights = np.abs(after(pool, 40, 0.5, 0.9))
        assert not ((heights > 0) & (heights < np.finfo(np.float32).tiny)).any()
    assert heights.max() < 1e-18
    assert np.float32(1e-30) * np.float32(1e-10) > 0  # The thread's own settings are back.


def phasor(pool, period, steps):
    """The steady complex amplitude, with one step a second and sources of 1 / period Hz."""
    pool.advance(steps, 0.5 / pool.rows)
    first = pool.to_numpy()
    pool.advance(period / 4, 0.5 / pool.rows)
    return first + 1j * pool.to_numpy()


def line(pool, col, period):
    x = (col + 0.5) / pool.rows
    pool.source((x, -0.2), 1 / period, to=(x, 1.2))


def test_double_slit_minima():
    pool, walls = Wave(361, 241, "open"), np.zeros((361, 241), bool)
    walls[:, 40] = np.abs(np.abs(np.arange(361) - 180) - 20) > 2
    pool.set_walls(walls)
    line(pool, 10, 24)
    field, angles = np.abs(phasor(pool, 24, 1000)), np.arange(0, 60, 0.1)
    x, y = 40 + 150 * np.cos(np.radians(angles)), 180 + 150 * np.sin(np.radians(angles))
    arc = map_coordinates(field, [y, x])
    for right in (8.63, 26.74, 48.59):
        near = np.abs(angles - right) < 6
        assert angles[near][arc[near].argmin()] == pytest.approx(right, abs=1.2)


@pytest.mark.parametrize(("incident", "bent"), [(30, 19.47), (45, 28.13)])
def test_snells_law(incident, bent):
    pool = Wave(400, 400, "open")
    pool.set_speed(np.tile(np.where(np.arange(400) < 200, 1, 2 / 3), (400, 1)))
    ahead = np.array([math.cos(math.radians(incident)), math.sin(math.radians(incident))])
    centre, aside = 0.5 - 0.33 * ahead, 0.3 * ahead[::-1] * (1, -1)
    for reach in (0.4, 0.55, 0.7, 0.85, 1):  # a beam with soft sides
        pool.source(centre - reach * aside, 1 / 40, to=centre + reach * aside)
    field = phasor(pool, 40, 1100)[180:260, 215:275]
    down, across = (
        (field[1:] * field[:-1].conj()).sum(),
        (field[:, 1:] * field[:, :-1].conj()).sum(),
    )
    assert math.degrees(math.atan(np.angle(down) / np.angle(across))) == pytest.approx(
        bent, abs=0.5
    )


def test_a_lens_focuses():
    pool = Wave(301, 301, "open")
    pool.set_speed(np.where(radii(pool.shape, 150, 150) <= 60, 0.5, 1))
    line(pool, 10, 64)
    assert np.abs(phasor(pool, 64, 4000))[150].argmax() - 150 == pytest.approx(42.55, abs=1.5)
