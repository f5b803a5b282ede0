import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from sketchbook.errors import SketchbookError
from sketchbook.fields.modes import plate_modes, spectrum

SQUARE = [13.4682, 19.5961, 24.2702, 34.8009, 34.8009, 61.0932, 61.0932, 63.6861, 69.2654, 77.1717]
SQUARE += [105.4604, 105.4604, 117.1087, 122.4446, 131.4691, 131.4691, 152.8449, 161.5049, 168.4830]
DISC = [5.3583, 5.3583, 9.0031, 12.4390, 12.4390, 20.4746, 20.4746, 21.8352, 21.8352, 33.4949]
DISC += [33.4949, 35.2601, 35.2601, 38.4432]

Y, X = np.mgrid[:240, :260] - 120.3
ROUND = np.hypot(X, Y) < 100
LOPSIDED = (np.abs(X) < 100) & (np.abs(Y) < 60) & (X + Y < 70) & (np.hypot(X + 40, Y - 10) > 20)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCHBOOK_CACHE", str(tmp_path))


def overlaps(grid, other=None):
    cover = np.clip(0.5 - grid.distance, 0, 1)
    return np.tensordot(grid.shapes * cover, (other or grid).shapes, ((1, 2), (1, 2))) / cover.sum()


def response(grid, row, col, drive):
    weights = grid.shapes[:, row, col] / (grid.eigenvalues**2 - drive**2 + 1j * grid.eigenvalues)
    return np.tensordot(weights, grid.shapes, 1)


@pytest.mark.parametrize(("shape", "known"), [("square", SQUARE), ("disc", DISC)])
@pytest.mark.parametrize("count", [1, 14, 19, 500])
def test_known_eigenvalues(shape, known, count):
    found = plate_modes(shape, count).eigenvalues
    assert len(found) == count and (np.diff(found) >= 0).all()
    assert found[: len(known)] == pytest.approx(known[:count], rel=1e-5, abs=5e-5)


def test_the_squares_hundredth_mode():
    assert plate_modes("square", 100).eigenvalues[-1] == pytest.approx(1078.9915, rel=1e-5)


def test_without_poissons_ratio_a_square_bends_like_a_beam():
    assert plate_modes("square", 3, 0).eigenvalues[1:] == pytest.approx(4.73004074**2, rel=1e-7)


def test_the_first_shapes_are_a_plus_a_cross_and_a_ring():
    grid = plate_modes("square", 3).sampled(65)
    plus, cross, ring = grid.shapes[3:, 3:-3, 3:-3]
    y, x = np.mgrid[-29:30, -29:30]
    for shape, like in [(plus, x * y), (cross, x**2 - y**2)]:
        assert np.abs(shape[like == 0]).max() < 1e-5
        assert len(set(np.sign(shape * like)[like != 0])) == 1
    middle = ring * ring[29, 29] > 0
    assert middle[np.hypot(x, y) < 20].all() and not middle[np.hypot(x, y) > 28].any()


def test_the_discs_nodal_circle():
    profile = plate_modes("disc", 3).sampled(257).shapes[5, 128, 128:254]
    crossing = np.interp(0, -profile / profile[0], np.arange(126))
    assert crossing / 125.5 == pytest.approx(0.67989, abs=2e-5)


def test_a_centred_driver_reaches_29_of_200_modes():
    centre = plate_modes("square", 200).sampled(33).shapes[3:203, 16, 16]
    assert np.count_nonzero(np.abs(centre) > 1e-4) == 29


@pytest.mark.parametrize(("shape", "count"), [("square", 4), ("disc", 4), (ROUND, 4)])
def test_pairs_stay_whole_so_the_response_is_symmetric(shape, count):
    modes = plate_modes(shape, count)
    grid = modes.sampled(64)
    assert len(modes.eigenvalues) == count and len(grid.eigenvalues) == 3 + count + 1
    turned = np.rot90(response(grid, 20, 41, 16))
    assert np.abs(response(grid, 63 - 41, 20, 16) - turned).max() < 0.02 * np.abs(turned).max()
    assert response(grid, 20, 41, 16)[30, 12] == pytest.approx(response(grid, 30, 12, 16)[20, 41])


@pytest.mark.parametrize("shape", ["square", "disc", "violin", "guitar", LOPSIDED])
def test_grids(shape):
    modes = plate_modes(shape, 40)
    grid = modes.sampled(200)
    assert grid.shapes.dtype == grid.distance.dtype == np.float32
    assert grid.shapes.flags.c_contiguous and not grid.shapes.flags.writeable
    assert grid.shapes.shape == (len(grid.eigenvalues), len(grid.distance), 200)
    assert grid.eigenvalues[:43].tolist() == [0, 0, 0, *modes.eigenvalues]
    assert np.abs(overlaps(grid) - np.eye(len(grid.shapes))).max() < 0.01
    for border in (*grid.distance[[0, -1]], *grid.distance.T[[0, -1]]):
        assert 2.4 < border.min() < 3.6
    assert plate_modes(shape, 40).sampled(200) is grid


@pytest.mark.parametrize("shape", ["square", "disc", "guitar"])
def test_shapes_continue_smoothly_past_the_edge(shape):
    grid = plate_modes(shape, 40).sampled(200)
    kink = np.abs(np.diff(grid.shapes, 2, axis=2))
    distance = grid.distance[:, 1:-1]
    assert kink[:, np.abs(distance) < 2.5].max() < 2 * kink[:, distance < -1].max()


@pytest.mark.parametrize("shape", ["square", "disc", "violin", ROUND])
def test_modes_of_a_symmetric_plate_are_even_or_odd(shape):
    grid = plate_modes(shape, 40).sampled(100)
    shapes = grid.shapes * (grid.distance < -1)
    parity = (shapes * shapes[:, ::-1]).sum((1, 2)) / (shapes**2).sum((1, 2))
    assert np.abs(parity).min() > 0.97


@pytest.mark.parametrize("poisson", [0, 0.3, 0.5])
def test_a_disc_from_a_mask(poisson):
    traced, exact = plate_modes(ROUND, 40, poisson), plate_modes("disc", 40, poisson)
    assert traced.eigenvalues / 4 == pytest.approx(exact.eigenvalues, rel=0.0015)
    assert np.abs(traced.sampled(200).distance - exact.sampled(200).distance).max() < 0.3


def test_a_square_from_a_mask():
    traced, exact = plate_modes(np.ones((400, 400), bool), 40), plate_modes("square", 40)
    assert traced.eigenvalues == pytest.approx(exact.eigenvalues, rel=0.001)
    assert np.abs(np.diag(overlaps(traced.sampled(100), exact.sampled(100)))[:6]).min() > 0.998


def test_a_mask_keeps_its_holes_and_its_way_up_but_not_its_specks():
    dirty = np.pad(LOPSIDED, 50)
    dirty[:9, :9], dirty[170, 170] = True, False
    distance = plate_modes(dirty, 40).sampled(206).distance
    figure = LOPSIDED[ndimage.find_objects(LOPSIDED.view(np.uint8))[0]]
    margin = (len(distance) - len(figure)) // 2
    assert np.mean((distance[margin:-margin, 3:-3] < 0) != figure) < 0.002


@settings(max_examples=6)
@given(st.integers(0, 1000), st.integers(12, 300))
def test_any_blot_solves(seed, pixels):
    noise = np.random.default_rng(seed).normal(size=(pixels, pixels))
    field = ndimage.gaussian_filter(noise, pixels / 12)
    grid = plate_modes(field > np.median(field), 5).sampled(160)
    assert (grid.eigenvalues[3:] > 0.1).all()
    assert np.abs(overlaps(grid) - np.eye(len(grid.shapes))).max() < 0.02


def test_the_disk_cache(tmp_path):
    def afresh():
        spectrum._solved.cache_clear()
        grid = plate_modes(LOPSIDED, 7).sampled(64)
        return [array.tobytes() for array in vars(grid).values()]

    cold = afresh()
    (file,) = (tmp_path / "plates").iterdir()
    written = file.stat()
    assert afresh() == cold
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)
    file.write_bytes(file.read_bytes()[:1000])
    assert afresh() == cold and file.stat().st_size == written.st_size


def test_the_square_needs_no_scipy():
    code = "from sketchbook.fields.modes import plate_modes; plate_modes('square').sampled(32)"
    code += "; import sys; assert 'scipy.special' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["disk"], "Did you mean 'disc'"),
        (["square", 0], "from 1 to 500"),
        (["square", 501], "from 1 to 500"),
        (["square", 2.5], "whole number"),
        (["square", 5, float("nan")], "from 0 to 0.5"),
        ([np.ones((4, 4, 3), bool)], "2-D"),
        ([np.zeros((9, 9), bool)], "empty"),
        ([np.ones((1, 3000), bool)], "too thin"),
        ([ROUND & (np.hypot(X, Y) > 98)], "too thin"),
        ([(np.mgrid[:600, :600] % 28 < 16).any(axis=0)], "too intricate"),
    ],
)
def test_refusals(arguments, cause):
    with pytest.raises(SketchbookError, match=cause):
        plate_modes(*arguments)


@pytest.mark.parametrize(("cells", "cause"), [(4, "from 16 to 1024"), (1024, "past the limit")])
def test_grid_limits(cells, cause):
    with pytest.raises(SketchbookError, match=cause):
        plate_modes("square", 500).sampled(cells)
