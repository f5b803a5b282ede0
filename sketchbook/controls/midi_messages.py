"""What MIDI messages mean, whether they come from a device or from a file."""

from collections import Counter
from typing import Any

from sketchbook.controls.hits import hertz, hit
from sketchbook.engine.controllers import signals_in
from sketchbook.events import Cue, Event, Turn
from sketchbook.ports import ShowState

FIRST_MODE_MESSAGE = 120  # "all notes off" and the like are sent as controllers, but are no knobs
LOWEST_KEY, HIGHEST_KEY = 21, 108
FINE_HALF = 32
"""Controllers 32 to 63 may hold the low bits of 0 to 31."""
_STEPS = {
    "twos": lambda value: value if value < 64 else value - 128,
    "sign": lambda value: value if value < 64 else 64 - value,
    "offset": lambda value: value - 64,
}


class MidiTranslator:
    """A message cannot say what kind of controller sent it, so the show's mappings decide that."""

    def __init__(self) -> None:
        self._show = ShowState("", (0, 0), ())
        self._mapped: set[str] = set()
        self._ever_mapped: set[str] = set()
        """These go on being sent, so that a later scene finds a fader where it stands."""
        self._steps = Counter[str]()
        self._coarse: dict[tuple[int, int], int] = {}

    def translate(self, message: Any, show: ShowState) -> list[Event]:
        if show is not self._show:
            self._show, self._mapped = show, signals_in(show.layers)
            self._ever_mapped |= self._mapped
        match message.type:
            case "note_on" | "note_off":
                return self._note(message)
            case "control_change" if message.control < FIRST_MODE_MESSAGE:
                name = f"cc{message.control}"
                return [*self._moved(name, message, message.value / 127), *self._decoded(message)]
            case "pitchwheel":
                swing = message.pitch / (8191 if message.pitch > 0 else 8192)
                return self._moved("bend", message, 0.5 + swing / 2)
            case "program_change" if message.program < len(show.scenes):
                return [Cue(show.scenes[message.program])]
        return []

    def _note(self, message: Any) -> list[Event]:
        velocity = message.velocity / 127 if message.type == "note_on" else 0.0
        names = _names(f"note{message.note}", message)
        events: list[Event] = [Turn(n, round(velocity, 4)) for n in names if self._is_wanted(n)]
        if velocity and self._mapped.isdisjoint(names):
            place = (message.note - LOWEST_KEY) / (HIGHEST_KEY - LOWEST_KEY)
            events.append(hit("note", hertz(message.note), velocity, place))
        return events

    def _moved(self, name: str, message: Any, share: float) -> list[Event]:
        """The one with the channel comes first, as that is the one to learn."""
        names = _names(name, message)
        return [Turn(n, round(share, 4)) for n in names if n == name or self._is_wanted(n)]

    def _decoded(self, message: Any) -> list[Event]:
        control, value = message.control, message.value
        readings: dict[str, float] = {}
        for mode, steps in _STEPS.items():
            for name in _names(f"cc{control}", message, f"+{mode}"):
                if name in self._ever_mapped:
                    self._steps[name] += steps(value)
                    readings[name] = self._steps[name]
        if control < FINE_HALF:
            self._coarse[message.channel, control] = value
        coarse = self._coarse.get((message.channel, control % FINE_HALF))
        if coarse is not None and control < 2 * FINE_HALF:
            share = (coarse << 7 | (value if control >= FINE_HALF else 0)) / 16383
            names = _names(f"cc{control % FINE_HALF}", message, "+14bit")
            readings |= {name: round(share, 6) for name in names if name in self._ever_mapped}
        return [Turn(name, reading) for name, reading in readings.items()]

    def _is_wanted(self, name: str) -> bool:
        return name in self._ever_mapped or (self._show.learning and "@" in name)


def _names(name: str, message: Any, mode: str = "") -> tuple[str, str]:
    return f"{name}@{message.channel + 1}{mode}", name + mode
