"""What a plain py5 sketch's text tells of it: its helpers, knobs, keys, files and `setup`."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from sketchbook.discovery.kinds import Kind, name_in
from sketchbook.errors import SketchbookError

KNOBS = ("Param", "Choice", "Color", "Point", "Text")
ARROWS = {"LEFT": 37, "UP": 38, "RIGHT": 39, "DOWN": 40}
_KEY = {"key", "key_code", "get_key", "get_key_code"}
_TYPED = "abcdefghijklmnopqrstuvwxyz. "
_COLLECTIONS = ast.Dict, ast.List, ast.Tuple, ast.Set, ast.Constant
_COUNTS_PIXELS = re.compile(
    r"\w*pixels|pixel_(width|height)|to_pil|copy|blend|mask|apply_filter|load_shader"
)
_FILE_NAME = re.compile(r"[^\0-\x1f<>:|?*@~/\\][^\0-\x1f<>:|?*\\]{0,200}")


class Py5Source:
    """The main file's name is empty, and a helper's is its path from the sketch's folder."""

    def __init__(self, path: Path, kind: Kind, sources: Callable[[str], bytes]) -> None:
        self.path, self.kind = path, kind
        self.files: dict[str, bytes] = {}
        self._trees: dict[str, ast.Module] = {}
        self._read("", sources)
        self.main = self._trees[""]
        self._nodes = [node for tree in self._trees.values() for node in ast.walk(tree)]
        self.knobs = {name: node for node in self.main.body if (name := knob_name(node))}
        self._setup = self._reached_from_setup()

    def line_of(self, function: str) -> int:
        found = (n for n in ast.walk(self.main) if getattr(n, "name", "") == function)
        return getattr(next(found, None), "lineno", 1)

    @property
    def setup_text(self) -> str:
        """Stays the same through any edit that leaves the sketch's start alone."""
        return "\n".join(sorted(ast.dump(node) for node in self._setup))

    @property
    def knobs_read_at_the_start(self) -> list[str]:
        computed = (n for n in self.main.body if isinstance(n, ast.Assign) and not knob_name(n))
        used = _names([*self._setup, *computed])
        return [name for name in self.knobs if name in used]

    @property
    def counts_pixels(self) -> bool:
        """Then a larger drawing would be another picture, and not a sharper one."""
        ours = [n.attr for n in self._nodes if isinstance(n, ast.Attribute) and _may_be_py5s(n)]
        bare = [n.id for n in self._nodes if isinstance(n, ast.Name) and self.kind != Kind.PY5]
        return any(map(_COUNTS_PIXELS.fullmatch, [*ours, *bare]))

    @property
    def keys(self) -> list[str]:
        """Those that it looks for: characters, and names from `ARROWS`. If it takes typing, all."""
        constants = {
            name: getattr(node.value, "keys", [node.value])
            for node in self._nodes
            if isinstance(node, ast.Assign) and isinstance(node.value, _COLLECTIONS)
            for name in _names(node.targets) - {"", "self"}
        }
        found: list[str] = []
        for node in self._nodes:
            match node:
                case ast.AugAssign(value=value) if _names([value]) & _KEY:
                    found += _TYPED
                case ast.Compare() | ast.Subscript() | ast.Call(ast.Attribute(attr="get")):
                    tests = [node] if _names([node]) & _KEY else []
                    tests += [
                        k for name in sorted(_names(tests)) for k in constants.get(name, ()) if k
                    ]
                    found += _keys_in(tests)
                case ast.Match(subject, cases) if _names([subject]) & _KEY:
                    found += _keys_in([case.pattern for case in cases])
        return list(dict.fromkeys(found))

    def named_files(self, saved: bool) -> list[str]:
        """Texts that may be paths: either those in calls that save, or all others."""
        saving = [node for node in self._nodes if _saves(node)]
        inside = {part for call in saving for part in ast.walk(call)}
        texts = _texts(node for node in self._nodes if (node in inside) == saved and _is_text(node))
        return [str(PurePosixPath(t)) for t in dict.fromkeys(texts) if _FILE_NAME.fullmatch(t)]

    def _read(self, name: str, sources: Callable[[str], bytes]) -> None:
        self.files[name] = sources(name)
        self._trees[name] = tree = ast.parse(self.files[name], self.path_of(name))
        for module in _imported(tree, PurePosixPath(name).parent.parts):
            for helper in (f"{module}.py", f"{module}/__init__.py"):
                if helper not in self.files and helper != self.path.name:
                    with suppress(SketchbookError):  # It is an installed one.
                        self._read(helper, sources)

    def path_of(self, name: str) -> str:
        return str(self.path.parent / name if name else self.path)

    def _reached_from_setup(self) -> list[ast.AST]:
        """The code that only `setup` runs, and the constants that it reads."""
        if self.kind == Kind.PY5_STATIC:
            return [n for tree in self._trees.values() for n in tree.body if not knob_name(n)]
        code: dict[str, list[ast.AST]] = {}
        for node in self._nodes:
            if isinstance(node, ast.FunctionDef):
                code.setdefault(node.name, []).append(node)
        drawing = _reached(["draw"], code)
        for node in self._nodes:
            if isinstance(node, ast.ClassDef):
                starts = ("__init__", "__post_init__")
                code[node.name] = [n for n in node.body if getattr(n, "name", "") in starts]
        for node in (n for tree in self._trees.values() for n in tree.body):
            if isinstance(node, ast.Assign | ast.AnnAssign) and not knob_name(node):
                for name in assigned_names(node):
                    code.setdefault(name, []).append(node)
        code.pop("__init__", None)
        classes = (node for node in self._nodes if isinstance(node, ast.ClassDef))
        sketches = {each.name for each in classes if "Sketch" in _names(each.bases)}
        code["settings"] = code.get("settings", []) + [
            n
            for n in self._nodes
            if isinstance(n, ast.Call) and getattr(n.func, "id", "") in sketches
        ]
        own = {*code.get("setup", ()), *code["settings"]}
        return [n for n in _reached(["settings", "setup"], code) if n in own or n not in drawing]


def knob_name(statement: ast.stmt) -> str:
    """For `name = sb.Param(...)` and its like. Otherwise it is empty."""
    match statement:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
            match value:
                case ast.Call(ast.Attribute(ast.Name("sb" | "sketchbook"), kind)) if kind in KNOBS:
                    return name
    return ""


def assigned_names(statement: ast.AST) -> set[str]:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _keys_in(tests: Sequence[ast.AST]) -> list[str]:
    characters = [c for text in _texts(tests) for c in text if c.isprintable()]
    return [*characters, *sorted(_names(tests) & {*ARROWS})]


def _reached(starts: list[str], code: dict[str, list[ast.AST]]) -> set[ast.AST]:
    found: set[ast.AST] = set()
    waiting = list(starts)
    while waiting:
        new = {*code.get(waiting.pop(), ())} - found
        found |= new
        waiting += _names(new)
    return found


def _names(trees: Iterable[ast.AST]) -> set[str]:
    return {name_in(node) for tree in trees for node in ast.walk(tree)}


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _texts(trees: Iterable[ast.AST]) -> list[str]:
    return [vars(node)["value"] for tree in trees for node in ast.walk(tree) if _is_text(node)]


def _may_be_py5s(node: ast.Attribute) -> bool:
    """Lists and vectors have a `copy` too."""
    return node.attr != "copy" or getattr(node.value, "id", "") in ("py5", "self")


def _saves(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name = name_in(node.func)
    mode = [*node.args[1:2], *(keyword for keyword in node.keywords if keyword.arg == "mode")]
    writes = name == "open" and any(text.startswith(("w", "a", "x")) for text in _texts(mode))
    return writes or name.startswith(("save", "begin_record"))


def _imported(tree: ast.Module, package: tuple[str, ...]) -> Iterator[str]:
    """Each module and package that it may import, as a path."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            wanted = [each.name.split(".") for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) + 1 - node.level] if node.level else ()
            start = [*above, *(node.module.split(".") if node.module else ())]
            wanted = [[*start, each.name] for each in node.names]
        else:
            continue
        for parts in wanted:
            if parts[0] not in ("py5", "py5_tools", "sketchbook"):
                yield from ("/".join(parts[:n]) for n in range(1, len(parts) + 1))
