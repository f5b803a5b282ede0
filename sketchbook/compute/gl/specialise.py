"""Rewrites a traced shader for one pixel a thread, with its written numbers as constants.

Short loops are unrolled, so that what all pixels share in them moves to the CPU with the rest.
"""

import operator
from typing import Any

from sketchbook.compute.shading import ir
from sketchbook.compute.shading.program import Traced

MOST_TURNS, MOST_COST = 16, 3000
_FOLDED: dict[str, Any] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "lt": operator.lt,
    "le": operator.le, "eq": operator.eq, "ne": operator.ne, "and": operator.and_,
    "or": operator.or_, "xor": operator.xor, "min": min, "max": max, "cast": lambda a: a,
}  # fmt: skip
_EXACT = ir.BOOL, ir.INT


class _NeedsALoop(Exception):
    pass


def specialised(traced: Traced) -> ir.Builder:
    first = len(traced.builder.parameters) - len(traced.literals)
    rewriter = _Rewriter(dict(enumerate(traced.literals, first)))
    rewriter.block(traced.builder.before_row)
    rewriter.block(traced.builder.body)
    ir.prune(rewriter.b, ())
    return rewriter.b


class _Rewriter:
    def __init__(self, literals: dict[int, Any]) -> None:
        self.b, self._literals = ir.Builder(), literals
        self._new: dict[Any, Any] = {}
        self._held: dict[ir.Variable, ir.Value] = {}
        """What a variable is known to hold here. It is written only where control may part."""
        self._assigned: set[ir.Variable] = set()
        self._loop: set[ir.Variable] | None = None
        """The variables of the loop that is being written. None while one is being unrolled."""

    def block(self, block: ir.Block) -> bool:
        """Whether control reaches its end."""
        for item in block.items:
            mask = self._of(item.mask) if getattr(item, "mask", None) else None
            is_on = True if mask is None else _number(mask)
            match item:
                case ir.Value():
                    self._new[item] = self._value(item)
                case ir.Keep(variable, value, _) if is_on is not False:
                    new = self._op("cast", variable.type, self._of(value))
                    if mask and not is_on:
                        new = self._op("select", variable.type, mask, new, self._read(variable))
                    self._held[variable] = new
                    self._assigned.add(variable)
                case ir.When(_, inner) if is_on:
                    if not self.block(inner):
                        return False
                case ir.When(_, inner) if is_on is None:
                    self._nested(ir.When(mask, ir.Block()), inner)
                case ir.Loop(inner):
                    self._unrolled(inner) if self._can_unroll(inner) else self._as_a_loop(inner)
                case ir.Leave() if mask and not is_on:
                    if self._loop is None and is_on is False:
                        return False
                    if self._loop is None:
                        raise _NeedsALoop
                    self._write(self._loop)
                    self.b.add(ir.Leave(mask))
                    self._new[item.mask] = self.b.constant(True, ir.BOOL)
                case ir.Fail(_, code) if mask and is_on is not False:
                    self.b.add(ir.Fail(mask, code))
                case ir.Store(array, row, values):
                    parts = tuple(map(self._of, values))
                    self.b.add(ir.Store(self._array(array), row and self._of(row), parts))
        return True

    def _can_unroll(self, loop: ir.Block) -> bool:
        trial = _Rewriter(self._literals)
        trial._new, trial._held = dict(self._new), dict(self._held)
        trial._assigned, trial.b.cost = set(self._assigned), self.b.cost
        try:
            trial._unrolled(loop)
        except _NeedsALoop:
            return False
        return True

    def _unrolled(self, loop: ir.Block) -> None:
        outer, self._loop, turns = self._loop, None, 0
        while self.block(loop):
            if (turns := turns + 1) > MOST_TURNS or self.b.cost > MOST_COST:
                raise _NeedsALoop
        self._loop = outer

    def _as_a_loop(self, loop: ir.Block) -> None:
        outer, self._loop = self._loop, _variables_of(loop)
        self._nested(ir.Loop(ir.Block()), loop)
        self._loop = outer

    def _nested(self, new: ir.When | ir.Loop, old: ir.Block) -> None:
        changed = _variables_of(old)
        self._assigned |= changed
        self._write(changed)
        outside = self._held = {v: held for v, held in self._held.items() if v not in changed}
        self._held = dict(outside)
        self.b.add(new)
        with self.b.inside(new.block):
            if not self.block(old):
                raise _NeedsALoop
            self._write(changed)
        self._held = outside

    def _write(self, variables: set[ir.Variable]) -> None:
        for variable, held in self._held.items():
            if variable in variables:
                self.b.add(ir.Keep(variable, held, None))

    def _read(self, variable: ir.Variable) -> ir.Value:
        if variable not in self._assigned:
            return self.b.constant(False if variable.type == ir.BOOL else 0, variable.type)
        if variable not in self._held:
            self._held[variable] = self.b.read(variable)
        return self._held[variable]

    def _of(self, value: ir.Value) -> ir.Value:
        return self._new.get(value, value)

    def _array(self, array: ir.ArrayArgument) -> ir.ArrayArgument:
        if array not in self._new:
            shape = tuple(map(self._of, array.shape))
            self._new[array] = ir.ArrayArgument(array.place, array.dtype, shape, array.cols)
        return self._new[array]

    def _value(self, value: ir.Value) -> ir.Value:
        detail = value.detail
        if value.op == "parameter" and detail in self._literals:
            kind = bool if value.type == ir.BOOL else float if value.type in ir.FLOATS else int
            return self.b.constant(kind(self._literals[detail]), value.type)
        if value.op == "read":
            return self._op("cast", value.type, self._read(detail))
        detail = self._array(detail) if isinstance(detail, ir.ArrayArgument) else detail
        return self._op(value.op, value.type, *map(self._of, value.args), detail=detail)

    def _op(self, op: str, type: str, *args: ir.Value, detail: Any = None) -> ir.Value:
        known = [_number(arg) for arg in args]
        if op == "cast" and args[0].type == type:
            return args[0]
        if op == "alike":
            return self.b.constant(False, type)
        if op == "select" and known[0] is not None:
            return args[1 if known[0] else 2]
        if op in _FOLDED and type in _EXACT and None not in known:
            return self.b.constant((bool if type == ir.BOOL else int)(_FOLDED[op](*known)), type)
        if op in ("and", "or") and type == ir.BOOL and any(each is not None for each in known):
            fixed, other = args if known[0] is not None else args[::-1]
            return other if _number(fixed) == (op == "and") else fixed
        return self.b.op(op, type, *args, detail=detail)


def _number(value: ir.Value) -> Any:
    """A constant truth or whole number. Otherwise None."""
    if value.op != "constant" or value.type not in _EXACT:
        return None
    return value.detail == "True" if value.type == ir.BOOL else int(value.detail)


def _variables_of(block: ir.Block) -> set[ir.Variable]:
    return {item.variable for item in ir.walk(block) if isinstance(item, ir.Keep)}
