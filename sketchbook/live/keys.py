"""What the keyboard does. A sketch's own key wins over one of these."""

import re
import sys
from collections.abc import Callable

from sketchbook import events as ev
from sketchbook.ports import ShowState

_NAMES = {
    8: "backspace", 9: "tab", 27: "esc", 32: "space", 37: "left", 38: "up", 39: "right", 40: "down",
}  # fmt: skip
"""By Java's key code."""
_US_ROWS = {10: "1234567890-=", 24: "qwertyuiop[]", 38: "asdfghjkl;'`", 52: "zxcvbnm,./"}
_BY_PLACE = {first + n: key for first, row in _US_ROWS.items() for n, key in enumerate(row)}
"""By X11's key code, which no layout changes."""


def _always(message: ev.Message) -> Callable[[ShowState], ev.Message]:
    return lambda show: message


SHOW_KEYS: dict[str, tuple[str, Callable[[ShowState], ev.Message]]] = {
    "space": ("Pause", _always(ev.Flip("freeze"))),
    ".": ("One frame on, while paused", _always(ev.Fire(ev.MASTER, "step"))),
    "r": ("Restart", _always(ev.Fire(ev.MASTER, "restart"))),
    "s": ("Save a still", _always(ev.Command("still"))),
    "v": ("Start or stop recording", lambda show: ev.Record(not show.recording)),
    "k": ("Keep the last 30 seconds", _always(ev.Command("clip"))),
    "u": ("Undo the last edit, or change of layers", _always(ev.Command("undo"))),
    "o": ("Source: shown, recorded, off", _always(ev.Flip("code"))),
    "e": ("Show or hide errors", _always(ev.Flip("errors"))),
    "b": ("Blackout", _always(ev.Flip("blackout"))),
    "t": ("Tap the tempo", _always(ev.Command("tap"))),
    "right": ("Next scene", _always(ev.Command("next"))),
    "left": ("Previous scene", _always(ev.Command("previous"))),
}
WINDOW_KEYS = {
    "p": "Save a preset",
    "f": "Full screen",
    "w": "Fit the corners to the wall",
    "i": "Show or hide the status line",
    "tab": "Parameters",
    "?": "These keys",
    "esc": "Quit",
}


def name_of(typed: str, code: int, details: str, show: ShowState) -> str:
    """A letter of another script stands for the US key in its place, unless a sketch asks for it.

    `details` is Java's description of the event, which alone has the key's place under X11.
    """
    key = _NAMES.get(code) or typed.lower()
    if key.isascii() or not key.isalpha() or actions_for(key, show):
        return key
    if sys.platform == "linux" and (raw := re.search(r"rawCode=(\d+)", details)):
        return _BY_PLACE.get(int(raw[1]), key)
    return chr(code).lower() if 44 <= code <= 93 else key


def actions_for(key: str, show: ShowState) -> list[ev.Message]:
    """The key's action in every layer that has one."""
    return [
        ev.Fire(layer.name, name)
        for layer in show.layers
        for name, (own, _) in layer.actions.items()
        if own and own.lower() == key
    ]


def messages_for(key: str, show: ShowState) -> list[ev.Message]:
    if fired := actions_for(key, show) or (actions_for("+", show) if key == "=" else []):
        return fired
    return [SHOW_KEYS[key][1](show)] if key in SHOW_KEYS else []


def listing(show: ShowState, others: dict[str, str] = WINDOW_KEYS) -> list[tuple[str, str]]:
    own = {
        key.lower(): text for layer in show.layers for key, text in layer.actions.values() if key
    }
    ours = {key: text for key, (text, _) in SHOW_KEYS.items()} | others
    if not show.scenes:
        del ours["left"], ours["right"]
    return [*own.items(), *((key, text) for key, text in ours.items() if key not in own)]
