"""The first steps of `run`, `render` and `replay`."""

import logging
from collections.abc import Callable
from typing import Any

from sketchbook import compute
from sketchbook.cli import options
from sketchbook.compute import choice
from sketchbook.engine.library import Library
from sketchbook.engine.plan import Plan, Request, Show, check_plan
from sketchbook.engine.stage import Stage
from sketchbook.errors import SketchbookError, unknown
from sketchbook.window.pen import pen

log = logging.getLogger(__name__)


def request(sketches: list[str], sets: Any, presets: Any, maps: Any, connects: Any) -> Request:
    values, sources = options.pairs(sets, "--set"), options.pairs(maps, "--map")
    return Request(sketches, values, presets or [], sources, options.pairs(connects, "--connect"))


def plan(show: Show, size: tuple[int, int], fps: str, seed: int, bpm: float) -> Plan:
    made = Plan(show, size, options.rate(fps), seed, bpm)
    check_plan(made)
    return made


def use_device(
    device: str, threads: int | None, plan: Plan, library: Library, size: tuple[int, int]
) -> None:
    if device not in ("auto", "cpu", "cuda"):
        raise unknown("device", device, ("auto", "cpu", "cuda"))
    if threads is not None and not 1 <= threads <= options.MOST_THREADS:
        raise SketchbookError(f"--threads runs from 1 to {options.MOST_THREADS}.")

    def trial() -> Callable[[], Any]:
        return Stage(plan, library, size=size, pen=pen).advance

    compute.use(choice.faster(trial, threads) if device == "auto" else device, threads)
