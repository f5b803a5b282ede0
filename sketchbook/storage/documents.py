"""Reads the TOML files that people write: presets and shows."""

import os
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sketchbook.addresses import is_live
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.modulation import SOURCES, button
from sketchbook.engine.modulation import Mapping as Modulation
from sketchbook.errors import SketchbookError, unknown
from sketchbook.events import Value
from sketchbook.folders import without_home
from sketchbook.params import Knob

T = TypeVar("T", bound=msgspec.Struct)
LARGEST = 4_000_000


@contextmanager
def place(where: object) -> Iterator[None]:
    """Start any error with where it is."""
    try:
        yield
    except SketchbookError as error:
        raise SketchbookError(f"{where}: {error}") from None


def read(path: Path, newest: int) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST:
            raise SketchbookError(f"The file is over the limit of {LARGEST:,} bytes.")
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise SketchbookError(f"Cannot read it: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SketchbookError("The file is not UTF-8. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SketchbookError(f"This is not valid TOML: {error}.") from None
    version = table.setdefault("version", 1)
    if not isinstance(version, int | float) or version < 1:
        raise SketchbookError(f"{version!r} is not a version. Write: version = {newest}")
    if version > newest:
        raise SketchbookError(
            f"Its version is {version!r}, and this sketchbook reads up to {newest}. Upgrade it."
        )
    return table


def shaped(table: Any, shape: type[T]) -> T:
    for key in table if isinstance(table, dict) else ():
        if key not in (keys := shape.__struct_fields__):
            hint = f" A parameter goes in `set`: set = {{ {key} = ... }}" if "set" in keys else ""
            raise SketchbookError(f"{unknown('key', key, keys)}{hint}")
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        raise SketchbookError(
            f"{error}.".replace("`$.", "`").replace("`object`", "a table")
        ) from None


def values(
    knobs: Mapping[str, Knob], raw: Mapping[str, Any], folder: Path | None = None
) -> dict[str, Value]:
    """Checked values. A file named in a document is looked for in the document's `folder`."""
    parsed = {}
    for name, value in raw.items():
        is_palette_file = (
            str(value).lower().endswith((".gpl", ".hex")) and _knob(knobs, name).kind == "choice"
        )
        found = str(folder / Path(value).expanduser()) if folder and is_palette_file else value
        parsed[name] = _knob(knobs, name).parse(found)
    for name, value in parsed.items():
        if is_live(value):
            continue
        if folder and knobs[name].kind == "file" and value:
            path = near_here(folder / Path(str(value)).expanduser())
            parsed[name] = f"./{path}" if is_live(path) else path
            if not os.path.isfile(os.path.expanduser(path)):
                raise SketchbookError(f"{name}: There is no file {path}. Check the path.")
        elif knobs[name].kind == "file" and value:
            parsed[name] = without_home(str(value))
    stopped = {knobs[name].stopped_switch for name in parsed} & {*knobs}
    return dict.fromkeys(stopped, False) | parsed


def maps(
    knobs: Mapping[str, Knob], raw: Mapping[str, str], actions: Collection[str] = ()
) -> dict[str, str]:
    for name, text in raw.items():
        if name not in knobs and name not in actions:
            raise unknown("parameter", name, [*knobs, *actions])
        mapping = Modulation(knobs[name], text) if name in knobs else button(text)
        source = mapping.controller
        if mapping.is_controller and not source.is_built_in and not Plugins().offer(source.name):
            raise unknown("source", source.name, SOURCES)
    return dict(raw)


def near_here(path: Path) -> str:
    """Relative to the current folder where it lies under it, and never with the home folder's name."""
    path, here = Path(os.path.abspath(path)), Path.cwd()
    short = without_home(str(path))
    if short != str(path) and not here.is_relative_to(Path.home()):
        return short
    return str(path.relative_to(here)) if path.is_relative_to(here) else short


def _knob(knobs: Mapping[str, Knob], name: str) -> Knob:
    if name not in knobs:
        raise unknown("parameter", name, knobs)
    return knobs[name]
