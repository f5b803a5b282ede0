"""Brings an edit into a module that is running. Its variables stay, unless their lines changed."""

import ast
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any

from sketchbook.discovery.kinds import name_in
from sketchbook.discovery.plain.source import assigned_names

_ALWAYS_RUN = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom


def bring_in(
    before: list[ast.stmt], after: list[ast.stmt], names: dict[str, Any],
    run: Callable[[list[ast.stmt]], None],
) -> None:  # fmt: skip
    """Runs definitions, new statements, and those that read what a new one has set."""
    known, changed = {ast.dump(statement) for statement in before}, set[str]()
    for statement in after:
        if isinstance(statement, _ALWAYS_RUN):
            old = dict(names)
            run([statement])
            name = getattr(statement, "name", "")
            if name in old:
                earlier = next((s for s in before if getattr(s, "name", "") == name), statement)
                names[name] = _renewed(old[name], names[name], _kept_data(earlier, statement))
            changed |= {n for n, v in names.items() if not callable(v) and old.get(n) is not v}
        elif "run_sketch" in map(name_in, ast.walk(statement)):
            return
        elif ast.dump(statement) not in known or changed & _read_names(statement):
            run([statement])
            changed |= assigned_names(statement)


def _read_names(statement: ast.stmt) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}


def _kept_data(before: ast.stmt, after: ast.stmt) -> set[str]:
    """A class's variables whose lines are the same."""
    known = {ast.dump(statement) for statement in getattr(before, "body", ())}
    own = (s for s in getattr(after, "body", ()) if isinstance(s, ast.Assign | ast.AnnAssign))
    return {name for s in own if ast.dump(s) in known for name in assigned_names(s)}


def _renewed(old: Any, new: Any, kept: set[str]) -> Any:
    """The old one with the new code, so that whatever holds it follows the edit."""
    if type(old) is type(new) is FunctionType and not (old.__closure__ or new.__closure__):
        old.__code__, old.__defaults__ = new.__code__, new.__defaults__
        old.__kwdefaults__ = new.__kwdefaults__
        return old
    if not (type(old) is type(new) is type and old.__bases__ == new.__bases__):
        return new
    for name in vars(old).keys() - vars(new).keys():
        if callable(vars(old)[name]):
            delattr(old, name)
    for name, member in vars(new).items():
        if name not in kept and getattr(member, "__objclass__", None) is not new:
            setattr(old, name, member)
        function = getattr(member, "__func__", getattr(member, "fget", member))
        for cell in getattr(function, "__closure__", None) or ():
            with suppress(ValueError):  # It is empty.
                if cell.cell_contents is new:  # for `super()`
                    cell.cell_contents = old
    return old
