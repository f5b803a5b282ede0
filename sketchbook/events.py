"""Everything that can happen to a show. With the code and the seed, these decide every pixel.

Takes store them as JSON arrays, tag first, so a new field goes last and has a default.
"""

from msgspec import Struct

MASTER = "master"
"""The layer name under which the whole stage offers its own parameters and actions."""

BANDS = 8
"""Octaves in `Sound.bands`, centred on 63, 125, ... 8000 Hz."""

SUSPECT_TICKS = 15
"""A fault may show this long after its cause, as NaN is not looked for in every tick."""

Value = bool | int | float | str | tuple[float, float] | None


class _Event(Struct, frozen=True, array_like=True, tag=str.lower):
    pass


class Move(_Event, frozen=True):
    """The pointer, in canvas heights from the top left."""

    x: float
    y: float
    down: bool
    button: int = 0
    """Left, middle and right are 0, 1 and 2."""


class Key(_Event, frozen=True):
    """A key of the window, as Processing reports it. Only a plain py5 sketch hears it."""

    key: str
    """The character as typed, or U+FFFF for a key that has only a code."""
    code: int
    down: bool


class Wheel(_Event, frozen=True):
    notches: float


class Set(_Event, frozen=True):
    layer: str
    name: str
    value: Value


class Fire(_Event, frozen=True):
    """Run an action."""

    layer: str
    name: str


class Recall(_Event, frozen=True):
    """Replace a layer's values and mappings with a preset's, gliding for so many seconds."""

    layer: str
    values: dict[str, Value]
    maps: dict[str, str]
    glide: float = 0.0


class Map(_Event, frozen=True):
    """Tie a parameter to a source such as `bass` or `cc74`. An empty source unties it."""

    layer: str
    name: str
    source: str


class Hit(_Event, frozen=True):
    """A note, a drum hit or an onset. Pitch is in Hz (0 for none); pan runs from 0 to 1."""

    sound: str = ""
    pitch: float = 0.0
    gain: float = 1.0
    pan: float = 0.5


class Sound(_Event, frozen=True):
    """What was heard during one tick. Level and bands run from 0 to 1; pitch is in Hz, or 0."""

    level: float = 0.0
    bands: tuple[float, ...] = (0.0,) * BANDS
    onset: bool = False
    pitch: float = 0.0


class Turn(_Event, frozen=True):
    """A controller such as `cc74`, from 0 to 1. An endless encoder gives all its steps so far."""

    name: str
    value: float


class Beat(_Event, frozen=True):
    """The beat clock reads `beat` at this tick and runs on at `bpm`. A bar has four beats."""

    beat: float
    bpm: float


class Seen(_Event, frozen=True):
    """From this tick on, a camera or a stream shows the frame of this number."""

    address: str
    number: int
    still: bool = False
    """It is instead the one frame that `read_image` and `read_mask` give for that address."""


class Cue(_Event, frozen=True):
    """Crossfade to a scene."""

    scene: str


class Reload(_Event, frozen=True):
    """Play another revision of a sketch's files."""

    sketch: str
    revision: int


class Rebuild(_Event, frozen=True):
    """Run a layer's `setup` again, with these values for the parameters that it reads."""

    layer: str
    values: dict[str, Value]


class Stall(_Event, frozen=True):
    """Only in takes of version 1: the layer was stuck in this tick, and was stopped."""

    layer: str


class Reset(_Event, frozen=True):
    """Set a failing layer up again. Unless `fresh`, it keeps the state that is still finite."""

    layer: str
    fresh: bool


class Rewind(_Event, frozen=True):
    """After a fault: go back to the show as it was at tick `since`, and play up to now again."""

    since: int
    stepped: bool
    """Otherwise only clocks and values are brought up to now."""
    crashed: bool
    """The engine's process was lost, and with it all that a snapshot cannot hold."""
    revert: str = ""
    """A sketch that goes back a version first, or failing that is stopped."""
    stop: tuple[str, ...] = ()
    """Sketches whose layers are stopped."""


class Reshow(_Event, frozen=True):
    """Play an edited show, given in the JSON form of `engine.plan.Show`."""

    show: dict[str, object]
    renamed: dict[str, str] | None = None
    """Scenes' new names, by their old. Takes of version 1 have none, and there a layer that is no
    longer the bottom one keeps the bottom's blend."""


class Late(_Event, frozen=True):
    """The machine was behind: this tick is not drawn, and unless `stepped` not simulated."""

    stepped: bool


Event = (
    Move
    | Key
    | Wheel
    | Set
    | Fire
    | Recall
    | Map
    | Hit
    | Sound
    | Turn
    | Beat
    | Seen
    | Cue
    | Reload
    | Rebuild
    | Stall
    | Reset
    | Rewind
    | Reshow
    | Late
)


RESTART = Fire(MASTER, "restart")


def is_change(event: Event) -> bool:
    """Whether it replaces sketch instances. A live show puts such events first in their tick."""
    return isinstance(event, Cue | Reload | Rebuild | Reset | Rewind | Reshow) or event == RESTART


def is_gesture(event: Event) -> bool:
    """Whether it is something that a performer does once, as opposed to a setting."""
    return isinstance(event, Fire | Hit | Wheel) or (isinstance(event, Move | Key) and event.down)


def without_gestures(events: list[Event]) -> list[Event]:
    """One of them may have set off the fault, and would do so again."""
    return [
        Move(event.x, event.y, False) if isinstance(event, Move) else event
        for event in events
        if isinstance(event, Move) or not is_gesture(event)
    ]


class _Request(Struct, frozen=True):
    """Asked of the host, which may answer with events. Takes hold only the answers."""


class Record(_Request, frozen=True):
    on: bool


class LoadPreset(_Request, frozen=True):
    layer: str
    name: str
    glide: float | None = None


class SavePreset(_Request, frozen=True):
    """Without a name, the host picks one."""

    layer: str
    name: str = ""


class Arrange(_Request, frozen=True):
    """Change the playing scene: `add`, `remove`, `earlier`, `later`, `mute`, `solo` or `connect`."""

    how: str
    layer: str
    """To `add` a layer, it is empty; to add an effect, it is what the effect goes on."""
    what: str = ""
    """The sketch to add, by a name that the show lists, or the input to connect."""
    source: str = ""


class SaveScene(_Request, frozen=True):
    name: str


class Dismiss(_Request, frozen=True):
    """Stop showing the error of this subject."""

    subject: str


class PlaceCorners(_Request, frozen=True):
    """In shares of the window, or None for a straight picture."""

    corners: tuple[tuple[float, float], ...] | None
    save: bool


class Learn(_Request, frozen=True):
    """Tie this parameter or action to the next hardware controller that moves."""

    layer: str
    name: str


class HeardBeat(_Request, frozen=True):
    """The beat of the music, which counts for as long as no other clock has spoken."""

    beat: float
    bpm: float


class Tempo(_Request, frozen=True):
    """The performer asks for this tempo, for a Link session too."""

    bpm: float


class Flip(_Request, frozen=True):
    """Turn a switch of the master's over, or take its next choice. Two in one tick both count."""

    name: str


class Command(_Request, frozen=True):
    """One of `still`, `clip`, `tap`, `undo`, `next` and `previous` (scene)."""

    name: str


COMMANDS = ("still", "clip", "tap", "undo", "next", "previous")
Request = (
    Record
    | LoadPreset
    | SavePreset
    | Arrange
    | SaveScene
    | Dismiss
    | PlaceCorners
    | Learn
    | HeardBeat
    | Tempo
    | Flip
    | Command
)
Message = Event | Request
