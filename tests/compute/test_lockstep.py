"""Whatever a shader's control flow, each pixel gets what plain Python gives it."""

import math
import runpy

import numpy as np
import pytest
from generated import seeds
from support import need_opengl

import sketchbook as sb
from sketchbook import compute
from sketchbook.compute.gl.device import Gl
from sketchbook.compute.shading import native, program, python

NAMES = "a", "b", "c"


def number(rng, depth=2):
    """Whole numbers only, so that rounding cannot send a pixel down another branch."""
    if depth == 0 or rng.random() < 0.25:
        return str(rng.choice([*NAMES, "row", "col", "grid[row, col]", int(rng.integers(9))]))
    a, b = number(rng, depth - 1), number(rng, depth - 1)
    forms = [
        f"({a} + {b})", f"({a} - {b})", f"({a} * {b} % 11)", f"min({a}, {b})", f"({a} // 3)",
        f"({a} if {condition(rng, 0)} else {b})", f"(1, {a}, {b})[int({a}) % 3]", f"abs({a})",
        f"int(sb.dot(sb.vec2({a}, 2).yx, (1, {b} % 5)))", f"grid[row, (col + {a.count('a')}) % 37]",
    ]  # fmt: skip
    return forms[rng.integers(len(forms))]


def condition(rng, depth=1):
    test = f"{number(rng, depth)} {rng.choice(['<', '>=', '==', '!='])} {number(rng, depth)}"
    return (
        f"{test} {rng.choice(['and', 'or'])} not {condition(rng, 0)}"
        if rng.random() < 0.2
        else test
    )


def statements(rng, depth, in_loop, calls):
    lines = []
    for _ in range(rng.integers(1, 4)):
        kind = rng.integers(8) if depth else rng.integers(2)
        name = rng.choice(NAMES)
        if kind == 0:
            lines.append(f"{name} = {number(rng)} % 50")
        elif kind == 1:
            name = "b" if name == "a" else name  # Python before 3.11.4 gets `a, a = c, a` wrong.
            lines.append(f"a, {name} = {'helper(row, col, grid, b)' if calls else 'c'}, a")
        elif kind == 2:
            leaving = rng.choice(["break", "continue"] if in_loop else [f"return {number(rng)}"])
            lines += [
                f"if {condition(rng)}:",
                f"    {leaving if rng.random() < 0.8 else 'return a'}",
            ]
        else:
            head = [
                f"if {condition(rng)}:",
                f"for {name} in range({rng.choice(['3', 'int(b) % 4', '5, int(a) % 3, -2'])}):",
                f"for {name} in (2, col):",
                f"n{depth} = 0\nwhile (n{depth} := n{depth} + 1) < 4 and ({condition(rng)}):",
                f"if {condition(rng)}:",
            ][kind - 3]
            inner = statements(rng, depth - 1, in_loop or not head.startswith("if"), calls)
            lines += [*head.split("\n"), *(f"    {line}" for line in inner)]
            if rng.random() < 0.4:
                other = statements(rng, depth - 1, in_loop, calls)
                lines += ["else:", *(f"    {line}" for line in other)]
    return lines


def written(path, text):
    path.write_text(text)
    return runpy.run_path(str(path), {"math": math, "np": np, "sb": sb, "__source__": text})["mine"]


def generated(rng, two="2"):
    text = ""
    for head in ("helper(row, col, grid, a)", "mine(row, col, grid, a=1)"):
        body = [
            f"a, b, c = a * {two} // 2, col % 7 * {two} // 2, {two}",
            *statements(rng, 2, False, "mine" in head),
            "return a + 3 * b - c",
        ]
        text += f"def {head}:\n" + "".join(f"    {line}\n" for line in body)
    return text


def shaded(function, *args, time=0.0):
    """The red of each pixel in the second row."""
    (canvas := sb.Canvas((37, 8))).begin(time, 0.1, 0)
    canvas.shade(function, *args)
    return sb.to_numpy(canvas.compositor.pixels)[1].astype(int) >> 16 & 255


def test_generated_shaders_give_the_same_on_opengl(tmp_path):
    """Whole numbers that go round a loop may need 64 bits, so most of these hold them as floats."""
    need_opengl()
    with compute.using(Gl(1)) as device:
        for seed in seeds(40):
            text = generated(rng := np.random.default_rng(seed), "2.0" if seed % 4 else "2")
            text = text.replace("def mine(", "def inner(") + (
                "def mine(x, y, t, grid):\n"
                "    return inner(int(y * 8) % 2, int(x * 8) % 37, grid) % 251 / 255, 0, 0\n"
            )
            mine, grid = written(tmp_path / f"{seed}.py", text), rng.integers(0, 9, (2, 37))
            right = [round(255 * mine((col + 0.5) / 8, 0.2, 0, grid)[0]) for col in range(37)]
            assert shaded(mine, grid.astype(np.float32)).tolist() == right, text
    assert device.passes >= 0.7 * len(seeds(40)), "the rest need 64 bits, or have too many loops"


def smooth(rng, depth=3):
    """Real numbers, through functions with no steps, so that rounding stays small."""
    if depth == 0:
        late = "math.sin(t * 3 + x)", "abs((x - t) % 2 - 1)"
        return str(rng.choice(["x", "y", "u", "(x - 2)", *late, f"({rng.normal():.2f})"]))
    a, b = smooth(rng, depth - 1), smooth(rng, rng.integers(depth))
    forms = [
        f"({a} - {b})", f"({a} * math.cos({b}))", f"({a} / (1 + {b} ** 2))", f"max({a}, {b})",
        f"math.tanh({a})", f"math.exp(-abs({a}))", f"math.log(1 + abs({a}))", f"math.hypot({a}, {b})",
        f"math.atan2({a}, 0.5 + abs({b}))", f"(1 + abs({a})) ** math.sin({b})", f"sb.clamp({a}, -1, 2)",
        f"math.asin(0.9 * math.sin({a}))", f"math.tan(math.cos({a}))", f"sb.smoothstep(2, -1, {a})",
        f"sb.mix({a}, {b}, 0.3)", f"sb.noise({a}, {b})", f"sb.hsv({a} / 6, 0.8, 1).g",
        f"sb.rotate(sb.vec2({a}, 1), {b}).y", f"sb.normalize(sb.vec3({a}, {b}, 1)).x",
        f"abs(sb.fract({a}) - 0.5)", f"abs(math.fmod({a}, 2) ** 2 - 2 * abs(math.fmod({a}, 2)))",
        f"sb.sample(grid, {a} % 1 * (1 - {a} % 1), y)", f"math.sqrt(0.1 + abs({a}))",
    ]  # fmt: skip
    return forms[rng.integers(len(forms))]


@pytest.mark.parametrize("seed", seeds(12))
def test_generated_arithmetic_is_the_same_in_python_in_lockstep_and_on_opengl(tmp_path, seed):
    rng = np.random.default_rng(seed)
    text = (
        f"def mine(x, y, t, grid):\n    u = y\n    for _ in range({rng.choice(['2', 'int(x)'])}):\n"
        f"        u = {smooth(rng, 1)}\n    return 0.5 + 0.5 * math.sin({smooth(rng)} + u), 0, 0\n"
    )
    mine, grid = written(tmp_path / "mine.py", text), rng.random((3, 5), np.float32)
    time = float(rng.choice([0.7, 500_000.3]))
    right = [255 * mine((col + 0.5) / 8, 1.5 / 8, time, grid)[0] for col in range(37)]
    np.testing.assert_allclose(shaded(mine, grid, time=time), right, atol=1.05, err_msg=text)
    need_opengl()
    with compute.using(Gl(1)) as device:
        np.testing.assert_allclose(shaded(mine, grid, time=time), right, atol=1.05, err_msg=text)
    assert device.passes == 1, text


@pytest.mark.parametrize("seed", seeds(40))
def test_a_generated_shader_gives_what_python_does(tmp_path, seed):
    text = generated(rng := np.random.default_rng(seed))
    mine, start = written(tmp_path / "mine.py", text), rng.integers(0, 9, (2, 37))
    right = [[mine(row, col, start) for col in range(37)] for row in range(2)]
    grid = start.astype(np.float32 if seed % 2 else np.int64)
    sb.each_cell(mine, grid)
    assert grid.tolist() == right, text

    traced, values = (
        list(program._traced.values())[-1],
        [grid, 2, 37, start.astype(grid.dtype), 2, 37, 1],
    )
    grid[:] = 0
    kernel, given = python.kernel_of(traced), python.arguments_of(traced, values + traced.literals)
    with np.errstate(all="ignore"):
        for row, col in np.ndindex(2, 37):
            kernel(row, col, None, given)
    assert grid.tolist() == right, f"as a GPU gets it:\n{text}"


FUNCTIONS = [
    "math.tan(x)", "math.asin(x / 3)", "math.acos(x / 3)", "math.atan(x)", "math.log(y)", "np.log2(y)",
    "math.log10(y)", "np.exp2(x)", "y**x", "x**7", "y**1.5", "np.power(y, x)", "np.square(x)",
    "math.cbrt(x)", "math.fmod(x, 0.7)", "np.sign(x)", "np.ceil(x)", "math.ceil(x)", "round(x)",
    "math.hypot(x, y, 2)", "math.copysign(y, x)", "math.erf(x)", "np.sinh(x)", "math.gamma(y)",
    "math.degrees(x)", "int(x) * 2654435761 % 1000", "(i * 374761393 ^ i << 40) >> 35 & 255",
    "int(x * 9) // 4", "int(x * 9) % -4", "sum((x, y, 1))", "(i % 3) ** 7", "i % 3 in (0, 2)",
    "sb.length(sb.cross(sb.vec3(x, y, 1), sb.hsv(x, 0.7, y)))", "sb.reflect(sb.vec2(x, y), (0, 1)).y",
    "sb.rotate(sb.vec3(x, y, 1), y, (1, 1, 0)).z", "sb.noise(sb.vec3(x, y, 0.3))",
    "sb.smoothstep(0, 2, sb.vec4(sb.vec2(x, y), 1, x).wzy).b", "np.sin(2 - sb.vec2(x, y) / y).x",
    "sb.mix(sb.vec3(x), sb.normalize(sb.vec3(y, 1, x)), 0.3).bgr.r", "sb.fract(-sb.vec2(x, y) % 0.7)[1]",
]  # fmt: skip


@pytest.mark.parametrize("expression", FUNCTIONS)
def test_functions_and_vectors_agree_with_plain_python(tmp_path, expression):
    mine = written(
        tmp_path / "f.py", f"def mine(i, rows):\n    x, y = rows[i]\n    return {expression}, 0\n"
    )
    rows = np.random.default_rng(0).uniform((-2.9, 0.05), (2.9, 4), (70, 2)).astype("f4")
    right = [mine(i, rows.tolist())[0] for i in range(70)]
    sb.each_particle(mine, rows)
    np.testing.assert_allclose(rows[:, 0], np.array(right, float), rtol=5e-5, atol=1e-5)


def test_vectors_have_the_right_values():
    v = sb.vec3(sb.vec2(1, 2), 2)
    assert (v.zyx, v.rg, sb.length(v), 1 - v * 2) == ((2, 2, 1), (1, 2), 3, (-1, -3, -3))
    assert sb.cross((1, 0, 0), (0, 1, 0)) == (0, 0, 1) and sb.hsv(1 / 3, 1, 0.5) == pytest.approx(
        (0, 0.5, 0)
    )
    assert sb.rotate(sb.vec2(1, 0), math.pi / 2) == pytest.approx((0, 1))
    assert sb.rotate(v, math.tau / 3, (1, 1, 1)) == pytest.approx(v.zxy)
    assert sb.reflect(sb.vec2(1, -1), (0, 1)) == (1, 1) and sb.normalize(sb.vec2(0)) == (0, 0)
    with pytest.raises(sb.SketchbookError, match="3 numbers"):
        sb.vec2(1, 2) + v


def test_changing_a_number_leaves_the_code_the_same(tmp_path):
    text = (
        "K = {0}\ndef mine(row, col, g):\n    for _ in range({1}):\n"
        "        col = (col * {0} + {2}) % {1}\n    return abs(col - K * 2) ** {3} + math.sin(row / {2})\n"
    )
    codes, results = set(), []
    for numbers in ((0.5, 3, 1, 7), (2.25, 40, 0.125, 1.7)):
        mine, grid = (
            written(tmp_path / "mine.py", text.format(*numbers)),
            sb.array(np.zeros((2, 5))),
        )
        sb.each_cell(mine, grid)
        codes.add(native.text_of(list(program._traced.values())[-1]))
        results.append(grid[1, 1])
    assert len(codes) == 1 and results[0] == pytest.approx(0.875**7 + math.sin(1), rel=1e-4)
    assert results[0] != results[1]


def slow_wave(row, col, grid, t):
    x = col * 0.01 + t
    for _ in range(2):
        x = x * 2
    return x - np.floor(x)


def test_a_late_time_stays_precise_round_a_loop():
    grid = compute.zeros((1, 9))
    sb.each_cell(slow_wave, grid, 600_000.011)
    np.testing.assert_allclose(grid[0], 0.044 + 0.04 * np.arange(9), atol=1e-5)
