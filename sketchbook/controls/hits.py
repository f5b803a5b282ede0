"""Numbers from outside, made safe for any sketch."""

import math
from typing import Any

from sketchbook.errors import SketchbookError
from sketchbook.events import Beat, Hit

LONGEST_NAME = 32


def number(raw: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """The nearest in range to an int, a float or a numeral."""
    try:
        value = float(raw)
    except (TypeError, ValueError):
        value = math.nan
    if not math.isfinite(value):
        raise SketchbookError(f"Send a finite number, not {str(raw)[:40]!r}.")
    return float(min(max(value, low), high))


def hit(sound: object = "", pitch: object = 0, gain: object = 1, pan: object = 0.5) -> Hit:
    return Hit(
        str(sound)[:LONGEST_NAME],
        round(number(pitch, 0, 20_000), 2),
        round(number(gain, 0, 2), 3),
        round(number(pan, 0, 1), 3),
    )


def beat(position: object, bpm: object) -> Beat:
    return Beat(round(number(position, -1e9, 1e9), 4), round(number(bpm, 1, 1000), 2))


def hertz(midi_note: object) -> float:
    return 440 * 2 ** ((number(midi_note, 0, 135) - 69) / 12)
