"""Carries what a name holds out of a branch or round a loop, in one variable for each number in it."""

from dataclasses import dataclass
from typing import Any

from sketchbook.compute.shading.ir import (
    F32,
    F64,
    INT,
    INT_REACH,
    LONG,
    ArrayArgument,
    Keep,
    Value,
    Variable,
)
from sketchbook.compute.shading.numbers import (
    SMALL,
    USUAL,
    Numbers,
    Timed,
    is_number,
    type_of,
    varies,
    wider,
)
from sketchbook.compute.vectors import Vec


@dataclass(frozen=True)
class ArrayView:
    """An array, or a row of one. It may be any of several, told apart by their `place`."""

    options: tuple[ArrayArgument, ...]
    which: Any
    indices: tuple[Any, ...] = ()


@dataclass(frozen=True, eq=False)
class PictureValue:
    """A `Bound`, with its arguments traced."""

    function: Any
    args: tuple[Any, ...]


@dataclass(frozen=True)
class Conflict:
    """Stands for a name that holds unlike things in different places. Only reading it is a mistake."""


class Slot:
    """Takes its form from the first thing kept. One that is `carried` goes round a loop.

    One that `may_be_timed` keeps a `Timed` apart for as long as all pixels set it together.
    """

    def __init__(self, numbers: Numbers, carried: bool = False, may_be_timed: bool = False) -> None:
        self._numbers, self._carried = numbers, carried
        self._form: Any = None
        self._parts: list[Slot] = []
        self._variable = Variable()
        self._shared: Variable | None = None
        self._may_be_timed = carried or may_be_timed
        self._options: dict[ArrayArgument, None] = {}

    def keep(self, thing: Any, mask: Value | bool = True) -> None:
        form, parts = _taken_apart(thing)
        if self._form is None:
            self._form = form
            self._parts = [Slot(self._numbers, self._carried, self._may_be_timed) for _ in parts]
        elif form is not self._form and form != self._form:
            both_tuples = all(
                isinstance(f, type) and issubclass(f, tuple) for f in (form, self._form)
            )
            is_vector = both_tuples and issubclass(form, Vec)
            self._form = form if is_vector else self._form if both_tuples else Conflict
        if len(parts) != len(self._parts):
            self._form = Conflict
        if self._form is Conflict or mask is False:
            return
        if form is Value:
            self._keep_number(thing, None if mask is True else mask)
        elif form is ArrayView:
            self._options |= dict.fromkeys(thing.options)
        for slot, part in zip(self._parts, parts, strict=True):
            slot.keep(part, mask)

    def read(self) -> Any:
        b, form = self._numbers.b, self._form
        if form is Value:
            own = b.read(self._variable)
            return Timed(own, b.read(self._shared)) if self._shared else own
        parts = [slot.read() for slot in self._parts]
        if form is Conflict or any(isinstance(part, Conflict) for part in parts):
            return Conflict()
        if form is ArrayView:
            return ArrayView(tuple(self._options), parts[0], tuple(parts[1:]))
        return tuple.__new__(form, parts) if isinstance(form, type) else form.thing

    @property
    def is_empty(self) -> bool:
        return self._form is None

    def signature(self) -> Any:
        """A loop is traced again until this stays the same."""
        own = self._variable.type, self._variable.varying, self._variable.reach, bool(self._shared)
        return self._form, own, len(self._options), [slot.signature() for slot in self._parts]

    def _keep_number(self, number: Any, mask: Value | None) -> None:
        numbers, variable = self._numbers, self._variable
        is_precise = isinstance(number, Timed) or (type_of(number) == F64 and not varies(number))
        if mask or (type_of(number) == F64 and varies(number)):
            self._may_be_timed, self._shared = False, None
        if self._may_be_timed and (is_precise or self._shared):
            self._shared = self._shared or Variable(F64)
            own, shared = numbers.split(number)
            numbers.b.add(Keep(self._shared, shared or numbers.value(0.0, F64), None))
            number = own or 0.0
        variable.varying |= varies(number) or bool(mask and mask.varying)
        value = numbers.value(number, F32 if is_precise and variable.varying else None)
        variable.type = wider(variable.type, value.type)
        reach = max(value.reach, 1)
        if variable.type == INT and reach > variable.reach:
            if self._carried and variable.reach:
                # A counter would need millions of turns to get from there to an overflow.
                variable.type = INT if reach <= USUAL + SMALL else LONG
                reach = USUAL
            variable.reach = min(reach, INT_REACH)
        numbers.b.add(Keep(variable, value, mask))


@dataclass(frozen=True)
class _Other:
    """The form of anything that is known while tracing, such as a function: only itself will do."""

    thing: Any


def _taken_apart(thing: Any) -> tuple[Any, Any]:
    if is_number(thing):
        return Value, ()
    if isinstance(thing, ArrayView):
        return ArrayView, (thing.which, *thing.indices)
    if isinstance(thing, tuple):
        return type(thing), thing
    return (Conflict, ()) if isinstance(thing, Conflict) else (_Other(thing), ())
