"""Tells what a file is by its look, without running it."""

import ast
from enum import Enum
from pathlib import PurePath

GLSL_ENDINGS = (".frag", ".glsl", ".fs")
SKETCH_ENDINGS = (".py", *GLSL_ENDINGS)
LOOKED_FOR = (
    "Looked for: a subclass of sb.Sketch or sb.Effect; a py5 sketch, with setup(), draw(), a"
    " subclass of py5.Sketch or drawing such as size(); GLSL in a .frag, .glsl or .fs file; and a"
    " show in a .toml file"
)
_DRAWING = {
    "size", "full_screen", "background", "fill", "stroke", "rect", "square", "ellipse", "circle",
    "line", "point", "triangle", "quad", "arc", "bezier", "text", "begin_shape", "box", "sphere",
}  # fmt: skip


class Kind(Enum):
    """Of a Python file."""

    SKETCH = "sketch"
    EFFECT = "effect"
    OTHER_CLASSES = "classes whose bases only running it would tell"
    PY5 = "py5's module or class mode"
    PY5_IMPORTED = "py5's imported mode"
    PY5_STATIC = "py5's static mode"
    NONE = "none"

    @property
    def is_py5(self) -> bool:
        return self in (Kind.PY5, Kind.PY5_IMPORTED, Kind.PY5_STATIC)


def is_glsl(path: PurePath) -> bool:
    return path.suffix.lower() in GLSL_ENDINGS


def kind_of(module: ast.Module) -> Kind:
    nodes = list(ast.walk(module))
    imported = _imported_names(nodes)
    bases = [
        _spelt_out(base, imported)
        for node in nodes
        if isinstance(node, ast.ClassDef)
        for base in node.bases
    ]
    ours = [base for base in bases if base.startswith("sketchbook.")]
    if any(base.endswith(".Effect") for base in ours):
        return Kind.EFFECT
    if any(base.endswith(".Sketch") for base in ours):
        return Kind.SKETCH
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    has_setup = any(
        name in functions and not functions[name].args.args
        for name in ("settings", "setup", "draw")
    )
    if any(isinstance(node, ast.Call) and name_in(node.func) == "run_sketch" for node in nodes):
        return Kind.PY5
    if "py5.Sketch" in bases or (has_setup and "py5" in imported.values()):
        return Kind.PY5
    if has_setup:
        return Kind.PY5_IMPORTED
    outside = (n for top in module.body if not _is_definition(top) for n in ast.walk(top))
    drawing = _DRAWING - {*functions, *imported}
    if any(isinstance(n, ast.Call) and getattr(n.func, "id", "") in drawing for n in outside):
        return Kind.PY5_STATIC
    if any(base.endswith("Effect") for base in bases):
        return Kind.EFFECT
    if any(base.endswith("Sketch") for base in bases):
        return Kind.SKETCH
    return Kind.OTHER_CLASSES if bases else Kind.NONE


def name_in(node: ast.AST) -> str:
    """`key` for both `key` and `py5.key`. It is empty for any other node."""
    return getattr(node, "attr", getattr(node, "id", ""))


def _is_definition(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.FunctionDef | ast.ClassDef)


def _imported_names(nodes: list[ast.AST]) -> dict[str, str]:
    """What each name stands for, such as `sb` for `sketchbook`."""
    names: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            names |= {each.asname or each.name: each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
    return names


def _spelt_out(base: ast.expr, imported: dict[str, str]) -> str:
    first, dot, rest = ast.unparse(base).partition(".")
    return imported.get(first, first) + dot + rest
