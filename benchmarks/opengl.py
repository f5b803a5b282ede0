"""GLSL files, and Python under `--device gl`, at 1080p, beside bare moderngl with a read-back.

Ours is a whole tick, flash limiter included.
"""

import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import reload, rig
from benchmarks import shader_cases as cases
from benchmarks.shaders import CORNERS, SIZE, in_turn
from sketchbook import compute
from sketchbook.compute.gl.context import opengl
from sketchbook.discovery.catalog import Catalog
from sketchbook.engine.plan import Plan, ShowRequest
from sketchbook.engine.stage import Stage
from sketchbook.storage.compose import compose
from sketchbook.storage.library import DiskLibrary

SKETCH = """
import sketchbook as sb
from benchmarks import shader_cases as cases

class Case(sb.Sketch):
    def draw(self, canvas):
        {}
"""
CHAIN = "canvas.image(canvas.previous.zoom(1.02).rotate(0.01).kaleid(6).hue(0.01).opacity(0.99))"
FILTER = """/*{"INPUTS": [{"NAME": "inputImage", "TYPE": "image"}]}*/
void main() { gl_FragColor = IMG_NORM_PIXEL(inputImage, isf_FragNormCoord * 0.99).gbra; }
"""
EDITED = """
void mainImage(out vec4 color, vec2 place) {{
    float wave = sin({salt} * place.x + iTime) * cos(0.01 * place.y - iTime);
    color = vec4({plain}. / 255., float(iFrame % 256) / 255., 0.5 + 0.5 * wave, 1);
}}
"""


def staged(folder: str, name: str, text: str, *effects: str):
    (path := Path(folder, name)).write_text(text)
    library = DiskLibrary(Catalog(()))
    return Stage(Plan(compose(ShowRequest([str(path), *effects]), library), SIZE), library).advance


def bare(*bodies: str, dtype: str = "f1"):
    """Each pass reads the one before."""
    out, frame = np.empty((*SIZE[::-1], 4), "u1"), [0]
    with opengl() as gl:
        programs = [gl.program(CORNERS, cases.PREAMBLE.replace("BODY", body)) for body in bodies]
        triangles = [gl.vertex_array(program, []) for program in programs]
        targets = [gl.framebuffer(gl.texture(SIZE, 4, dtype=dtype)) for _ in range(2)]

    def draw():
        with opengl():
            frame[0] += 1
            for program, triangle in zip(programs, triangles, strict=True):
                if "t" in list(program):
                    program["t"] = frame[0] / 60
                targets.reverse()
                targets[1].color_attachments[0].use()
                targets[0].use()
                triangle.render(vertices=3)
            targets[0].read_into(out, components=4)

    return draw


def as_file(body: str) -> str:
    return cases.PREAMBLE.replace("BODY", body).replace(
        "uniform float t;", "uniform float u_time;\n#define t u_time\n"
    )


def compared(**draws) -> dict:
    ms = in_turn(**draws)
    return ms | {f"{name}_times": ms[name] / ms["bare"] for name in ms if name != "bare"}


def measure():
    os.environ.update(LP_NUM_THREADS=str(compute.cores()), LP_NATIVE_VECTOR_WIDTH="256")
    compute.use("gl")
    with tempfile.TemporaryDirectory() as folder:
        for function, body in cases.GLSL.items():
            python = SKETCH.format(f"canvas.shade(cases.{function.__name__})")
            yield (
                f"{function.__name__}, ms",
                compared(
                    glsl=staged(folder, "case.frag", as_file(body)),
                    python=staged(folder, "case.py", python),
                    bare=bare(body),
                ),
            )
        python = staged(folder, "case.py", SKETCH.format(CHAIN))
        yield (
            "a feedback chain, in 16 bits, ms",
            compared(python=python, bare=bare(cases.CHAIN, dtype="f2")),
        )
        Path(folder, "filter.fs").write_text(FILTER)
        first, filters = cases.GLSL[cases.waves], [str(Path(folder, "filter.fs"))] * 3
        turned = "c = texture(last, gl_FragCoord.xy / vec2(1920, 1080) * .99).gbr;"
        yield (
            "a shader and three filters, ms",
            compared(
                glsl=staged(folder, "case.frag", as_file(first), *filters),
                bare=bare(first, *[turned] * 3),
            ),
        )
    compute.use("cpu")
    with rig.screen() as screen:

        def start(path: Path):
            return screen.start("run", path, "--size", "1280x720")

        yield "GLSL edit", reload.edits(screen, reload.small(EDITED, False), start, 8, "bench.frag")
