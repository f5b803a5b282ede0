"""What a show is before it starts. With its events, this decides every pixel."""

from fractions import Fraction

from msgspec import Struct, field

from sketchbook.events import Value

MOST_LAYERS = 16
MOST_SCENES = 1000


class LayerPlan(Struct, omit_defaults=True):
    name: str
    sketch: str
    """A name or a path, as it was typed."""
    values: dict[str, Value] = field(default_factory=dict)
    maps: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    """Each as `layer.output`."""


class Scene(Struct, omit_defaults=True):
    name: str
    layers: list[LayerPlan]
    seconds: float = 0.0
    """Until the next scene; 0 waits for a cue."""
    crossfade: float | None = None
    """Into this scene; None takes the master's."""


class Show(Struct, omit_defaults=True):
    title: str
    scenes: list[Scene]
    master: dict[str, Value] = field(default_factory=dict)
    master_maps: dict[str, str] = field(default_factory=dict)

    def scene(self, name: str) -> Scene | None:
        return next((scene for scene in self.scenes if scene.name == name), None)

    def after(self, name: str, places: int = 1) -> Scene:
        names = [scene.name for scene in self.scenes]
        return self.scenes[(names.index(name) + places) % len(names)]


class Plan(Struct):
    show: Show
    size: tuple[int, int] = (1920, 1080)
    rate: tuple[int, int] = (60, 1)
    seed: int = 0
    bpm: float = 120.0

    @property
    def fps(self) -> Fraction:
        return Fraction(*self.rate)
