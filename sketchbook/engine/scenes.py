"""Which scene of a show is playing, and which is fading out."""

from dataclasses import dataclass

from sketchbook.engine.builder import LayerBuilder, Need, connect
from sketchbook.engine.layer import Layer
from sketchbook.engine.plan import LayerPlan, Scene, Show
from sketchbook.engine.values import Values
from sketchbook.events import MASTER, Value

Settings = tuple[dict[str, Value], dict[str, str]]
"""Planned values and mappings."""


@dataclass(eq=False)
class Playing:
    """A scene's layers from the bottom up, and in the order in which they run."""

    scene: Scene
    layers: list[Layer]
    order: list[Layer]
    seconds: float = 0.0


class Scenes:
    """Holds at most two scenes, and releases every layer that leaves them."""

    def __init__(self, show: Show, builder: LayerBuilder) -> None:
        self.show, self._builder = show, builder
        self.playing = self._start(show.scenes[0])
        self.leaving: Playing | None = None
        self.master = self._start(show.master_scene)
        """The master's effects."""
        self._crossfade = 0.0

    def both(self) -> list[Playing]:
        return [self.leaving, self.playing] if self.leaving else [self.playing]

    def all_layers(self) -> list[Layer]:
        return [layer for playing in (*self.both(), self.master) for layer in playing.order]

    @property
    def current(self) -> list[Layer]:
        """All but those that are fading out."""
        return [*self.playing.layers, *self.master.layers]

    @property
    def arrived(self) -> float:
        """How far the crossfade has got, from 0 to 1."""
        return min(self.playing.seconds / self._crossfade, 1) if self._crossfade else 1

    def pass_time(self, dt: float) -> None:
        if self.leaving and self.arrived == 1:
            self._play(self.playing)
        for playing in self.both():
            playing.seconds += dt

    def cue(self, scene: Scene, usual_crossfade: float) -> None:
        arriving = self._start(scene)
        # Cued in the middle of a fade, it leaves whichever scene is the more visible.
        self._play(arriving, self.leaving if self.leaving and self.arrived < 0.5 else self.playing)
        self._crossfade = usual_crossfade if scene.crossfade is None else scene.crossfade

    def restart(self) -> None:
        layers = self.current
        for sketch in dict.fromkeys(layer.plan.sketch for layer in layers):
            self._builder.reload(layers, sketch, self._builder.revision(sketch), fresh=True)
        self.playing.seconds = 0.0
        self._play(self.playing)

    def needs_for(self, show: Show, renamed: dict[str, str] | None) -> list[Need]:
        """What `reshow` will have to build."""
        scenes = self._same_scene(show, renamed), show.master_scene
        pairs = (p for s in scenes for p in zip(s.layers, self._builder.for_scene(s), strict=True))
        return [need for plan, need in pairs if not self._already_playing(plan)]

    def reshow(self, show: Show, renamed: dict[str, str] | None) -> None:
        """Layers that stay keep their state, and only what was edited in the file changes."""
        scenes = self._same_scene(show, renamed), show.master_scene
        own, master = [self._layers_for(scene) for scene in scenes]
        for layer, plan in zip(own + master, scenes[0].layers + show.effects, strict=True):
            follow(layer.values, (layer.plan.values, layer.plan.maps), (plan.values, plan.maps))
            layer.plan = plan
            if renamed is not None and not plan.on:
                layer.place_at(bottom=layer is own[0])
        for gone in {*self.master.layers} - {*master}:
            gone.release()
        self.show, self.master = show, Playing(scenes[1], master, connect(master))
        self._play(Playing(scenes[0], own, connect(own), self.playing.seconds), self.leaving)

    def _layers_for(self, scene: Scene) -> list[Layer]:
        needs = zip(scene.layers, self._builder.for_scene(scene), strict=True)
        return [self._already_playing(p) or self._builder.new_layer(p, need) for p, need in needs]

    def _play(self, playing: Playing, leaving: Playing | None = None) -> None:
        before = self.all_layers()
        self.playing, self.leaving = playing, leaving
        for gone in {*before} - {*self.all_layers()}:
            gone.release()

    def _start(self, scene: Scene) -> Playing:
        needs = zip(scene.layers, self._builder.for_scene(scene), strict=True)
        layers = [self._builder.new_layer(plan, need) for plan, need in needs]
        return Playing(scene, layers, connect(layers))

    def _same_scene(self, show: Show, renamed: dict[str, str] | None) -> Scene:
        name = self.playing.scene.name
        return show.scene((renamed or {}).get(name, name)) or show.scenes[0]

    def _already_playing(self, plan: LayerPlan) -> Layer | None:
        def part(of: LayerPlan) -> tuple[object, ...]:
            return of.name, of.sketch, bool(of.on), of.on == MASTER

        return next((layer for layer in self.current if part(layer.plan) == part(plan)), None)


def follow(values: Values, old: Settings, new: Settings) -> None:
    """Apply what differs between two plans."""
    for name in values.knobs:
        if old[0].get(name) != new[0].get(name):
            values.set(name, new[0].get(name, values.knobs[name].default))
        if old[1].get(name) != new[1].get(name):
            values.map(name, new[1].get(name, ""))
