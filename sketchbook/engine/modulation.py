"""Ties parameters to sound, controllers and the beat: `SOURCE[:LOW..HIGH][~SECONDS]`."""

import math
import re
from dataclasses import dataclass, field
from functools import partial

from sketchbook.engine.controllers import RELATIVE, Controller
from sketchbook.errors import SketchbookError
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
_MUSIC = ("level", "pitch", "hit", *_RANGES, *_WAVES)
SOURCES = (*_MUSIC, "bend", "cc74", "note36")
MOST_METERS = 16
ENCODER_STEPS = 127
"""From one end of a range to the other."""
_FORM = re.compile(r"(/[^:~]*|[\w.@+-]+)(?:/([^:~]+))?(?::(.+?)\.\.([^~]+))?(?:~(.+?)[sS]?)?")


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
        if not (parts := _FORM.fullmatch(text.replace(" ", ""))):
            raise misspelt
        source, beats, low, high, smoothing = parts.groups()
        self.is_controller = source.lower() not in _MUSIC
        self.controller = Controller.read(source) if self.is_controller else Controller("")
        self._source, mode = self.controller.signal or source.lower(), self.controller.mode
        self.toggles = mode == "toggle" or (
            not mode and self.controller.is_note and knob.kind in ("bool", "choice")
        )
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
        self._steps: float | None = None
        self._turned: tuple[float, Value] = 0.0, None
        self._value(0.0)

    def after(self, current: Value) -> Value:
        """For a button that toggles: the next choice, or the other end of the range."""
        if isinstance(self.knob, Choice) and not self._ends:
            choices = self.knob.choices
            place = choices.index(str(current)) + 1 if current in choices else 0
            return choices[place % len(choices)]
        return self._value(0.0 if current == self._value(1.0) else 1.0)

    def follow(self, signals: Signals, dt: float, current: Value) -> Value:
        """The parameter's next value. A controller at rest leaves it to the panel and presets."""
        if self.toggles:
            return current
        if self.controller.mode in RELATIVE:
            return self._stepped(signals.controllers.get(self._source, 0.0), current)
        share = self.reading(signals)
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

    def _stepped(self, steps: float, current: Value) -> Value:
        """An encoder's signal counts all its steps so far. They move the value on from where it is."""
        before, self._steps = self._steps, steps
        if before is None or before == steps:
            return current
        share, value = self._turned
        share = share if value == current else self._share_of(current)
        share = min(max(share + (steps - before) / ENCODER_STEPS, 0), 1)
        self._turned = share, self._value(share)
        return self._turned[1]

    def _share_of(self, value: Value) -> float:
        if isinstance(self.knob, Param):
            low, high = map(self.knob.share, self._ends) if self._ends else (0, 1)  # type: ignore[arg-type]
            return (self.knob.share(value) - low) / (high - low or 1)  # type: ignore[arg-type]
        shares = (step / ENCODER_STEPS for step in range(ENCODER_STEPS + 1))
        return next((share for share in shares if self._value(share) == value), 0.0)

    def _value(self, share: float) -> Value:
        return self.knob.between(*self._ends, share) if self._ends else self.knob.at(share)

    def reading(self, signals: Signals) -> float | None:
        source, sound = self._source, signals.sound
        if source in _WAVES:
            return _WAVES[source](signals.beat / self._beats % 1)
        if source in _RANGES:
            return max(sound.bands[slice(*_RANGES[source])], default=0.0)
        if source == "pitch":
            return min(max(math.log(sound.pitch / 80, 25), 0), 1) if sound.pitch > 0 else None
        if not self.is_controller:
            return sound.level if source == "level" else min(signals.hit, 1)
        share = signals.controllers.get(source)
        if share and self.controller.is_note and self.knob.kind == "bool":
            return 1.0  # However softly it is held.
        return share and min(max(share, 0), 1)


def meters(signals: Signals) -> dict[str, float]:
    """Where each source stands, from 0 to 1: the music's, and the controllers that came last."""
    music = {name: mapping.reading(signals) or 0.0 for name, mapping in _METERS.items()}
    latest = list(signals.controllers.items())
    return music | {name: min(max(level, 0.0), 1.0) for name, level in latest[-MOST_METERS:]}


def button(text: str) -> Mapping:
    """For an action, which is no parameter."""
    mapping = Mapping(Param(False), text)
    if not mapping.is_controller or mapping.controller.mode or re.search("[:~]", text):
        raise SketchbookError(
            f"An action takes a button alone, such as note36, cc41 or /1/push1, not {text[:60]!r}."
        )
    return mapping


_METERS = {name: Mapping(Param(0.0, 0, 1), name) for name in _MUSIC if "band" not in name}
