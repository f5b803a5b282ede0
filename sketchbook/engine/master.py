"""The parameters and actions of the whole stage."""

from sketchbook.events import Value
from sketchbook.params import Choice, Knob, Param

OVERLAYS = ["off", "shown", "recorded"]


class _Declared:
    blackout = Param(False)
    freeze = Param(False, help="Pause every layer")
    brightness = Param(1.0, 0, 2)
    bloom = Param(0.0, 0, 2)
    limiter = Param(True, help="Allow at most three large flashes a second")
    crossfade = Param(2.0, 0, 60, unit="s", help="Between scenes")
    glide = Param(0.0, 0, 60, unit="s", help="Into a preset")
    on_bar = Param(False, help="Edits, presets and scenes wait for the next bar")
    code = Choice("off", OVERLAYS, help="The source, over the picture")
    errors = Param(True, help="Show errors in the window")


KNOBS = {name: knob for name, knob in vars(_Declared).items() if isinstance(knob, Knob)}
ACTIONS: dict[str, tuple[str | None, str]] = {
    "restart": (None, "Start the scene again"),
    "step": (None, "Go on one frame while frozen"),
}


def following(name: str, value: Value) -> Value:
    """What a control's key makes of it."""
    if name == "code":
        return OVERLAYS[(OVERLAYS.index(str(value)) + 1) % len(OVERLAYS)]
    return not value
