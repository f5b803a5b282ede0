"""Brings a show back after a fault. A live show and its replay both do it with this code."""

import gc
from collections.abc import Callable
from typing import Any

from sketchbook import events as ev
from sketchbook.engine.snapshot import Surroundings, restore
from sketchbook.engine.stage import Stage


def rewound(
    event: ev.Rewind, saved: Any, ticks: list[list[ev.Event]], around: Surroundings,
    live: Stage | None, before_each: Callable[[Stage], None] = lambda stage: None,
) -> Stage:  # fmt: skip
    """The snapshot's stage, played on through `ticks`, which hold no changes. `live` is used up."""
    if live and event.crashed:
        for layer in live.all_layers:
            layer.release()
        live = None
        gc.collect()  # `setup` may want the very port that the old instance had open.
    stage = restore(saved, around, live, {event.revert, *event.stop})
    if event.revert:
        stage.go_back(event.revert)
    for sketch in event.stop:
        stage.stop(sketch)
    for place, events in enumerate(ticks):
        before_each(stage)
        if not event.stepped or place >= len(ticks) - ev.SUSPECT_TICKS:
            events = ev.without_gestures(events)
        if not event.stepped:
            events = [*events, ev.Late(stepped=False)]
        elif not any(layer.canvas.has_memory for layer in stage.all_layers):
            events = [ev.Late(stepped=True), *events]  # Of two, the later counts.
        stage.advance(events)
    stage.changed_at = stage.index
    return stage
