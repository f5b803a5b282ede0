"""Mistakes of the user's, as opposed to bugs of ours."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_NAMES = 40
NO_MEMORY = "There is not enough memory for this. Try a smaller size, count or detail."


class SketchbookError(Exception):
    """Shown as it stands, with no traceback, so the text names the cause and the remedy."""


class Problem(str):
    """An error's text, and whose it is: a sketch's, a scene's, or with no subject the show's."""

    subject: str

    def __new__(cls, text: object, subject: str = "") -> "Problem":
        problem = super().__new__(cls, str(text))
        problem.subject = subject
        return problem


def scene_subject(name: str) -> str:
    return f"scene {name}"


class CardFailure(SketchbookError):
    """No fault of a sketch's. A live show goes on with the CPU."""

    @property
    def cause(self) -> str:
        return f"The GPU failed ({self.args[0].strip().splitlines()[0][:160]})."

    def __str__(self) -> str:
        return f"{self.cause} Use --device cpu."


class Stuck(BaseException):
    """Raised from outside, into a sketch that does not return."""

    def __str__(self) -> str:
        return "this did not finish in time. Is there an endless loop?"


def unknown(kind: str, name: object, known: Iterable[str]) -> SketchbookError:
    """The error for a name that does not exist, with the nearest that does."""
    names = list(known)
    if nearest := get_close_matches(str(name), names, n=1):
        remedy = f"Did you mean {nearest[0]!r}?"
    else:
        more = f", and {len(names) - MOST_NAMES} more" if names[MOST_NAMES:] else ""
        listed = ", ".join(names[:MOST_NAMES]) + more
        remedy = f"Choose from: {listed}." if names else "There are none."
    return SketchbookError(f"Unknown {kind} {name!r}. {remedy}")
