"""Writes a traced shader out as a plain kernel for one pixel, which numba compiles for a GPU."""

import math
from typing import Any

import numpy as np

from sketchbook.compute.device import Precise
from sketchbook.compute.maths import floor, where
from sketchbook.compute.shading import ir
from sketchbook.compute.shading.program import CELL, ITEM, PLACE, Traced
from sketchbook.compute.translate import unchecked

_CONVERT = {
    ir.BOOL: "bool", ir.INT: "i32", ir.I32: "i32", ir.U32: "u32", ir.LONG: "i64", ir.F32: "f32",
    ir.F64: "f64",
}  # fmt: skip
_FORMS = {
    "add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}", "div": "{0} / {1}", "neg": "-{0}",
    "and": "{0} & {1}", "or": "{0} | {1}", "xor": "{0} ^ {1}", "shl": "{0} << {1}",
    "shr": "{0} >> {1}", "lt": "{0} < {1}", "le": "{0} <= {1}", "eq": "{0} == {1}",
    "ne": "{0} != {1}", "min": "min({0}, {1})", "max": "max({0}, {1})", "abs": "abs({0})",
    "select": "where({0}, {1}, {2})", "cast": "{0}", "least": "{0}", "floor": "floor({0})",
    "first": "{0}", "alike": "False", "sqrt": "math.sqrt(where({0} >= 0, {0}, math.nan))",
    "trunc": "where({0} < 0, -floor(-{0}), floor({0}))",
    "rint": "floor({0} + 0.5) - where(({0} + 0.5) % 2 == 1, 1, 0)",
    "floordiv": "{0} // where({1} == 0, 1, {1}) * ({1} != 0)", "mod": "{0} % where({1} == 0, 1, {1})",
}  # fmt: skip
_NAMES = {
    "math": math, "floor": floor, "where": where, "i32": np.int32, "u32": np.uint32,
    "i64": np.int64, "f32": np.float32, "f64": np.float64,
}  # fmt: skip
_LEADING = {CELL: "y, x", ITEM: "x", PLACE: "x, y, t"}


def kernel_of(traced: Traced) -> Any:
    """It takes the leading arguments, an array for a failure's code, and `arguments_of`."""
    if "python" not in traced.compiled:
        writer = _PythonWriter()
        writer.block(traced.builder.before_row, 1)
        writer.block(traced.builder.body, 1)
        starts = [f"    {name} = {_CONVERT[v.type]}(0)" for v, name in writer.variables.items()]
        result = f"    return {', '.join(map(writer.name, traced.results))}"
        head = f"def shader({_LEADING[traced.leading]}, failure, given):"
        giving_up = "return " + ", ".join(["f32(0)"] * len(traced.results))
        source = "\n".join([head, *starts, *writer.lines, result]).replace("GIVE UP", giving_up)
        namespace: dict[str, Any] = {**_NAMES, "__source__": source, "__name__": __name__}
        exec(compile(source, "<shader>", "exec"), namespace)
        traced.compiled["python"] = unchecked(namespace["shader"])
    return traced.compiled["python"]


def arguments_of(traced: Traced, values: list[Any]) -> tuple[Any, ...]:
    kinds: dict[str, Any] = {ir.F64: Precise, ir.F32: float, ir.BOOL: bool, "array": lambda a: a}
    pairs = zip(traced.builder.parameters, values, strict=True)
    return tuple([kinds.get(type, int)(value) for type, value in pairs])


class _PythonWriter:
    """Names each value as it is first met."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.variables: dict[ir.Variable, str] = {}
        self._names: dict[ir.Value, str] = {}

    def name(self, value: ir.Value) -> str:
        if value.op in ("x", "y"):
            return f"{_CONVERT[value.type]}({value.op})"
        return self._names.setdefault(value, f"v{len(self._names)}")

    def block(self, block: ir.Block, depth: int) -> None:
        indent = "    " * depth
        for item in block.items:
            match item:
                case ir.When(None, inner):
                    self.block(inner, depth)
                case ir.When() | ir.Loop():
                    mask = getattr(item, "mask", None)
                    test = f"if {self.name(mask)}" if mask else "while True"
                    self.lines += [f"{indent}{test}:", f"{indent}    pass"]
                    self.block(item.block, depth + 1)
                case _:
                    self.lines += [indent + line for line in self._statement(item)]

    def _statement(self, item: Any) -> list[str]:
        name = self.name
        match item:
            case ir.Keep(variable, value, mask):
                own, new = self._variable(variable), f"{_CONVERT[variable.type]}({name(value)})"
                return [f"{own} = where({name(mask)}, {new}, {own})" if mask else f"{own} = {new}"]
            case ir.Leave(mask):
                return [f"if not {name(mask)}: break"]
            case ir.Fail(mask, code):
                return [f"if {name(mask)}:", f"    failure[0] = {code}", "    GIVE UP"]
            case ir.Store(array, None, values):
                return [f"given[{array.place}][x, {k}] = {name(v)}" for k, v in enumerate(values)]
            case ir.Store(array, ir.Value() as row, values):
                cells = (f"[{name(row)}, {len(values)} * x + {k}]" for k in range(len(values)))
                return [
                    f"given[{array.place}]{c} = {name(v)}"
                    for c, v in zip(cells, values, strict=True)
                ]
        if item.op.startswith("run of"):
            return []
        return [f"{name(item)} = {_CONVERT[item.type]}({self._expression(item)})"]

    def _expression(self, value: ir.Value) -> str:
        args, detail = list(map(self.name, value.args)), value.detail
        match value.op:
            case "constant" if value.type == ir.F64 and math.isfinite(number := float(detail)):
                high = float(np.float32(number))  # A written number would be rounded to 32 bits.
                return f"f64({high!r}) + f64({number - high!r})"
            case "constant":
                return detail.replace("inf", "math.inf").replace("nan", "math.nan")
            case "parameter":
                return f"given[{detail}]"
            case "read":
                return self._variable(detail)
            case "load":
                sizes = map(self.name, detail.shape)
                held = (f"min(max({i}, 0), {n} - 1)" for i, n in zip(args, sizes, strict=True))
                return f"given[{detail.place}][{', '.join(held)}]"
            case "part":
                array, (index, further) = value.args[0].detail, map(self.name, value.args[0].args)
                if array.shape[1:]:
                    further = f"{further} // {self.name(array.shape[1])}"
                    return f"given[{array.place}][{further}, {index} + {detail}]"
                return f"given[{array.place}][{further} + {index} + {detail}]"
            case "bits":
                return f"{_CONVERT[value.args[0].type]}({args[0]}).view({_CONVERT[value.type]})"
            case "library":
                return f"math.{detail.replace('tgamma', 'gamma')}({', '.join(args)})"
        return _FORMS[value.op].format(*args)

    def _variable(self, variable: ir.Variable) -> str:
        return self.variables.setdefault(variable, f"kept{len(self.variables)}")


def function_of(values: list[ir.Value], results: list[ir.Value]) -> Any:
    """Plain Python that works out `values`, which read no array, from a list of the parameters."""
    writer = _PythonWriter()
    writer.block(ir.Block(values), 1)
    result = f"    return [{', '.join(map(writer.name, results))}]"
    namespace = dict(_NAMES)
    exec("\n".join(["def shared(given):", *writer.lines, result]), namespace)
    return namespace["shared"]
