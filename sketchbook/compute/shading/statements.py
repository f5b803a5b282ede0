"""Traces statements. Every pixel of a group goes through every branch, under a mask of who is in it."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sketchbook.compute.shading.ir import BOOL, Block, Fail, Leave, Loop, Value, When
from sketchbook.compute.shading.numbers import USUAL, Numbers, Refusal, is_number
from sketchbook.compute.shading.slots import ArrayView, Conflict, Slot
from sketchbook.compute.translate import LONGEST_LOOP, REFUSED

Mask = Value | bool
WORTH_SKIPPING = 16
"""Operations in a branch, from which it pays to test whether any pixel takes it."""
LONGEST_UNROLLED = 32
_BROKE, _FOUND, _ITEM = " broke", " found", " item"


class Counted(NamedTuple):
    """Whatever a `for` can go through."""

    length: Any
    item: Callable[[Any], Any]


@dataclass(frozen=True)
class Search:
    """What a `for` goes through when only some turns are for each pixel."""

    start: Callable[[], Callable[[], tuple[Mask, Mask, Any]]]
    """Gives a function that traces one turn: whether there is one, whom it is for, and its item."""


@dataclass
class _LoopState:
    """The names that go round a loop and that come out of it, and masks of who does each."""

    carried: dict[str, Slot]
    after: dict[str, Slot]
    going_on: Slot
    left: Slot


@dataclass
class Frame:
    """One call of one function."""

    function: Any
    names: dict[str, Any]
    entered: Mask
    result: Slot | None = None
    returned: Any = None
    loops: list[_LoopState] = field(default_factory=list)


class Statements:
    """The half of the tracer that follows control. A pixel outside the mask computes rubbish, which
    is harmless: its reads are clamped, and whatever outlasts a branch is kept only under the mask.
    """

    numbers: Numbers
    frame: Frame
    mask: Mask
    place: str

    def evaluate(self, node: ast.expr) -> Any:
        raise NotImplementedError

    def assign(self, target: ast.expr, thing: Any) -> None:
        raise NotImplementedError

    def counted(self, thing: Any) -> Counted:
        raise NotImplementedError

    def note_line(self, node: Any) -> None:
        raise NotImplementedError

    def run(self, body: list[ast.stmt]) -> None:
        for node in body:
            if self.mask is False:
                return
            self.note_line(node)
            if not (method := getattr(self, f"_run_{type(node).__name__}", None)):
                raise refusal_of(node)
            method(node)

    def fail(self, mask: Mask, cause: str) -> None:
        if mask is not False:
            b = self.numbers.b
            b.failures.append(f"{self.place}: {cause}")
            b.add(Fail(self.numbers.value(mask), len(b.failures)))

    def _run_Pass(self, node: ast.Pass) -> None:
        pass

    def _run_Expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def _run_Assign(self, node: ast.Assign) -> None:
        thing = self.evaluate(node.value)
        for target in node.targets:
            self.assign(target, thing)

    def _run_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.evaluate(node.value))

    def _run_AugAssign(self, node: ast.AugAssign) -> None:
        self.assign(node.target, self.evaluate(ast.BinOp(node.target, node.op, node.value)))

    def _run_Assert(self, node: ast.Assert) -> None:
        failed = self.numbers.opposite(self.numbers.truth(self.evaluate(node.test)))
        self.fail(self.numbers.both(self.mask, failed), f"`{ast.unparse(node)[:80]}` failed")

    def _run_Raise(self, node: ast.Raise) -> None:
        self.fail(self.mask, ast.unparse(node)[:200].removeprefix("raise "))
        self.mask = False

    def _run_Return(self, node: ast.Return) -> None:
        frame, thing = self.frame, node.value and self.evaluate(node.value)
        if frame.result is None and self.mask is frame.entered and not frame.loops:
            frame.returned = thing
        else:
            frame.result = frame.result or Slot(self.numbers)
            frame.result.keep(thing, self.mask)
        self.mask = False

    def _run_Break(self, node: ast.Break) -> None:
        self.frame.names[_BROKE] = True
        self._leave_loop(self.mask)
        self.mask = False

    def _run_Continue(self, node: ast.Continue) -> None:
        self._go_round(self.mask)
        self.mask = False

    def _run_If(self, node: ast.If) -> None:
        self._branch(self.numbers.truth(self.evaluate(node.test)), node.body, node.orelse)

    def _branch(self, test: Mask, body: list[ast.stmt], orelse: list[ast.stmt]) -> None:
        if isinstance(test, bool):
            return self.run(body if test else orelse)
        numbers, b, frame = self.numbers, self.numbers.b, self.frame
        before, entered, branches, ends = frame.names, self.mask, [], list[Any]()
        for own, statements in ((test, body), (numbers.opposite(test), orelse)):
            frame.names, self.mask, cost = dict(before), numbers.both(entered, own), b.cost
            mask = numbers.value(self.mask)
            with b.inside(Block()) as block:
                self.run(statements)
            branches.append(When(mask if b.cost - cost > WORTH_SKIPPING else None, block))
            ends.append((block, own, frame.names, self.mask, self.mask is mask))
        open_ends = [end for end in ends if end[3] is not False]
        changed = {n: None for e in open_ends for n, v in e[2].items() if v is not before.get(n)}
        slots, going_on = {name: Slot(numbers) for name in changed}, Slot(numbers)
        for name, slot in slots.items():
            if any(name in before and end[2][name] is before[name] for end in open_ends):
                slot.keep(before[name])
        going_on.keep(False)
        for block, own, names, mask, _ in open_ends:
            with b.inside(block):
                going_on.keep(True, mask)
                for name, slot in slots.items():
                    if name in names and names[name] is not before.get(name):
                        slot.keep(names[name], own if len(open_ends) > 1 else True)
        for branch in branches:
            b.add(branch)
        frame.names = before | {name: slot.read() for name, slot in slots.items()}
        if all(end[4] for end in ends):
            self.mask = entered
        else:
            self.mask = going_on.read() if open_ends else False

    def _run_While(self, node: ast.While) -> None:
        numbers, name = self.numbers, self.frame.function.__name__

        def test(turn: Value) -> Mask:
            self.note_line(node)
            goes_on = numbers.truth(self.evaluate(node.test))
            with numbers.b.inside(Block()) as last_turn:
                cause = f"a while loop in {name} ran {LONGEST_LOOP:,} times"
                self.fail(numbers.both(self.mask, goes_on), cause)
            numbers.b.add(When(numbers.binary("eq", turn, LONGEST_LOOP), last_turn))
            return goes_on

        self._loop(node, test, lambda turn: None)

    def _run_For(self, node: ast.For) -> None:
        if isinstance(source := self.evaluate(node.iter), Search):
            return self._search(node, source)
        length, item = self.counted(source)
        if type(length) is int and length <= LONGEST_UNROLLED and not _jumps(node.body):
            for turn in range(length):
                if self.mask is not False:
                    self.assign(node.target, item(turn))
                    self.run(node.body)
            return self.run(node.orelse)
        self._loop(
            node,
            lambda turn: self.numbers.binary("lt", turn, length),
            lambda turn: self.assign(node.target, item(turn)),
        )

    def _search(self, node: ast.For, search: Search) -> None:
        advance = search.start()

        def test(turn: Value) -> Mask:
            goes_on, self.frame.names[_FOUND], self.frame.names[_ITEM] = advance()
            return goes_on

        take = ast.Assign([node.target], ast.Name(_ITEM, ast.Load()))
        body = ast.If(ast.Name(_FOUND, ast.Load()), [take, *node.body], [])
        self._loop(ast.For(node.target, node.iter, [body], node.orelse), test, lambda turn: None)

    def _loop(
        self, node: ast.For | ast.While, test: Callable[[Value], Mask], begin: Callable[[Value], None]
    ) -> None:  # fmt: skip
        """Traces the body until what goes round it has settled on its types."""
        numbers, b, frame = self.numbers, self.numbers.b, self.frame
        outer_broke = frame.names.get(_BROKE, False)
        before, entered = frame.names | {_BROKE: False}, self.mask
        stored = [
            n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
        ]
        state = _LoopState(
            {name: Slot(numbers, carried=True) for name in stored},
            {n: Slot(numbers, may_be_timed=not _jumps(node.body)) for n in (*stored, _BROKE)},
            Slot(numbers),
            Slot(numbers),
        )
        turns = Slot(numbers)
        frame.loops.append(state)
        while True:
            frame.names = dict(before)
            with b.inside(Block()) as whole:
                turns.keep(0)
                state.left.keep(False)
                state.going_on.keep(entered)
                for name, slot in state.carried.items():
                    if name in before:
                        slot.keep(before[name])
                settled = [slot.signature() for slot in (state.going_on, *state.carried.values())]
                with b.inside(Block()) as body:
                    self._trace_turn(state, turns, node.body, test, begin)
                b.add(Loop(body))
            if settled == [slot.signature() for slot in (state.going_on, *state.carried.values())]:
                break
        frame.loops.pop()
        b.add(When(None, whole))
        b.cost += WORTH_SKIPPING
        frame.names = before | {
            n: slot.read() for n, slot in state.after.items() if not slot.is_empty
        }
        may_return = any(isinstance(part, ast.Return | ast.Raise) for part in ast.walk(node))
        never_left = state.after[_BROKE].is_empty
        self.mask = False if never_left else state.left.read() if may_return else entered
        broke, frame.names[_BROKE] = frame.names[_BROKE], outer_broke
        if node.orelse and self.mask is not False:
            self._branch(numbers.opposite(broke), node.orelse, [])

    def _trace_turn(
        self, state: _LoopState, turns: Slot, body: list[ast.stmt], test: Callable[[Value], Mask],
        begin: Callable[[Value], None],
    ) -> None:  # fmt: skip
        numbers, b = self.numbers, self.numbers.b
        self.frame.names |= {
            n: slot.read() for n, slot in state.carried.items() if not slot.is_empty
        }
        self.mask, turn = state.going_on.read(), turns.read()
        turn.reach = USUAL
        turns.keep(b.op("add", turn.type, turn, b.constant(1, turn.type)))
        goes_on = test(turn)
        if isinstance(goes_on, Value) and not goes_on.varying:  # Those still in it leave together.
            ended = numbers.opposite(goes_on)
            with b.inside(Block()) as leaving:
                state.left.keep(True, self.mask)
                self._keep_all(state.after, self.mask if _jumps(body) else True)
            b.add(When(numbers.value(ended), leaving))
        else:
            self._leave_loop(numbers.both(self.mask, numbers.opposite(goes_on)))
        self.mask = numbers.both(self.mask, goes_on)
        b.add(Leave(numbers.value(self.mask, BOOL)))
        if has_continue := _jumps(body, ast.Continue):
            state.going_on.keep(False)
        if self.mask is not False:
            begin(turn)
        self.run(body)
        if has_continue:
            self._go_round(self.mask)
        else:
            state.going_on.keep(self.mask)
            self._keep_all(state.carried, self.mask is not False)

    def _go_round(self, mask: Mask) -> None:
        state = self.frame.loops[-1]
        state.going_on.keep(True, mask)
        self._keep_all(state.carried, mask)

    def _leave_loop(self, mask: Mask) -> None:
        state = self.frame.loops[-1]
        state.left.keep(True, mask)
        self._keep_all(state.after, mask)

    def _keep_all(self, slots: dict[str, Slot], mask: Mask) -> None:
        for name, slot in slots.items() if mask is not False else ():
            if name in self.frame.names:
                slot.keep(self.frame.names[name], mask)

    def choose(self, test: Mask, a: Any, b: Any) -> Any:
        if isinstance(test, bool):
            return a if test else b
        if not isinstance(a, tuple | ArrayView) and not isinstance(b, tuple | ArrayView):
            return self.numbers.select(test, *(_a_number(each) for each in (a, b)))
        slot = Slot(self.numbers)
        slot.keep(b)
        slot.keep(a, test)
        if isinstance(chosen := slot.read(), Conflict):
            raise Refusal("both choices must have the same number of values")
        return chosen


def refusal_of(node: ast.AST) -> Refusal:
    what = next((what for kinds, what in REFUSED.items() if isinstance(node, kinds)), None)
    return Refusal(f"a shader cannot have {what or f'`{ast.unparse(node).splitlines()[0]}`'}")


def _a_number(thing: Any) -> Any:
    if not is_number(thing):
        raise Refusal("a shader can choose only between numbers, tuples, vectors or arrays")
    return thing


def _jumps(body: list[Any], kinds: Any = ast.Break | ast.Continue) -> bool:
    """Whether it has a `break` or a `continue` of its own loop's."""
    return any(
        isinstance(node, kinds)
        or (isinstance(node, ast.If) and _jumps(node.body + node.orelse, kinds))
        or (isinstance(node, ast.For | ast.While) and _jumps(node.orelse, kinds))
        for node in body
    )
