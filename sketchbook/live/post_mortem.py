"""Finds the user's line and the cause, out of what faulthandler wrote as an engine process ended."""

import os
import re
import signal
from enum import Enum, auto
from pathlib import Path

from sketchbook.errors import SketchbookError, Stuck


class Cause(Enum):
    CRASH = auto()
    HANG = auto()
    GIL = auto()
    """A hang in which one thread kept all the others from running."""
    MEMORY = auto()


class EngineLost(SketchbookError):
    """An engine process crashed, or was killed. Reads `file:line: cause` if a sketch is to blame."""

    sketch = ""
    """The one whose code was running, if any."""
    in_setup = False
    """It was a `setup` beside the show."""
    from_outside = False
    """Somebody else killed it."""


def examine(
    cause: Cause, status: int | None, log: str, homes: dict[str, Path], sketch: str, place: str
) -> EngineLost:
    """`sketch` and `place` are those of the call that the engine had said it was in."""
    threads = [part for part in log.split("\n\n") if _places(part, homes)]
    setups = [part for part in threads if re.search(r"runner.preloader\.py", part)]
    current = [part for part in threads if "Current thread" in part]
    others = [part for part in threads if re.search(r"runner.(playing|trial)\.py", part)]
    if cause == Cause.CRASH:
        suspects = current or others
    else:
        suspects = (others if cause == Cause.HANG else setups) or others
    places = _places(suspects[0], homes) if suspects else []
    owners = (name for path, _ in places for name, home in homes.items() if home == path)
    sketch = next(owners, sketch)
    place = "{}:{}".format(*places[0]) if places else place
    from_outside = cause == Cause.CRASH and not log and status in (-9, -signal.SIGTERM)
    if cause == Cause.MEMORY:
        text = "this kept taking more memory"
    elif cause != Cause.CRASH:
        text = str(Stuck())
    else:
        crash = re.search(r"(?:Fatal Python error|Windows fatal exception): (.*)", log)
        text = (
            f"this ended the process that it ran in ({crash[1] if crash else f'status {status}'})"
        )
    if from_outside:
        lost = EngineLost("The engine's process was killed. The show goes on in another.")
    else:
        lost = EngineLost(f"{place or 'A sketch'}: {text}")
    lost.sketch, lost.from_outside = sketch, from_outside
    lost.in_setup = bool(suspects) and suspects[0] in setups
    return lost


def _places(trace: str, homes: dict[str, Path]) -> list[tuple[Path, str]]:
    """The frames in files beside a sketch, from the innermost out."""
    # faulthandler escapes whatever is not ASCII.
    folders = {_escaped(home.parent): home.parent for home in homes.values()}
    names = {_escaped(home): home for home in homes.values()}
    return [
        (names.get(path) or folders[os.path.dirname(path)] / os.path.basename(path), line)
        for path, line in re.findall(r'File "([^"]+)", line (\d+)', trace)
        if os.path.dirname(path) in folders
    ]


def _escaped(path: Path) -> str:
    return str(path).encode("ascii", "backslashreplace").decode()
