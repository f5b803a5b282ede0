"""Writes a traced shader out as GLSL, for one pixel."""

import math
from typing import Any

import numpy as np

from sketchbook.compute.gl.dual import FINE, PACKED, PLANE
from sketchbook.compute.shading import ir
from sketchbook.compute.shading.python import function_of

ROW = 2048
"""An array that is no picture is laid out in rows of this length."""
_TYPES = {
    ir.BOOL: "bool", ir.INT: "int", ir.I32: "int", ir.U32: "uint", ir.F32: "float", ir.F64: "double",
}  # fmt: skip
_FORMS = {
    "add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}", "div": "{0} / {1}", "neg": "-{0}",
    "and": "{0} & {1}", "or": "{0} | {1}", "xor": "{0} ^ {1}", "shl": "{0} << (int({1}) & 31)",
    "shr": "{0} >> (int({1}) & 31)", "lt": "{0} < {1}", "le": "{0} <= {1}", "eq": "{0} == {1}",
    "ne": "{0} != {1}", "min": "min({0}, {1})", "max": "max({0}, {1})", "abs": "abs({0})",
    "select": "{0} ? {1} : {2}", "cast": "{0}", "least": "{0}", "floor": "floor({0})",
    "sqrt": "sqrt({0})", "trunc": "trunc({0})", "rint": "roundEven({0})",
    "floordiv": "whole(int({0}), int({1}))", "mod": "rest(int({0}), int({1}))",
}  # fmt: skip
_ON_BOOLS = {"and": "{0} && {1}", "or": "{0} || {1}", "xor": "{0} != {1}"}
_LIBRARY = {
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "exp",
    "log",
    "log2",
}
_HELPERS = """
int rest(int a, int b) {
    int size = max(abs(b), 1), r = abs(a) % size;
    r = (a < 0) != (b < 0) && r != 0 ? size - r : r;
    return b < 0 ? -r : r;
}
int whole(int a, int b) { return b == 0 ? 0 : (a - rest(a, b)) / b; }
ivec2 unfolded(int index, int cols) {
    int row = int(float(index) * (1.0 / float(cols))), col = index - row * cols;
    int slip = int(col >= cols) - int(col < 0);
    return ivec2(col - slip * cols, row + slip);
}
uint packed_at(sampler2D from, ivec2 place) {
    uvec4 c = uvec4(ivec4(texelFetch(from, place, 0) * 255.0 + 0.5));
    return c.a << 24 | c.r << 16 | c.g << 8 | c.b;
}
uint fine_at(sampler2D from, ivec2 place, bool second) {
    uvec4 c = uvec4(ivec4(texelFetch(from, ivec2(place.x >> 1, place.y), 0) * 65535.0 + 0.5));
    return second ? c.b | c.a << 16 : c.r | c.g << 16;
}
"""


class Untranslatable(Exception):
    pass


class GlslWriter:
    """`layouts` has, by its place, that of each array that is a `DualArray` or a flat view of one."""

    def __init__(self, builder: ir.Builder, layouts: dict[int, str]) -> None:
        self._layouts, self._lines = layouts, list[str]()
        self._names: dict[Any, str] = {}
        self.shared = _shared(builder.before_row)
        """The same for all pixels. The CPU works these out, as a time needs its 64 bits."""
        fixed = _shared(builder.before_row, but=("parameter",))
        with np.errstate(all="ignore"):
            self._constants = dict(zip(fixed, function_of([*fixed], [*fixed])([]), strict=True))
        self.uniforms: dict[ir.Value, str] = {}
        self.read: dict[int, ir.ArrayArgument] = {}
        self.written: list[int] = []
        self.may_fail = any(isinstance(item, ir.Fail) for item in ir.walk(builder.body))
        self._block(builder.before_row)
        self._block(builder.body)

    @property
    def source(self) -> str:
        own = [f"{_type(key)} {name} = {_type(key)}(0);" for key, name in self._names.items()]
        given = [f"uniform {_type(value)} {name};" for value, name in self.uniforms.items()]
        given += [f"uniform {self._sampler(a)} array{a.place};" for a in self.read.values()]
        given += [f"layout(location = {n}) out vec4 out{p};" for n, p in enumerate(self.written)]
        body = ["bool failed = false;", *own, *self._lines, "if (failed) discard;"]
        text = "\n".join([*given, _HELPERS, "void main() {", *body, "}"])
        return f"#version {400 if 'double' in text else 330}\n{text}"

    def _name(self, value: Any) -> str:
        if isinstance(value, ir.Value):
            if value.op in ("x", "y"):
                return f"int(gl_FragCoord.{value.op})"
            if value in self._constants:
                return _constant(value, self._constants[value])
            if value in self.shared:
                return self.uniforms.setdefault(value, f"given{len(self.uniforms)}")
        return self._names.setdefault(value, f"v{len(self._names)}")

    def _block(self, block: ir.Block) -> None:
        name, add = self._name, self._lines.append
        for item in block.items:
            match item:
                case ir.When(mask, inner):
                    add(f"if ({name(mask)}) {{" if mask else "{")
                    self._block(inner)
                    add("}")
                case ir.Loop(inner):
                    add("{ bool goes_on = true; while (true) {")
                    self._block(inner)
                    # Mesa's software renderer leaves an endless loop by itself, before we would.
                    is_watched = any(isinstance(each, ir.Fail) for each in ir.walk(inner))
                    add("} failed = failed || goes_on; }" if is_watched else "} }")
                case ir.Leave(mask):
                    add(f"goes_on = {name(mask)} && !failed; if (!goes_on) break;")
                case ir.Fail(mask, _):
                    add(f"failed = failed || {name(mask)};")
                case ir.Keep(variable, value, mask):
                    own, new = name(variable), f"{_type(variable)}({name(value)})"
                    add(f"{own} = {name(mask)} ? {new} : {own};" if mask else f"{own} = {new};")
                case ir.Store():
                    add(self._store(item))
                case _ if item not in self.shared and not item.op.startswith("run of"):
                    add(f"{name(item)} = {_type(item)}({self._expression(item)});")

    def _store(self, store: ir.Store) -> str:
        place, words = store.array.place, [self._name(value) for value in store.values]
        layout = self._layouts.get(place)
        if not (
            layout and store.row and store.row.op == "y" and len(words) == 1 + (layout == FINE)
        ):
            raise Untranslatable("it writes to something that is no picture")
        if place not in self.written:
            self.written.append(place)
        if layout == PLANE:
            return f"out{place} = vec4({words[0]});"
        if layout == PACKED:
            parts = f"ivec4({words[0]}) >> ivec4(0, 8, 16, 24) & 255"
        else:
            parts = "ivec4({0}, {0}, {1}, {1}) >> ivec4(0, 16, 0, 16) & 65535".format(*words)
        return f"out{place} = vec4({parts}) * (1.0 / {255 if layout == PACKED else 65535}.0);"

    def _expression(self, value: ir.Value) -> str:
        op, detail = value.op, value.detail
        if op == "part":
            return self._part(value.args[0], detail)
        args = [self._name(arg) for arg in value.args]
        given = value.args[0].type if args else ""
        if op == "read":
            return self._name(detail)
        if op == "load":
            sizes = [self._name(size) for size in detail.shape]
            held = [f"clamp({i}, 0, {n} - 1)" for i, n in zip(args, sizes, strict=True)]
            return self._load(detail, held, sizes)
        if op == "bits":
            to_float = f"{_type(value.args[0])}BitsToFloat"
            if ir.F64 in (given, value.type):
                raise Untranslatable("it needs the bits of a double")
            return f"{'floatBitsToInt' if given == ir.F32 else to_float}({args[0]})"
        if op == "cast" and given == ir.F32 and value.type == ir.U32:
            return f"max({args[0]}, 0.0)"
        if op == "library" and detail in _LIBRARY and given == ir.F32:
            return f"{detail}({args[0]})"
        if given == ir.BOOL and op in _ON_BOOLS:
            return _ON_BOOLS[op].format(*args)
        if op not in _FORMS:
            raise Untranslatable(f"GLSL has no {detail or op}")
        return _FORMS[op].format(*args)

    def _part(self, run: ir.Value, number: int) -> str:
        array, (index, further) = run.detail, map(self._name, run.args)
        if array.place not in self._layouts:
            return self._plain(array, f"{index} + {further} + {number}")
        place = f"unfolded({index} + {further}, {self._words_across(array)}) + ivec2({number}, 0)"
        return self._dual(array, place, "true" if number % 2 else "false")

    def _load(self, array: ir.ArrayArgument, indices: list[str], sizes: list[str]) -> str:
        if array.place not in self._layouts:
            index = indices[0]
            for inner, size in zip(indices[1:], sizes[1:], strict=True):
                index = f"({index}) * {size} + {inner}"
            return self._plain(array, index)
        flat = f"unfolded({indices[0]}, {self._words_across(array)})"
        place = f"ivec2({indices[1]}, {indices[0]})" if indices[1:] else flat
        return self._dual(array, place, f"({indices[-1]} & 1) == 1")

    def _words_across(self, array: ir.ArrayArgument) -> str:
        return f"textureSize(array{array.place}, 0).x * {1 + (self._layouts[array.place] == FINE)}"

    def _dual(self, array: ir.ArrayArgument, place: str, is_odd: str) -> str:
        self.read[array.place], name = array, f"array{array.place}"
        return {
            PACKED: f"packed_at({name}, {place})",
            FINE: f"fine_at({name}, {place}, {is_odd})",
            PLANE: f"texelFetch({name}, {place}, 0).r",
        }[self._layouts[array.place]]

    def _plain(self, array: ir.ArrayArgument, index: str) -> str:
        self.read[array.place] = array
        place = f"ivec2(({index}) & {ROW - 1}, ({index}) >> {ROW.bit_length() - 1})"
        return f"texelFetch(array{array.place}, {place}, 0).r"

    def _sampler(self, array: ir.ArrayArgument) -> str:
        is_float = array.place in self._layouts or array.dtype.startswith("f")
        return "sampler2D" if is_float else "isampler2D"


def _shared(before_row: ir.Block, but: tuple[str, ...] = ()) -> dict[ir.Value, None]:
    found: dict[ir.Value, None] = {}
    for value in before_row.items:
        is_local = value.op in but or isinstance(value.detail, ir.ArrayArgument)
        if not is_local and all(a in found for a in value.args):
            found[value] = None
    return found


def _type(thing: ir.Value | ir.Variable) -> str:
    if thing.type not in _TYPES:
        raise Untranslatable("it needs whole numbers of 64 bits")
    return _TYPES[thing.type]


def _constant(value: ir.Value, number: Any) -> str:
    if value.type == ir.BOOL:
        return "true" if number else "false"
    if value.type not in ir.FLOATS:
        return f"{_type(value)}({int(number) % (1 << 32)}u)"
    if not math.isfinite(number):
        return f"{_type(value)}(uintBitsToFloat({np.float32(number).view(np.uint32)}u))"
    return f"({float(number)!r}{'lf' * (value.type == ir.F64)})"
