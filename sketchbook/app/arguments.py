"""Checks what `run`, `render` and `replay` are given, as text or as Python values."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

from sketchbook.addresses import may_have_login, without_login
from sketchbook.engine.plan import Plan, Show, ShowRequest, check_plan
from sketchbook.errors import SketchbookError, unknown
from sketchbook.ports import Source

PathLike = str | os.PathLike[str]
Size = tuple[int, int] | str
Rate = float | Fraction | str
LONGEST_SECONDS = 7 * 86_400
MOST_THREADS = 1024
DEVICES = ("auto", "cpu", "cuda", "gl")


def request(
    sketches: Sequence[PathLike], values: Mapping[str, Any] | None, presets: Sequence[PathLike],
    maps: Mapping[str, str] | None, connections: Mapping[str, str] | None, effects: Sequence[PathLike] = (),
) -> ShowRequest:  # fmt: skip
    names, looks, extras = (
        [os.fspath(each) for each in ([given] if isinstance(given, str | os.PathLike) else given)]
        for given in (sketches, presets, effects)
    )
    public = {n: without_login(v) if may_have_login(v) else v for n, v in (values or {}).items()}
    return ShowRequest(names, public, looks, dict(maps or {}), dict(connections or {}), extras)


def plan(show: Show, pixels: tuple[int, int], fps: Rate, seed: int, bpm: float | None) -> Plan:
    made = Plan(show, pixels, rate(str(fps)), seed, 120.0 if bpm is None else bpm)
    check_plan(made)
    return made


def sources(asked: Mapping[str, Any], shared: Mapping[str, Any]) -> list[Source]:
    """A control for each KIND that has an address, with the `KIND.OPTION`s that are its own."""
    options = {
        kind: dict(shared) for kind, at in asked.items() if at is not None and "." not in kind
    }
    for key, value in asked.items():
        kind, dot, option = key.partition(".")
        if dot and kind not in options:
            raise SketchbookError(f"{key} is an option of {kind}. Add --control {kind}=ADDRESS.")
        if dot:
            options[kind][option] = _number_or_text(value) if isinstance(value, str) else value
    return [Source(kind, str(asked[kind]), True, own) for kind, own in options.items()]


def _number_or_text(text: str) -> float | str:
    return float(text) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text) else text


def check_device(device: str, threads: int | None) -> None:
    if device not in DEVICES:
        raise unknown("device", device, DEVICES)
    if threads is not None and not 1 <= threads <= MOST_THREADS:
        raise SketchbookError(f"--threads runs from 1 to {MOST_THREADS}.")


def size(given: Size, default: tuple[int, int] | None = None) -> tuple[int, int]:
    text = "x".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
    if not text:
        return default or (1920, 1080)
    if not (sides := re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)):
        raise SketchbookError(f"{text[:40]!r} is not a size. Write it like 1920x1080.")
    return int(sides[1]), int(sides[2])


def rate(text: str) -> tuple[int, int]:
    broadcast = {"23.976": 24, "23.98": 24, "29.97": 30, "59.94": 60, "119.88": 120}
    if text in broadcast:
        return broadcast[text] * 1000, 1001
    if not re.fullmatch(r"\d{1,6}(\.\d{1,3}|/[1-9]\d{0,5})?", text.strip()):
        raise SketchbookError(
            f"{text[:40]!r} is not a rate. Write it like 60, 29.97 or 30000/1001."
        )
    return Fraction(text).as_integer_ratio()


def ticks(seconds: float, fps: Fraction, option: str) -> int:
    if not (math.isfinite(seconds) and 0 <= seconds <= LONGEST_SECONDS):
        raise SketchbookError(f"{option} runs from 0 to {LONGEST_SECONDS:,} seconds.")
    return round(seconds * fps)


def length(frames: int | None, seconds: float | None, fps: Fraction) -> int | None:
    if frames is not None and seconds is not None:
        raise SketchbookError("Give --frames or --seconds, not both.")
    count = frames if seconds is None else ticks(seconds, fps, "--seconds")
    if count is not None and not 1 <= count <= LONGEST_SECONDS * fps:
        raise SketchbookError(f"The length runs from one frame to {LONGEST_SECONDS:,} seconds.")
    return count


def distinct(*paths: PathLike | None) -> None:
    """With --overwrite, an output could otherwise replace an input or another output."""
    places = [os.path.realpath(path) for path in paths if path]
    if twice := next((place for place in places if places.count(place) > 1), None):
        raise SketchbookError(f"{twice} is named twice. Give each output a file of its own.")


def claim(path: Path | None, overwrite: bool) -> None:
    """Refuse now, rather than after the show, a file that exists or cannot be written."""
    if path is None:
        return
    nearest = next(each for each in (path, *path.absolute().parents) if os.path.lexists(each))
    if nearest == path and not overwrite:
        raise SketchbookError(f"{path} exists. Choose another name, or pass --overwrite.")
    try:
        # Not `tempfile`, which on Windows tries name after name in a folder that it may not write.
        probe = path if nearest == path else nearest / f".sketchbook-{os.getpid()}"
        probe.open("ab").close()
        if probe != path:
            probe.unlink()
    except OSError as error:
        raise SketchbookError(f"Cannot write {path}: {error.strerror}.") from None
