"""What a sketch is, and what it is handed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

from sketchbook.errors import SketchbookError
from sketchbook.events import Hit, Key, Sound
from sketchbook.params import Knob, Param

if TYPE_CHECKING:
    import numpy as np

    from sketchbook.canvas.pictures import Picture

Grid = Any
"""Rows and columns of numbers: a numpy array, or its like on a GPU."""
MOST_ROWS = 8192
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class World:
    size: np.ndarray
    """Width and height in canvas heights: (1.78, 1) on a 16:9 screen."""
    rng: np.random.Generator
    file: Callable[[str], Path]
    """A file beside the sketch, by name. Opened this way it is watched, and kept in the take."""

    _array: Callable[[Any], Any] = field(repr=False)

    def grid(self, rows: int, fill: float = 0.0) -> Grid:
        """So many rows of square cells, spanning the canvas, kept where shaders run."""
        import numpy as np

        if not 1 <= rows <= MOST_ROWS:
            raise SketchbookError(f"A grid has from 1 to {MOST_ROWS:,} rows, not {rows}.")
        return self._array(np.full((rows, max(round(rows * self.size[0]), 1)), fill, np.float32))

    @property
    def centre(self) -> np.ndarray:
        return self.size / 2


@dataclass(frozen=True)
class Pointer:
    xy: np.ndarray
    previous: np.ndarray
    """Where it was a tick ago, or where it was pressed. Draw from there to leave no gaps."""
    down: bool = False
    pressed: bool = False
    """True for the one tick in which it went down."""
    wheel: float = 0.0
    """Notches turned in this tick; positive is towards you."""
    button: int = 0
    """Which is down: left, middle and right are 0, 1 and 2."""


@dataclass(frozen=True)
class Tick:
    index: int
    time: float
    dt: float
    rng: np.random.Generator
    pointer: Pointer
    size: np.ndarray
    """The same as `World.size`."""
    beat: float = 0.0
    """Beats so far, four to the bar."""
    hits: tuple[Hit, ...] = ()
    sound: Sound = field(default_factory=Sound)
    keys: tuple[Key, ...] = ()
    """For plain py5 sketches. Ours have actions."""

    def steps(self, per_second: float) -> int:
        """How many steps of something that takes so many a second fall in this tick."""
        each = per_second * self.dt
        return int((self.index + 1) * each + 1e-6) - int(self.index * each + 1e-6)


class Sketch:
    """Subclass this, declare parameters on the class, and write the methods that you need."""

    trail: Knob[float] = Param(0.0, 0, 10, unit="s", help="Time for a trail to halve")

    def setup(self, world: World) -> None:
        """Make the state. It runs again when a parameter that it reads is changed."""

    def step(self, tick: Tick) -> None:
        """Move the state on by one tick."""

    def draw(self, canvas: Any) -> None:
        """Draw the state on an `sb.Canvas`, without changing it."""

    def paint(self, g: Any) -> None:
        """Draw on a py5 graphics object, after `draw`. This needs a display."""


@overload
def action(method: F, /) -> F: ...
@overload
def action(*, key: str | None = None) -> Callable[[F], F]: ...
def action(method: Any = None, /, *, key: str | None = None) -> Any:
    """Mark a method as something to fire from a key, the panel, the desk or OSC."""

    def mark(method: F) -> F:
        vars(method)["action_key"] = key
        return method

    return mark(method) if method else mark


def output(method: Callable[[Any], Any]) -> Any:
    """Publish the grid that a method returns, under its name, for other layers to take."""
    vars(method)["is_output"] = True
    return method


class Input:
    """Another layer's `field` (a grid that spans the canvas) or `picture`; None until connected."""

    def __init__(self, kind: str = "field", *, help: str = "") -> None:
        if kind not in ("field", "picture"):
            raise ValueError(f"an Input is a 'field' or a 'picture', not {kind!r}")
        self.kind, self.help = kind, help

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, sketch: None, owner: type) -> Self: ...
    @overload
    def __get__(self, sketch: object, owner: type) -> Any: ...
    def __get__(self, sketch: Any, owner: type) -> Any:
        return self if sketch is None else sketch._host.input(self.name)


class Effect(Sketch):
    """Turns a layer's picture, or the whole show's, into another. Declare parameters and write `apply`.

    class Spin(sb.Effect):
        angle = sb.Param(0.3, -3.2, 3.2)

        def apply(self, picture):
            return picture.rotate(self.angle)
    """

    mix = Param(1.0, 0, 1, help="How much of the effect shows")
    source = Input("picture")
    trail: Any = 0.0

    def apply(self, picture: Picture) -> Picture:
        """The picture to show in its place."""
        raise NotImplementedError

    @property
    def previous(self) -> Picture:
        """Within `apply`: this effect's last result, for feedback."""
        from sketchbook.canvas.pictures import Previous
        from sketchbook.canvas.workspace import Workspace

        return Previous(Workspace.current().compositor)

    def draw(self, canvas: Any) -> None:
        from sketchbook.canvas.patterns import osc
        from sketchbook.canvas.pictures import Picture

        picture = self.source or osc(color=0.2)  # Played alone, it has stripes to work on.
        if not isinstance(result := self.apply(picture), Picture):
            raise SketchbookError(
                f"{type(self).__name__}.apply must return a picture, not {result!r:.40}."
            )
        canvas.image(picture.mix(result, self.mix))
