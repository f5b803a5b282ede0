"""Adds a scene to the end of a show file. What is there already is never rewritten."""

import itertools
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli_w

from sketchbook.discovery.catalog import is_path
from sketchbook.engine.plan import CROSSFADE, LayerPlan, Scene, Show
from sketchbook.errors import SketchbookError
from sketchbook.folders import without_home
from sketchbook.storage.compose import VERSION


def add_scene(path: Path, scene: Scene, effects: list[LayerPlan]) -> bool:
    """`effects` are new to its master. False, with nothing written, if the file's style allows neither."""
    tables = [table for each in effects for table in _layer("master.effect", each, path.parent)]
    text = "\n" + "\n".join([*_scene(scene, path.parent), *tables])
    try:
        before = path.read_bytes()
        tomllib.loads(before.decode("utf-8-sig") + "\n" + text)
        newline = "\r\n" if b"\r\n" in before else "\n"
        with path.open("a", encoding="utf-8", newline=newline) as file:
            file.write(text if before.endswith(b"\n") else f"\n{text}")
    except (ValueError, OSError):
        return False
    return True


def new_file(show: Show, scene: Scene) -> Path:
    """In the current folder, with the show's master and this one scene."""
    master = {
        name: value for name, value in show.master.items() if name not in ("blackout", "freeze")
    }
    tables = [f"version = {VERSION}\n", *_settings("master", {"": master, "map": show.master_maps})]
    tables += [
        table for each in show.effects for table in _layer("master.effect", each, Path.cwd())
    ]
    text = "\n".join([*tables, *_scene(scene, Path.cwd())])
    stem = re.sub(r"\W+", "-", show.title)[:60].strip("-") or "show"
    names = (Path(f"{stem}-set{f'-{n}' if n > 1 else ''}.toml") for n in itertools.count(1))
    path = next(name for name in names if not name.exists())
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise SketchbookError(f"Cannot write {path}: {error.strerror}.") from None
    return path.absolute()


def _scene(scene: Scene, folder: Path) -> Iterator[str]:
    own = {"name": scene.name, "seconds": scene.seconds or None, "crossfade": scene.crossfade}
    yield "[[scene]]\n" + tomli_w.dumps(
        {key: value for key, value in own.items() if value is not None}
    )
    for layer in scene.layers:
        kind = "transition" if layer.on == CROSSFADE else "layer.effect" if layer.on else "layer"
        yield from _layer(f"scene.{kind}", layer, folder)


def _layer(table: str, layer: LayerPlan, folder: Path) -> Iterator[str]:
    sketch = _from(folder, layer.sketch) if is_path(layer.sketch) else layer.sketch
    own: dict[str, Any] = {"effect" if layer.on else "sketch": sketch}
    if layer.name != Path(layer.sketch).stem:
        own["name"] = layer.name
    own |= {key: True for key, is_on in (("mute", layer.muted), ("solo", layer.solo)) if is_on}
    yield (f"[{table}]\n" if layer.on == CROSSFADE else f"[[{table}]]\n") + tomli_w.dumps(own)
    values = {n: _from(folder, v) if _is_a_file(v) else v for n, v in layer.values.items()}
    yield from _settings(table, {"set": values, "map": layer.maps, "connect": layer.inputs})


def _settings(table: str, parts: dict[str, Any]) -> Iterator[str]:
    for name, part in parts.items():
        if part:
            yield f"[{table}{'.' if name else ''}{name}]\n{tomli_w.dumps(part)}"


def _is_a_file(value: Any) -> bool:
    path = os.path.expanduser(value) if isinstance(value, str) else ""
    return os.path.isabs(path) and os.path.isfile(path)


def _from(folder: Path, file: Any) -> str:
    """Relative where it lies under the show's folder, so that the two can be moved together."""
    path = Path(file).expanduser().absolute()
    return (
        path.relative_to(folder).as_posix()
        if path.is_relative_to(folder)
        else without_home(str(path))
    )
