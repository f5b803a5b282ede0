"""Finds sketches and shows, and reads their summaries without running them."""

import ast
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sketchbook.discovery import bundled
from sketchbook.discovery.glsl.header import GlslHeader, decoded, header_of
from sketchbook.discovery.kinds import LOOKED_FOR, SKETCH_ENDINGS, Kind, is_glsl, kind_of
from sketchbook.errors import SketchbookError, unknown

ENDINGS = (*SKETCH_ENDINGS, ".toml")


class Catalog:
    """What is installed, and what is in `plugins/` under the current folder."""

    def __init__(self, installed: Iterable[Path]) -> None:
        self.installed = [path.resolve() for path in installed]

    def paths(self) -> list[Path]:
        local = (path.resolve() for path in _local_files())
        own = {path.name: path for path in local if path.suffix.lower() in ENDINGS}
        # A later release may bundle a name that a user has already, and theirs must keep it.
        packs = {path for path in self.installed if not path.is_relative_to(bundled.FOLDER)}
        found = {*own.values()}
        for group in (packs, {*self.installed} - packs):
            taken = {path.stem for path in found}
            found |= {path for path in group if path.stem not in taken}
        return sorted(found, key=lambda path: (path.stem, path))

    def listing(self) -> list[tuple[Path, str]]:
        """Each with its summary. Helper modules are left out."""
        return [(path, text) for path in self.paths() if (text := summary(path)) is not None]

    def find(self, name: str) -> Path:
        if is_path(name):
            if not Path(name).expanduser().is_file():
                raise SketchbookError(
                    f"There is no file {name}. `sketchbook list` shows the sketches."
                )
            return Path(name).expanduser().resolve()
        matches = [path for path in self.paths() if path.stem == name]
        if len(matches) > 1:
            places = " and ".join(map(str, matches))
            raise SketchbookError(f"There are two sketches called {name!r}: {places}. Give a path.")
        if not matches and Path(name).expanduser().is_file():
            raise SketchbookError(f"{name} is not a sketch. {LOOKED_FOR}.")
        if not matches:
            raise unknown("sketch", name, (path.stem for path, _ in self.listing()))
        return matches[0]


def _local_files() -> Iterator[Path]:
    """Processing keeps each sketch in a folder of its name."""
    for path in Path("plugins").glob("[!._]*"):
        if path.is_file():
            yield path
        elif (inside := path / f"{path.name}.py").is_file():
            yield inside


def is_path(name: str) -> bool:
    return name.lower().endswith(ENDINGS)


def summary(path: Path) -> str | None:
    """The first line of a sketch's docstring, or a show's `summary`. None for neither."""
    try:
        if path.suffix.lower() == ".toml":
            show = tomllib.loads(path.read_text("utf-8-sig"))
            return str(show.get("summary", "")) if "scene" in show else None
        if is_glsl(path):
            return _glsl_header(path).summary
        module = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, OSError) as error:
        return f"(cannot be read: {error})"
    if kind_of(module) in (Kind.NONE, Kind.OTHER_CLASSES) and "plugins" in path.parts[-3:-1]:
        return None
    return (ast.get_docstring(module) or "").partition("\n")[0]


def is_effect(path: Path) -> bool:
    """By its look, without running it."""
    with suppress(SyntaxError, ValueError, OSError):
        if is_glsl(path):
            return _glsl_header(path).is_effect
        return path.suffix.lower() == ".py" and kind_of(ast.parse(path.read_bytes())) == Kind.EFFECT
    return False


def is_transition(path: Path) -> bool:
    with suppress(ValueError, OSError):
        return is_glsl(path) and _glsl_header(path).is_transition
    return False


def _glsl_header(path: Path) -> GlslHeader:
    return header_of(decoded(path.read_bytes()))
