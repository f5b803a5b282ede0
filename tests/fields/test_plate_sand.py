"""Driven plates, the membrane and sand."""

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

import sketchbook as sb
from sketchbook.fields import Membrane, Plate, Sand, plate_modes

SIZE = (1.0, 1.0)


def place(plate, row, col):
    return np.add(plate.corner, (np.array([col, row]) + 0.5) * plate.cell)


def motion(plate, frequency, at):
    plate.drive(0, frequency, at)
    return sb.to_numpy(plate.bend) + 1j * sb.to_numpy(plate.lag)


def cells_under(sand, plate):
    cols, rows = ((sb.to_numpy(sand.xy) - plate.corner) / plate.cell).astype(int).T
    return rows, cols


@pytest.mark.parametrize("shape", ["square", "disc"])
@pytest.mark.parametrize("hertz", [30, 55, 333, 700])
def test_the_motion_is_the_sum_of_the_modes(shape, hertz):
    plate, grid = Plate(shape, SIZE, cells=64, damping=0.01), plate_modes(shape, 160).sampled(64)
    own, on = grid.eigenvalues, grid.distance < 0
    drive = hertz / 55 * own[3]
    shares = grid.shapes[:, 20, 41] / (own**2 - drive**2 + 0.02j * own * drive)
    right, got = (
        np.tensordot(shares, grid.shapes, 1)[on],
        motion(plate, hertz, place(plate, 20, 41))[on],
    )
    assert abs(np.vdot(right, got)) > 0.995 * np.linalg.norm(right) * np.linalg.norm(got)
    assert np.mean(np.abs(got) ** 2) == pytest.approx(1, rel=0.06)


def test_driver_and_observer_can_be_swapped():
    plate, seen = Plate("square", SIZE, cells=64), []
    for driver, observer in ((20, 41), (50, 9)), ((50, 9), (20, 41)):
        level = abs(motion(plate, 333, place(plate, *driver))[observer])
        seen.append(level * plate.response(np.array([333]))[0])
    assert seen[0] == pytest.approx(seen[1], rel=1e-4)


def test_a_centred_driver_reaches_few_modes_and_keeps_the_symmetry():
    plate = Plate("square", SIZE, cells=65, modes=200)
    assert plate.resonances[:4] / 55 * 13.4682 == pytest.approx(
        [13.4682, 19.5961, 24.2702, 34.8009], 1e-4
    )
    for hertz in (100, 142, 600):
        figure = np.abs(motion(plate, hertz, (0.5, 0.5)))
        assert np.abs([figure.T, figure[::-1]] - figure).max() < 1e-3
    assert plate.loudest()[0] == plate.resonances[2]  # the ring; the + and the × are still there
    assert len(plate.loudest()) < len(plate.resonances) / 3


def test_a_membrane_rings_in_its_mode():
    skin = Membrane(SIZE)
    assert skin.resonances[:3] / 110 == pytest.approx(np.sqrt([1, 5 / 2, 4]), rel=1e-3)
    for _ in range(100):
        skin.drive(0.1, 220, (0.27, 0.27))
    side = np.abs(np.sin(2 * np.pi * np.arange(1, 129) / 129))
    assert np.abs(sb.to_numpy(skin.bend)[3:-3, 3:-3] / 2.09 - np.outer(side, side)).mean() < 0.05


def test_sand_gathers_on_the_nodal_lines():
    plate, grid = Plate("square", SIZE, cells=257, modes=20), plate_modes("square", 20).sampled(257)
    mode = grid.shapes[3 + 15] / np.abs(grid.shapes[3 + 15][grid.distance < 0]).max()
    plate.bend = sb.array(mode)
    lines = (mode * np.roll(mode, 1, 0) <= 0) | (mode * np.roll(mode, 1, 1) <= 0)
    near = distance_transform_edt(~(lines & (grid.distance < 0))) < 3
    sand = Sand(20_000, plate, np.random.default_rng(0))
    assert near[cells_under(sand, plate)].mean() == pytest.approx(0.11, abs=0.03)
    # Hops that fill a disc of 16 cells have a spread of 8 along each axis.
    sand.advance(1000 / 60, plate, 16 * plate.cell, drift=0, pile=0)
    assert near[cells_under(sand, plate)].mean() == pytest.approx(0.84, abs=0.05)


def test_sand_stays_on_the_plate_and_is_the_same_at_any_frame_rate():
    plate, results = Plate("disc", (1.5, 1), cells=64), []
    plate.drive(0, 400, (9, -9))
    for fps in (24, 60, 144):
        sand = Sand(3000, plate, np.random.default_rng(0))
        sand.pour(plate, (0.75, 0.08), 0.5, radius=0.2)
        sand.scatter(plate, (0.35, 0.5), 0.3)
        for _ in range(fps):
            sand.advance(1 / fps, plate, 0.1)
        results.append(sb.to_numpy(sand.xy))
    assert np.array_equal(results[0], results[1]) and np.array_equal(results[0], results[2])
    assert np.hypot(*(results[0] - (0.75, 0.5)).T).max() < 29 * plate.cell
    sand.pour(plate, (0.75, 0.5), 0.5, radius=0.002)
    poured = np.hypot(*(sb.to_numpy(sand.xy) - (0.75, 0.5)).T) < 0.004
    assert poured.mean() == pytest.approx(0.5, abs=0.03)
