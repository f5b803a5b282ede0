"""Turns what the user asked for, sketches or a show file and options, into a checked `Show`."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from sketchbook.discovery.catalog import is_effect, is_path
from sketchbook.discovery.loader import Code
from sketchbook.engine import master
from sketchbook.engine.buttons import MASTER_BUTTONS
from sketchbook.engine.instance import InstanceKey, SketchInstance
from sketchbook.engine.plan import (
    CROSSFADE,
    MOST_EFFECTS,
    MOST_LAYERS,
    MOST_SCENES,
    SHORTEST_SIDE,
    LayerPlan,
    Plan,
    Scene,
    Show,
    ShowRequest,
    check_show,
    free_name,
)
from sketchbook.engine.values import Values, with_mixing
from sketchbook.errors import SketchbookError, unknown
from sketchbook.events import MASTER
from sketchbook.folders import without_home
from sketchbook.params import Knob
from sketchbook.storage import documents, presets
from sketchbook.storage.documents import place
from sketchbook.storage.library import DiskLibrary

VERSION = 2
Seconds = Annotated[float, msgspec.Meta(ge=0, le=86_400)]


class _ShowFile(Struct):
    version: float
    scene: Annotated[list[dict[str, Any]], msgspec.Meta(max_length=MOST_SCENES)] = []
    summary: str = ""
    master: dict[str, Any] = {}


class _SceneTable(Struct):
    layer: list[dict[str, Any]]
    name: str = ""
    seconds: Seconds = 0.0
    crossfade: Seconds | None = None
    transition: str | dict[str, Any] = ""
    note: Annotated[int, msgspec.Meta(ge=0, le=127)] | None = None


class _Settings(Struct, kw_only=True):
    """What a layer's table and an effect's both have."""

    name: str = ""
    preset: str = ""
    set: dict[str, Any] = {}
    map: dict[str, str] = {}
    connect: dict[str, str] = {}
    mute: bool = False
    solo: bool = False


class _EffectTable(_Settings):
    effect: str = ""


class _LayerTable(_Settings):
    sketch: str
    effect: list[dict[str, Any]] = []


class _MasterTable(Struct):
    """Every other key of the master's table is a parameter."""

    effect: list[dict[str, Any]] = []
    map: dict[str, str] = {}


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
            if not 1 <= (count := len(request.sketches)) <= MOST_LAYERS:
                raise SketchbookError(f"A scene has from 1 to {MOST_LAYERS} layers, not {count}.")
            layers = _named([LayerPlan("", without_home(sketch)) for sketch in request.sketches])
            show = Show(" + ".join(layer.name for layer in layers), [Scene("main", layers)])
            for below, layer in itertools.pairwise([layers[0], *layers]):
                if self._code(layer).is_effect and layer is not below:
                    layer.on = below.on or below.name
        self._add_effects(show, request.effects)
        self._override(show, request)
        check_show(show)
        own = [layer for layer in show.scenes[0].layers if not layer.on]
        if not path and len(own) == 1 and self._code(own[0]).is_plain_py5:
            show.own_size = self._own_size(own[0], show)
        return show

    def _own_size(self, layer: LayerPlan, show: Show) -> tuple[int, int]:
        instance = SketchInstance(InstanceKey(layer.sketch, 0), self._library, Plan(show))
        try:
            width, height = instance.own_size(Values(instance.knobs, layer.values))
        finally:
            instance.release()
        narrowest, lowest = math.ceil(height / 16), math.ceil(width / 16)
        return max(width, SHORTEST_SIDE, narrowest), max(height, SHORTEST_SIDE, lowest)

    def _add_effects(self, show: Show, texts: list[str]) -> None:
        for text in texts:
            check_show(show)  # Each name takes longer to find, so too many are refused early.
            target, _, sketch = text.rpartition("=")
            taken = [MASTER, *(layer.name for scene in show.all_scenes for layer in scene.layers)]
            self._check_effect_exists(sketch)
            effect = LayerPlan(_free_name(sketch, taken), without_home(sketch), on=target or MASTER)
            self._check_is_effect(effect)
            if effect.on == MASTER:
                show.effects.append(effect)
                continue
            for scene, layer in self._layers_called(show, target):
                if layer.on:
                    raise SketchbookError(
                        f"{target} is an effect. Name a layer, or none for the master."
                    )
                last = max(
                    n for n, each in enumerate(scene.layers) if target in (each.name, each.on)
                )
                scene.layers.insert(last + 1, copy.deepcopy(effect))

    def _check_effect_exists(self, name: str) -> None:
        if is_path(name) or name in self._library.homes or Path(name).is_file():
            return
        paths = self._library.catalog.paths()
        if name not in (path.stem for path in paths):
            raise unknown("effect", name, (path.stem for path in paths if is_effect(path)))

    def _check_is_effect(self, effect: LayerPlan) -> None:
        # Only its user knows whether a Shadertoy shader's first channel is meant for a video.
        if not (self._code(effect).is_effect or "iChannel0" in self._code(effect).inputs):
            raise SketchbookError(
                f"{effect.sketch} is a sketch, and not an effect. See `sketchbook list`."
            )

    def _code(self, layer: LayerPlan) -> Code:
        if layer.sketch not in self._codes:
            if self._library.home(layer.sketch).suffix.lower() == ".toml":
                raise SketchbookError(f"{layer.sketch} is a whole show, so it cannot be a layer.")
            self._codes[layer.sketch] = self._library.load(
                layer.sketch, self._revisions.get(layer.sketch, 0)
            )
        return self._codes[layer.sketch]

    def _knobs(self, layer: LayerPlan) -> dict[str, Knob]:
        params = self._code(layer).params
        return params if layer.on else with_mixing(params)

    def _read(self, path: Path) -> Show:
        file = documents.shaped(documents.read(path, VERSION), _ShowFile)
        if not file.scene:
            raise SketchbookError("A show needs a [[scene]]. For a preset, use --preset.")
        with place("master"):
            parts = {key: file.master.pop(key) for key in ("effect", "map") if key in file.master}
            own = documents.shaped(parts, _MasterTable)
            effects = self._read_effects(own.effect, MASTER, path.parent)
            maps = documents.maps(master.KNOBS, own.map, MASTER_BUTTONS)
            show = Show(path.stem, [], documents.values(master.KNOBS, file.master), maps)
            show.effects = _named([effect for effect, _ in effects])
            self._read_connections(effects)
        for number, raw in enumerate(file.scene, 1):
            with place(f"scene {raw.get('name', number)!r}"):
                table = documents.shaped(raw, _SceneTable)
                if show.scene(name := table.name or str(number)):
                    raise SketchbookError("Another scene has this name.")
                if table.note is not None and table.note in (s.note for s in show.scenes):
                    raise SketchbookError("Another scene has this note.")
                layers = self._read_layers(table.layer, path.parent, show.effects)
                if table.transition:
                    others = [*layers, *show.effects]
                    layers.append(self._read_transition(table.transition, path.parent, others))
                show.scenes.append(Scene(name, layers, table.seconds, table.crossfade, table.note))
        # Effects came with version 2, so a file that has some is of that version, whatever it says.
        show.opaque = file.version < 2 and not any(x.on for s in show.all_scenes for x in s.layers)
        return show

    def _read_layers(
        self, raws: list[dict[str, Any]], folder: Path, masters: list[LayerPlan]
    ) -> list[LayerPlan]:
        if not 1 <= len(raws) <= MOST_LAYERS:
            raise SketchbookError(f"A scene has from 1 to {MOST_LAYERS} layers, not {len(raws)}.")
        read: list[tuple[LayerPlan, _Settings]] = []
        owners = []
        for number, raw in enumerate(raws, 1):
            with place(f"layer {number}"):
                table = documents.shaped(raw, _LayerTable)
                read.append((layer := self._read_layer(table.sketch, "", table, folder), table))
                effects = self._read_effects(table.effect, "its layer", folder)
                read += effects
                owners += [(effect, layer) for effect, _ in effects]
        layers = _named([layer for layer, _ in read], [effect.name for effect in masters])
        for effect, layer in owners:
            effect.on = layer.name
        self._read_connections(read)
        return layers

    def _read_effects(
        self, raws: list[dict[str, Any]], on: str, folder: Path
    ) -> list[tuple[LayerPlan, _Settings]]:
        if len(raws) > MOST_EFFECTS:
            raise SketchbookError(f"A scene, and the master, may each have {MOST_EFFECTS} effects.")
        read: list[tuple[LayerPlan, _Settings]] = []
        for number, raw in enumerate(raws, 1):
            with place(f"effect {number}"):
                table = documents.shaped(raw, _EffectTable)
                if not (sketch := table.effect or table.name):
                    raise SketchbookError('Say which, as in: effect = "kaleid"')
                table.name = table.name if table.effect else ""
                self._check_effect_exists(sketch)
                read.append((effect := self._read_layer(sketch, on, table, folder), table))
                self._check_is_effect(effect)
        return read

    def _read_transition(
        self, raw: str | dict[str, Any], folder: Path, others: list[LayerPlan]
    ) -> LayerPlan:
        with place("transition"):
            table = documents.shaped({"effect": raw} if isinstance(raw, str) else raw, _EffectTable)
            layer = self._read_layer(table.effect or table.name, CROSSFADE, table, folder)
            if not {"startImage", "endImage"} <= {*self._code(layer).inputs}:
                raise SketchbookError(
                    f"{layer.sketch} is no ISF transition, which has a startImage and an endImage."
                )
            layer.name = _free_name(layer.sketch, [MASTER, *(other.name for other in others)])
        return layer

    def _read_layer(self, sketch: str, on: str, table: _Settings, folder: Path) -> LayerPlan:
        if is_path(sketch):
            sketch = documents.near_here(folder / Path(sketch).expanduser())
        layer = LayerPlan(table.name, sketch, on=on, muted=table.mute, solo=table.solo)
        knobs = self._knobs(layer)
        if table.preset:
            self._preset(
                layer, str(folder / table.preset) if is_path(table.preset) else table.preset
            )
        layer.values |= documents.values(knobs, table.set, folder)
        layer.maps |= documents.maps(knobs, table.map, self._code(layer).actions)
        return layer

    def _read_connections(self, read: list[tuple[LayerPlan, _Settings]]) -> None:
        layers, number = [layer for layer, _ in read], 0
        for layer, table in read:
            number += not layer.on
            for name, source in table.connect.items():
                with place(f"{layer.name if layer.on else f'layer {number}'}: connect"):
                    self._connect(layers, layer, name, source)

    def _preset(self, layer: LayerPlan, name: str) -> None:
        home, actions = self._library.home(layer.sketch), self._code(layer).actions
        values, maps = presets.load(home, name, self._knobs(layer), actions)
        layer.values |= values
        layer.maps |= maps

    def _connect(self, layers: list[LayerPlan], layer: LayerPlan, name: str, source: str) -> None:
        inputs = {
            n: i for n, i in self._code(layer).inputs.items() if n != "source" or not layer.on
        }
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
            for name, knobs, _, values, _ in self._targets(show, key):
                values |= documents.values(knobs, {name: value})
        for key, source in request.maps.items():
            for name, knobs, actions, _, maps in self._targets(show, key, with_actions=True):
                maps |= documents.maps(knobs, {name: source}, actions)
        for key, source in request.connections.items():
            owner, _, name = key.rpartition(".")
            called = self._layers_called(show, owner)
            taking = [(scene, layer) for scene, layer in called if name in self._code(layer).inputs]
            for scene, layer in taking or called[-1:]:
                self._connect(scene.layers, layer, name, source)

    def _layers_called(self, show: Show, name: str) -> list[tuple[Scene, LayerPlan]]:
        every = [(scene, layer) for scene in show.all_scenes for layer in scene.layers]
        if found := [(scene, layer) for scene, layer in every if name in ("", layer.name)]:
            return found
        raise unknown("layer", name, [*dict.fromkeys(layer.name for _, layer in every), MASTER])

    def _targets(
        self, show: Show, key: str, with_actions: bool = False
    ) -> Iterator[tuple[str, dict[str, Knob], list[str], Any, Any]]:
        """A bare name means every layer that has it, or failing that the master."""
        owner, _, name = key.rpartition(".")
        layers = [] if owner == MASTER else [layer for _, layer in self._layers_called(show, owner)]
        targets = [
            (self._knobs(x), list(self._code(x).actions) if with_actions else [], x.values, x.maps)
            for x in layers
        ]
        if owner in ("", MASTER) and not any(name in (*each[0], *each[1]) for each in targets):
            buttons = list(MASTER_BUTTONS) if with_actions else []
            targets.append((master.KNOBS, buttons, show.master, show.master_maps))
        if not (having := [each for each in targets if name in (*each[0], *each[1])]):
            known = {n: 0 for knobs, actions, _, _ in targets for n in (*knobs, *actions)}
            raise unknown("parameter", name, known)
        return ((name, *each) for each in having)


def _named(layers: list[LayerPlan], others: Sequence[str] = ()) -> list[LayerPlan]:
    taken = [MASTER, *others, *(layer.name for layer in layers if layer.name)]
    if len(set(taken)) < len(taken):
        raise SketchbookError(
            f"Layers and effects need different names, and none may be {MASTER!r}."
        )
    for layer in layers:
        layer.name = layer.name or _free_name(layer.sketch, taken)
        taken.append(layer.name)
    return layers


def _free_name(sketch: str, taken: list[str]) -> str:
    """A layer is called after its sketch; a second of the same is `wave2`."""
    stem = Path(sketch).stem if is_path(sketch) else sketch
    return free_name(stem, taken)
