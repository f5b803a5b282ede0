"""Runs a sketch's source into a fresh module, and reads its declarations."""

import ast
import builtins
import inspect
import itertools
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from sketchbook.discovery.kinds import LOOKED_FOR, Kind, is_glsl, kind_of
from sketchbook.discovery.randomness import Randomness
from sketchbook.errors import SketchbookError
from sketchbook.params import Knob
from sketchbook.sketch import Effect, Input, Sketch

Sources = Callable[[str], bytes]
"""The content of a module beside the sketch. The empty name is the sketch itself."""

MODULE_PREFIX = "_sketch_"
_serial = itertools.count()


class SketchError(SketchbookError):
    """Something went wrong in a sketch's own code. Reads `file:line: cause`."""


@dataclass(frozen=True)
class Code:
    """One run of a sketch's module, and what it declares. No two loads share anything."""

    cls: type[Sketch]
    module: ModuleType
    importer: "Importer"
    summary: str
    params: dict[str, Knob]
    actions: dict[str, tuple[str | None, str]]
    inputs: dict[str, Input]
    outputs: tuple[str, ...]
    lines: dict[str, int] = field(default_factory=dict)
    """Where in the user's file a method's work is, if the method itself is ours."""
    is_plain_py5: bool = False

    @property
    def is_effect(self) -> bool:
        return issubclass(self.cls, Effect)

    @property
    def paints(self) -> bool:
        return self.cls.paint is not Sketch.paint


def load(path: Path, sources: Sources, seed: Sequence[int] = (0,)) -> Code:
    """`path` is only what errors call the file; the text comes from `sources`."""
    importer = Importer(path.parent, sources, Randomness(seed))
    try:
        if is_glsl(path):
            return _glsl(path, sources, importer)
        kind = kind_of(tree := ast.parse(content := sources(""), str(path)))
        if kind.is_py5:
            return _plain_py5(path, kind, sources, importer)
        module = importer.run(path, content if kind != Kind.NONE else b"")
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise blame(error, path) from error
    own = [
        value for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Sketch) and value.__module__ == module.__name__
    ]  # fmt: skip
    leaves = [
        cls for cls in dict.fromkeys(own) if not any(cls in other.__mro__[1:] for other in own)
    ]
    if not leaves:
        raise SketchError(f"{path}:1: this is not a sketch. {LOOKED_FOR}.")
    if len(leaves) > 1:
        found = " and ".join(cls.__name__ for cls in leaves)
        raise SketchError(
            f"{path}:1: a sketch has one subclass of sb.Sketch or sb.Effect, and this has {found}"
        )
    if issubclass(cls := leaves[0], Effect) and cls.apply is Effect.apply:
        classes = (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
        line = next((node.lineno for node in classes if node.name == cls.__name__), 1)
        raise SketchError(
            f"{path}:{line}: an effect needs a method apply(self, picture) that returns a picture."
            " To draw instead, subclass sb.Sketch"
        )
    return _declared(cls, module, importer)


def _plain_py5(path: Path, kind: Kind, sources: Sources, importer: "Importer") -> Code:
    from sketchbook.discovery.plain.layer import sketch_class
    from sketchbook.discovery.plain.source import Py5Source

    source = Py5Source(path, kind, sources)
    cls, knobs = sketch_class(source)
    module = importer.holding(path, decode_source(source.files[""]))
    module.__doc__ = ast.get_docstring(source.main)
    lines = {"draw": source.line_of("draw")}
    return replace(_with_knobs(cls, knobs, module, importer), lines=lines, is_plain_py5=True)


def _glsl(path: Path, sources: Sources, importer: "Importer") -> Code:
    from sketchbook.discovery.glsl.layer import sketch_class
    from sketchbook.discovery.glsl.reading import read_shader

    shader = read_shader(path, sources)
    module = importer.holding(path, shader.text)
    module.__doc__ = shader.summary
    code = _with_knobs(sketch_class(shader), shader.knobs, module, importer)
    return replace(code, inputs=code.inputs | shader.inputs, lines={"draw": shader.main_line})


def _with_knobs(
    cls: type[Sketch], knobs: dict[str, Knob], module: ModuleType, importer: "Importer"
) -> Code:
    """They are not members of the class, so they may have any name."""
    for name, knob in knobs.items():
        knob.name = name
    code = _declared(cls, module, importer)
    return replace(code, params=knobs | {n: k for n, k in code.params.items() if n not in knobs})


def _declared(cls: type[Sketch], module: ModuleType, importer: "Importer") -> Code:
    members: dict[str, Any] = {}
    for base in cls.__mro__:
        members |= {name: value for name, value in vars(base).items() if name not in members}
    marks = {name: vars(value) for name, value in members.items() if inspect.isfunction(value)}
    return Code(
        cls=cls,
        module=module,
        importer=importer,
        summary=_first_line(module),
        params={name: value for name, value in members.items() if isinstance(value, Knob)},
        actions={
            name: (
                mark["action_key"],
                _first_line(members[name]) or name.replace("_", " ").capitalize(),
            )
            for name, mark in marks.items()
            if "action_key" in mark
        },
        inputs={name: value for name, value in members.items() if isinstance(value, Input)},
        outputs=tuple(name for name, mark in marks.items() if "is_output" in mark),
    )


def blame(error: BaseException, path: Path, sketch: type[Sketch] | None = None) -> SketchbookError:
    """The error in one line that starts with the last place in the user's code."""
    if isinstance(error, SketchError):
        return error
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if "__source__" in frame.f_globals:
            place = f"{frame.f_code.co_filename}:{line}"
    cause = f"{type(error).__name__}: {error}".removesuffix(": ").removeprefix("Stuck: ")
    if isinstance(error, SyntaxError):
        place, cause = f"{error.filename or path}:{error.lineno or 1}", f"SyntaxError: {error.msg}"
    elif isinstance(error, TypeError) and not place and sketch:
        place, cause = _wrong_arguments(sketch, str(error)) or (place, cause)
    elif isinstance(error, AttributeError) and error.name and "Did you mean" not in cause:
        known = [name for name in dir(error.obj) if not name.startswith("_")]
        cause += "".join(
            f". Did you mean {name!r}?" for name in get_close_matches(error.name, known, 1)
        )
    elif type(error).__module__ == "numba.core.errors":
        from sketchbook.compute.diagnose import shader_error

        files = frozenset([str(path), place.rpartition(":")[0]])
        return SketchError(str(shader_error(error, files, place or str(path))))  # type: ignore[arg-type]
    elif isinstance(error, SketchbookError):
        if not place or type(error).__name__ == "ShaderError":
            return error  # A shader names its own line.
        cause = str(error)
    return SketchError(f"{place or path}: {' '.join(cause.splitlines()[:2])[:400]}")


def _wrong_arguments(sketch: type[Sketch], said: str) -> tuple[str, str] | None:
    """The place and the remedy, if we could not call a method. Python's error has no line for it."""
    for name, method in inspect.getmembers_static(sketch, inspect.isfunction):
        if said.startswith(f"{method.__qualname__}() "):
            ours = getattr(Effect, name, lambda self: None)
            wanted, code = ", ".join(inspect.signature(ours).parameters), method.__code__
            return (
                f"{code.co_filename}:{code.co_firstlineno}",
                f"{name} has the wrong arguments. Write: def {name}({wanted})",
            )
    return None


def _first_line(documented: object) -> str:
    return (documented.__doc__ or "").strip().partition("\n")[0]


class Importer:
    """Gives a sketch the modules beside it, with no folder on `sys.path` and nothing cached."""

    def __init__(self, folder: Path, sources: Sources, randomness: Randomness) -> None:
        self._folder, self._sources, self.randomness = folder, sources, randomness
        self.modules: dict[str, ModuleType] = {}
        self.uses_numba = False

    def holding(self, path: Path, source: str) -> ModuleType:
        """A module in which nothing has run."""
        module = self.modules[path.stem] = ModuleType(f"{MODULE_PREFIX}{next(_serial)}")
        own = {"__import__": self._import, "__build_class__": self.randomness.build_class}
        vars(module).update(
            __file__=str(path),
            __source__=source,
            __importer__=self,
            __builtins__=vars(builtins) | own,
        )
        return module

    def run(self, path: Path, content: bytes) -> ModuleType:
        module = self.holding(path, source := decode_source(content))
        sys.modules[module.__name__] = module  # dataclasses looks for it there
        try:
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
        finally:
            del sys.modules[module.__name__]
        return module

    def beside(self, name: str) -> ModuleType | None:
        if name not in self.modules:
            try:
                content = self._sources(f"{name}.py")
            except SketchbookError:
                return None
            self.run(self._folder / f"{name}.py", content)
        return self.modules[name]

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        if level and not name:
            package = ModuleType("the sketch's folder")
            vars(package).update({part: found for part in fromlist if (found := self.beside(part))})
            return package
        taken = name in sys.stdlib_module_names or name in ("sketchbook", "numpy") or "." in name
        if (level or not taken) and (found := self.beside(name)):
            return found
        module = builtins.__import__(name, None, None, fromlist, 0)
        if module.__name__ == "numba":
            from sketchbook.discovery.kernels import stand_in

            self.uses_numba = True
            return stand_in
        return self.randomness.modules.get(module.__name__, module)
