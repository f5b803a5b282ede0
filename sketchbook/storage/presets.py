"""Named sets of values and mappings: those beside a sketch, and those its player has saved."""

import itertools
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from sketchbook import folders
from sketchbook.addresses import HIDDEN, is_live
from sketchbook.engine.values import mixing_names
from sketchbook.errors import SketchbookError, unknown
from sketchbook.events import Value
from sketchbook.params import Knob
from sketchbook.ports import LayerState
from sketchbook.storage import documents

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
    sketch: Path, name: str, knobs: Mapping[str, Knob], actions: Collection[str] = ()
) -> tuple[dict[str, Value], dict[str, str]]:
    """The values and mappings of a preset, given by name or as a `.toml` path."""
    known = available(sketch)
    if name not in known and not name.lower().endswith(".toml"):
        raise unknown("preset", name, known)
    path = known.get(name, Path(name).expanduser())
    with documents.place(path):
        preset = documents.shaped(documents.read(path, VERSION), _File)
        values = documents.values(knobs, preset.set, path.parent)
        return values, documents.maps(knobs, preset.map, actions)


def save(sketch: Path, layer: LayerState) -> Path:
    """Under the first free name of saved-1, saved-2 and so on."""
    # Every value, so that a later change of a default does not change the preset.
    own = (pair for pair in layer.values.items() if pair[0] not in mixing_names(layer.params))
    chosen = {}
    for name, value in own:
        if layer.params[name].kind != "file":
            chosen[name] = value
        elif is_live(value):
            if HIDDEN not in str(value):  # It could not be opened without its login.
                chosen[name] = value
        elif value not in (None, layer.params[name].default):
            chosen[name] = str(Path(str(value)).expanduser().absolute())
    maps = {n: text for n, text in layer.maps.items() if n in layer.params or n in layer.actions}
    text = tomli_w.dumps({"version": VERSION, "set": chosen, "map": maps})
    for number in itertools.count(1):
        path = _own_folder(sketch) / f"saved-{number}.toml"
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
