"""Users' own functions, written as a newcomer would."""

import inspect
import math
import random
import runpy
import textwrap
import time
from math import sin

import numpy as np
import pytest

import sketchbook as sb
from sketchbook.compute import jit
from sketchbook.compute.translate import translate
from sketchbook.fields import Flow, Particles

RED, TEAL = (1, 0, 0), (0, 0.5, 0.5)
COLORS = [RED, TEAL, (1, 1, 0.25)]
TABLE = np.array([0.1, 0.7, 0.4])
RINGS = 3


def ripple(x, y, rate=4, *, shift=0.25):
    return 0.5 + 0.5 * sin(rate * math.hypot(x, y) + shift)


def tinted(level):
    if level < 0.5:
        return 0, level, 1
    return level, level, 0.5


def everything(x, y, t, gain, ink, lift=0.02):
    """A docstring."""
    total = 0
    for k in range(1, RINGS + 1):
        total += ripple(x - 0.5, y, rate=k) / 2**k
    for weight in [1, 0.5]:
        total *= weight
    n: int = 0
    while n < 5:
        n += 1
        if n % 2 == 0 and not n > 3:
            break
    if 0.25 < (far := math.dist((x, y), (0.5, 0))) < 0.5:
        return [far, 0, 1]
    if y > 0.75:
        return COLORS[int(x * 2) % len(COLORS)]
    r, g, b = sb.mix(tinted(ripple(x, y)), ink, sb.smoothstep(0, 1, x))
    extra = math.log(x + 2, 8) * np.sqrt(y) + math.fmod(x, 0.25) + max(x, y, 0.3) + (x // 0.5) % 2
    extra += np.clip(x, 0, 1) + math.floor(3 * y) + sb.clamp(y) + math.cos(t) + sb.noise(x * 3, y)
    return r * gain + lift, total + TABLE[-1] * g, (b + tinted(y)[1] + extra / 10 + n / 10) / 3


def shown(shader, *args, time=0.0):
    canvas = sb.Canvas((32, 24))
    canvas.begin(time, 1 / 60, 0)
    canvas.shade(shader, *args)
    pixels = sb.to_numpy(canvas.compositor.pixels)
    return pixels.view(np.uint8).reshape(24, 32, 4)[..., 2::-1] / 255


def test_a_shader_gives_what_python_does():
    places = (np.arange(32) + 0.5) / 24
    right = [[everything(x, y, 1.5, 0.9, (1, 0.6, 0)) for x in places] for y in places[:24]]
    assert np.abs(shown(everything, 0.9, "#ff9900", time=1.5) - right).max() < 1.01 / 255


def functions(i, rows, t):
    x, y = rows[i, 0], rows[i][1]
    late = math.sin(3 * x + 2 * t)
    return (math.sin(x), np.cos(x), math.exp(x), math.tanh(x), math.atan2(y, x), x % 1.5, late,
            sb.noise(x, y, t), sb.random(i - 50, -7))  # fmt: skip


def test_fast_maths_is_accurate_a_day_into_the_show_and_the_same_from_python():
    start = np.random.default_rng(0).uniform(-12, 12, (4000, 9)).astype("f4")
    x, y = start[:, :2].T.astype(float)
    results = []
    for t in (86_400.0, 86_400.001):
        rows = sb.array(start.copy())
        sb.each_particle(functions, rows, t)
        results.append(sb.to_numpy(rows).T)
    got = results[1]
    right = np.sin(x), np.cos(x), np.exp(x), np.tanh(x), np.arctan2(y, x), x % 1.5
    np.testing.assert_allclose(got[:6], right, rtol=1e-5, atol=5e-6)
    # Single precision would hold the time still for 8 ms.
    assert np.abs(got[6] - results[0][6]).max() == pytest.approx(0.002, rel=0.02)
    np.testing.assert_allclose(got[7], sb.noise(x, y, t), atol=1e-5)
    np.testing.assert_array_equal(got[8], sb.random(np.arange(4000) - 50, -7))


@pytest.mark.filterwarnings("error")
def test_helpers_work_from_ordinary_python():
    assert type(sb.noise(-3.3, 1e5)) is type(sb.random(-1, 2**40)) is float
    draws = sb.random(np.arange(50_000), 3)
    assert draws[7] == sb.random(7, salt=3)
    assert np.abs(np.histogram(draws, 10, (0, 1))[0] - 5000).max() < 250
    assert abs(np.corrcoef(draws, sb.random(np.arange(50_000), 4))[0, 1]) < 0.02
    grid = sb.array([[0, 1], [2, 3]])
    assert sb.sample(grid, 0.5, 0.5) == 1.5
    assert list(sb.sample(grid, [-9, 9, math.nan, 0.5], [0, 9, 0, 0.25])) == [0, 3, 0, 0.5]
    assert list(sb.clamp([-1, 0.5, 2, math.nan])) == [0, 0.5, 1, 0]
    assert list(sb.mix(RED, TEAL, 0.5)) == [0.5, 0.25, 0.25]
    assert (sb.smoothstep(0, 2, 0.5), sb.fract(-0.25)) == (0.15625, 0.75)


def swap_and_blur(row, col, a, b, rate):
    around = a[row - 1, col] + a[row + 1, col] + a[row, col - 1] + a[row, col + 1]
    return b[row, col] + rate * around, 1 if col == a.shape[1] - 1 else a[row, col]


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_cells_read_the_old_values_with_clamped_edges(steps):
    a, b = np.random.default_rng(1).random((2, 7, 19), "f4")
    grids = sb.array(a.copy()), sb.array(b.copy())
    sb.each_cell(swap_and_blur, grids, 0.1, steps=steps)
    for _ in range(steps):
        p = np.pad(a, 1, "edge")
        a, b = b + 0.1 * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]), a
        b[:, -1] = 1
    np.testing.assert_allclose([sb.to_numpy(grid) for grid in grids], [a, b], rtol=1e-5)


def wild(i, agents, grid):
    x, y, _ = agents[i]
    far = grid[i - 10**12, 10**12] + grid[math.nan, 1e30] + grid[-1, -1] + TEAL[i + 7]
    return grid[y, x], far, sb.sample(grid, x, y) * 0 + (grid[int(y), int(x)] >= 0) + i % (i - i)


def test_wild_indices_are_clamped():
    places = [[1.9, 1.2], [-5, 9], [math.nan, math.nan], [math.inf, -math.inf], [1e30, 1e30]]
    agents = sb.array(np.c_[places, np.zeros(5)])
    sb.each_particle(wild, agents, sb.array(np.arange(6).reshape(2, 3)))
    assert sb.to_numpy(agents).tolist() == [[n, 9.5, 1] for n in (4, 3, 0, 2, 5)]


def test_deposit_counts_what_lands_on_the_grid():
    xy = np.random.default_rng(2).uniform(-0.5, 2.5, (20_000, 3)).astype("f4")
    right = np.histogram2d(xy[:, 1], xy[:, 0], (32, 64), ((0, 1), (0, 2)))[0]
    grid = sb.array(np.ones((32, 64)))
    sb.deposit(grid, sb.array(np.r_[xy, [[math.nan] * 3, [math.inf] * 3, [-1e30] * 3]]), 0.5)
    sb.deposit(grid, xy[:0])
    np.testing.assert_array_equal(sb.to_numpy(grid), 1 + right / 2)


def eastward(x, y, t, rate):
    if y > 0.5:
        return 0, math.nan
    return rate, 0


def test_a_flow_of_ones_own_even_a_broken_one():
    particles = Particles(500, (1, 1), np.random.default_rng(0))
    start = sb.to_numpy(particles.xy).copy()
    particles.advance(0.01, Flow(eastward, 2), speed=0.5, life=1e9)
    end, upper = sb.to_numpy(particles.xy), start[:, 1] <= 0.5
    assert np.isfinite(end).all()
    assert np.abs((end - start)[upper] - (0.01, 0)).max() < 1e-6


MISTAKES = {
    "return sinn(i), 0": "'sinn' is not defined",
    "return math.sine(i), 0": "has no 'sine'",
    "return random.random(), 0": "sb.random",
    "return np.random.rand(), 0": "sb.random",
    "return time.time(), 0": "cannot use time.time",
    "return SETTINGS['a'], 0": "cannot use SETTINGS",
    "a[i, 0] = 1": "cannot write",
    "return a[i, :2]": "slice",
    "print(i)": "cannot print",
    "return sum(k for k in range(3)), 0": "for loop",
    "return mine(i, a)": "calls itself",
    "return a[i, 0, 0], 0": "3 indices",
    "return a[i] * 2": "single numbers",
    "return i[0], 0": "can be indexed",
    "return np.zeros(2)[0], 0": "cannot make an array",
    "return math.sin(i, 2), 0": "wrong arguments",
    "x, y, z = divmod(i, 2); return x, y": "3 names for 2 values",
    "return 2 (i + 1), 0": "not a function",
    "return a.x, 0": "no attribute 'x'",
    "return 1, 2, 3": "must return 2 number",
    "if i: return 1, 2": "without a return",
}


def written(path, text):
    path.write_text(text)
    names = {"math": math, "random": random, "time": time, "np": np, "SETTINGS": {"a": 1}}
    return runpy.run_path(str(path), {**names, "__source__": text})["mine"]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize(("line", "cause"), MISTAKES.items())
def test_a_mistake_is_one_line_with_its_place(tmp_path, line, cause):
    mine = written(tmp_path / "mine.py", f"\ndef mine(i, a):\n    {line}\n")
    with pytest.raises(sb.SketchbookError) as caught:
        sb.each_particle(mine, sb.array(np.ones((4, 2))))
    message, at = str(caught.value), 2 if "return" in cause else 3
    assert message.startswith(f"{tmp_path / 'mine.py'}:{at}: "), message
    assert cause in message
    assert "\n" not in message


BRANCHES = [
    "if k < {}: d = k",
    "if k < 1: d = 5\nelif k < {}: d = k",
    "if k < 1: d = 5\nif k < {}: d = k",
    "if k < 1: d = 5\nfor n in range(k, {}): d = n",
    "if k < {}:\n  if k < 1: d = 5\n  else: d = k",
    "for n in range({}):\n  if n == k:\n    d = n\n    break",
    "for n in range({}):\n  if n != k: continue\n  if n < 99: d = n",
    "if k < 2: e = 7\nif k < {}: d = e if k < 2 else k",
]


@pytest.mark.parametrize("lines", BRANCHES)
def test_a_name_that_its_branch_did_not_set_is_zero(tmp_path, lines):
    """As in the first release, whose takes hold such code."""

    def shader(limit):
        body = textwrap.indent(f"k = i + 0\n{lines.format(limit)}\nreturn d, 0", "    ")
        return written(tmp_path / "mine.py", f"def mine(i, a):\n{body}\n")

    rows, mine = sb.array(np.zeros((5, 2))), shader(5)
    sb.each_particle(mine, rows)
    assert sb.to_numpy(rows).tolist() == [list(mine(i, None)) for i in range(5)]
    rows, mine = sb.array(np.ones((999, 2))), shader(4)
    sb.each_particle(mine, rows)
    assert sb.to_numpy(rows).tolist() == [list(mine(i, None)) for i in range(4)] + [[0, 0]] * 995


def measures(i, a):
    far = sb.distance(sb.vec2(i, 1), (i + 3, 5))
    return sb.length(i - 2.5), sb.distance(i, 2), sb.dot(i, 3), sb.normalize(i - 1.5), far


def test_lengths_take_plain_numbers_as_in_glsl():
    rows, right = sb.array(np.zeros((2, 5))), np.array([[2.5, 2, 0, -1, 5], [1.5, 1, 3, -1, 5]])
    sb.each_particle(measures, rows)
    assert np.allclose(sb.to_numpy(rows), right)
    assert np.allclose([measures(0, None), measures(1, None)], right)


def grey(x, y, t):
    return x


def endless(row, col, grid):
    while grid[row, col] < 1:
        pass
    return 0


def test_mistakes_in_the_call():
    place = f"test_shaders.py:{inspect.getsourcelines(grey)[1]}: "
    with pytest.raises(sb.SketchbookError, match=place + ".*3 or 4"):
        shown(grey)
    with pytest.raises(sb.SketchbookError, match=place + ".*takes 3 arguments"):
        shown(grey, 1.0)
    with pytest.raises(sb.SketchbookError, match="outside the class"):
        shown(sb.Sketch().draw)
    with pytest.raises(sb.SketchbookError, match="must be a def"):
        shown(lambda x, y, t: (x, y, t))
    with pytest.raises(sb.SketchbookError, match="rate is a dict"):
        Flow(eastward, {})


def test_an_endless_loop_ends():
    with pytest.raises(sb.SketchbookError, match=r"test_shaders.py:\d+: a while loop in endless"):
        sb.each_cell(endless, np.zeros((2, 2), "f4"))


def test_the_cache_notices_an_edited_callee_and_ignores_moved_lines(tmp_path):
    text = "K = 2.0\ndef part(v):\n    return v + K\ndef mine(y, x, g):\n    return part(g[y, x])\n"
    versions = text, "# moved\n\n" + text, text.replace("+ K", "- K"), text.replace("2.0", "3.0")
    shaders = [written(tmp_path / "mine.py", version) for version in versions]
    digests = [translate(shader, jit.TARGET).digest for shader in shaders]
    assert digests[0] == digests[1]
    assert len(set(digests)) == 3
    grid = sb.array(np.zeros((2, 2)))
    for shader, total in zip(shaders, (2, 4, 2), strict=False):
        sb.each_cell(shader, grid)
        assert sb.to_numpy(grid)[0, 0] == total


def from_the_left(i, rows):
    v = sb.vec2(rows[i, 0], rows[i, 1])
    return 2**v + 7 % v + 100 * (7 // v)


def test_a_number_may_stand_left_of_a_vector_in_plain_python_as_in_a_shader():
    rows = np.array([[2, 4]], np.float32)
    assert from_the_left(0, rows) == (305, 119)
    sb.each_particle(from_the_left, rows)
    assert rows[0] == pytest.approx((305, 119))
