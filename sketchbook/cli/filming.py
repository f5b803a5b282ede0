"""Writes a reel to an output, with a progress bar. `render` and `replay` both end here."""

from __future__ import annotations

import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from typer import Exit

from sketchbook.controls.soundfile import SoundFile
from sketchbook.discovery.plugins import Plugins
from sketchbook.perform import edits, recipe
from sketchbook.perform.capture import open_sink
from sketchbook.perform.reel import Player, Reel
from sketchbook.perform.timing import Stats
from sketchbook.ports import Frame, Output, Sink
from sketchbook.sinks import is_folder, standard_output
from sketchbook.sinks.checked import copier

if TYPE_CHECKING:
    from sketchbook.farm.film import Farm

log = logging.getLogger(__name__)
INTERRUPTED = 130
GRACE_SECONDS = 2
"""How long a sketch has to finish its tick after Ctrl-C."""


def is_still(target: str) -> bool:
    return target.lower().endswith((".png", ".jpg", ".jpeg"))


@dataclass
class Film:
    reel: Reel
    plugins: Plugins
    output: Output
    command: list[str]
    """The words that make it again, short of those that this class adds."""
    start: int
    count: int
    audio: str = ""
    cluster: str = ""
    stats: Path | None = None
    threads: int | None = None
    """How many workers a local cluster has."""

    def shoot(self, loop: bool = False) -> None:
        if self.output.target == "-":
            standard_output()
        player, stats = Player(self.reel), Stats()
        output = self._labelled(player, self.reel.size, *["--loop"] * loop)
        if self.cluster:
            del player
            with self._farm(self.reel, output, self.count, stats) as farm:
                farm.film(self.audio)
        else:
            try:
                self._shoot_here(player, output, loop, stats)
            except BrokenPipeError:
                raise Exit(0) from None
        self._report(stats, self.count)

    def sheet(self, seeds: range) -> None:
        size, ticks, stats = self.reel.size, self.start + self.count, Stats()
        reel = replace(self.reel, size=edits.cell_size(size, len(seeds)))
        output = self._labelled(Player(reel), size, "--seeds", f"{seeds[0]}..{seeds[-1]}")
        output = replace(output, size=edits.sheet_size(size, len(seeds)), frames=1)
        _on_signals(signal.default_int_handler)
        with ExitStack() as leaving:
            sink = leaving.enter_context(closing(open_sink(self.plugins, output)))
            if self.cluster:
                farm = leaving.enter_context(self._farm(reel, output, len(seeds), stats))
                cells = leaving.enter_context(farm.cells(seeds))
            else:
                bar = leaving.enter_context(_Bar(len(seeds) * ticks))

                def cell(seed: int) -> Frame:
                    frame = edits.last_frame(reel, seed, ticks, bar.step)
                    bar.step()
                    stats.mark()
                    return frame

                cells = map(cell, seeds)
            sink.write(edits.contact_sheet(cells, seeds, size), 0)
            sink.close()  # While a cluster's pieces are still there to resume from.
        self._report(stats, len(seeds))

    def _report(self, stats: Stats, count: int) -> None:
        if self.output.target != "-":
            log.info("Wrote %s", self.output.target)
        if self.stats:
            stats.write(self.stats, count)

    def _labelled(self, player: Player, size: tuple[int, int], *more: str) -> Output:
        output, fps = self.output, self.reel.plan.fps
        words = [*self.command, "--size", "{}x{}".format(*size), "--frames", str(self.count), *more]
        for option, value in (
            ("--start", self.start and repr(float(self.start / fps))), ("--audio", self.audio),
            ("--quality", output.quality != "good" and output.quality), ("--codec", output.codec),
        ):  # fmt: skip
            words += [option, value] if value else []
        name = Path(output.target).name + "/" * is_folder(output.target)
        made = recipe.write(
            [*words, "-o", "./" if name == "/" else name],
            self.reel.plan,
            player.stage.layers,
            player.stage.master,
        )
        return replace(output, recipe=made, frames=self.count, sound=bool(self.audio))

    @contextmanager
    def _farm(self, reel: Reel, output: Output, total: int, stats: Stats) -> Iterator[Farm]:
        from sketchbook.farm.film import Farm

        def advance(frames: int) -> None:
            bar.step(frames)
            for _ in range(frames):
                stats.mark()

        _on_signals(signal.default_int_handler)
        began = time.perf_counter()
        with _Bar(total) as bar:
            yield Farm(self.cluster, self.threads, reel, output, self.start, self.count, advance)
        stats.extra["fps"] = total / (time.perf_counter() - began)

    def _shoot_here(self, player: Player, output: Output, loop: bool, stats: Stats) -> None:
        dt, ticks = player.stage.dt, self.start + self.count
        first_kept = self.count - 1 if is_still(output.target) else 0
        left_out = 0 if self.stats else first_kept  # Frames that are timed have to be drawn.
        bar = _Bar(ticks * (1 + loop))

        def stop() -> None:
            bar.stop()
            if output.target != "-":  # Its reader may never take what is on the way.
                writer.close()
            log.info(
                "Stopped. %s",
                "Every frame so far is kept." if writer.begun else "Nothing was written.",
            )

        def on_tick() -> None:
            bar.step()
            if interrupted.is_set():
                raise KeyboardInterrupt

        with ExitStack() as leaving:
            sound = leaving.enter_context(closing(SoundFile(self.audio))) if self.audio else None
            writer = _Writer(open_sink(self.plugins, output))
            interrupted = leaving.enter_context(_interruptible(stop))
            leaving.enter_context(bar)
            leaving.callback(writer.close)
            frames = player.frames(self.start, self.count, on_tick, left_out)
            if loop:
                frames = edits.looped(frames, self.reel, self.start, self.count, on_tick)
            for index, frame in enumerate(frames, left_out):
                if index >= first_kept:
                    tick = self.start + index
                    writer.write(
                        frame, index, sound.read(tick * dt, (tick + 1) * dt) if sound else None
                    )
                stats.mark()
                on_tick()


class _Bar(Progress):
    def __init__(self, total: int) -> None:
        console = Console(stderr=True)
        super().__init__(
            BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), console=console,
            transient=True, redirect_stdout=sys.stdout.isatty(), disable=not console.is_terminal,
            refresh_per_second=4,
        )  # fmt: skip
        self._task = self.add_task("", total=total)

    def step(self, steps: int = 1) -> None:
        self.advance(self._task, steps)

    def stop(self) -> None:
        self.live.stop()  # Progress would also print an empty line where there is no terminal.


def _on_signals(handler: Callable[..., object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


@contextmanager
def _interruptible(stop: Callable[[], None]) -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM set the event; the body answers with KeyboardInterrupt, and `stop` is called.

    A body that does not answer, as in a sketch's endless loop, is abandoned. That may be compiled
    code, in which Python runs no handler, so the signal is awaited on a socket.
    """
    interrupted, left = threading.Event(), threading.Event()
    bell, rope = socket.socketpair()

    def watch() -> None:
        with bell:
            if bell.recv(1):
                interrupted.set()
            if not left.wait(GRACE_SECONDS):
                try:
                    stop()
                finally:
                    os._exit(INTERRUPTED)

    rope.setblocking(False)
    signal.set_wakeup_fd(rope.fileno(), warn_on_full_buffer=False)
    _on_signals(lambda *_: None)
    threading.Thread(target=watch, name="interrupts", daemon=True).start()
    try:
        yield interrupted
    except KeyboardInterrupt:
        left.set()
        stop()
        raise Exit(INTERRUPTED) from None
    finally:
        left.set()
        signal.set_wakeup_fd(-1)
        rope.close()


class _Writer:
    """Encodes one frame while the next is drawn. It may be closed from any thread."""

    def __init__(self, sink: Sink) -> None:
        self._sink, self._thread = sink, ThreadPoolExecutor(1, "encoder")
        self._pending: Future[None] | None = None
        self._lock, self._closed = threading.Lock(), False
        self.begun = False

    def write(self, frame: Frame, index: int, samples: np.ndarray | None) -> None:
        copy = copier(self._sink)(frame)
        with self._lock:
            self._wait()
            if not self._closed:
                self.begun = True
                self._pending = self._thread.submit(self._encode, copy, index, samples)

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._closed = True
                with closing(self._sink):
                    self._wait()

    def _encode(self, frame: Frame, index: int, samples: np.ndarray | None) -> None:
        if samples is not None:
            self._sink.hear(samples)
        self._sink.write(frame, index)

    def _wait(self) -> None:
        pending, self._pending = self._pending, None
        if pending:
            pending.result()
