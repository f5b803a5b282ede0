"""What the show asks of its spare process, and what it hears back."""

import signal

from msgspec import Struct

from sketchbook.engine.library import Key
from sketchbook.engine.plan import Plan, Request, Show

OVERTIME = getattr(signal, "SIGPROF", None)


class Job(Struct):
    plan: Plan
    """Every scene of its show is tried."""
    device: str
    store: str
    installed: list[str]
    homes: dict[str, str]
    revisions: dict[str, int]
    blobs: list[tuple[Key, str]]
    request: Request | None = None
    """If given, the show is composed again, and the scenes that differ from the plan's are tried."""
    every_choice: bool = False
    patience: float = 0.0
    """Seconds on top of the usual limits, for a show that is slow as it is."""


class Verdict(Struct):
    error: str = ""
    blobs: list[tuple[Key, str]] = []
    asked: dict[str, list[str]] = {}
    show: Show | None = None
    compiled: int = 0
    """How many functions this process has compiled so far. They are never freed."""
