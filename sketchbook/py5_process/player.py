"""Plays one sketch at a time, as its layer asks."""

import os
import random
import sys
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import sketchbook
from sketchbook.discovery.loader import blame
from sketchbook.discovery.plain.messages import Close, Draw, Edit, Open, Shape
from sketchbook.events import Value
from sketchbook.processes import SharedBuffer
from sketchbook.py5_process import replacements
from sketchbook.py5_process.applet import Applet
from sketchbook.py5_process.program import Py5Program
from sketchbook.sketch import Pointer, Tick

MOST_HITS = 256
_default_rng = np.random.default_rng


class Py5Player:
    def __init__(self, frame: SharedBuffer) -> None:
        self._frame, self._path = frame, Path()
        self._program: Py5Program | None = None
        self._applet: Applet | None = None
        self._threads = {*threading.enumerate()}
        replacements.install()

    def answer(self, question: Open | Edit | Draw | Close) -> tuple[Any, str]:
        """A value, or else an error."""
        try:
            match question:
                case Open():
                    return self._open(question), ""
                case Edit():
                    self._edit(question)
                    return None, ""
                case Draw():
                    return self._draw(question), ""
                case Close():
                    return self._close(), ""
        except Exception as error:
            return None, str(blame(error, self._path))

    def _open(self, question: Open) -> Shape:
        self._path, self._values, self._drawn_at = question.path, dict(question.values), -1.0
        os.chdir(question.folder)
        sys.argv[:] = [str(question.path)]
        random.seed(question.seed)
        np.random.seed(question.seed)
        vars(np.random)["default_rng"] = partial(_seeded_rng, _default_rng([question.seed, 1]))
        size, no_rng = np.array([question.screen[0] / question.screen[1], 1]), None
        vars(sketchbook)["tick"] = Tick(0, 0.0, 0.0, no_rng, Pointer(size / 2, size / 2), size)  # type: ignore[arg-type]
        self._state = replacements.begin(question.seed, question.screen)
        self._program = Py5Program(question.path, question.kind, question.folder)
        sketch, functions = self._program.start(question.files, question.values)
        self._applet = Applet(sketch, functions, question.folder)
        if question.only_measure:
            return Shape(self._applet.size, 1)
        self._applet.set_up(question.sharp_at)
        self._applet.copy_to(self._frame)
        return Shape(self._applet.size, self._applet.density, self._applet.loops)

    def _edit(self, edit: Edit) -> None:
        assert self._program and self._applet
        self._values = dict(edit.values)
        self._applet.play(self._program.edit(edit.files, edit.values))

    def _draw(self, question: Draw) -> bool:
        assert self._program and self._applet
        applet, state, tick = self._applet, self._state, question.tick
        if state.has_ended:
            return False
        unheard = vars(sketchbook)["tick"].hits if self._drawn_at < state.seconds else ()
        vars(sketchbook)["tick"] = replace(tick, hits=(*unheard, *tick.hits)[-MOST_HITS:])
        state.seconds, state.dt = tick.time, tick.dt
        self._follow(question.values)
        applet.post(question.input)
        if applet.wants_a_frame and self._is_due(tick.time):
            self._drawn_at = tick.time
            applet.draw()
            applet.copy_to(self._frame)
        elif question.input and not applet.loops:
            applet.copy_to(self._frame)  # Its handlers have run, and may have drawn.
        if state.has_ended:
            applet.end()
        return not state.has_ended

    def _is_due(self, time: float) -> bool:
        rate = self._state.frame_rate
        return (
            not rate
            or time < self._drawn_at
            or _frame_at(time, rate) > _frame_at(self._drawn_at, rate)
        )

    def _follow(self, values: dict[str, Value]) -> None:
        """Only changes are passed on, so the sketch may move a knob's variable itself."""
        assert self._program and self._applet
        changed = {name: value for name, value in values.items() if self._values[name] != value}
        if changed:
            self._values |= changed
            self._program.names.update(changed)
            self._applet.sketch.redraw()

    def _close(self) -> bool:
        applet, program, self._applet, self._program = self._applet, self._program, None, None
        if applet:
            applet.end()
            applet.release()
        if program:
            program.forget()
        os.chdir(Path.home().anchor)
        return {*threading.enumerate()} <= self._threads


def _frame_at(time: float, rate: float) -> float:
    return (time * rate + 1e-6) // 1


def _seeded_rng(seeds: np.random.Generator, seed: Any = None) -> np.random.Generator:
    return _default_rng(seeds.integers(1 << 31, size=4) if seed is None else seed)
