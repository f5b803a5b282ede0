"""Runs a sketch's files as py5 would, up to `run_sketch`, and brings their edits in."""

import ast
import linecache
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.machinery import ModuleSpec
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

import py5
from py5.reference import METHODS
from py5_tools import parsing, reference, split_setup

import sketchbook
from sketchbook.discovery.kinds import Kind
from sketchbook.discovery.plain.source import knob_name
from sketchbook.errors import SketchbookError
from sketchbook.events import Value
from sketchbook.py5_process.applet import Functions
from sketchbook.py5_process.edits import bring_in

_SETTINGS = ("size", "full_screen", "smooth", "no_smooth", "pixel_density")
_IMPORTED_MODE = re.compile(r"(?im)^# py5 imported mode code\s*$")


class _Started(BaseException):
    """`run_sketch` does not return until the sketch is over."""


class Py5Program:
    """It is also the finder and loader of the sketch's helpers, whose text comes with it."""

    def __init__(self, path: Path, kind: Kind, folder: Path) -> None:
        self._path, self._kind, self._folder = path, kind, folder
        self._files: dict[str, bytes] = {}
        self._running: dict[str, tuple[ModuleType, list[ast.stmt]]] = {}
        """By file, in the order in which their imports ended."""
        self._sketch: Any = None
        self._source: Callable[[], dict[str, Any]] = lambda: self.names
        self._main = sys.modules["__main__"] = ModuleType("__main__")
        self.names = vars(self._main)
        sys.meta_path.insert(0, self)
        sys.path.append(str(folder))

    def start(self, files: dict[str, bytes], values: dict[str, Value]) -> tuple[Any, Functions]:
        self._files = files
        self.names.update(values, sb=sketchbook)
        py5.run_sketch, py5.Sketch.run_sketch = self._run_module, self._method_that_runs()
        statements = self._prepared("", self._main)
        if self._kind == Kind.PY5_STATIC:
            settings = [each for each in statements if _is_a_setting(each)]
            drawing = [each for each in statements if each not in settings]
            return py5.get_current_sketch(), {
                "settings": lambda: self._run("", settings),
                "setup": lambda: self._run("", drawing),
            }
        with suppress(_Started):
            self._run("", statements)
        self._running[""] = self._main, statements
        if self._sketch is None and (classes := self._own_classes()):
            self._method_that_runs()(classes[-1](), block=False)
        if self._sketch is not None:
            return self._sketch, self._functions()
        mode = "module" if self._kind == Kind.PY5 else "imported"
        found = split_setup.transform(self._functions(), self.names, self.names, print, mode=mode)
        if not found:
            raise SketchbookError("py5 found no setup() or draw() that it could run.")
        return py5.get_current_sketch(), found

    def edit(self, files: dict[str, bytes], values: dict[str, Value]) -> Functions:
        self._files = files
        self.names.update(values)
        for name, (module, before) in list(self._running.items()):
            if name in files:
                after = self._prepared(name, module)
                bring_in(before, after, vars(module), partial(self._run, name))
                self._running[name] = module, after
        return self._functions()

    def forget(self) -> None:
        sys.meta_path.remove(self)
        sys.path[:] = [entry for entry in sys.path if entry != str(self._folder)]
        for name, module in list(sys.modules.items()):
            spec = vars(module).get("__spec__") if type(module) is ModuleType else None
            origin = getattr(spec, "origin", None)
            if origin and Path(origin).parent in (self._path.parent, self._folder):
                del sys.modules[name]
        for module, _ in self._running.values():
            sys.modules.pop(module.__name__, None)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        file = next((f for f in (f"{stem}/__init__.py", f"{stem}.py") if f in self._files), "")
        if not file and not any(each.startswith(f"{stem}/") for each in self._files):
            return None
        return ModuleSpec(name, self, loader_state=file, is_package=file != f"{stem}.py")  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        file = module.__spec__.loader_state
        statements = self._prepared(file, module) if file else []
        if file:
            self._run(file, statements, module)
        self._running[file or module.__name__] = module, statements

    def _prepared(self, name: str, module: ModuleType) -> list[ast.stmt]:
        """The file's statements, with its module ready to run them."""
        text, shown = decode_source(self._files[name]), self._shown(name)
        # py5 reads `setup` again through `inspect`, and must get this text, not the disk's.
        linecache.cache[shown] = len(text), None, text.splitlines(keepends=True), shown
        vars(module).update(__file__=str(self._folder / (name or self._path.name)), __source__=text)
        tree = ast.parse(text, shown)
        if _IMPORTED_MODE.search(text) if name else self._kind != Kind.PY5:
            vars(module).update(_imported_names() | vars(module))
            tree = parsing.transform_py5_code(tree)
        return [each for each in tree.body if name or not knob_name(each)]

    def _shown(self, name: str) -> str:
        return str(self._path.parent / name if name else self._path)

    def _run(self, name: str, statements: list[ast.stmt], module: ModuleType | None = None) -> None:
        module = module or (self._running[name][0] if name else self._main)
        code = compile(ast.Module(statements, []), self._shown(name), "exec", dont_inherit=True)
        exec(code, vars(module))

    def _functions(self) -> Functions:
        if self._sketch is not None:
            return {n: getattr(self._sketch, n) for n in METHODS if hasattr(type(self._sketch), n)}
        return {name: f for name, f in self._source().items() if name in METHODS and callable(f)}

    def _own_classes(self) -> list[type]:
        classes = (each for each in self.names.values() if isinstance(each, type))
        return [each for each in classes if py5.Sketch in each.__mro__[1:]]

    def _run_module(self, block: bool | None = None, **options: Any) -> None:
        caller = sys._getframe(1).f_locals
        self._source = lambda: options.get("sketch_functions") or caller
        if block is not False:
            raise _Started

    def _method_that_runs(self) -> Callable[..., None]:
        def run_sketch(sketch: Any, block: bool | None = None, **options: Any) -> None:
            self._sketch = self._sketch or sketch
            if block is not False:
                raise _Started

        return run_sketch


def _is_a_setting(statement: ast.stmt) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and getattr(call.func, "id", "") in _SETTINGS


def _imported_names() -> dict[str, Any]:
    """py5 rewrites a name that changes, such as `mouse_x`, into a call."""
    changing = reference.PY5_DYNAMIC_VARIABLES
    names = {name: value for name, value in vars(py5).items() if not name.startswith("_")}
    getters = {name: partial(getattr, py5.get_current_sketch(), name) for name in changing}
    return names | getters | {"pixels": py5.get_current_sketch().pixels}
