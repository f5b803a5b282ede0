"""What a live show makes of a controller's move: a mapping to learn, or a button's press."""

import math
from collections.abc import Callable

from sketchbook import events as ev
from sketchbook.engine.buttons import Buttons
from sketchbook.engine.controllers import Controller, escaped
from sketchbook.engine.modulation import Mapping, button
from sketchbook.errors import SketchbookError
from sketchbook.params import Knob
from sketchbook.ports import ShowState


class Turns:
    def __init__(self, tell: Callable[[str], None]) -> None:
        self.learning: ev.Learn | None = None
        self._tell, self._buttons = tell, Buttons()

    def learn(self, wish: ev.Learn) -> None:
        self.learning = wish
        self._tell(f"Turn a controller to tie it to {wish.name}")

    def answer(self, turn: ev.Turn, show: ShowState) -> tuple[list[ev.Event], list[ev.Message]]:
        """The events that it is, and the messages that it sets off."""
        name, plus, mode = turn.name.partition("+")
        if not Controller(name).is_built_in:  # A plugin may send anything.
            name, plus, mode = escaped(turn.name), "", ""
        if not math.isfinite(turn.value):
            return [], []
        turn = ev.Turn(name + plus + mode, float(turn.value))
        if (wish := self.learning) and _suits(wish, turn, show):
            self.learning = None
            knob = _knobs(wish, show).get(wish.name)
            if not (Mapping(knob, turn.name) if knob else button(turn.name)).is_controller:
                raise SketchbookError(f"{turn.name} names the music, so no controller can have it.")
            self._tell(f"{turn.name} now moves {wish.name}. Save a preset to keep it.")
            return [turn, ev.Map(wish.layer, wish.name, turn.name)], []
        return [turn], list(self._buttons.answer(turn, show.layers, bool(show.recording)))


def _knobs(wish: ev.Learn, show: ShowState) -> dict[str, Knob]:
    return next((dict(layer.params) for layer in show.layers if layer.name == wish.layer), {})


def _suits(wish: ev.Learn, turn: ev.Turn, show: ShowState) -> bool:
    """A motor fader sends a note as it is touched, before it moves."""
    knob, is_note = _knobs(wish, show).get(wish.name), Controller(turn.name).is_note
    if not knob or (is_note and knob.kind in ("bool", "choice")):
        return turn.value > 0
    return not is_note
