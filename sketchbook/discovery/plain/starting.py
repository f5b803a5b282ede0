"""A module of its own, so that the watchdog can tell Java's start from a sketch that is stuck."""

from collections.abc import Callable

from sketchbook.errors import SketchbookError


def wait_for_java(receive: Callable[[], str]) -> None:
    if failure := receive():
        raise SketchbookError(failure)
