"""What controls, sinks and the desk see of a show, and what the show expects of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from sketchbook.events import Message, Move, Value
from sketchbook.params import Knob

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Frame: TypeAlias = "NDArray[np.uint32]"
"""(height, width) of sRGB 0xFFRRGGBB. The stage reuses it, so copy what you keep."""

Samples: TypeAlias = "NDArray[np.float32]"
"""(count, 2) of stereo sound at `SAMPLE_RATE`."""

SAMPLE_RATE = 48_000


@dataclass(frozen=True)
class Output:
    """Where frames should go. A sink refuses what it cannot honour when it is opened."""

    target: str
    """A file, a folder ending in a slash, `-` for standard output, or a stream's URL."""
    size: tuple[int, int]
    fps: Fraction
    overwrite: bool = False
    quality: str = "good"
    """fast, good or best. Live recordings use fast."""
    codec: str | None = None
    """For an ending with several, such as prores or hap in `.mov`."""
    frames: int | None = None
    """How many will come, where that is known."""
    sound: bool = False
    """Whether `hear` will be called."""
    recipe: str = ""
    """JSON that says how to make the file again, to be kept in it where there is room."""
    transparent: bool = False
    """Frames are 0xAARRGGBB, with the colours already multiplied by alpha, which is to be kept."""


class Sink(Protocol):
    def write(self, frame: Frame, index: int) -> None:
        """Take frame number `index`. Where indices skip, the frame before stays on screen."""

    def hear(self, samples: Samples) -> None:
        """Take the next stretch of sound. It runs without gaps from frame 0."""

    def close(self) -> None:
        """Finish the file."""


class Wire(NamedTuple):
    """An input of a layer."""

    help: str
    source: str
    offers: tuple[str, ...]


class Offer(NamedTuple):
    """A sketch or an effect that can be added to a show."""

    name: str
    summary: str
    is_effect: bool


class MadeFile(NamedTuple):
    """A still, a recording or a clip."""

    path: Path
    status: str
    share: float | None = None
    """How far it has got, while it is being made."""
    is_ready: bool = False


class Wall(NamedTuple):
    """The picture's corners in the window, clockwise from the top left, in shares of its size."""

    corners: tuple[tuple[float, float], ...]
    window: tuple[int, int]


@dataclass(frozen=True)
class LayerState:
    name: str
    summary: str
    params: Mapping[str, Knob]
    values: Mapping[str, Value]
    maps: Mapping[str, str]
    actions: Mapping[str, tuple[str | None, str]]
    """Each action's key and help."""
    presets: tuple[str, ...]
    on: str = ""
    """For an effect: what it works on."""
    inputs: Mapping[str, Wire] = field(default_factory=dict)
    muted: bool = False
    solo: bool = False
    is_shown: bool = True
    status: str = ""
    """Such as that it is stopped, or plays an earlier version."""

    def changed(self) -> dict[str, Value]:
        return {n: value for n, value in self.values.items() if value != self.params[n].default}


@dataclass
class Remarks:
    """For the performer's eyes: shown in the window, and never captured."""

    captions: list[str] = field(default_factory=list)
    warning: str = ""
    curve: tuple[np.ndarray, float] | None = None


@dataclass(frozen=True)
class ShowState:
    """The show at one moment, safe to read on any thread."""

    title: str
    size: tuple[int, int]
    layers: tuple[LayerState, ...]
    """The current scene from the bottom up, then the master."""
    scenes: tuple[str, ...] = ()
    scene: str = ""
    seconds: float = 0.0
    beat: float = 0.0
    bpm: float = 120.0
    fps: float = 0.0
    frame_ms: float = 0.0
    """Work per frame."""
    recording: str = ""
    """The file being recorded, if any."""
    problems: Mapping[str, str] = field(default_factory=dict)
    """What is wrong with each sketch or scene, or with the show. The newest is last."""
    notice: str = ""
    """A passing message, such as where a still went."""
    learning: bool = False
    """The next controller that moves is to be tied to something."""
    activity: str = ""
    """Such as compiling an edit."""
    cued: str = ""
    """A scene that is being set up, or waits for the bar."""
    is_fading: bool = False
    undo: str = ""
    """What the command `undo` would do."""
    own_bpm: float = 120.0
    remarks: Remarks = field(default_factory=Remarks)
    files: tuple[MadeFile, ...] = ()
    is_replay: bool = False

    @property
    def error(self) -> str:
        """The newest problem, as `file:line: cause`."""
        return next(reversed([*self.problems.values()]), "")


class Port(Protocol):
    """A control's way into the show. Every method may be called from any thread."""

    def send(self, message: Message, at: float | None = None) -> None:
        """Deliver with the next tick, or with the tick nearest to `time.time() == at`.

        The queue is bounded. Of many `Set`s, `Turn`s or `Beat`s for one thing, the last counts.
        """

    def hear(self, samples: Samples) -> None:
        """Hand over this tick's sound, for recordings. A take holds it only on request."""

    def report(self, kind: str, text: str) -> None:
        """Tell the performer, once for each `kind`."""

    def state(self) -> ShowState: ...


class Control(Protocol):
    def poll(self, start: float, end: float) -> None:
        """Called on the show's thread once for each tick, with its span in seconds. Be quick."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Source:
    """A control that the user asked for: `--osc 9000` is `Source("osc", "9000")`."""

    kind: str
    address: str
    live: bool = True
    """False under `render`, where time is not the wall clock's and nothing may be played."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """From `--control KIND.OPTION=VALUE`: a float if it reads as one, and else the text."""


class ShowPort(Port, Protocol):
    """A port that also gives out the picture, for the window and the desk."""

    def watch(self, viewer: Callable[[Frame], None]) -> None:
        """Call `viewer` with every frame shown, on the show's thread. Be quick."""

    def point(self, move: Move, who: object) -> None:
        """Move the pointer, unless another has it down."""

    def meters(self) -> dict[str, float]:
        """Where each source for a mapping stands."""

    def wall(self) -> Wall | None:
        """None without a window."""

    def offers(self) -> list[Offer]:
        """This reads files, so it is slow."""

    def thumbnail(self, name: str) -> Path | None:
        """A small JPEG of an offer. Making one may take seconds."""
