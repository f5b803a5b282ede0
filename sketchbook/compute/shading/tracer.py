"""Traces expressions and calls."""

from __future__ import annotations

import ast
import builtins
import inspect
from functools import lru_cache, reduce
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute import vectors
from sketchbook.compute.shading import arrays, builtin_calls, groups
from sketchbook.compute.shading.ir import ArrayArgument, Builder, Value
from sketchbook.compute.shading.numbers import Literal, Numbers, Refusal, is_number, known
from sketchbook.compute.shading.slots import ArrayView, Conflict, PictureValue
from sketchbook.compute.shading.statements import Counted, Frame, Mask, Statements, refusal_of
from sketchbook.compute.translate import counts_from_the_end, definitions_in, source_of
from sketchbook.compute.vectors import Vec

MOST_OPERATIONS, DEEPEST_CALL = 40_000, 90
_OPERATORS: dict[type, str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
    ast.LShift: "shl", ast.RShift: "shr",
}  # fmt: skip
_COMPARISONS: dict[type, str] = {ast.Lt: "lt", ast.LtE: "le", ast.Eq: "eq", ast.NotEq: "ne"}


class Tracer(Statements):
    """Follows one kernel, and all that it calls. `place` is the last line of a user's that it met."""

    def __init__(self, place: str) -> None:
        self.numbers, self.mask, self.place = Numbers(Builder()), True, place
        self._stack: list[Frame] = []
        self._constants: dict[int, Any] = {}
        self._steps = 0

    def call(self, function: Any, *args: Any, **named: Any) -> Any:
        if (handler := builtin_calls.handler_for(function)) is not None:
            try:
                inspect.signature(handler).bind(self, *args, **named)
            except TypeError as error:
                raise Refusal(f"wrong arguments: {error}") from None
            return handler(self, *args, **named)
        if isinstance(function, FunctionType) and "takes_a_place" in vars(function):
            return builtin_calls.call_helper(self, function, args, named)
        plain = getattr(function, "py_func", function) if callable(function) else None
        if isinstance(plain, FunctionType) and not plain.__module__.startswith(("numba", "numpy")):
            if (each := vars(plain).get("often_alike")) and isinstance(args[0], Value):
                return self.inline(groups.once_if_alike, (each, args[0], args[1:]), {})
            return self.inline(plain, args, named)
        raise Refusal(builtin_calls.refusal_for(function))

    def inline(self, function: Any, args: tuple[Any, ...], named: dict[str, Any]) -> Any:
        # A function may come twice in a chain of pictures, which always ends.
        nests = function.__module__.startswith("sketchbook.") or any(
            isinstance(arg, PictureValue) for arg in args
        )
        if not nests and any(frame.function is function for frame in self._stack):
            raise Refusal(f"{function.__name__} calls itself, which a shader cannot")
        self._steps += 1
        is_long = max(self.numbers.b.cost, self._steps) > MOST_OPERATIONS
        if is_long or len(self._stack) > DEEPEST_CALL:
            raise Refusal("this shader is too long. Use a loop, or a picture's `baked()`")
        try:
            given = _signature(function).bind(*args, **named).arguments
        except TypeError as error:
            raise Refusal(f"wrong arguments: {error}") from None
        place, frame = self.place, Frame(function, given, self.mask)
        self._stack.append(frame)
        self.frame = frame
        definition = self._definition(function)
        for name, parameter in _signature(function).parameters.items():
            if name not in given:
                is_rest = parameter.kind == parameter.VAR_POSITIONAL
                given[name] = () if is_rest else self.constant(parameter.default)
        self.run(definition.body)
        self._note_definition(function)
        if frame.result and self.mask is not False:
            raise Refusal("the function can end without a return")
        result = frame.result.read() if frame.result else frame.returned
        if isinstance(result, Conflict):
            raise Refusal("every return must give the same number of values")
        self._stack.pop()
        self.mask = frame.entered
        if self._stack:
            self.frame = self._stack[-1]
            if self._is_users:  # Otherwise a wrong result is still blamed on the user's function.
                self.place = place
        return result

    def _definition(self, function: Any) -> ast.FunctionDef:
        code = function.__code__
        self._note_definition(function)
        definition = _definitions(source_of(function)).get(code.co_firstlineno)
        if definition is None or code.co_name == "<lambda>":
            raise Refusal("a shader must be a def in a file or a notebook")
        return definition

    def note_line(self, node: Any) -> None:
        if self._is_users and hasattr(node, "lineno"):
            self.place = f"{self.frame.function.__code__.co_filename}:{node.lineno}"

    def _note_definition(self, function: Any) -> None:
        if self._is_users:
            self.place = f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"

    @property
    def _is_users(self) -> bool:
        return not self.frame.function.__module__.startswith("sketchbook.")

    def constant(self, thing: Any) -> Any:
        """Something from outside the function, as the tracer holds it."""
        if isinstance(thing, np.generic):
            thing = thing.item()
        if isinstance(thing, int | float) and not isinstance(thing, bool):
            return Literal(thing + 0) if self._is_users else thing
        if isinstance(thing, tuple | list):
            return tuple.__new__(
                type(thing) if isinstance(thing, Vec) else tuple, map(self.constant, thing)
            )
        if isinstance(thing, np.ndarray):
            if not thing.size:
                raise Refusal("this array is empty")
            if id(thing) not in self._constants:
                self._constants[id(thing)] = self.array(thing.dtype.str, thing.ndim, 0)
                self.numbers.literals += [compute.array(thing.copy(), thing.dtype), *thing.shape]
            return self._constants[id(thing)]
        return thing

    def array(self, dtype: str, axes: int, cols: int) -> ArrayView:
        b, place = self.numbers.b, len(self.numbers.b.parameters)
        if dtype[1:] not in arrays.TYPES or not axes:
            raise Refusal(f"a shader cannot read an array of {np.dtype(dtype)} with {axes} axes")
        b.parameters.append("array")
        shape = tuple(b.parameter("int", arrays.LONGEST_AXIS) for _ in range(axes))
        return ArrayView((ArrayArgument(place, dtype[1:], shape, cols),), place)

    def evaluate(self, node: ast.expr) -> Any:
        if not (method := getattr(self, f"_evaluate_{type(node).__name__}", None)):
            raise refusal_of(node)
        return method(node)

    def assign(self, target: ast.expr, thing: Any) -> None:
        if isinstance(target, ast.Name):
            self.frame.names[target.id] = thing
        elif isinstance(target, ast.Tuple | ast.List):
            parts = self.parts(thing, len(target.elts))
            if len(parts) != len(target.elts):
                raise Refusal(f"{len(target.elts)} names for {len(parts)} values")
            for each, part in zip(target.elts, parts, strict=True):
                self.assign(each, part)
        elif isinstance(target, ast.Subscript) and not self._is_users:
            indices = self.evaluate(target.slice)
            arrays.store(self.numbers, self.evaluate(target.value), indices[0], (thing,))
        elif isinstance(target, ast.Attribute):
            raise Refusal("a vector never changes; make another, as in `p = sb.vec3(x, p.yz)`")
        else:
            raise Refusal("a shader returns its result and cannot write to an array")

    def parts(self, thing: Any, count: int = 0) -> tuple[Any, ...]:
        """Of a tuple, a vector or an array's row. An array whose length is not known gives `count`."""
        if isinstance(thing, ArrayView) and (count := arrays.known_length(thing) or count):
            return tuple(self.index(thing, (k,)) for k in range(count))
        if not isinstance(thing, tuple) or isinstance(thing, Counted):
            raise Refusal("this needs a tuple or a vector; one number cannot be unpacked")
        return thing

    def counted(self, thing: Any) -> Counted:
        if isinstance(thing, Counted):
            return thing
        if not isinstance(thing, tuple | ArrayView):
            raise Refusal("a for loop goes through a range, a tuple or an array")
        length = len(thing) if isinstance(thing, tuple) else arrays.shape_of(self, thing)[0]
        return Counted(length, lambda turn: self.index(thing, (turn,)))

    def index(self, thing: Any, indices: tuple[Any, ...]) -> Any:
        if not all(map(is_number, indices)):
            raise Refusal("an index must be one number for each axis")
        if isinstance(thing, ArrayView):
            return arrays.read(self, thing, indices)
        if not isinstance(thing, tuple) or not thing:
            raise Refusal("only an array, a tuple or a vector can be indexed")
        if len(indices) > 1:
            raise Refusal(f"{len(indices)} indices for a tuple, which has one axis")
        if known(indices[0]) is not None:
            return thing[int(min(max(0, known(indices[0])), len(thing) - 1))]
        found = thing[0]
        for place, part in enumerate(thing[1:], 1):
            found = self.choose(self.numbers.binary("le", place, indices[0]), part, found)
        return found

    def partwise(self, work: Any, *operands: Any) -> Any:
        """`work` on each part of the vectors among the operands. A number goes with every part."""
        if not (vector := next((each for each in operands if isinstance(each, Vec)), None)):
            return work(*operands)
        columns = [
            (o,) * len(vector) if is_number(o) else self.parts(o, len(vector)) for o in operands
        ]
        for column in columns:
            if len(column) != len(vector):
                raise Refusal(f"a vec{len(vector)} cannot be combined with {len(column)} numbers")
        return tuple.__new__(type(vector), map(work, *columns))

    def binary(self, name: str, a: Any, b: Any) -> Any:
        if name == "pow":
            return self.partwise(lambda x, y: builtin_calls.power(self, x, y), a, b)
        return self.partwise(lambda x, y: self.numbers.binary(name, x, y), a, b)

    def _under(self, test: Mask, node: ast.expr) -> Any:
        before, self.mask = self.mask, self.numbers.both(self.mask, test)
        thing, self.mask = self.evaluate(node), before
        return thing

    def _evaluate_Constant(self, node: ast.Constant) -> Any:
        return self.constant(node.value)

    def _evaluate_Name(self, node: ast.Name) -> Any:
        frame, name = self.frame, node.id
        if name in frame.names:
            if isinstance(frame.names[name], Conflict):
                raise Refusal(f"{name} holds a number in one place and something else in another")
            return frame.names[name]
        code = frame.function.__code__
        if name in code.co_freevars:
            return self.constant(
                frame.function.__closure__[code.co_freevars.index(name)].cell_contents
            )
        if name not in code.co_varnames:
            for namespace in (frame.function.__globals__, vars(builtins)):
                if name in namespace:
                    return self._usable(namespace[name], name)
        raise Refusal(f"name {name!r} is not defined")

    def _usable(self, thing: Any, name: str) -> Any:
        kinds = int | float | str | tuple | list | np.ndarray | np.generic | ModuleType | None
        if not (isinstance(thing, kinds) or callable(thing)):
            if "random" in type(thing).__module__:
                raise Refusal(builtin_calls.NO_RANDOM)
            raise Refusal(f"a shader cannot use {name}; pass it numbers or arrays")
        return self.constant(thing)

    def _evaluate_Attribute(self, node: ast.Attribute) -> Any:
        owner, name = self.evaluate(node.value), node.attr
        if isinstance(owner, ModuleType):
            if not hasattr(owner, name):
                raise Refusal(f"{owner.__name__} has no {name!r}")
            return self._usable(getattr(owner, name), ast.unparse(node))
        if isinstance(owner, Vec) and (places := vectors.swizzle_places(name, len(owner))):
            parts = [owner[place] for place in places]
            return tuple.__new__(vectors.SIZES[len(parts)], parts) if len(parts) > 1 else parts[0]
        if isinstance(owner, ArrayView) and name in ("shape", "ndim", "size"):
            shape = arrays.shape_of(self, owner)
            size = reduce(lambda a, b: self.binary("mul", a, b), shape)
            return {"shape": shape, "ndim": len(shape), "size": size}[name]
        kind = "array" if isinstance(owner, ArrayView) else "number" if is_number(owner) else None
        if isinstance(owner, PictureValue):
            raise Refusal(f"in a shader, read a picture with sb.sample; .{name} is for `draw`")
        raise Refusal(f"no attribute {name!r} on this {kind or type(owner).__name__}")

    def _evaluate_Tuple(self, node: ast.Tuple | ast.List) -> tuple[Any, ...]:
        return tuple(self._spread(node.elts))

    _evaluate_List = _evaluate_Tuple

    def _spread(self, nodes: list[ast.expr]) -> list[Any]:
        things: list[Any] = []
        for node in nodes:
            is_starred = isinstance(node, ast.Starred)
            thing = self.evaluate(node.value if isinstance(node, ast.Starred) else node)
            things.extend(self.parts(thing) if is_starred else [thing])
        return things

    def _evaluate_Subscript(self, node: ast.Subscript) -> Any:
        thing = self.evaluate(node.value)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if any(isinstance(part, ast.Slice) for part in parts):
            raise Refusal("a shader reads one element at a time, not a slice")
        indices = list(map(self.evaluate, parts))
        for axis, part in enumerate(parts):
            if counts_from_the_end(part) and isinstance(thing, tuple | ArrayView):
                sizes = (len(thing),) if isinstance(thing, tuple) else arrays.shape_of(self, thing)
                size = sizes[min(axis, len(sizes) - 1)]
                indices[axis] = self.binary("add", size, known(indices[axis]))
        return self.index(thing, tuple(indices))

    def _evaluate_NamedExpr(self, node: ast.NamedExpr) -> Any:
        self.assign(node.target, thing := self.evaluate(node.value))
        return thing

    def _evaluate_BinOp(self, node: ast.BinOp) -> Any:
        if type(node.op) not in _OPERATORS:
            raise Refusal("a shader has no matrices; use sb.dot or sb.rotate")
        return self.binary(
            _OPERATORS[type(node.op)], self.evaluate(node.left), self.evaluate(node.right)
        )

    def _evaluate_UnaryOp(self, node: ast.UnaryOp) -> Any:
        thing = self.evaluate(node.operand)
        if isinstance(node.op, ast.Not):
            return self.numbers.opposite(self.numbers.truth(thing))
        if isinstance(node.op, ast.Invert):
            return self.binary("xor", thing, -1)
        return (
            self.partwise(self.numbers.negated, thing) if isinstance(node.op, ast.USub) else thing
        )

    def _evaluate_BoolOp(self, node: ast.BoolOp) -> Any:
        numbers, result = self.numbers, self.evaluate(node.values[0])
        for value in node.values[1:]:
            truth = numbers.truth(result)
            goes_on = truth if isinstance(node.op, ast.And) else numbers.opposite(truth)
            if goes_on is False:
                break
            other = self._under(goes_on, value)
            if goes_on is not True and result is truth and other is numbers.truth(other):
                result = numbers.binary(
                    "and" if isinstance(node.op, ast.And) else "or", result, other
                )
            else:
                result = self.choose(goes_on, other, result)
        return result

    def _evaluate_IfExp(self, node: ast.IfExp) -> Any:
        test = self.numbers.truth(self.evaluate(node.test))
        if isinstance(test, bool):
            return self.evaluate(node.body if test else node.orelse)
        chosen = self._under(test, node.body)
        return self.choose(test, chosen, self._under(self.numbers.opposite(test), node.orelse))

    def _evaluate_Compare(self, node: ast.Compare) -> Mask:
        result: Mask = True
        left = self.evaluate(node.left)
        for sign, operand in zip(node.ops, node.comparators, strict=True):
            right = self.evaluate(operand)
            result, left = self.numbers.both(result, self._compared(sign, left, right)), right
        return result

    def _compared(self, sign: ast.cmpop, a: Any, b: Any) -> Any:
        numbers = self.numbers
        match sign:
            case ast.Is() | ast.IsNot():
                return (a is b) == isinstance(sign, ast.Is)
            case ast.Gt() | ast.GtE():
                return self._compared(ast.Lt() if isinstance(sign, ast.Gt) else ast.LtE(), b, a)
            case ast.In() | ast.NotIn():
                absent = numbers.all(numbers.binary("ne", a, p) for p in self.parts(b))
                return absent if isinstance(sign, ast.NotIn) else numbers.opposite(absent)
            case ast.Eq() | ast.NotEq() if not is_number(a) and not is_number(b):
                same: Any = a == b
                if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
                    pairs = (self._compared(ast.Eq(), *pair) for pair in zip(a, b, strict=True))
                    same = numbers.all(pairs)
                return same if isinstance(sign, ast.Eq) else numbers.opposite(same)
        if isinstance(a, Vec) or isinstance(b, Vec):
            raise Refusal("vectors cannot be compared; compare their parts, or their sb.length")
        return numbers.binary(_COMPARISONS[type(sign)], a, b)

    def _evaluate_Call(self, node: ast.Call) -> Any:
        function, args = self.evaluate(node.func), self._spread(node.args)
        named = {str(keyword.arg): self.evaluate(keyword.value) for keyword in node.keywords}
        self.note_line(node)
        return self.call(function, *args, **named)


_signature = lru_cache(maxsize=512)(inspect.signature)
_definitions = lru_cache(maxsize=32)(definitions_in)
