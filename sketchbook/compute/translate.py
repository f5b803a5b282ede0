"""Turns a plain Python function, and all that it calls, into what a device's compiler takes.

Numbers stay in single precision. Unless it is marked `unchecked`, a user's function also gets
clamped reads and bounded loops, and may not write to arrays, so it can neither crash the show
nor race with itself.
"""

import ast
import builtins
import copy
import hashlib
import inspect
import linecache
import math
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from types import FunctionType, ModuleType
from typing import Any, NoReturn, TypeVar

import numpy as np

from sketchbook.compute import maths
from sketchbook.errors import SketchbookError

F = TypeVar("F", bound=Callable[..., Any])
LONGEST_LOOP = 100_000
_COMPREHENSIONS = ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp
REFUSED: dict[Any, str] = {
    _COMPREHENSIONS: "a comprehension; write a for loop",
    (ast.Lambda, ast.FunctionDef): "a function inside it; move that to the top of the file",
    (ast.Import, ast.ImportFrom): "an import; move that to the top of the file",
    (ast.Global, ast.Nonlocal): "global or nonlocal; return the result",
    (ast.Dict, ast.Set): "a dict or a set; use a tuple",
    (ast.Try, ast.With, ast.Yield, ast.JoinedStr): "try, with, yield or an f-string",
}


class ShaderError(SketchbookError):
    """Reads `file:line: cause`."""


@dataclass(eq=False)
class Target:
    """A compiler, and what it puts in place of certain functions."""

    name: str
    inline: Callable[[Any], Any]
    operators: dict[str, Any]
    stand_ins: dict[Any, Any] = field(default_factory=dict)


@dataclass
class Translation:
    function: Any
    digest: str
    """Changes with the code, its constants or anything it calls, but not with its line numbers."""
    user_files: frozenset[str]


def translate(function: Any, target: Target, callers: tuple[Any, ...] = ()) -> Translation:
    made = vars(function).setdefault("_translations", {})
    if target not in made:
        made[target] = _Translator(function, target, callers).run()
    return made[target]


def unchecked(kernel: F) -> F:
    """Compile a function as written: it may write to arrays, and nothing is clamped or counted.

    A wrong index then spoils memory or crashes the engine. Helpers that it calls need the mark too.
    """
    vars(kernel)["unchecked"] = True
    return kernel


def is_unchecked(function: Any) -> bool:
    """The library's own kernels all count as marked."""
    return vars(function).get("unchecked", str(function.__module__).startswith("sketchbook."))


def counts_from_the_end(index: ast.expr) -> bool:
    """A written -1 means the last; one that is computed is clamped."""
    match index:
        case ast.UnaryOp(ast.USub(), ast.Constant()):
            return True
    return False


def source_of(function: Any) -> str:
    """A sketch's file may have changed on disk since it was loaded, so it carries its text."""
    carried = function.__globals__.get("__source__")
    return carried or "".join(linecache.getlines(function.__code__.co_filename))


def definitions_in(source: str) -> dict[int, ast.FunctionDef]:
    """By first line."""
    found = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    return {
        (node.decorator_list[0] if node.decorator_list else node).lineno: node for node in found
    }


@lru_cache(maxsize=32)
def _pickled_definitions(source: str) -> dict[int, bytes]:
    """Pickled, they are quick to copy and cost the garbage collector nothing."""
    return {line: pickle.dumps(node) for line, node in definitions_in(source).items()}


class _Translator(ast.NodeTransformer):
    def __init__(self, function: Any, target: Target, callers: tuple[Any, ...]) -> None:
        self.function, self.target, self.callers = function, target, callers
        self.code = function.__code__
        self.guarded = not is_unchecked(function)
        is_users = self.guarded or "unchecked" in vars(function)
        self.user_files = {self.code.co_filename} if is_users else set()
        self.outer = {**vars(builtins), **function.__globals__}
        if function.__closure__:
            self.outer.update(inspect.getclosurevars(function).nonlocals)
        self.locals = {*self.code.co_varnames, *self.code.co_cellvars}
        self.bound: dict[str, Any] = {}
        self.identities: list[str] = []

    def run(self) -> Translation:
        definition = _pickled_definitions(source_of(self.function)).get(self.code.co_firstlineno)
        if definition is None or self.code.co_name == "<lambda>":
            self.refuse(None, "a shader must be a def in a file or a notebook")
        tree = pickle.loads(definition)
        tree.decorator_list, tree.returns = [], None
        for argument in ast.walk(tree.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        given = tree.args
        if all(given.kw_defaults):  # numba mistakes the order of keyword-only defaults.
            given.args += given.kwonlyargs
            given.defaults += filter(None, given.kw_defaults)
            given.kwonlyargs, given.kw_defaults = [], []
        if ast.get_docstring(tree) and len(tree.body) > 1:
            del tree.body[0]
        for node in (node for line in tree.body if self.guarded for node in ast.walk(line)):
            for kinds, what in REFUSED.items():
                if isinstance(node, kinds):
                    self.refuse(node, f"a shader cannot have {what}")
        self.generic_visit(tree)
        digest = hashlib.sha256(repr((ast.dump(tree), self.identities)).encode()).hexdigest()[:20]
        tree.name += f"_{digest}"
        module = ast.fix_missing_locations(ast.Module([tree], []))
        # numba's cache imports a function's module by name, and a sketch's module has none.
        namespace = {"__name__": __name__, **self.bound}
        exec(compile(module, self.code.co_filename, "exec"), namespace)
        return Translation(namespace[tree.name], digest, frozenset(self.user_files))

    def refuse(self, node: Any, cause: str) -> NoReturn:
        line = node.lineno if node else self.code.co_firstlineno
        raise ShaderError(f"{self.code.co_filename}:{line}: {cause}")

    def bind(self, value: Any, identity: str, node: Any, label: str = "") -> ast.expr:
        name = f"_{len(self.bound)}{label}"
        self.bound[name] = value
        self.identities.append(identity)
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    def call(self, operator: str, node: Any, *args: ast.expr) -> ast.expr:
        function = self.bind(self.target.operators[operator], operator, node)
        return ast.copy_location(ast.Call(function, list(args), []), node)

    def constant(self, value: Any, node: Any) -> ast.expr:
        if value is print:
            self.refuse(node, "a shader cannot print; show the value as a colour")
        value = self.standing_in(value)
        if isinstance(value, FunctionType) and not value.__module__.startswith(("numba", "numpy")):
            return self.callee(value, node)
        if isinstance(value, float):
            return self.bind(np.float32(value), repr(value), node)
        if isinstance(value, int | str | None):
            return ast.copy_location(ast.Constant(value), node)
        if isinstance(value, tuple | list):
            return self.tuple_of([self.constant(part, node) for part in value], node, ast.Load())
        if isinstance(value, np.ndarray | np.generic):
            if not value.size:
                self.refuse(node, f"{ast.unparse(node)} is empty")
            content = hashlib.sha256(value.tobytes()).hexdigest()
            return self.bind(value, f"{value.dtype}{value.shape}{content}", node)
        name = f"{getattr(value, '__module__', '')}.{getattr(value, '__name__', type(value))}"
        if "random" in f"{name}{type(getattr(value, '__self__', None))}".lower():
            self.refuse(node, "a shader takes its randomness from sb.random(index, salt)")
        # The label is how a compile error gets to name it.
        return self.bind(value, name, node, "_" + ast.unparse(node).replace(".", "__"))

    def standing_in(self, value: Any) -> Any:
        if not callable(value):
            return value
        value = maths.STAND_INS.get(value, value)
        value = getattr(value, "py_func", value)
        return self.target.stand_ins.get(value, value)

    def callee(self, function: Any, node: Any) -> ast.expr:
        callers = (*self.callers, self.function)
        if function in callers:
            self.refuse(node, f"{function.__name__} calls itself, which a shader cannot")
        made = translate(function, self.target, callers)
        self.user_files |= made.user_files
        if "_inlined" not in vars(made.function):
            made.function._inlined = self.target.inline(made.function)
        return self.bind(made.function._inlined, made.digest, node)

    def outside(self, node: ast.expr) -> tuple[Any] | None:
        """What a global name, or a name in a module, stands for."""
        if isinstance(node, ast.Name) and node.id not in self.locals:
            if node.id not in self.outer:
                self.refuse(node, f"name {node.id!r} is not defined")
            return (self.outer[node.id],)
        if isinstance(node, ast.Attribute):
            owner = self.outside(node.value)
            if owner and isinstance(owner[0], ModuleType):
                if not hasattr(owner[0], node.attr):
                    self.refuse(node, f"{owner[0].__name__} has no {node.attr!r}")
                return (getattr(owner[0], node.attr),)
        return None

    def visit_Name(self, node: ast.expr) -> ast.AST:
        found = self.outside(node)
        return self.constant(found[0], node) if found else self.generic_visit(node)

    visit_Attribute = visit_Name

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return self.constant(node.value, node) if isinstance(node.value, float) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        found = self.outside(node.func)
        called = self.standing_in(found[0]) if found and callable(found[0]) else None
        special: Any = {(min, 2): "min", (max, 2): "max", (maths.counted, 3): "counted"}
        if self.guarded:
            special[self.standing_in(maths.mix), 3] = "mix"
        if not node.keywords and (operator := special.get((called, len(node.args)))):
            return self.call(operator, node, *map(self.visit, node.args))
        self.generic_visit(node)
        if called is math.log and len(node.args) == 2:
            node.func = self.callee(maths.log, node)
        return node

    def visit_Tuple(self, node: ast.Tuple | ast.List) -> ast.expr:
        return self.tuple_of([self.visit(part) for part in node.elts], node, node.ctx)

    visit_List = visit_Tuple

    def tuple_of(self, parts: list[ast.expr], node: Any, use: ast.expr_context) -> ast.expr:
        made = ast.copy_location(ast.Tuple(parts, use), node)
        evens = self.guarded and isinstance(use, ast.Load) and not hasattr(node, "taken_apart")
        return self.call("evened", node, made) if evens else made

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.AST:
        # numba loses a walrus's value unless it comes out of a branch.
        value = self.visit(node.value)
        node.value = ast.IfExp(self.bind(True, "True", node), value, value)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        if isinstance(node.targets[0], ast.Tuple):  # In `n, x = 3, 0.5`, n stays whole.
            vars(node.value)["taken_apart"] = True
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        operator = type(node.op).__name__
        whole_power = operator == "Pow" and isinstance(node.right, ast.Constant)
        if whole_power or operator not in self.target.operators:
            return node
        return self.call(operator, node, node.left, node.right)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        current = copy.deepcopy(node.target)
        current.ctx = ast.Load()
        value = ast.copy_location(ast.BinOp(current, node.op, node.value), node)
        return self.visit(ast.copy_location(ast.Assign([node.target], value), node))

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.visit(ast.copy_location(plain, node))

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        vars(node.slice)["taken_apart"] = True
        self.generic_visit(node)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if self.guarded:
            node.slice = self.clamped(node, parts)
        else:
            parts = [
                p if isinstance(p, ast.Constant | ast.Slice) else self.call("unsigned", p, p)
                for p in parts
            ]
            node.slice = ast.Tuple(parts, ast.Load()) if len(parts) > 1 else parts[0]
        return node

    def clamped(self, node: ast.Subscript, parts: list[ast.expr]) -> ast.expr:
        if not isinstance(node.ctx, ast.Load):
            self.refuse(node, "a shader returns its result and cannot write to an array")
        if any(isinstance(part, ast.Slice) for part in parts):
            self.refuse(node, "a shader reads one element at a time, not a slice")
        for axis, part in enumerate(parts):
            if counts_from_the_end(part):
                shape = ast.Attribute(node.value, "shape", ast.Load())
                size: ast.expr = ast.Subscript(shape, ast.Constant(axis), ast.Load())
                if axis == 0:
                    size = ast.Call(ast.Name("len", ast.Load()), [node.value], [])
                parts[axis] = ast.BinOp(size, ast.Add(), part)
        return self.call("clamped", node, node.value, ast.Tuple(parts, ast.Load()))

    def visit_While(self, node: ast.While) -> Any:
        self.generic_visit(node)
        if not self.guarded:
            return node
        turns = f"_turns{len(self.bound)}"
        message = f"a while loop in {self.code.co_name} ran {LONGEST_LOOP:,} times"
        start, *count = ast.parse(
            f"{turns} = 0\n{turns} += 1\nif {turns} > {LONGEST_LOOP}: raise RuntimeError({message!r})"
        ).body
        for added in (start, *count):
            for part in ast.walk(added):
                ast.copy_location(part, node)
        node.body[:0] = count
        return [start, node]
