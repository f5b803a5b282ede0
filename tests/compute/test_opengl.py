"""`--device gl`: what runs there, what falls back, and when `auto` takes it."""

import math

import numpy as np
import pytest
from command import picture, sketchbook
from shows import play, staged, write
from support import need_opengl

import sketchbook as sb
from sketchbook import compute
from sketchbook.compute import choice
from sketchbook.compute.gl.device import Gl
from sketchbook.compute.gl.dual import DualArray

SEVENTEEN = tuple(range(17))
RINGS = """
import math
import sketchbook as sb

def rings(x, y, t):
    return 0.5 + 0.5 * math.sin(30 * math.hypot(x - 0.9, y - 0.4) - t), y, 0.3

class Rings(sb.Sketch):
    def draw(self, canvas):
        canvas.shade(rings)
"""


@pytest.fixture
def gl():
    need_opengl()
    with compute.using(Gl(1)) as device:
        yield device


def shaded(function, time=0.0):
    (canvas := sb.Canvas((32, 16))).begin(time, 0.1, 0)
    canvas.shade(function)
    return sb.to_numpy(canvas.compositor.pixels) >> 16 & 255


@pytest.mark.parametrize("effects", [[], ["kaleid", "bloom", "hue"], ["feedback", "edges"]])
@pytest.mark.parametrize("trail", [0, 0.3])
def test_a_show_agrees_with_the_cpus_within_two_levels(effects, trail):
    need_opengl()
    request = {"effects": effects, "values": {"trail": trail}}
    sketch = write("rings.py", RINGS.replace("shade(rings)", "shade(rings, opacity=0.8)"))
    right = play(staged(sketch, **request), 5)
    with compute.using(Gl(1)) as device:
        assert np.abs(play(staged(sketch, **request), 5) - right).max() <= 2
    assert device.passes >= 5 * (1 + len(effects))


def test_passes_in_a_row_are_read_back_once(gl, monkeypatch):
    write(
        "dim.frag",
        '#iChannel0 "input"\nvoid mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p / iResolution.xy) / 2.; }',  # noqa: E501
    )
    stage = staged(write("rings.py", RINGS), effects=["kaleid", "dim.frag", "blur"])
    play(stage, 2)
    read, usual = [], DualArray.in_memory
    monkeypatch.setattr(
        DualArray, "in_memory", lambda own, writing=True: read.append(own) or usual(own, writing)
    )
    assert play(stage).max() > 60 and len({*map(id, read)}) == 1


def test_what_glsl_cannot_do_runs_on_the_cpu(gl):
    def wide(x, y, t):
        return (int(x * 16) * 374761393123 >> 33) % 256 / 255, math.erf(y), 0

    assert shaded(wide)[0].tolist() == [(col * 374761393123 >> 33) % 256 for col in range(32)]
    assert gl.passes == 0


def test_a_shader_of_many_loops_runs_on_the_cpu(gl):
    def loops(x, y, t):
        for _ in SEVENTEEN:
            while x > 0.5:
                x -= 0.5
        return x, 0, 0

    assert np.abs(shaded(loops)[0] - 255 * ((np.arange(32) + 0.5) / 16 % 0.5)).max() <= 1
    assert gl.passes == 0


def test_a_late_time_stays_precise(gl):
    def waves(x, y, t):
        level = 0.0
        for k in range(1, 4):
            level += math.sin(k * t + x) / 6
        return 0.5 + level, 0, 0

    right = [255 * waves((col + 0.5) / 16, 0, 600_000.3)[0] for col in range(32)]
    np.testing.assert_allclose(shaded(waves, 600_000.3)[0], right, atol=1.1)
    assert gl.passes == 1


def test_an_endless_loop_is_still_an_error(gl):
    def endless(x, y, t):
        while x > -1:
            x += 1e-9
        return x, 0, 0

    with pytest.raises(sb.SketchbookError, match=r"test_opengl.py:\d+"):
        shaded(endless)


def test_auto_takes_only_hardware_that_is_faster_and_agrees(monkeypatch):
    need_opengl()
    monkeypatch.setattr(choice, "card", lambda: (False, ""))
    monkeypatch.setattr(choice, "has_opengl_hardware", lambda: True)

    def chosen(seconds, level, has_shaders=True):
        found = {"cpu": (1.0, np.zeros(4)), "gl": (seconds, np.full(4, level))}
        monkeypatch.setattr(choice, "_timed", lambda trial, device, threads: found[device])
        return choice.faster(None, None, has_shaders)

    assert chosen(0.5, 1) == "gl"
    assert [chosen(2, 0), chosen(0.5, 9), chosen(0.5, 0, False)] == ["cpu"] * 3
    monkeypatch.setattr(choice, "has_opengl_hardware", lambda: False)
    assert chosen(0.5, 0) == "cpu"


def test_the_command_renders_fields_and_effects_on_it():
    need_opengl()
    for device in ("cpu", "gl"):
        sketchbook(
            "render",
            "wave",
            "--fx",
            "kaleid",
            "--size",
            "160x90",
            "--frames",
            9,
            "--device",
            device,
            "-o",
            f"{device}.png",
        )
    assert np.abs(picture("cpu.png").astype(int) - picture("gl.png")).max() <= 2
