"""Named sets of values and mappings: those beside a sketch, and those its player has saved."""

import itertools
import logging
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from sketchbook import folders
from sketchbook.addresses import HIDDEN, is_live
from sketchbook.errors import SketchbookError, unknown
from sketchbook.events import Value
from sketchbook.params import Knob
from sketchbook.ports import LayerState
from sketchbook.storage import documents

log = logging.getLogger(__name__)
VERSION = 1


class _File(msgspec.Struct):
    version: float
    set: dict[str, Any] = {}
    map: dict[str, str] = {}


def _own_folder(sketch: Path) -> Path:
    return folders.data("presets") / sketch.stem


def available(sketch: Path) -> dict[str, Path]:
    """By name. One of the player's own that shares a name with the sketch's is `my-NAME`."""
    found = {
        path.stem: path for path in sorted((sketch.parent / "presets" / sketch.stem).glob("*.toml"))
    }
    for path in sorted(_own_folder(sketch).glob("*.toml")):
        found[f"my-{path.stem}" if path.stem in found else path.stem] = path
    return found


def load(
    sketch: Path, name: str, knobs: Mapping[str, Knob], actions: Collection[str] = (),
    tell: Callable[[str], None] = log.warning,
) -> tuple[dict[str, Value], dict[str, str]]:  # fmt: skip
    """The values and mappings of a preset, given by name or as a `.toml` path.

    What the sketch no longer takes is left out, and told of. If that is all of it, it is an error.
    """
    known = available(sketch)
    if name not in known and not name.lower().endswith(".toml"):
        raise unknown("preset", name, known)
    path, left_out = known.get(name, Path(name).expanduser()), dict[str, str]()

    def fitting(table: dict[str, Any], check: Callable[[dict[str, Any]], object]) -> dict[str, Any]:
        fit = {}
        for key, value in table.items():
            try:
                check({key: value})
                fit[key] = value
            except SketchbookError as error:
                left_out[key] = str(error)
        return fit

    with documents.place(path):
        preset = documents.shaped(documents.read(path, VERSION), _File)
        values = fitting(preset.set, lambda one: documents.values(knobs, one, path.parent))
        maps = fitting(preset.map, lambda one: documents.maps(knobs, one, actions))
        if left_out and not (values or maps):
            raise SketchbookError(next(iter(left_out.values())))
    if left_out:
        tell(
            f"The preset {path.stem} loaded without {', '.join(left_out)}. {' '.join(left_out.values())}"
        )
    return documents.values(knobs, values, path.parent), maps


def storable(sketch: Path, layer: LayerState) -> tuple[dict[str, Value], dict[str, str]]:
    """A layer's values and mappings as a file can hold them, with every path whole."""
    values = dict(layer.values)
    for name in (name for name, knob in layer.params.items() if knob.kind == "file"):
        if not (file := values[name]):
            values[name] = ""
        elif not is_live(file):
            folder = sketch.parent if file == layer.params[name].default else Path.cwd()
            values[name] = folders.without_home(str(folder / Path(str(file)).expanduser()))
        elif HIDDEN in str(file):  # It could not be opened without its login.
            del values[name]
    maps = {n: text for n, text in layer.maps.items() if n in layer.params or n in layer.actions}
    return values, maps


def checked_name(name: str) -> str:
    if name and not re.fullmatch(r"\w[\w '-]{0,59}", name):
        raise SketchbookError(
            f"{name[:80]!r} cannot be a name. Use up to 60 letters, digits, spaces and hyphens."
        )
    return name


def save(sketch: Path, layer: LayerState, name: str = "") -> Path:
    """Never over another: a name that is taken gets a number, and no name is saved-1, saved-2..."""
    # Every value, so that a later change of a default does not change the preset.
    values, maps = storable(sketch, layer)
    text = tomli_w.dumps({"version": VERSION, "set": values, "map": maps})
    checked_name(name)
    for number in itertools.count(1):
        stem = name if name and number == 1 else f"{name or 'saved'}-{number}"
        path = _own_folder(sketch) / f"{stem}.toml"
        try:
            path.parent.mkdir(exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
        except FileExistsError:
            continue
        except OSError as error:
            raise SketchbookError(f"Cannot save {path}: {error.strerror}.") from None
        break
    return path
