"""`--device gl`: shaders that paint a whole picture run on OpenGL, and all else on the CPU."""

import logging
from contextlib import nullcontext
from typing import Any

import moderngl
import numpy as np

from sketchbook.compute.cpu import Cpu
from sketchbook.compute.device import Box
from sketchbook.compute.gl.context import opengl
from sketchbook.compute.gl.dual import DUAL, DualArray
from sketchbook.compute.gl.specialise import specialised
from sketchbook.compute.gl.writer import ROW, GlslWriter, Untranslatable
from sketchbook.compute.shading import ir
from sketchbook.compute.shading.program import CELL, Traced
from sketchbook.compute.shading.python import function_of

log = logging.getLogger(__name__)
_VERTICES = """#version 330
void main() { gl_Position = vec4(gl_VertexID / 2 * 4 - 1, gl_VertexID % 2 * 4 - 1, 0, 1); }
"""
MOST_PROGRAMS = 96
MOST_LOOPS = 16
"""That are left after unrolling. Mesa's compiler took over nine minutes on a shader with 36."""


class Gl(Cpu):
    name = "gl"

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._programs: dict[str, Any] = {}
        """By source, as every load of a sketch is traced anew."""
        self.passes = 0
        """How many have run on OpenGL."""

    def shade(self, traced: Traced, values: list[Any], box: Box) -> int:
        layouts = {n: _whole(v).layout for n, v in enumerate(values) if isinstance(v, DUAL)}
        key = f"gl {layouts}"
        if traced.leading == CELL and layouts:
            with opengl() as gl:
                if key not in traced.compiled:
                    traced.compiled[key] = self._translated(gl, traced, layouts)
                if traced.compiled[key] and traced.compiled[key].run(gl, values, box):
                    self.passes += 1
                    return 0
        return super().shade(traced, values, box)

    def _translated(self, gl: Any, traced: Traced, layouts: dict[int, str]) -> "_Pass | None":
        try:
            builder = specialised(traced)
            if sum(isinstance(item, ir.Loop) for item in ir.walk(builder.body)) > MOST_LOOPS:
                raise Untranslatable(f"it has over {MOST_LOOPS} loops")
            writer = GlslWriter(builder, layouts)
            source = writer.source
            program = self._programs.pop(source, None) or gl.program(_VERTICES, source)
        except (Untranslatable, moderngl.Error) as error:
            log.debug("A shader runs on the CPU: %s", error)
            return None
        self._programs[source] = program
        if len(self._programs) > MOST_PROGRAMS:
            del self._programs[next(iter(self._programs))]
        return _Pass(gl, writer, program) if writer.written else None


class _Pass:
    def __init__(self, gl: Any, writer: GlslWriter, program: Any) -> None:
        self._program, self._triangle = program, gl.vertex_array(program, [])
        self._read = [place for place in writer.read if program.get(f"array{place}", None)]
        self._written = writer.written
        used = {v: found for v, n in writer.uniforms.items() if (found := program.get(n, None))}
        self._uniforms, self._work_out = list(used.values()), function_of([*writer.shared], [*used])
        self._query = gl.query(samples=True) if writer.may_fail else None
        self._textures: dict[int, Any] = {}

    def run(self, gl: Any, values: list[Any], box: Box) -> bool:
        """Whether it could. After a failure, the CPU finds out which."""
        outputs: list[DualArray] = [values[place] for place in self._written]
        largest = gl.info["GL_MAX_TEXTURE_SIZE"]
        if any((0, each.texels[1], 0, each.texels[0]) != box for each in outputs):
            return False
        if max(box) > largest or any(values[place].size > ROW * largest for place in self._read):
            return False
        with np.errstate(all="ignore"):
            for uniform, value in zip(self._uniforms, self._work_out(values), strict=True):
                uniform.value = value.item() if isinstance(value, np.generic) else value
        textures = [self._texture(gl, place, values[place]) for place in self._read]
        read = [_whole(values[place]) for place in self._read]
        targets = [each.target(gl, any(each is other for other in read)) for each in outputs]
        for unit, (place, texture) in enumerate(zip(self._read, textures, strict=True)):
            texture.use(unit)
            self._program[f"array{place}"].value = unit
        several = [target.color_attachments[0] for target in targets]
        (gl.framebuffer(several) if targets[1:] else targets[0]).use()
        with self._query or nullcontext():
            self._triangle.render(vertices=3)
        if self._query and self._query.samples < box[1] * box[3]:
            return False
        for each, target in zip(outputs, targets, strict=True):
            each.drawn(target)
        return True

    def _texture(self, gl: Any, place: int, array: Any) -> Any:
        if isinstance(array, DUAL):
            return _whole(array).texture(gl)
        kind = "f4" if array.dtype.kind == "f" else "i4"
        flat = array.reshape(-1)
        flat = flat.view(kind) if array.itemsize == 4 else flat.astype(kind)
        rows, left_over = divmod(flat.size, ROW)
        if place not in self._textures or self._textures[place].height != rows + 1:
            self._textures[place] = gl.texture((ROW, rows + 1), 1, dtype=kind)
            self._textures[place].filter = gl.NEAREST, gl.NEAREST
        if rows:
            self._textures[place].write(flat[: rows * ROW], (0, 0, ROW, rows))
        if left_over:
            self._textures[place].write(flat[rows * ROW :], (0, rows, left_over, 1))
        return self._textures[place]


def _whole(array: Any) -> Any:
    return getattr(array, "owner", array)
