"""Ties parameters to sound, controllers and the beat: `SOURCE[:LOW..HIGH][~SECONDS]`."""

import math
import re
from dataclasses import dataclass, field
from functools import partial

from sketchbook.errors import SketchbookError, unknown
from sketchbook.events import BANDS, Sound, Value
from sketchbook.params import Choice, Knob, Param

_RANGES = {"bass": (0, 2), "mid": (2, 5), "treble": (5, 8)} | {
    f"band{n}": (n, n + 1) for n in range(BANDS)
}
_WAVES = {
    "sine": lambda turn: 0.5 - 0.5 * math.cos(math.tau * turn),
    "triangle": lambda turn: 1 - abs(1 - 2 * turn),
    "saw": lambda turn: turn,
    "square": lambda turn: float(turn < 0.5),
}
SOURCES = ("level", "pitch", "hit", "bend", "cc74", *_RANGES, *_WAVES)
_FORM = re.compile(r"(\w+)(?:/([^:~]+))?(?::(.+?)\.\.([^~]+))?(?:~(.+?)s?)?")


@dataclass
class Signals:
    """The music, as of this tick."""

    beat: float = 0.0
    bpm: float = 120.0
    sound: Sound = field(default_factory=Sound)
    hit: float = 0.0
    """The latest hit's gain, dying away."""
    controllers: dict[str, float] = field(default_factory=dict)


class Mapping:
    """Moves one parameter with one source, smoothly."""

    def __init__(self, knob: Knob, text: str) -> None:
        self.knob, self.text = knob, text
        misspelt = SketchbookError(
            f"{text[:60]!r} is not a mapping. Write SOURCE[:LOW..HIGH][~SECONDS], such as"
            " bass:0.1..0.6~0.2, cc74 or sine/8."
        )
        if not (parts := _FORM.fullmatch(text.replace(" ", "").lower())):
            raise misspelt
        self._source, beats, low, high, smoothing = parts.groups()
        self.is_controller = bool(re.fullmatch(r"bend|cc([1-9]?\d|1[01]\d)", self._source))
        if self._source not in SOURCES and not self.is_controller:
            raise unknown("source", self._source, SOURCES)
        try:
            self._beats = float(beats or 4)
            self._smoothing = float(smoothing or (0 if self._source in _WAVES else 0.04))
        except ValueError:
            raise misspelt from None
        if not (1e-3 <= self._beats < math.inf and 0 <= self._smoothing < math.inf):
            raise misspelt
        # As live input is parsed, for a palette: a take must never open a file by name.
        end = partial(knob.parse, clamp=isinstance(knob, Choice))
        self._ends = (end(low), end(high)) if low else None
        self._share: float | None = None
        self._resting: float | None = None
        self._value(0.0)

    def follow(self, signals: Signals, dt: float, current: Value) -> Value:
        """The parameter's next value. A controller at rest leaves it to the panel and presets."""
        share = self._reading(signals)
        if share is None or share == self._resting:
            return current
        starting = self._share is None or self._resting is not None
        if starting and isinstance(self.knob, Param) and not self._ends:
            self._share = self.knob.share(current)  # type: ignore[arg-type]
        elif self._share is None:
            self._share = share
        lag = math.exp2(-dt / self._smoothing) if self._smoothing else 0.0
        self._share = (
            share if abs(self._share - share) < 1e-4 else share + (self._share - share) * lag
        )
        self._resting = share if self.is_controller and self._share == share else None
        return self._value(self._share)

    def _value(self, share: float) -> Value:
        return self.knob.between(*self._ends, share) if self._ends else self.knob.at(share)

    def _reading(self, signals: Signals) -> float | None:
        source, sound = self._source, signals.sound
        if source in _WAVES:
            return _WAVES[source](signals.beat / self._beats % 1)
        if source in _RANGES:
            return max(sound.bands[slice(*_RANGES[source])], default=0.0)
        if source == "pitch":
            return min(max(math.log(sound.pitch / 80, 25), 0), 1) if sound.pitch > 0 else None
        return {"level": sound.level, "hit": min(signals.hit, 1)}.get(
            source, signals.controllers.get(source)
        )
