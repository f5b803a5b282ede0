"""A layer's parameter values: set, mapped, gliding, and carried over edits."""

from collections.abc import Mapping as AnyMapping
from contextlib import suppress

from sketchbook.engine.modulation import Mapping, Signals, button
from sketchbook.errors import SketchbookError
from sketchbook.events import Recall, Value
from sketchbook.params import BLENDS, Choice, Knob, Param


def with_mixing(params: dict[str, Knob], bottom: bool = True) -> dict[str, Knob]:
    """A sketch's parameters, and last the two that lay it over the layers below."""
    mixing: dict[str, Knob] = {
        "opacity": Param(1.0, 0, 1, help="Of the whole layer"),
        "blend": Choice("over" if bottom else "screen", BLENDS, help="With the layers below"),
    }
    knobs = dict(params)
    for name, knob in mixing.items():
        knob.name = f"layer_{name}" if name in params else name
        knobs[knob.name] = knob
        vars(knob)["lays_over"] = True
    return knobs


def mixing_names(knobs: AnyMapping[str, Knob]) -> tuple[str, ...]:
    """Of the opacity and the blend. An effect has neither."""
    return tuple(name for name, knob in knobs.items() if "lays_over" in vars(knob))


class Values:
    """Events that no longer fit the knobs, as after an edit, are ignored."""

    def __init__(self, knobs: dict[str, Knob], values: AnyMapping[str, Value] = {}) -> None:
        self.knobs = knobs
        self.current = {name: knob.default for name, knob in knobs.items()}
        self.maps: dict[str, Mapping] = {}
        self._glides: dict[str, tuple[Value, Value]] = {}
        self._glided = self._glide_seconds = 0.0
        for name, value in values.items():
            self.set(name, value)

    def changed(self) -> dict[str, Value]:
        return {n: value for n, value in self.current.items() if value != self.knobs[n].default}

    def set(self, name: str, value: Value) -> None:
        with suppress(KeyError, SketchbookError):
            self.current[name] = self.knobs[name].parse(value, clamp=True)
            self._glides.pop(name, None)

    def set_by_hand(self, name: str, value: Value) -> None:
        self.set(name, value)
        if name in self.knobs:
            self.set(self.knobs[name].stopped_switch, False)

    def map(self, name: str, source: str) -> None:
        self.maps.pop(name, None)
        with suppress(SketchbookError):
            knob = self.knobs.get(name)
            self.maps[name] = Mapping(knob, source) if knob else button(source)

    def recall(self, preset: Recall, kept: tuple[str, ...] = ()) -> None:
        """What the preset leaves out goes back to its default, but for files, controllers and `kept`."""
        start = self.current
        staying = {n: v for n, v in start.items() if n in kept or self.knobs[n].kind == "file"}
        goal = Values(self.knobs, staying | preset.values).current
        self._glides = {
            name: (start[name], goal[name]) for name in goal if start[name] != goal[name]
        }
        self._glided, self._glide_seconds = 0.0, preset.glide
        self.maps = {n: m for n, m in self.maps.items() if m.is_controller or n in kept}
        for name, source in preset.maps.items():
            # Tied afresh, a controller would pull the value to wherever its knob stands.
            if name not in self.maps or self.maps[name].text != source:
                self.map(name, source)

    def advance(self, signals: Signals, dt: float, stepwise: frozenset[str] = frozenset()) -> None:
        """Those in `stepwise` are costly to change, so they jump instead of gliding."""
        if self._glides:
            self._glided += dt
            part = min(self._glided / self._glide_seconds, 1) if self._glide_seconds > 0 else 1
            for name, (start, goal) in self._glides.items():
                eased = self.knobs[name].between(start, goal, part * part * (3 - 2 * part))
                self.current[name] = goal if part == 1 or name in stepwise else eased
            if part == 1:
                self._glides = {}
        for name, mapping in self.maps.items():
            if name in self.current:  # and not an action
                before = self.current[name]
                self.current[name] = mapping.follow(signals, dt, before)
                if self.current[name] != before and mapping.knob.stopped_switch:
                    self.set(mapping.knob.stopped_switch, False)

    def carried_to(self, knobs: dict[str, Knob]) -> "Values":
        """For edited code: a touched knob keeps its value, unless its default was what changed."""
        same = (n for n in knobs if n in self.knobs and knobs[n].default == self.knobs[n].default)
        touched = self.changed()
        values = Values(knobs, {name: touched[name] for name in same if name in touched})
        for name, mapping in list(self.maps.items()):
            values.map(name, mapping.text)
        return values
