"""What a host asks of an engine process, and what it hears back. Each question has one answer."""

from pathlib import Path
from typing import NamedTuple

from sketchbook.engine.plan import Plan, Show, ShowRequest
from sketchbook.engine.view import Fault, Outline, Readings
from sketchbook.errors import SketchbookError
from sketchbook.events import Event, Rewind
from sketchbook.runner.feed_messages import Shown
from sketchbook.storage.library import FileNews


class Folders(NamedTuple):
    """What a process needs to make its library."""

    installed: list[Path]
    store: Path
    work: Path


class Compose(NamedTuple):
    """Become the playing engine, and answer with the checked `Show`."""

    folders: Folders
    request: ShowRequest


class Start(NamedTuple):
    """Choose the device and set the first scene up. `outputs` must not be among the inputs."""

    plan: Plan
    device: str
    threads: int | None
    outputs: list[str]
    audio: str
    live_pictures: Shown | None = None


class Resume(NamedTuple):
    """Take over from an engine that was lost. A `Play` that goes back to a snapshot follows."""

    folders: Folders
    device: str
    threads: int | None
    work_seconds: float
    barred: list[tuple[Event, str]]
    """Changes that must not be prepared again, and why."""


class GoBack(NamedTuple):
    event: Rewind
    slot: int
    ticks: list[list[Event]]


class Play(NamedTuple):
    """One tick."""

    events: list[Event]
    apply: list[Event]
    """Changes that were ready. One that has gone out of date since is prepared again."""
    prepare: list[Event]
    """Every change that the host is waiting for."""
    go_back: GoBack | None = None
    live_pictures: Shown | None = None


class Played(NamedTuple):
    events: list[Event]
    """All that happened in the tick, for the take."""
    drawn: bool
    """Whether there is a new frame in the shared memory."""
    checksum: str
    outline: Outline | None
    """If it has changed."""
    readings: Readings
    device: str
    work_seconds: float
    """What a drawn tick has lately cost."""
    faults: list[Fault]
    errors: list[str]
    notices: list[str]
    due: list[Event]
    """The changes that the show itself calls for."""
    preparing: list[Event]
    ready: list[Event]
    refused: list[Event]
    sources: list[str]
    """The cameras and streams that sketches are asking for."""


class Trial(NamedTuple):
    """Try every scene of the plan, and answer with the show that `request` gives, if there is one."""

    folders: Folders
    plan: Plan
    device: str
    revisions: dict[str, int]
    request: ShowRequest | None = None
    """If given, only the scenes of its show that differ from the plan's are tried."""
    every_choice: bool = False
    patience: float = 0.0
    """Seconds on top of the usual limits, for a show that is slow as it is."""


class WarmUp(NamedTuple):
    """Get ready to try an edit, or to take over, quickly."""

    folders: Folders
    sketches: list[str]
    """The kernels of these are compiled or loaded, if that can be done without side effects."""
    java: bool = False
    plain_py5: int = 0
    """So many processes for plain py5 sketches are started."""
    opengl: bool = False
    for_trials: bool = True


class Answer(NamedTuple):
    value: Played | Show | None
    files: FileNews | None
    error: SketchbookError | None
    logins: dict[str, str]
    """For the addresses that were read with their passwords left out."""


Question = Compose | Start | Resume | Play | Trial | WarmUp
