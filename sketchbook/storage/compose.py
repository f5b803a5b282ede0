"""Turns what the user asked for, sketches or a show file and options, into a checked `Show`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from sketchbook.discovery.catalog import is_path
from sketchbook.discovery.loader import Code
from sketchbook.engine import master
from sketchbook.engine.plan import MOST_LAYERS, MOST_SCENES, LayerPlan, Scene, Show, ShowRequest
from sketchbook.engine.values import with_mixing
from sketchbook.errors import SketchbookError, unknown
from sketchbook.events import MASTER
from sketchbook.folders import without_home
from sketchbook.params import Knob
from sketchbook.storage import documents, presets
from sketchbook.storage.documents import place
from sketchbook.storage.library import DiskLibrary

VERSION = 1
Seconds = Annotated[float, msgspec.Meta(ge=0, le=86_400)]


class _ShowFile(Struct):
    scene: Annotated[list[dict[str, Any]], msgspec.Meta(max_length=MOST_SCENES)] = []
    summary: str = ""
    master: dict[str, Any] = {}


class _SceneTable(Struct):
    layer: list[dict[str, Any]]
    name: str = ""
    seconds: Seconds = 0.0
    crossfade: Seconds | None = None
    note: Annotated[int, msgspec.Meta(ge=0, le=127)] | None = None


class _LayerTable(Struct):
    sketch: str
    name: str = ""
    preset: str = ""
    set: dict[str, Any] = {}
    map: dict[str, str] = {}
    connect: dict[str, str] = {}


def show_file(request: ShowRequest, library: DiskLibrary) -> Path | None:
    paths = [library.home(sketch) for sketch in request.sketches]
    shows = [path for path in paths if path.suffix.lower() == ".toml"]
    if shows and len(paths) > 1:
        raise SketchbookError(f"{shows[0].name} is a whole show, so it cannot be a layer.")
    return shows[0] if shows else None


def compose(
    request: ShowRequest, library: DiskLibrary, revisions: dict[str, int] | None = None
) -> Show:
    return _Composer(library, revisions or {}).compose(request)


class _Composer:
    """Runs each sketch's module once, to learn its parameters. It sets nothing up."""

    def __init__(self, library: DiskLibrary, revisions: dict[str, int]) -> None:
        self._library, self._revisions = library, revisions
        self._codes: dict[str, Code] = {}

    def compose(self, request: ShowRequest) -> Show:
        if path := show_file(request, self._library):
            with place(path):
                show = self._read(path)
        else:
            layers = _named([LayerPlan("", without_home(sketch)) for sketch in request.sketches])
            show = Show(" + ".join(layer.name for layer in layers), [Scene("main", layers)])
            for layer in layers:
                self._code(layer)
        self._override(show, request)
        return show

    def _code(self, layer: LayerPlan) -> Code:
        if layer.sketch not in self._codes:
            if self._library.home(layer.sketch).suffix.lower() != ".py":
                raise SketchbookError(f"{layer.sketch} is a whole show, so it cannot be a layer.")
            self._codes[layer.sketch] = self._library.load(
                layer.sketch, self._revisions.get(layer.sketch, 0)
            )
        return self._codes[layer.sketch]

    def _knobs(self, layer: LayerPlan) -> dict[str, Knob]:
        return with_mixing(self._code(layer).params)

    def _read(self, path: Path) -> Show:
        file = documents.shaped(documents.read(path, VERSION), _ShowFile)
        if not file.scene:
            raise SketchbookError("A show needs a [[scene]]. For a preset, use --preset.")
        with place("master"):
            maps = documents.maps(
                master.KNOBS,
                documents.shaped(
                    {"sketch": "", "map": file.master.pop("map", {})}, _LayerTable
                ).map,
            )
            show = Show(path.stem, [], documents.values(master.KNOBS, file.master), maps)
        for number, raw in enumerate(file.scene, 1):
            with place(f"scene {raw.get('name', number)!r}"):
                table = documents.shaped(raw, _SceneTable)
                if show.scene(name := table.name or str(number)):
                    raise SketchbookError("Another scene has this name.")
                if table.note is not None and table.note in (s.note for s in show.scenes):
                    raise SketchbookError("Another scene has this note.")
                layers = self._read_layers(table.layer, path.parent)
                show.scenes.append(Scene(name, layers, table.seconds, table.crossfade, table.note))
        return show

    def _read_layers(self, raws: list[dict[str, Any]], folder: Path) -> list[LayerPlan]:
        layers, tables = [], []
        for number, raw in enumerate(raws, 1):
            with place(f"layer {number}"):
                tables.append(table := documents.shaped(raw, _LayerTable))
                sketch = (
                    documents.near_here(folder / Path(table.sketch).expanduser())
                    if is_path(table.sketch)
                    else table.sketch
                )
                layers.append(layer := LayerPlan(table.name, sketch))
                knobs = self._knobs(layer)
                if table.preset:
                    self._preset(
                        layer, str(folder / table.preset) if is_path(table.preset) else table.preset
                    )
                layer.values |= documents.values(knobs, table.set, folder)
                layer.maps |= documents.maps(knobs, table.map)
        for number, (layer, table) in enumerate(zip(_named(layers), tables, strict=True), 1):
            for name, source in table.connect.items():
                with place(f"layer {number}: connect"):
                    self._connect(layers, layer, name, source)
        return layers

    def _preset(self, layer: LayerPlan, name: str) -> None:
        values, maps = presets.load(self._library.home(layer.sketch), name, self._knobs(layer))
        layer.values |= values
        layer.maps |= maps

    def _connect(self, layers: list[LayerPlan], layer: LayerPlan, name: str, source: str) -> None:
        inputs = self._code(layer).inputs
        if name not in inputs:
            raise unknown(f"input of {layer.name}", name, inputs)
        offered = [
            f"{other.name}.{output}"
            for other in layers
            if other is not layer
            for output in (
                ("picture",) if inputs[name].kind == "picture" else self._code(other).outputs
            )
        ]
        if source.rpartition(".")[0] == layer.name:
            raise SketchbookError(f"{layer.name} cannot be fed by itself. Name another layer.")
        if source not in offered:
            raise unknown(inputs[name].kind, source, offered)
        layer.inputs[name] = source

    def _override(self, show: Show, request: ShowRequest) -> None:
        for text in request.presets:
            name, _, preset = text.rpartition("=")
            layers = [layer for _, layer in self._layers_called(show, name)]
            offers = [presets.available(self._library.home(layer.sketch)) for layer in layers]
            having = [layer for layer, own in zip(layers, offers, strict=True) if preset in own]
            if not having and not is_path(preset):
                raise unknown("preset", preset, (known for own in offers for known in own))
            for layer in having or layers:
                self._preset(layer, preset)
        for key, value in request.values.items():
            for name, knobs, values, _ in self._targets(show, key):
                values |= documents.values(knobs, {name: value})
        for key, source in request.maps.items():
            for name, knobs, _, maps in self._targets(show, key):
                maps |= documents.maps(knobs, {name: source})
        for key, source in request.connections.items():
            owner, _, name = key.rpartition(".")
            called = self._layers_called(show, owner)
            taking = [(scene, layer) for scene, layer in called if name in self._code(layer).inputs]
            for scene, layer in taking or called[-1:]:
                self._connect(scene.layers, layer, name, source)

    def _layers_called(self, show: Show, name: str) -> list[tuple[Scene, LayerPlan]]:
        every = [(scene, layer) for scene in show.scenes for layer in scene.layers]
        if found := [(scene, layer) for scene, layer in every if name in ("", layer.name)]:
            return found
        raise unknown("layer", name, [*dict.fromkeys(layer.name for _, layer in every), MASTER])

    def _targets(self, show: Show, key: str) -> Iterator[tuple[str, dict[str, Knob], Any, Any]]:
        """A bare name means every layer that has it, or failing that the master."""
        owner, _, name = key.rpartition(".")
        layers = [] if owner == MASTER else [layer for _, layer in self._layers_called(show, owner)]
        having = [layer for layer in layers if name in self._knobs(layer)]
        for layer in having:
            yield name, self._knobs(layer), layer.values, layer.maps
        if not having:
            own = master.KNOBS if owner in ("", MASTER) else {}
            if name not in own:
                raise unknown(
                    "parameter", name, {n: 0 for layer in layers for n in self._knobs(layer)} | own
                )
            yield name, own, show.master, show.master_maps


def _named(layers: list[LayerPlan]) -> list[LayerPlan]:
    """A layer is called after its sketch; a second of the same is `wave2`."""
    if not 1 <= len(layers) <= MOST_LAYERS:
        raise SketchbookError(f"A scene has from 1 to {MOST_LAYERS} layers, not {len(layers)}.")
    taken = [MASTER, *(layer.name for layer in layers if layer.name)]
    if len(set(taken)) < len(taken):
        raise SketchbookError(f"Layers need different names, and none may be {MASTER!r}.")
    for layer in layers:
        stem = Path(layer.sketch).stem if is_path(layer.sketch) else layer.sketch
        names = (stem, *(f"{stem}{n}" for n in range(2, 2 * MOST_LAYERS)))
        layer.name = layer.name or next(name for name in names if name not in taken)
        taken.append(layer.name)
    return layers
