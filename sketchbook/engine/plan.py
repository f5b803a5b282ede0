"""What a show is before it starts. With its events, this decides every pixel."""

import itertools
import math
from collections.abc import Collection, Iterable
from fractions import Fraction
from typing import Any

from msgspec import Struct, field

from sketchbook.errors import SketchbookError
from sketchbook.events import MASTER, Value

SHORTEST_SIDE, LONGEST_SIDE = 8, 16_384
MOST_LAYERS, MOST_EFFECTS = 16, 32
MOST_SCENES = 1000
CROSSFADE = f"{MASTER}.crossfade"
"""What a scene's transition is `on`."""


class ShowRequest(Struct, omit_defaults=True):
    """The words of the command line. Names may start with `LAYER.`."""

    sketches: list[str]
    values: dict[str, Any] = {}
    presets: list[str] = []
    maps: dict[str, str] = {}
    connections: dict[str, str] = {}
    effects: list[str] = []
    """Each as `NAME` or `LAYER=NAME`."""


class LayerPlan(Struct, omit_defaults=True):
    """One sketch in a scene, with its settings checked and its preset spelt out."""

    name: str
    sketch: str
    """A name or a path, as it was typed."""
    values: dict[str, Value] = field(default_factory=dict)
    maps: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    """Each as `layer.output`."""
    on: str = ""
    """For an effect: the layer that it works on, or `master`. Effects apply in the order listed."""
    muted: bool = False
    solo: bool = False

    def is_shown_among(self, layers: "Iterable[LayerPlan]") -> bool:
        """A solo leaves out the other layers, or the other effects on the same layer."""
        has_solo = any(other.solo and other.on == self.on for other in layers)
        return self.solo or not (self.muted or has_solo)


class Scene(Struct, omit_defaults=True):
    """Layers that play together, from the bottom up."""

    name: str
    layers: list[LayerPlan]
    seconds: float = 0.0
    """Until the next scene; 0 waits for a cue."""
    crossfade: float | None = None
    """Into this scene; None takes the master's."""
    note: int | None = None
    """The MIDI note that cues it."""


class Show(Struct, omit_defaults=True):
    """Scenes with different names, in their running order."""

    title: str
    scenes: list[Scene]
    master: dict[str, Value] = field(default_factory=dict)
    master_maps: dict[str, str] = field(default_factory=dict)

    effects: list[LayerPlan] = field(default_factory=list)
    """The master's. They play on through every cue."""
    opaque: bool = False
    """No layer has alpha, as in shows and takes of version 1."""
    own_size: tuple[int, int] | None = None
    """What a plain py5 sketch that plays alone asks for."""

    @property
    def master_scene(self) -> Scene:
        return Scene(MASTER, self.effects)

    @property
    def all_scenes(self) -> list[Scene]:
        return [*self.scenes, self.master_scene]

    def scene(self, name: str) -> Scene | None:
        return next((scene for scene in self.scenes if scene.name == name), None)

    def cued_by(self, pitch: float) -> Scene | None:
        note = round(69 + 12 * math.log2(max(pitch, 1) / 440))
        return next((scene for scene in self.scenes if scene.note == note), None)

    def after(self, name: str, places: int = 1) -> Scene:
        names = [scene.name for scene in self.scenes]
        return self.scenes[(names.index(name) + places) % len(names)]


class Plan(Struct):
    """A show with its size, rate and seed: the first line of a take."""

    show: Show
    size: tuple[int, int] = (1920, 1080)
    rate: tuple[int, int] = (60, 1)
    seed: int = 0
    bpm: float = 120.0

    @property
    def fps(self) -> Fraction:
        return Fraction(*self.rate)

    @property
    def world_size(self) -> tuple[float, float]:
        return self.size[0] / self.size[1], 1.0


def free_name(stem: str, taken: Collection[str]) -> str:
    names = itertools.chain([stem], (f"{stem}{n}" for n in itertools.count(2)))
    return next(name for name in names if name not in taken)


def check_plan(plan: Plan) -> None:
    width, height = plan.size
    if (
        not all(SHORTEST_SIDE <= side <= LONGEST_SIDE for side in plan.size)
        or not 1 / 16 <= width / height <= 16
    ):
        raise SketchbookError(
            f"Cannot draw at {width}x{height}. Sides run from {SHORTEST_SIDE} to {LONGEST_SIDE:,} pixels,"
            " and neither may be over 16 times the other."
        )
    if min(plan.rate) < 1 or not 1 <= plan.fps <= 480:
        raise SketchbookError("The rate runs from 1 to 480 frames a second.")
    if not 0 <= plan.seed < 1 << 63:
        raise SketchbookError("A seed is a whole number from 0 to 2**63 - 1.")
    if not 1 <= plan.bpm <= 1000:
        raise SketchbookError("The tempo runs from 1 to 1000 beats a minute.")
    check_show(plan.show)


def check_show(show: Show) -> None:
    counts = [sum(not layer.on for layer in scene.layers) for scene in show.scenes]
    if not counts or not all(1 <= count <= MOST_LAYERS for count in counts):
        raise SketchbookError(f"A show needs scenes, each of 1 to {MOST_LAYERS} layers.")
    if any(sum(bool(layer.on) for layer in s.layers) > MOST_EFFECTS for s in show.all_scenes):
        raise SketchbookError(f"A scene, and the master, may each have {MOST_EFFECTS} effects.")
    if any(effect.on != MASTER for effect in show.effects) or any(
        s.layers[0].on for s in show.scenes
    ):
        raise SketchbookError("An effect is out of its place.")
