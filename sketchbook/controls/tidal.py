"""`/dirt/play`, the message that TidalCycles and Strudel send to SuperDirt for every sound."""

import re
from collections.abc import Mapping, Sequence

from sketchbook.controls.hits import beat, hertz, hit, number
from sketchbook.errors import SketchbookError
from sketchbook.events import Event

BEATS_A_CYCLE = 4
USUAL_AMP = 0.4  # SuperDirt's default
LOWEST_MIDI_NOTE = 24
"""Strudel's `note` is a MIDI note, and Tidal's counts from middle C. Only Tidal sends an `_id_`;
from any other sender, a note this high is taken for Strudel's."""
_BUS = re.compile(r"c\d+")
"""In place of a value that SuperDirt reads from a control bus, which is not sent here."""


def play(arguments: Sequence[object]) -> list[Event]:
    if len(arguments) % 2:
        raise SketchbookError("Send pairs of a name and a value, such as: s bd gain 0.8.")
    pairs = zip(arguments[::2], arguments[1::2], strict=True)
    given = {name: value for name, value in pairs if name == "s" or not _BUS.fullmatch(str(value))}
    events: list[Event] = []
    if "cycle" in given and (cps := number(given.get("cps", 0), 0, 100)):
        cycle = number(given["cycle"], -1e8, 1e8)
        events.append(beat(cycle * BEATS_A_CYCLE, cps * BEATS_A_CYCLE * 60))
    gain = number(given.get("gain", 1), 0, 2) ** 4 * number(given.get("amp", USUAL_AMP), 0, 10)
    events.append(hit(given.get("s", ""), _pitch(given), gain / USUAL_AMP, given.get("pan", 0.5)))
    return events


def _pitch(given: Mapping[object, object]) -> object:
    if "freq" in given:
        return given["freq"]
    if "midinote" in given:
        return hertz(given["midinote"])
    if "note" in given and "_id_" not in given and number(given["note"]) >= LOWEST_MIDI_NOTE:
        return hertz(given["note"])
    note = given.get("note", given.get("n"))
    return 0 if note is None else hertz(number(note) + 12 * number(given.get("octave", 5), 0, 11))
