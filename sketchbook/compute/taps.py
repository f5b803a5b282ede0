"""Resamples the rows of a grid: each new value is a weighted sum of four neighbours."""

from typing import Any, NamedTuple

import numpy as np

from sketchbook.compute.maths import Array

LANES, TAPS = 16, 4
REACH = LANES + TAPS - 1


class Runs(NamedTuple):
    """New values in runs of `length`, each of which draws on one short stretch of the old row."""

    starts: Array
    picks: Array
    """For each run and lane, where its first neighbour lies in that stretch."""
    weights: Array
    """By run, sum, tap and lane."""
    length: int


def in_runs(first_taps: np.ndarray, weights: np.ndarray, cols: int) -> Runs:
    """`first_taps` rise along the new row. `weights` are by sum, tap and new value."""
    for length in range(LANES, 0, -1):
        heads = np.arange(0, len(first_taps), length)
        members = np.minimum(
            heads[:, None] + np.minimum(np.arange(LANES), length - 1), len(first_taps) - 1
        )
        starts = np.minimum(first_taps[heads], max(cols - REACH, 0))
        picks = first_taps[members] - starts[:, None]
        if picks.max() < LANES:
            break
    return Runs(starts, picks, weights[:, :, members].transpose(2, 0, 1, 3), length)


def _one_by_one(out: Array, old: Array, picks: Array, weights: Array, length: int) -> None:
    for lane in range(length):
        total = 0.0
        for tap in range(TAPS):
            total += old[min(picks[lane] + tap, len(old) - 1)] * weights[tap, lane]
        out[lane] = total


def all_lanes(out: Array, old: Array, picks: Array, weights: Array, length: int) -> None:
    """The CPU has its own, which reads `REACH` values and writes `LANES`, whatever the length.

    It picks among values that are in a register already, where a look-up would load each.
    """
    _one_by_one(out, old, picks, weights, length)


def resample(y: int, run: int, outs: Any, grid: Array, runs: Any) -> None:
    """A cell for `grid`, over rows and runs. Each of `outs` has `LANES` columns to spare."""
    starts, picks, weights, length = runs
    old = grid[y, starts[run] :]
    for k in range(len(outs)):
        out = outs[k][y, run * length :]
        if len(old) >= REACH:
            all_lanes(out, old, picks[run], weights[run, k], length)
        else:
            _one_by_one(out, old, picks[run], weights[run, k], length)
