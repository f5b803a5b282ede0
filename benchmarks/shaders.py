"""Users' shaders and a feedback chain at 1080p, beside the same GLSL on Mesa's llvmpipe.

llvmpipe's time ends when it has drawn, and leaves out the copy that would get its frame to us.
"""

import os
import statistics
import time

import numpy as np

import sketchbook as sb
from benchmarks import shader_cases as cases
from sketchbook import compute

SIZE, ROUNDS, TIME = (1920, 1080), 5, 1.5
CORNERS = "#version 330\nvoid main() { gl_Position = vec4(gl_VertexID/2*4 - 1, gl_VertexID%2*4 - 1, 0, 1); }"


def in_turn(**draws) -> dict[str, float]:
    def median_ms(draw) -> float:
        times = []
        for _ in range(7):
            began = time.perf_counter()
            draw()
            times.append(time.perf_counter() - began)
        return 1000 * statistics.median(times)

    rounds = [{name: median_ms(draw) for name, draw in draws.items()} for _ in range(ROUNDS)]
    return {name: min(each[name] for each in rounds) for name in draws}


def on_llvmpipe(gl, body: str, dtype: str = "f1"):
    program = gl.program(CORNERS, cases.PREAMBLE.replace("BODY", body))
    if "t" in list(program):
        program["t"] = TIME
    start = np.random.default_rng(0).random((*SIZE[::-1], 4))
    start = (start * 255).astype("u1") if dtype == "f1" else start.astype("f2")
    targets = [gl.framebuffer(gl.texture(SIZE, 4, start, dtype=dtype)) for _ in range(2)]
    triangle = gl.vertex_array(program, [])

    def draw():
        targets.reverse()
        targets[1].color_attachments[0].use()
        targets[0].use()
        triangle.render(vertices=3)
        gl.finish()

    return draw, lambda: np.frombuffer(targets[0].read(), "u1").reshape(*SIZE[::-1], 3)


def measure():
    os.environ.update(LP_NUM_THREADS=str(compute.cores()), LP_NATIVE_VECTOR_WIDTH="256")
    import moderngl

    gl, canvas = moderngl.create_context(standalone=True, backend="egl"), sb.Canvas(SIZE)
    for function, body in cases.GLSL.items():

        def ours(function=function):
            canvas.begin(TIME, 1 / 60, 0)
            canvas.shade(function)

        theirs, picture = on_llvmpipe(gl, body)
        ms = in_turn(ours=ours, llvmpipe=theirs)
        mine = canvas.compositor.pixels.view("u1").reshape(*SIZE[::-1], 4)[..., 2::-1]
        apart = float(np.abs(mine.astype(int) - picture()).mean())
        yield (
            f"{function.__name__}, ms",
            ms | {"times": ms["llvmpipe"] / ms["ours"], "levels_apart": apart},
        )

    def chain():
        canvas.begin(TIME, 1 / 60, 0)
        canvas.image(canvas.previous.zoom(1.02).rotate(0.01).kaleid(6).hue(0.01).opacity(0.99))

    eight, sixteen = (on_llvmpipe(gl, cases.CHAIN, dtype)[0] for dtype in ("f1", "f2"))
    ms = in_turn(ours=chain, llvmpipe=eight, with_16_bits=sixteen)
    yield (
        "a feedback chain of five, ms",
        ms | {"times": min(ms["llvmpipe"], ms["with_16_bits"]) / ms["ours"]},
    )
