"""Notes and buttons that run actions and flip switches. A take holds what they did."""

from collections.abc import Iterable, Iterator

from sketchbook import events as ev
from sketchbook.engine.controllers import Controller
from sketchbook.engine.master import ACTIONS
from sketchbook.engine.modulation import Mapping
from sketchbook.ports import LayerState

MASTER_BUTTONS = (*ACTIONS, *ev.COMMANDS, "record")
"""What a button may be mapped to on the master, besides its parameters."""


class Buttons:
    def __init__(self) -> None:
        self._last: dict[str, float] = {}

    def answer(
        self, turn: ev.Turn, layers: Iterable[LayerState], recording: bool = False
    ) -> Iterator[ev.Message]:
        """Some buttons never send a release, so the same value again is a press too."""
        before, self._last[turn.name] = self._last.get(turn.name, 0.0), turn.value
        is_note = Controller(turn.name).is_note
        if turn.value <= 0 or not (is_note or before in (0, turn.value)):
            return
        for layer in layers:
            for name, text in layer.maps.items():
                if Controller.of_mapping(text).signal != turn.name:
                    continue
                if name in layer.params:
                    if (mapping := Mapping(layer.params[name], text)).toggles:
                        yield ev.Set(layer.name, name, mapping.after(layer.values[name]))
                elif name in layer.actions:
                    yield ev.Fire(layer.name, name)
                elif layer.name == ev.MASTER and name in MASTER_BUTTONS:
                    yield ev.Record(not recording) if name == "record" else ev.Command(name)
