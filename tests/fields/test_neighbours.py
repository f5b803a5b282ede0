"""`sb.near` against SciPy's tree."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

import sketchbook as sb
from sketchbook import compute
from sketchbook.compute.cpu import Cpu


def census(i, rows, flock):
    """How many are near, the sum of their indices, and a digest of the order that they came in."""
    count = total = digest = 0
    for j in sb.near(flock, rows[i, 0], rows[i, 1]):
        count, total, digest = count + 1, total + j, (digest * 31 + j) % 9973
    return count, total, digest


def counted(places, flock):
    rows = sb.array(np.column_stack([places, np.zeros(len(places))]))
    sb.each_particle(census, rows, flock)
    return sb.to_numpy(rows)


def scattered(kind, rng):
    even = rng.random((1500, 2)) * (1.8, 1)
    return {
        "even": even,
        "clumps": rng.normal(even[rng.integers(5, size=1500)], 0.03),
        "a line": even * (1, 0),
        "strays": np.vstack([even - 3, rng.normal(0, 1e6, (9, 2)), [[50, 50], [50, 50.01]]]),
        "one place": np.full((70, 2), 0.3),
        "one": even[:1],
    }[kind].astype(np.float32)


@pytest.mark.parametrize("radius", [0.004, 0.05, 3.0])
@pytest.mark.parametrize("kind", ["even", "clumps", "a line", "strays", "one place", "one"])
def test_it_agrees_with_a_tree(kind, radius):
    rng = np.random.default_rng(1)
    places = scattered(kind, rng)
    flock, tree = sb.neighbours(places, radius), cKDTree(places)
    for asking in (places, (places[:333] + rng.normal(0, radius, 2)).astype(np.float32)):
        # A pair at the very radius may fall either way in 32 bits.
        least, most = (tree.query_ball_point(asking, radius * s) for s in (1 - 1e-6, 1 + 1e-6))
        clear = np.array([len(a) == len(b) for a, b in zip(least, most, strict=True)])
        expected = np.array([(len(found), sum(found)) for found in least])
        assert clear.mean() > 0.99
        assert np.array_equal(counted(asking, flock)[clear, :2], expected[clear])


def test_the_order_is_the_same_on_any_threads_in_any_group_and_in_plain_python():
    places = np.random.default_rng(2).random((40_000, 2), np.float32)
    flock = sb.neighbours(places, 0.01)
    with compute.using(Cpu(1)):
        alone = counted(places, flock)
    with compute.using(Cpu(5)):
        assert np.array_equal(counted(places, flock), alone)
    assert np.array_equal(counted(places[:99], flock), alone[:99])
    assert [census(i, places, flock) for i in range(20)] == list(map(tuple, alone[:20]))


def nearest_other(i, rows, flock):
    here = sb.vec2(rows[i, 0], rows[i, 1])
    best, first, pairs = 1.0, -1, 0
    if i % 3:
        for j in sb.near(flock, here):
            if j == i:
                continue
            best = min(best, sb.length(sb.vec2(rows[j, 0], rows[j, 1]) - here))
            for _ in sb.near(flock, rows[j, 0], rows[j, 1]):
                pairs += 1
    for j in sb.near(flock, here):
        if j != i:
            first = j
            break
    return best, first, pairs


def test_loops_may_nest_break_and_lie_in_a_branch():
    rows = np.random.default_rng(3).random((200, 3), np.float32)
    flock = sb.neighbours(rows, 0.08)
    expected = [nearest_other(i, rows, flock) for i in range(len(rows))]
    sb.each_particle(nearest_other, rows, flock)
    assert np.allclose(rows, expected, atol=1e-6)


def crowding(row, col, grid, flock):
    count = 0
    for _ in sb.near(flock, col / 40, row / 40):
        count += 1
    return count


def test_a_cell_can_search_too_and_lost_particles_are_near_nothing():
    places, grid = (
        np.random.default_rng(4).random((500, 2), np.float32),
        sb.array(np.ones((40, 45))),
    )
    lost = [[np.nan, 0.5], [0.5, np.inf], [-np.inf, np.nan]]
    sb.each_cell(crowding, grid, sb.neighbours(np.vstack([lost, places]), 0.07))
    cells = np.stack(np.mgrid[:40, :45][::-1], -1) / 40
    expected = cKDTree(places).query_ball_point(cells, 0.07, return_length=True)
    assert np.array_equal(sb.to_numpy(grid), expected)
    sb.each_cell(crowding, grid, sb.neighbours(places[:0], 0.07))
    assert not sb.to_numpy(grid).any()


def test_mistakes_are_named():
    rows = np.zeros((5, 3), np.float32)
    with pytest.raises(sb.SketchbookError, match=r"test_neighbours.py:\d+: sb.near takes what"):
        sb.each_particle(census, rows, rows.copy())
    with pytest.raises(sb.SketchbookError, match="radius above 0"):
        sb.neighbours(rows, 0)
    with pytest.raises(sb.SketchbookError, match="count, 2 or more"):
        sb.neighbours(rows[0], 1)
