"""The small conveniences for sketches that live on a grid."""

import numpy as np
import pytest

import sketchbook as sb


@pytest.mark.parametrize("fps", [24, 60, 144])
@pytest.mark.parametrize("rate", [7, 60, 1000])
def test_steps_add_up_to_their_rate(fps, rate):
    ticks = (sb.Tick(i, i / fps, 1 / fps, None, None, None) for i in range(2 * fps))
    assert sum(tick.steps(rate) for tick in ticks) == 2 * rate


def test_a_stamp_covers_its_stroke():
    grid = np.zeros((200, 300), np.float32)
    sb.stamp(grid, (0.3, 0.3), 0.1, 2.0, to=(0.9, 0.7))
    area = np.pi * 0.1**2 + 0.2 * np.hypot(0.6, 0.4)
    assert grid.sum() / 2 / 200**2 == pytest.approx(area, rel=0.01)
    assert grid[100, 120] == 2 and grid[140, 60] == 0
