"""Runs a shader's passes, and holds all that it has on the GPU but its buffers."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sketchbook import compute
from sketchbook.compute.gl.dual import PACKED, DualArray
from sketchbook.discovery.glsl.buffers import Buffers, check_room, size_of
from sketchbook.discovery.glsl.programs import PassProgram
from sketchbook.discovery.glsl.shader import BUFFER, Channel, Line, Pass, Shader

_COPY = "void main() { gl_FragColor = texture(from, sb_place); }"
_STRAIGHTEN = """void main() {
    vec4 light = texture(from, sb_place);
    gl_FragColor = vec4(light.rgb / max(light.a, 1e-6), light.a);
}"""


class Packed(NamedTuple):
    """A picture as a canvas holds it."""

    pixels: Any
    has_alpha: bool


class Bytes(NamedTuple):
    """Rows of straight RGBA, from the top. They are sent again only if `version` changes, or is None."""

    rgba: np.ndarray
    version: object = None


class Renderer:
    """Every method needs the context."""

    def __init__(self, gl: Any, shader: Shader) -> None:
        self._shader, self._passes = shader, list(shader.passes)
        if target := self._passes[-1].target:
            self._passes.append(_own_pass(_COPY, "", Channel(BUFFER, target)))
        self._programs = [PassProgram(gl, each, shader.is_opaque) for each in self._passes]
        self._mixing: PassProgram | None = None
        self._straightening: PassProgram | None = None
        self._inputs: dict[Any, DualArray] = {}
        self._uploads: dict[Any, tuple[Any, object]] = {}
        self._straight = Buffers()
        self._blank = gl.texture((1, 1), 4, bytes(4))

    def reads(self) -> set[Channel]:
        """Those that the compiler has not found unused."""
        pairs = zip(self._passes, self._programs, strict=True)
        return {c for each, p in pairs for name, c in each.channels.items() if name in p.uniforms}

    def texture(self, gl: Any, key: Any, picture: Packed | Bytes | None) -> Any:
        if picture is None:
            return self._blank
        if isinstance(picture, Bytes):
            return self._uploaded(gl, key, picture)
        pixels = picture.pixels
        if not isinstance(pixels, DualArray):
            values = compute.to_numpy(pixels)
            pixels = self._inputs.setdefault((key, values.shape), DualArray(values, PACKED))
            pixels.replace(values)
        texture = pixels.texture(gl)
        return self._straightened(gl, key, texture) if picture.has_alpha else texture

    def draw(
        self, gl: Any, buffers: Buffers, textures: dict[Channel, Any], values: dict[str, Any],
        onto: DualArray, below: Any = None,
    ) -> None:  # fmt: skip
        """With `below`, only the share `sb_mix` of the result is laid over that."""
        sizes = [size_of(each, onto.texels, values) for each in self._passes]
        # Before any is made, as the first few could take all the memory.
        wanted = {p.target: (size, p.dtype) for p, size in zip(self._passes, sizes, strict=True)}
        check_room(gl, [*wanted.values()])
        lasting = {each.target for each in self._passes if each.is_persistent}
        for each, size in zip(self._passes, sizes, strict=True):
            if each.is_persistent:
                buffers.prepare(gl, each, size)
        readable, programs = set(lasting), list(self._programs)
        if below:
            self._mixing = self._mixing or PassProgram(
                gl, self._passes[-1], self._shader.is_opaque, True
            )
            programs[-1] = self._mixing
        for each, program, size in zip(self._passes, programs, sizes, strict=True):
            if each.target:
                buffers.prepare(gl, each, size)
            used = {name: c for name, c in each.channels.items() if name in program.uniforms}
            found = {
                name: buffers.texture(c.name)
                if c.kind == BUFFER and c.name in readable
                else textures.get(c, self._blank)
                for name, c in used.items()
            }
            if each.target:
                is_also_read = buffers.texture(each.target) in found.values()
                frame = buffers.next_frame(gl, each.target, is_also_read)
                readable.add(each.target)
            else:
                frame, size = onto.target(gl), onto.texels
            for name, texture in found.items():
                _set_sampling(gl, texture, used[name])
            frame.use()
            if each.vertex_lines:  # It may not cover the frame.
                frame.clear(alpha=0.0 if each.target else values["sb_least_alpha"])
            _run(program, found | {"sb_below": below or self._blank}, values | _sizes(size, found))
        gl.finish()  # Otherwise an endless loop would be blamed on the next layer.
        onto.drawn(frame)
        buffers.frames_kept += bool(lasting)

    def _uploaded(self, gl: Any, key: Any, picture: Bytes) -> Any:
        texture, version = self._uploads.get(key, (None, None))
        if texture is None or texture.size != picture.rgba.shape[1::-1]:
            texture, version = gl.texture(picture.rgba.shape[1::-1], 4), None
        if version is None or version != picture.version:
            texture.write(np.ascontiguousarray(picture.rgba))
            if picture.version is not None:
                texture.build_mipmaps()
                texture.extra = "has mipmaps"
        self._uploads[key] = texture, picture.version
        return texture

    def _straightened(self, gl: Any, key: Any, texture: Any) -> Any:
        own = _own_pass(_STRAIGHTEN, repr(key), Channel(""))
        self._straightening = self._straightening or PassProgram(gl, own)
        self._straight.prepare(gl, own, texture.size)
        self._straight.next_frame(gl, own.target, False).use()
        texture.filter = gl.NEAREST, gl.NEAREST
        _run(self._straightening, {"from": texture}, {})
        return self._straight.texture(own.target)


def _own_pass(code: str, target: str, source: Channel) -> Pass:
    return Pass([Line(Path(), 1, code)], {"from": source}, "uniform sampler2D from;", target=target)


def _set_sampling(gl: Any, texture: Any, channel: Channel) -> None:
    smaller = gl.LINEAR_MIPMAP_LINEAR if texture.extra else gl.LINEAR
    texture.filter = (smaller, gl.LINEAR) if channel.is_smooth else (gl.NEAREST, gl.NEAREST)
    texture.repeat_x = texture.repeat_y = channel.repeats


def _sizes(size: tuple[int, int], textures: dict[str, Any]) -> dict[str, Any]:
    own = {f"{name}Resolution": (*texture.size, 1) for name, texture in textures.items()}
    channels = [own.get(f"iChannel{number}Resolution", (0, 0, 0)) for number in range(4)]
    names = "sb_size", "RENDERSIZE", "iResolution", "u_resolution"
    return own | {"iChannelResolution": channels} | dict.fromkeys(names, (*size, 1))


def _run(program: PassProgram, textures: dict[str, Any], values: dict[str, Any]) -> None:
    for unit, texture in enumerate(textures.values()):
        texture.use(unit)
    program.set(values | {name: unit for unit, name in enumerate(textures)})
    program.draw()
