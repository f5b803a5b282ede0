"""Decides what to do about a fault. It only decides: events carry it out, so the take has them."""

from collections import deque
from dataclasses import dataclass, field

from sketchbook import events as ev
from sketchbook.engine.view import Fault, StageView
from sketchbook.live.changes import Changes
from sketchbook.live.post_mortem import EngineLost

PATIENCE = 30
"""Ticks of failure after which a sketch with no earlier version is set up afresh."""
AGAIN_SECONDS = 5
"""A sketch with no earlier version that loses a second engine this soon is stopped."""


@dataclass
class Remedy:
    """What goes into a `Rewind`, and into the tick that has it."""

    crashed: bool = False
    revert: str = ""
    stop: set[str] = field(default_factory=set)
    events: list[ev.Event] = field(default_factory=list)


class Remedies:
    """Goes back one version for one fault.

    If that version fails at once too, untouched, and in a line that every version has, the state is
    what is wrong. It is then set up afresh, and only a fault after that goes further back.
    """

    def __init__(self, changes: Changes, dt: float) -> None:
        self._changes, self._dt = changes, dt
        self._recent: deque[tuple[StageView, list[ev.Event]]] = deque(maxlen=ev.SUSPECT_TICKS)
        """The last ticks: the stage before each, and its events."""
        self._went_back_at: dict[str, int] = {}
        self._lost_at: dict[str, int] = {}
        self._touched_at = -1

    def note_tick(self, before: StageView, events: list[ev.Event], after: StageView) -> None:
        index = before.now.next_tick
        self._recent.append((before, events))
        if any(map(ev.is_gesture, events)):
            self._touched_at = index
        for event in events:
            if isinstance(event, ev.Rewind) and event.revert:
                playing = after.outline.revision(event.revert)
                if playing == before.outline.revision(event.revert) or event.revert in event.stop:
                    self.go_back_by_setup(after, event.revert, playing)
                else:
                    self._went_back_at[event.revert] = index
            elif isinstance(event, ev.Reload):
                self._went_back_at.pop(event.sketch, None)
                if event in self._changes.remedies:
                    self._went_back_at[event.sketch] = index

    def go_back_by_setup(self, view: StageView, sketch: str, revision: int) -> None:
        """To the version before that one, if there is any."""
        if earlier := [r for r in view.outline.history.get(sketch, ()) if r < revision]:
            self._changes.want(ev.Reload(sketch, earlier[-1]), remedy=True)

    def for_faults(self, view: StageView, faults: list[Fault]) -> Remedy | None:
        """For exceptions and NaN, which the engine has survived."""
        names = [layer.plan.name for layer in view.outline.layers]
        for layer, sketch, spoiled, in_a_new_line in faults:
            if self._is_being_mended(layer, sketch) or layer not in names:
                continue
            if self._state_is_suspect(view, sketch) and not in_a_new_line:
                self._reset(view, sketch, fresh=not spoiled)
            elif self._has_earlier(view, sketch):
                return Remedy(revert=sketch)
            elif spoiled or PATIENCE <= view.now.failures[names.index(layer)] < PATIENCE + 3:
                self._changes.want(ev.Reset(layer, fresh=not spoiled), remedy=True)
        return None

    def for_loss(
        self, view: StageView, lost: EngineLost, events: list[ev.Event], remedy: Remedy
    ) -> None:
        """Adds to the remedy. `events` are those of the tick that was never finished."""
        newest = max(reversed(view.outline.layers), key=lambda layer: layer.revision).plan.sketch
        sketch, index = lost.sketch or newest, view.now.next_tick
        again = (index - self._lost_at.get(sketch, -(1 << 40))) * self._dt < AGAIN_SECONDS
        self._lost_at[sketch] = index
        if lost.from_outside and not again:
            return
        if sketch == remedy.revert:
            remedy.stop.add(sketch)
        elif self._has_earlier(view, sketch) and not remedy.revert:
            remedy.revert = sketch
        elif again or not self._undo_the_trigger(view, sketch, events, remedy):
            remedy.stop.add(sketch)

    def _undo_the_trigger(
        self, view: StageView, sketch: str, events: list[ev.Event], remedy: Remedy
    ) -> bool:
        """Whether there was one: a gesture, which is not repeated, or a value, which is put back."""
        ticks = [*self._recent, (view, events)]
        if any(ev.is_gesture(event) for _, each in ticks for event in each):
            return True
        for before, each in reversed(ticks):
            layers = zip(before.outline.layers, before.now.settings, strict=False)
            own = {layer.plan.name: now[0] for layer, now in layers if layer.plan.sketch == sketch}
            for event in reversed(each):
                if isinstance(event, ev.Set) and event.name in own.get(event.layer, ()):
                    remedy.events.append(
                        ev.Set(event.layer, event.name, own[event.layer][event.name])
                    )
                    return True
        return False

    def _reset(self, view: StageView, sketch: str, fresh: bool) -> None:
        self._went_back_at.pop(sketch, None)
        for layer in view.outline.layers:
            if layer.plan.sketch == sketch:
                self._changes.want(ev.Reset(layer.plan.name, fresh), remedy=True)

    def _state_is_suspect(self, view: StageView, sketch: str) -> bool:
        at = self._went_back_at.get(sketch)
        return at is not None and self._touched_at < at >= view.now.next_tick - 2 * ev.SUSPECT_TICKS

    def _is_being_mended(self, layer: str, sketch: str) -> bool:
        return any(
            getattr(change, "layer", None) == layer or getattr(change, "sketch", None) == sketch
            for change in self._changes.remedies
        )

    @staticmethod
    def _has_earlier(view: StageView, sketch: str) -> bool:
        return len(view.outline.history.get(sketch, ())) > 1
