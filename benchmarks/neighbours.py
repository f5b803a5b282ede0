"""Each particle's count of neighbours and the sum of their velocities, sorting included."""

import math

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import cKDTree

import sketchbook as sb
from benchmarks.timing import side_by_side

NEAR = 30
"""Neighbours each, on average."""


def sums(i, out, birds, flock):
    count, total = 0.0, sb.vec2(0)
    for j in sb.near(flock, birds[i, 0], birds[i, 1]):
        count, total = count + 1, total + sb.vec2(birds[j, 2], birds[j, 3])
    return count, *total


def ours(birds: np.ndarray, radius: float):
    out = np.zeros((len(birds), 3), np.float32)

    def run():
        sb.each_particle(sums, out, birds, sb.neighbours(birds, radius))
        return out

    return run


def tree(birds: np.ndarray, radius: float):
    """Each pair once, from the quickest tree to build, summed by sparse products.

    `query_ball_point` can use both cores, but its lists take several times as long.
    """
    places = birds[:, :2].astype(float)
    values = np.column_stack([np.ones(len(birds), np.float32), birds[:, 2:]])

    def run():
        built = cKDTree(places, leafsize=16, balanced_tree=False, compact_nodes=False)
        pairs = built.query_pairs(radius, output_type="ndarray")
        links = coo_array((np.ones(len(pairs), np.float32), pairs.T), (len(birds),) * 2)
        return values + links @ values + links.T @ values

    return run


def measure():
    for count in (10_000, 50_000, 200_000, 1_000_000):
        birds = np.random.default_rng(0).random((count, 4), np.float32)
        radius = math.sqrt(NEAR / math.pi / count)
        both = {"ours": ours(birds, radius), "tree": tree(birds, radius)}
        agree = np.isclose(both["ours"](), both["tree"](), rtol=1e-4).all(axis=1).mean()
        ms = {name: 1000 * seconds for name, seconds in side_by_side(both, 3).items()}
        figures = {"x_tree": ms["tree"] / ms["ours"], "ns_each": 1e6 * ms["ours"] / count}
        yield f"{count:,} in no order, ms", ms | figures | {"agree": float(agree)}
