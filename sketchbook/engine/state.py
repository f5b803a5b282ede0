"""Looks inside a sketch's attributes: to carry them over an edit, and to catch NaN."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from pathlib import PurePath
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np
import xxhash

from sketchbook import compute
from sketchbook.discovery.loader import MODULE_PREFIX
from sketchbook.sketch import Sketch, World

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, PurePath, np.generic)
DEEPEST = 8
DIGEST_LETTERS = 64


def attributes(sketch: object) -> dict[str, Any]:
    return {name: value for name, value in vars(sketch).items() if name != "_host"}


def is_users(value: object) -> bool:
    return str(getattr(value, "__module__", "")).startswith(MODULE_PREFIX)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [part for pair in value.items() for part in pair]
    if isinstance(value, list | tuple | set | deque):
        return list(value)
    if isinstance(value, type | FunctionType | MethodType | ModuleType):
        return []
    slots = (
        getattr(value, name, None)
        for cls in type(value).__mro__
        if is_users(cls)
        for name, member in vars(cls).items()
        if isinstance(member, MemberDescriptorType)
    )
    return [*slots, *(attributes(value).values() if hasattr(value, "__dict__") else ())]


def fingerprint(value: Any, depth: int = 0) -> int:
    """The same for equal values, even from two runs of a sketch's module."""
    total, seen = xxhash.xxh3_64(), set[int]()

    def add(value: Any, depth: int) -> None:
        total.update(type(value).__qualname__.encode())
        if isinstance(value, np.ndarray) or compute.on_card(value):
            array = compute.to_numpy(value)
            total.update(f"{array.shape}{array.dtype}".encode())
            total.update(
                repr(array).encode() if array.dtype.hasobject else array.ravel().view("u1").data
            )
        elif isinstance(value, PurePath) and len(value.stem) == DIGEST_LETTERS:
            # A stored file, whose folder differs from run to run.
            total.update(value.name.encode())
        elif isinstance(value, _PLAIN):
            total.update(repr(value).encode())
        elif id(value) not in seen and depth < DEEPEST:
            seen.add(id(value))
            if isinstance(value, np.random.Generator):
                total.update(repr(value.bit_generator.state).encode())
            elif hasattr(type(value), "_identity"):
                total.update(b"%d" % fingerprint(value._identity()))
            elif isinstance(value, set):  # Equal sets need not be in one order.
                total.update(b"%d" % sum(fingerprint(p, depth + 1) for p in value))
            elif parts := _parts(value):
                for part in parts:
                    add(part, depth + 1)
            elif not is_users(type(value)):
                # For a function this holds its address, so old code is never carried over.
                total.update(repr(value).encode())

    add(value, depth)
    return total.intdigest()


def _walk(value: Any, depth: int = 3) -> Iterator[Any]:
    """The value and what it holds, but not the insides of the library's own objects."""
    yield value
    if depth and (isinstance(value, dict | list | tuple | set | deque) or is_users(type(value))):
        for part in _parts(value):
            yield from _walk(part, depth - 1)


def shared_parts(value: Any) -> set[int]:
    """The ids of what it holds that another attribute could hold too, and see changes through.

    What every `setup` is handed does not count, or all of a sketch's state would be one piece.
    """
    parts = (getattr(part, "base", None) if _is_view(part) else part for part in _walk(value))
    return {id(part) for part in parts if _can_change(part)}


def _is_view(part: Any) -> bool:
    return isinstance(part, np.ndarray) and part.base is not None


def _can_change(part: Any) -> bool:
    if isinstance(part, World | type | FunctionType | MethodType | ModuleType):
        return False
    if isinstance(part, np.ndarray):
        return part.flags.writeable
    return isinstance(part, list | dict | set) or hasattr(part, "__dict__") or is_users(type(part))


def is_finite(value: Any) -> bool:
    for part in _walk(value):
        if isinstance(part, float | np.floating):
            sound = math.isfinite(part)
        elif isinstance(part, np.ndarray) or compute.on_card(part):
            sound = part.dtype.kind not in "fc" or bool(np.isfinite(compute.to_numpy(part)).all())
        else:
            sound = not (hasattr(type(part), "is_spoiled") and part.is_spoiled())
        if not sound:
            return False
    return True


def same_form(one: Any, other: Any) -> bool:
    """False if an array has become something else, or has other axes. Its length may differ."""
    return not isinstance(one, np.ndarray) or (
        isinstance(other, np.ndarray) and (one.ndim, one.shape[1:]) == (other.ndim, other.shape[1:])
    )


def adopted(value: Any, modules: Mapping[str, ModuleType]) -> Any:
    """Gives objects of the sketch's own classes the edited methods, and enums their new members."""
    classes = {
        name: thing
        for module in reversed(list(modules.values()))
        for name, thing in vars(module).items()
        if isinstance(thing, type) and thing.__module__ == module.__name__
    }

    def renewed(part: Any) -> Any:
        if isinstance(part, Enum) and is_users(type(part)):
            return getattr(classes.get(type(part).__name__), part.name, part)
        return part

    for part in _walk(value) if classes else ():
        if isinstance(part, list):
            part[:] = map(renewed, part)
        elif isinstance(part, dict):
            entries = [(renewed(key), renewed(held)) for key, held in part.items()]
            if any(isinstance(each, Enum) for entry in entries for each in entry):
                part.clear()
                for key, held in entries:
                    part[key] = held
        elif is_users(type(part)) and not isinstance(part, Enum | Sketch):
            own = vars(part) if hasattr(part, "__dict__") else {}
            own.update({name: renewed(held) for name, held in own.items()})
            with suppress(KeyError, TypeError):  # It is gone, or its slots changed.
                object.__setattr__(part, "__class__", classes[type(part).__name__])
    return renewed(value)
