"""TidalCycles' `/dirt/play`, the message that it sends to SuperDirt for every sound."""

from collections.abc import Mapping, Sequence

from sketchbook.controls.hits import beat, hertz, hit, number
from sketchbook.errors import SketchbookError
from sketchbook.events import Event

BEATS_A_CYCLE = 4
USUAL_AMP = 0.4  # SuperDirt's default


def play(arguments: Sequence[object]) -> list[Event]:
    if len(arguments) % 2:
        raise SketchbookError("Send pairs of a name and a value, such as: s bd gain 0.8.")
    given = dict(zip(arguments[::2], arguments[1::2], strict=True))
    events: list[Event] = []
    if "cycle" in given and (cps := number(given.get("cps", 0), 0, 100)):
        cycle = number(given["cycle"], -1e8, 1e8)
        events.append(beat(cycle * BEATS_A_CYCLE, cps * BEATS_A_CYCLE * 60))
    gain = number(given.get("gain", 1), 0, 10) * number(given.get("amp", USUAL_AMP), 0, 10)
    events.append(hit(given.get("s", ""), _pitch(given), gain / USUAL_AMP, given.get("pan", 0.5)))
    return events


def _pitch(given: Mapping[object, object]) -> object:
    if "freq" in given:
        return given["freq"]
    if "midinote" in given:
        return hertz(given["midinote"])
    note = given.get("note", given.get("n"))
    return 0 if note is None else hertz(number(note) + 12 * number(given.get("octave", 5), 0, 11))
