"""Changes to the layers of a scene, and to the master's effects, as a performer asks for them."""

import copy

from sketchbook.engine.plan import CROSSFADE, LayerPlan, Show, check_show, free_name
from sketchbook.errors import SketchbookError, unknown
from sketchbook.events import MASTER, Arrange


def arranged(show: Show, scene_name: str, wish: Arrange) -> Show:
    show = copy.deepcopy(show)
    if not (scene := show.scene(scene_name)):
        raise unknown("scene", scene_name, [each.name for each in show.scenes])
    named = {layer.name: layer for layer in (*scene.layers, *show.effects)}
    if wish.layer not in named and not (wish.how == "add" and wish.layer in ("", MASTER)):
        raise unknown("layer", wish.layer, named)
    layer = named.get(wish.layer)
    layers = show.effects if MASTER in (wish.layer, layer and layer.on) else scene.layers
    if wish.how == "add":
        # The master's effects play in every scene, so their names must be free in all.
        others = (x.name for each in show.scenes for x in each.layers if wish.layer == MASTER)
        layers.append(
            LayerPlan(free_name(wish.what, {MASTER, *named, *others}), wish.what, on=wish.layer)
        )
    elif layer:
        _change(layers, layer, wish)
    scene.layers = _in_order(scene.layers)
    if not any(not layer.on for layer in scene.layers):
        raise SketchbookError("A scene needs a layer. Add another before you remove this one.")
    check_show(show)
    return show


def _change(layers: list[LayerPlan], layer: LayerPlan, wish: Arrange) -> None:
    match wish.how:
        case "mute":
            layer.muted, layer.solo = not layer.muted, False
        case "solo":
            layer.solo = not layer.solo
        case "connect":
            layer.inputs = {n: s for n, s in (layer.inputs | {wish.what: wish.source}).items() if s}
        case "earlier" | "later":
            places = [n for n, other in enumerate(layers) if other.on == layer.on]
            own = places.index(here := layers.index(layer))
            there = places[min(max(own + (1 if wish.how == "later" else -1), 0), len(places) - 1)]
            layers[here], layers[there] = layers[there], layer
        case "remove":
            layers[:] = [other for other in layers if layer.name not in (other.name, other.on)]
            left = {other.name for other in layers}
            for other in layers:
                other.inputs = {
                    n: s for n, s in other.inputs.items() if s.rpartition(".")[0] in left
                }


def _in_order(layers: list[LayerPlan]) -> list[LayerPlan]:
    """Each before its effects, and a transition last."""
    owners = [layer.name for layer in layers if not layer.on] + [CROSSFADE]
    return sorted(layers, key=lambda x: (owners.index(x.on or x.name), bool(x.on)))


def renamed_scenes(old: Show, new: Show) -> dict[str, str]:
    """A scene that has gone is taken to be a new one with the same layers, or else in its place."""
    fresh = {n: scene for n, scene in enumerate(new.scenes) if not old.scene(scene.name)}
    found = {}
    for place, scene in enumerate(old.scenes):
        same = next((each for each in fresh.values() if each.layers == scene.layers), None)
        if not new.scene(scene.name) and (successor := same or fresh.get(place)):
            found[scene.name] = successor.name
    return found


def with_live_changes(live: Show, before: Show, edited: Show) -> Show:
    """An edited file's show, in which whatever the edit left alone stays as it is being played."""
    show = copy.copy(edited)
    old_names = {new: old for old, new in renamed_scenes(before, edited).items()}
    show.scenes = []
    for scene in map(copy.copy, edited.scenes):
        was, playing = (
            each.scene(old_names.get(scene.name, scene.name)) for each in (before, live)
        )
        if was and playing:
            scene.layers = _merged(playing.layers, was.layers, scene.layers)
        show.scenes.append(scene)
    show.scenes += [s for s in live.scenes if not (before.scene(s.name) or show.scene(s.name))]
    show.effects = _merged(live.effects, before.effects, edited.effects)
    return show


def _merged(
    live: list[LayerPlan], before: list[LayerPlan], edited: list[LayerPlan]
) -> list[LayerPlan]:
    """An edit of the file's own list of layers replaces the live one."""
    if [(x.name, x.sketch, x.on) for x in before] != [(x.name, x.sketch, x.on) for x in edited]:
        return edited
    changed = {new.name: new for old, new in zip(before, edited, strict=True) if old != new}
    return [changed.get(layer.name, layer) for layer in live]
