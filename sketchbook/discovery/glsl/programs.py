"""Turns a pass into an OpenGL 3.3 program, and a compiler's complaint into the user's own line.

Every texture has its top row first, as our pictures do. So the user's code sees positions and reads
textures through functions that turn them over, and no frame needs a pass to be flipped.
"""

import re
from typing import Any

import moderngl

from sketchbook.discovery.glsl.header import COMMENT
from sketchbook.discovery.glsl.shader import Line, Pass
from sketchbook.discovery.loader import SketchError

_BOTH_STAGES = """#version 330
#extension GL_ARB_gpu_shader5 : enable
#extension GL_ARB_shading_language_packing : enable
uniform vec2 sb_size;
vec2 sb_over(vec2 p) { return vec2(p.x, 1.0 - p.y); }
vec4 sb_texture(sampler2D s, vec2 p) { return texture(s, sb_over(p)); }
vec4 sb_textureLod(sampler2D s, vec2 p, float level) { return textureLod(s, sb_over(p), level); }
vec4 sb_textureGrad(sampler2D s, vec2 p, vec2 x, vec2 y) { return textureGrad(s, sb_over(p), x, y); }
vec4 sb_textureProj(sampler2D s, vec3 p) { return sb_texture(s, p.xy / p.z); }
vec4 sb_textureProj(sampler2D s, vec4 p) { return sb_texture(s, p.xy / p.w); }
vec4 sb_textureOffset(sampler2D s, vec2 p, ivec2 by) {
    return sb_texture(s, p + vec2(by) / vec2(textureSize(s, 0)));
}
vec4 sb_texelFetch(sampler2D s, ivec2 p, int level) {
    return texelFetch(s, ivec2(p.x, textureSize(s, level).y - 1 - p.y), level);
}
#define sb_texelFetchOffset(s, p, level, by) sb_texelFetch(s, (p) + (by), level)
#define HW_PERFORMANCE 1
"""
_VERTEX = """
#define varying out
out vec2 sb_place;
void sb_cover() {
    gl_Position = vec4(gl_VertexID / 2 * 2 - 1, gl_VertexID % 2 * 2 - 1, 0, 1);
    sb_place = gl_Position.xy * 0.5 + 0.5;
}
"""
_FRAGMENT = """
#define varying in
#define sb_FragCoord vec4(gl_FragCoord.x, sb_size.y - gl_FragCoord.y, gl_FragCoord.zw)
#define sb_dFdy(value) (-dFdy(value))
in vec2 sb_place;
out vec4 sb_result;
vec4 sb_color = vec4(0.0);
vec4 sb_texture(sampler2D s, vec2 p, float bias) { return texture(s, sb_over(p), bias); }
"""
_TO_THE_CANVAS = """
    vec4 color = clamp(sb_color, 0.0, 1.0);
    color.a = {alpha};
    color.rgb *= color.a;
    {mixing}
    sb_result = vec4(color.bgr, max(color.a, sb_least_alpha));
"""
_MIXING = """
    vec4 below = texelFetch(sb_below, ivec2(gl_FragCoord.xy), 0);
    color = mix(vec4(below.rgb * below.a, below.a), color, sb_mix);
"""
_REWRITES = (
    (r"\b(texture|texelFetch)(?:2D)?((?:Lod|Grad|Proj|Offset)?)(?:EXT)?(?=\s*\()", r"sb_\1\2"),
    (r"\bdFdy\b", "sb_dFdy"),
    (r"\bgl_FragCoord\b", "sb_FragCoord"),
    (r"\bgl_Frag(Color\b|Data\s*\[\s*0\s*\])", "sb_color"),
    (r"\bmain(?=\s*\()", "user_main"),
    (r"(?m)^[ \t]*#[ \t]*(version|extension)\b.*", ""),
    (r"(\bmainImage\s*\(\s*)out\b", r"\1inout"),
)
_OWN_OUTPUT = re.compile(
    r"(?:layout[ \t]*\(.*?\)[ \t]*)?\bout[ \t]+(?:\w+p[ \t]+)?vec4[ \t]+(\w+)[ \t]*;"
)
_OWN_PLACE = re.compile(
    r"\b(?:varying|in)[ \t]+(?:\w+p[ \t]+)?vec2[ \t]+(v_texcoord|vTexCoord|vUv)[ \t]*;"
)
_NEWER_WORDS = re.compile(
    r"\b(filter|smooth|flat|active|common|partition|sample|patch|centroid)\b"
    r"(?=[ \t]*[-+*/=;,.)<>?\[])"
)
_NEWER_FUNCTIONS = re.compile(
    r"\b(?:float|[ib]?vec\d|mat\d)\s+(round|trunc|sinh|cosh|tanh|inverse|transpose|determinant|modf"
    r"|sign|noise[1-4])\s*\([^()]*\)\s*\{"
)
_COMPLAINT = re.compile(r"\b\d+[:(](\d+)\)?(?:\(\d+\))?\s*:\s*(.*)")


class PassProgram:
    def __init__(self, gl: Any, of: Pass, is_opaque: bool = False, mixes: bool = False) -> None:
        """One without a target gives pixels as a canvas holds them. It `mixes` with `sb_below`."""
        result = "sb_result = sb_color;"
        if not of.target:
            alpha = "1.0" if is_opaque else "color.a"
            result = _TO_THE_CANVAS.format(alpha=alpha, mixing=_MIXING if mixes else "")
        given = "uniform sampler2D sb_below; uniform float sb_mix, sb_least_alpha;"
        fragment = _Stage(_FRAGMENT + given, of.declarations, of.lines, f"{of.entry}{result}")
        entry = "user_main();" if of.vertex_lines else "sb_cover();"
        turned = f"{entry} gl_Position.y = -gl_Position.y;"
        vertex = _Stage(_VERTEX, of.declarations, of.vertex_lines, turned)
        try:
            self._program = gl.program(vertex.text, fragment.text)
        except moderngl.Error as error:
            stage = vertex if "vertex_shader" in str(error) and of.vertex_lines else fragment
            raise stage.explain(str(error)) from None
        self._square = gl.vertex_array(self._program, [])
        self.uniforms = {
            name: self._program[name]
            for name in self._program
            if isinstance(self._program[name], moderngl.Uniform)
        }
        self.uniforms |= {n.removeprefix("user_"): u for n, u in self.uniforms.items()}

    def set(self, values: dict[str, Any]) -> None:
        for name in self.uniforms.keys() & values.keys():
            uniform, value = self.uniforms[name], values[name]
            if uniform.array_length > 1:
                value = value[: uniform.array_length]
            elif isinstance(value, list):
                value = value[0]
            if isinstance(value, tuple):  # `u_resolution` and `u_mouse` come in several lengths.
                value = (*value, 0, 0)[: uniform.dimension]
            uniform.value = int(value) if uniform.fmt == "1i" else value

    def draw(self) -> None:
        self._square.render(moderngl.TRIANGLE_STRIP, vertices=4)


class _Stage:
    def __init__(self, start: str, declarations: str, lines: list[Line], main: str) -> None:
        code = COMMENT.sub(_line_breaks, "\n".join(line.text for line in lines))
        for declaration, ours in ((_OWN_OUTPUT, "sb_color"), (_OWN_PLACE, "sb_place")):
            if start.startswith(_FRAGMENT) and (found := declaration.search(code)):
                declarations += f"\n#define {found[1]} {ours}"
                code = code.replace(found[0], "", 1)
        for pattern, replacement in _REWRITES:
            code = re.sub(pattern, replacement, code)
        for name in {*_NEWER_FUNCTIONS.findall(code)}:
            code = re.sub(rf"\b{name}(?=\s*\()", f"user_{name}", code)
        declarations, code = (_NEWER_WORDS.sub(r"user_\1", text) for text in (declarations, code))
        before = f"{_BOTH_STAGES}{start}\n{declarations}\n"
        self._lines, self._first = lines, before.count("\n") + 1
        text = f"{before}{code}\nvoid main() {{ {main} }}\n"
        self.text = text.encode("ascii", "replace").decode()

    def explain(self, log: str) -> SketchError:
        errors = [line for line in log.splitlines() if "error" in line.lower()]
        found = next(filter(None, map(_COMPLAINT.search, errors)), None)
        cause = found[2] if found else errors[-1] if errors else log.strip()
        place = int(found[1]) - self._first if found else 0
        line = self._lines[min(max(place, 0), len(self._lines) - 1)]
        cause = re.sub(r"\b(sb|user)_|^(preprocessor )?error\b[ \w]*:\s*", "", cause)
        return SketchError(f"{line.path}:{line.number}: {cause[:400]}")


def _line_breaks(comment: re.Match[str]) -> str:
    return " " + "\n" * comment[0].count("\n")
