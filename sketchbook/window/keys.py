"""What the keyboard does. A sketch's own key wins over one of these."""

from collections.abc import Callable

from sketchbook import events as ev
from sketchbook.ports import ShowState

Message = ev.Event | ev.Request


def _toggle(name: str) -> Callable[[ShowState], Message]:
    return lambda show: ev.Set(ev.MASTER, name, not show.layers[-1].values[name])


def _next_overlay(show: ShowState) -> Message:
    following = {"off": "shown", "shown": "recorded", "recorded": "off"}
    return ev.Set(ev.MASTER, "code", following[str(show.layers[-1].values["code"])])


def _always(message: Message) -> Callable[[ShowState], Message]:
    return lambda show: message


SHOW_KEYS: dict[str, tuple[str, Callable[[ShowState], Message]]] = {
    "space": ("Pause", _toggle("freeze")),
    ".": ("One frame on, while paused", _always(ev.Fire(ev.MASTER, "step"))),
    "r": ("Restart", _always(ev.Fire(ev.MASTER, "restart"))),
    "s": ("Save a still", _always(ev.Command("still"))),
    "v": ("Start or stop recording", lambda show: ev.Record(not show.recording)),
    "k": ("Keep the last 30 seconds", _always(ev.Command("clip"))),
    "u": ("Back to the previous version", _always(ev.Command("undo"))),
    "o": ("Source: shown, recorded, off", _next_overlay),
    "e": ("Show or hide errors", _toggle("errors")),
    "b": ("Blackout", _toggle("blackout")),
    "t": ("Tap the tempo", _always(ev.Command("tap"))),
    "right": ("Next scene", _always(ev.Command("next"))),
    "left": ("Previous scene", _always(ev.Command("previous"))),
}
WINDOW_KEYS = {
    "p": "Save a preset",
    "f": "Full screen",
    "i": "Show or hide the status line",
    "tab": "Parameters",
    "?": "These keys",
    "esc": "Quit",
}


def actions_for(key: str, show: ShowState) -> list[Message]:
    """The key's action in every layer that has one."""
    return [
        ev.Fire(layer.name, name)
        for layer in show.layers
        for name, (own, _) in layer.actions.items()
        if own and own.lower() == key
    ]


def listing(show: ShowState) -> list[tuple[str, str]]:
    own = {
        key.lower(): text for layer in show.layers for key, text in layer.actions.values() if key
    }
    ours = {key: text for key, (text, _) in SHOW_KEYS.items()} | WINDOW_KEYS
    if not show.scenes:
        del ours["left"], ours["right"]
    return [*own.items(), *((key, text) for key, text in ours.items() if key not in own)]
