"""Knobs. One declaration feeds the panel, the desk, `--set`, presets, OSC, MIDI and takes."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Generic, Self, TypeVar, overload

from sketchbook.addresses import is_live, without_login
from sketchbook.colors import as_hex
from sketchbook.colors import rgb as rgb
from sketchbook.colors import rgba as rgba
from sketchbook.errors import SketchbookError, unknown
from sketchbook.events import Value

T = TypeVar("T")
BLENDS = ("over", "add", "screen", "lighten", "multiply", "difference", "subtract", "mask")
LONGEST_TEXT = 4096
_TRUTH = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


class Knob(Generic[T]):
    """What every kind of parameter shares. Values live on the running sketch, not here."""

    kind: str
    """float, int, bool, choice, color, point, text or file."""
    needs: Mapping[str, Sequence[Value]] = {}
    stopped_switch = ""

    def __init__(self, default: Value, *, unit: str = "", help: str = "") -> None:
        self.name, self.unit, self.help = "default", unit, help
        self.default = self.parse(default)

    def when(self, **choices: Any) -> Self:
        """It does something only while other parameters have these values: `.when(view="surface")`."""
        self.needs = {
            n: list(v) if isinstance(v, list | tuple) else [v] for n, v in choices.items()
        }
        return self

    def stops(self, switch: str) -> Self:
        """Setting it turns that switch off, unless a preset names both."""
        self.stopped_switch = switch
        return self

    def is_idle(self, values: Mapping[str, Value]) -> bool:
        return any(values.get(name) not in wanted for name, wanted in self.needs.items())

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, sketch: None, owner: type) -> Self: ...
    @overload
    def __get__(self, sketch: object, owner: type) -> T: ...
    def __get__(self, sketch: Any, owner: type) -> Any:
        return self if sketch is None else sketch._host.read(self.name)

    def __set__(self, sketch: Any, value: T) -> None:
        sketch._host.write(self.name, self.parse(value, clamp=True))

    def parse(self, raw: object, *, clamp: bool = False) -> Value:
        """Turn typed text, a TOML value or an OSC argument into a value of the declared type.

        A number out of range is an error, or with `clamp`, for live input, the nearest in range.
        """
        raise NotImplementedError

    def at(self, share: float) -> Value:
        """The value with a fader `share` of the way up."""
        raise SketchbookError(f"{self.name} is a {self.kind}, which a fader cannot move.")

    def between(self, start: Any, end: Any, share: float) -> Value:
        """The value part of the way through a glide."""
        return start if share < 0.5 else end

    def extremes(self) -> list[Value]:
        return []

    def accepts(self) -> str:
        """What may be typed for it, in a few words."""
        raise NotImplementedError

    def _refusal(self, raw: object) -> SketchbookError:
        return SketchbookError(f"{self.name} takes {self.accepts()}, not {str(raw)[:60]!r}.")

    def _number(self, raw: Any) -> float:
        try:
            number = float(raw)
        except (TypeError, ValueError, OverflowError):
            raise self._refusal(raw) from None
        if not math.isfinite(number):
            raise self._refusal(raw)
        return number


class Param(Knob[T]):
    """A float, an int or a switch, by the type of its default.

    `log` spreads a slider by ratios. `names` lets words stand for numbers.
    """

    @overload
    def __init__(self: Param[bool], default: bool, *, help: str = "") -> None: ...
    @overload
    def __init__(
        self: Param[int], default: int, low: int, high: int, *, unit: str = "", help: str = "",
        log: bool = False, names: Mapping[str, int] | None = None,
    ) -> None: ...  # fmt: skip
    @overload
    def __init__(
        self: Param[float], default: float, low: float, high: float, *, unit: str = "",
        help: str = "", log: bool = False, names: Mapping[str, float] | None = None,
    ) -> None: ...  # fmt: skip
    def __init__(
        self, default: float, low: float | None = None, high: float | None = None, *,
        unit: str = "", help: str = "", log: bool = False, names: Mapping[str, float] | None = None,
    ) -> None:  # fmt: skip
        if isinstance(default, bool):
            self.kind, low, high = "bool", 0, 1
        elif not isinstance(default, int | float):
            raise SketchbookError(
                "Param holds a number or a bool. Use Choice, Color, Point, Text or File."
            )
        elif low is None or high is None or not -math.inf < low < high < math.inf:
            raise SketchbookError("A number needs a range from low to high: Param(0.5, 0, 1).")
        elif log and low <= 0:
            raise SketchbookError("A log range must start above zero.")
        else:
            self.kind = "int" if all(isinstance(n, int) for n in (default, low, high)) else "float"
        self.low, self.high, self.log, self.names = low, high, log, dict(names or {})
        super().__init__(default, unit=unit, help=help)

    def parse(self, raw: object, *, clamp: bool = False) -> Value:
        if isinstance(raw, str):
            words = _TRUTH if self.kind == "bool" else self.names
            typed = _plain(raw)
            named = (value for word, value in words.items() if _plain(word) == typed)
            raw = next(named, re.sub(rf"(?i)(?<=\d)\s*{re.escape(self.unit)}$", "", raw.strip()))
        number = self._number(raw)
        if clamp:
            number = min(max(number, self.low), self.high)
        elif not self.low <= number <= self.high or (self.kind != "float" and number % 1):
            raise self._refusal(raw)
        if self.kind == "bool":
            return number >= 0.5
        return round(number) if self.kind == "int" else float(number)

    def at(self, share: float) -> Value:
        return self.between(self.low, self.high, share)

    def share(self, value: float) -> float:
        """How far up a fader stands at `value`: the inverse of `at`."""
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def between(self, start: float, end: float, share: float) -> Value:
        number = start * (end / start) ** share if self.log else start + (end - start) * share
        return self.parse(number, clamp=True)

    def nudge(self, by: float, *, key: str | None = None) -> Callable[[Any], None]:
        """An action that adds to this parameter."""
        return _setter(key, lambda sketch: self.__set__(sketch, getattr(sketch, self.name) + by))

    def extremes(self) -> list[Value]:
        return [self.parse(self.low), self.parse(self.high)]

    def accepts(self) -> str:
        if self.kind == "bool":
            return "true or false"
        whole = "a whole number " if self.kind == "int" else ""
        span = f"{whole}{self.low:.10g} to {self.high:.10g} {self.unit}".strip()
        return f"{span}, or {', '.join(self.names)}" if self.names else span


class Choice(Knob[str]):
    """One of a few words. A number picks by position, from 0."""

    kind = "choice"

    def __init__(self, default: str, choices: Iterable[str], *, help: str = "") -> None:
        self.choices = tuple(choices)
        if isinstance(choices, str) or {type(choice) for choice in self.choices} != {str}:
            raise SketchbookError('A Choice takes a list of words: Choice("a", ["a", "b"]).')
        super().__init__(default, help=help)

    def parse(self, raw: object, *, clamp: bool = False) -> Value:
        if isinstance(raw, str):
            for choice in self.choices:
                if _plain(choice) == _plain(raw):
                    return choice
            if not raw.strip().isdecimal():
                raise unknown(self.name, raw[:60], self.choices)
        position = round(self._number(raw))
        if not clamp and not 0 <= position < len(self.choices):
            raise self._refusal(raw)
        return self.choices[min(max(position, 0), len(self.choices) - 1)]

    def at(self, share: float) -> Value:
        return self.parse(int(share * len(self.choices)), clamp=True)

    def keys(self, keys: str) -> list[Callable[[Any], None]]:
        """One action for each choice, which picks it, on these keys in turn."""
        pairs = zip(keys, self.choices, strict=True)
        return [_setter(key, partial(self.__set__, value=choice)) for key, choice in pairs]

    def extremes(self) -> list[Value]:
        return list(self.choices)

    def accepts(self) -> str:
        return ", ".join(self.choices)


class Color(Knob[str]):
    """A CSS colour, read as `#rrggbb`, or `#rrggbbaa` if it is not opaque."""

    kind = "color"

    def parse(self, raw: object, *, clamp: bool = False) -> Value:
        try:
            channels = rgba(raw, brightest=1)
        except SketchbookError:
            raise self._refusal(raw) from None
        if not (clamp or 0 <= min(channels) <= max(channels) <= 1):
            raise self._refusal(raw)
        return as_hex(channels)

    def between(self, start: str, end: str, share: float) -> Value:
        (*old, was), (*new, will) = rgba(start), rgba(end)
        alpha = was + (will - was) * share
        # Each end counts by its alpha, as in CSS, so a glide from `transparent` is never dark.
        part = share * will / alpha if alpha else share
        return as_hex([*(a + (b - a) * part for a, b in zip(old, new, strict=True)), alpha])

    def extremes(self) -> list[Value]:
        return ["#000000", "#ffffff"]

    def accepts(self) -> str:
        return "a colour such as #ffd27a, teal, 1,0.8,0.5 or 255,204,128"


class Point(Knob[tuple[float, float]]):
    """A place, with both coordinates from `low` to `high`."""

    kind = "point"

    def __init__(
        self, default: tuple[float, float], low: float = 0.0, high: float = 2.0, *, help: str = ""
    ) -> None:
        self.low, self.high = float(low), float(high)
        if not -math.inf < low <= high < math.inf:
            raise SketchbookError("A point needs a range from low to high: Point((1, 0.5), 0, 2).")
        super().__init__(default, help=help)

    def parse(self, raw: Any, *, clamp: bool = False) -> Value:
        parts = _listed(raw) if isinstance(raw, str) else raw
        try:
            x, y = (self._number(part) for part in parts)
        except (TypeError, ValueError):
            raise self._refusal(raw) from None
        inside = min(max(x, self.low), self.high), min(max(y, self.low), self.high)
        if inside != (x, y) and not clamp:
            raise self._refusal(raw)
        return inside

    def between(self, start: Any, end: Any, share: float) -> Value:
        return self.parse(
            [a + (b - a) * share for a, b in zip(start, end, strict=True)], clamp=True
        )

    def extremes(self) -> list[Value]:
        return [(self.low, self.low), (self.high, self.high)]

    def accepts(self) -> str:
        return f"x,y, each {self.low:g} to {self.high:g}"


class Text(Knob[str]):
    """Words in any script, on one line or several."""

    kind = "text"
    longest = 1000

    def __init__(self, default: str = "", *, help: str = "") -> None:
        super().__init__(default, help=help)

    def parse(self, raw: object, *, clamp: bool = False) -> Value:
        words = raw if isinstance(raw, list | tuple) else [raw]  # Max and Pd send each word apart.
        if not all(isinstance(word, str | int | float) for word in words):
            raise self._refusal(raw)
        text = " ".join(f"{word:.7g}" if isinstance(word, float) else str(word) for word in words)
        if len(text) > self.longest and not clamp:
            raise self._refusal(raw)
        # Control codes would reach terminals, and a file cannot hold half a surrogate pair.
        text = re.sub(r"\r\n?", "\n", text[: self.longest])
        return re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "", text)

    def extremes(self) -> list[Value]:
        return [""]

    def accepts(self) -> str:
        return f"text of up to {self.longest:,} characters"


class File(Knob[Path | None]):
    """A file, read as a `Path` or None. It is watched, and kept in the take.

    `camera` or a stream's address is read as that text, which `Picture` and `read_image` take too.
    """

    kind = "file"

    def __init__(self, default: str | None = None, *, help: str = "") -> None:
        super().__init__(default, help=help)

    def __get__(self, sketch: Any, owner: type) -> Any:
        if sketch is None:
            return self
        name = sketch._host.read(self.name)
        return sketch._host.file(name) if name and not is_live(name) else name

    def parse(self, raw: object, *, clamp: bool = False) -> Value:
        if (
            not isinstance(raw, str | Path | None)
            or len(str(raw)) > LONGEST_TEXT
            or "\0" in str(raw)
        ):
            raise self._refusal(raw)
        if isinstance(raw, Path) and is_live(str(raw)):
            return f"./{raw}"
        return without_login(str(raw)) if raw else None

    def accepts(self) -> str:
        return "a file's path"


def _setter(key: str | None, change: Callable[[Any], None]) -> Callable[[Any], None]:
    def method(sketch: Any) -> None:
        change(sketch)

    vars(method)["action_key"] = key
    return method


def _listed(text: str) -> list[str]:
    return text.strip("()[] ").replace(",", " ").split()


def _plain(word: str) -> str:
    return word.strip().lower().replace("_", "-").replace(" ", "-")
