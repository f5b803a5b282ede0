"""The pictures that a shader's passes draw for one another."""

import ast
import math
import operator
from functools import lru_cache
from typing import Any

from sketchbook.discovery.glsl.shader import Pass
from sketchbook.errors import SketchbookError

MOST_BYTES = 4 << 30
_FUNCTIONS: dict[Any, Any] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.Mod: operator.mod, ast.USub: operator.neg, "floor": math.floor, "ceil": math.ceil,
    "round": round, "min": min, "max": max, "abs": abs, "sqrt": math.sqrt, "pow": math.pow,
}  # fmt: skip


class Buffers:
    """They start out the same in every version of a shader, so an edit keeps what is in them."""

    def __init__(self) -> None:
        self._frames: dict[str, list[Any]] = {}
        """The one that was drawn last comes first."""
        self.frames_kept = 0
        """How many frames have left something in a buffer that lasts."""

    def __reduce__(self) -> tuple[Any, ...]:
        if self.frames_kept:  # Reading them back would stall the show once a second.
            raise TypeError("A snapshot does not hold what is on the GPU.")
        return Buffers, ()

    def texture(self, name: str) -> Any:
        return self._frames[name][0].color_attachments[0] if name in self._frames else None

    def prepare(self, gl: Any, of: Pass, size: tuple[int, int]) -> None:
        """A buffer that is new, or of another size, is clear."""
        kind, texture = of.dtype, self.texture(of.target)
        if texture is None or (texture.size, texture.dtype) != (size, kind):
            self._frames.pop(of.target, None)
            self._frames[of.target] = [self._new_frame(gl, size, kind)]

    def next_frame(self, gl: Any, name: str, is_also_read: bool) -> Any:
        frames, texture = self._frames[name], self.texture(name)
        if is_also_read:
            if len(frames) == 1:
                frames.append(self._new_frame(gl, texture.size, texture.dtype))
            frames.reverse()
        return frames[0]

    def _new_frame(self, gl: Any, size: tuple[int, int], kind: str) -> Any:
        held = [frame.color_attachments[0] for each in self._frames.values() for frame in each]
        sizes = [(size, kind), *((texture.size, texture.dtype) for texture in held)]
        check_room(gl, sizes)
        frame = gl.framebuffer(gl.texture(size, 4, dtype=kind))
        frame.clear()
        return frame


def check_room(gl: Any, sizes: list[tuple[tuple[int, int], str]]) -> None:
    """For buffers of these sizes and kinds."""
    largest, (width, height) = gl.info["GL_MAX_TEXTURE_SIZE"], max((s for s, _ in sizes), key=max)
    total = sum(4 * math.prod(size) * int(kind[1]) for size, kind in sizes)
    if max(width, height) > largest or total > MOST_BYTES:
        raise SketchbookError(
            f"A buffer's sides run up to {largest:,} pixels here, and a shader's buffers up to"
            f" {MOST_BYTES >> 30} GB. The largest would be {width:.10g}x{height:.10g}."
        )


def size_of(of: Pass, canvas: tuple[int, int], values: dict[str, Any]) -> tuple[int, int]:
    known = values | {"WIDTH": canvas[0], "HEIGHT": canvas[1]}
    try:
        width, height = (max(int(_value(_parsed(text), known)), 1) for text in of.size)
    except (SyntaxError, LookupError, ArithmeticError, TypeError, ValueError, RecursionError):
        raise SketchbookError(f"Cannot work out the size {' by '.join(of.size)[:200]}.") from None
    return width, height


@lru_cache(maxsize=256)
def _parsed(text: str) -> ast.expr:
    return ast.parse(text.replace("$", "_").strip(), mode="eval").body


def _value(node: ast.expr, known: dict[str, Any]) -> float:
    match node:
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.Name(name):
            return float(known[name.removeprefix("_")])
        case ast.BinOp(left, how, right):
            return _FUNCTIONS[type(how)](_value(left, known), _value(right, known))
        case ast.UnaryOp(how, operand):
            return _FUNCTIONS[type(how)](_value(operand, known))
        case ast.Call(ast.Name(name), args):
            return _FUNCTIONS[name](*(_value(each, known) for each in args))
    raise ValueError(node)
