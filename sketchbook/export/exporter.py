"""Writes a timeline to an output, with a progress bar. `render` and `replay` both end here."""

from __future__ import annotations

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from sketchbook.controls.soundfile import SoundFile
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.view import view_of
from sketchbook.export import montage, recipe
from sketchbook.export.interrupts import interruptible, on_signals
from sketchbook.export.opening import open_sink
from sketchbook.export.player import Player
from sketchbook.export.stats import Stats
from sketchbook.export.timeline import Timeline
from sketchbook.ports import Frame, Output, Sink
from sketchbook.sinks import is_folder, standard_output
from sketchbook.sinks.checked import copier

log = logging.getLogger(__name__)


def is_still(target: str) -> bool:
    return target.lower().endswith((".png", ".jpg", ".jpeg"))


@dataclass
class Exporter:
    """Makes one output on this machine. An interrupted video keeps every frame so far."""

    timeline: Timeline
    plugins: Plugins
    output: Output
    command: list[str]
    """The words that make it again, short of those that this class adds."""
    start: int
    count: int
    audio: str = ""
    stats: Path | None = None
    audio_is_in_take: bool = False

    def write_frames(self, loop: bool = False) -> None:
        if self.output.target == "-":
            standard_output()
        player, stats = Player(self.timeline, start=self.start), Stats()
        output = self._labelled(player, self.timeline.output_size, *(["--loop"] if loop else []))
        try:
            self._make_frames(player, output, loop, stats)
        except BrokenPipeError:
            return
        self._report(stats, self.count)

    def write_sheet(self, seeds: range) -> None:
        size, stats = self.timeline.size, Stats()
        timeline = replace(self.timeline, size=montage.cell_size(size, len(seeds)))
        output = self._labelled(Player(timeline), size, "--seeds", f"{seeds[0]}..{seeds[-1]}")
        output = replace(output, size=montage.sheet_size(size, len(seeds)), frames=1)
        on_signals(signal.default_int_handler)
        with (
            closing(open_sink(self.plugins, output)) as sink,
            self._make_cells(timeline, seeds, stats) as cells,
        ):
            sink.write(montage.contact_sheet(cells, seeds, size), 0)
            sink.close()  # While a cluster's pieces are still there to resume from.
        self._report(stats, len(seeds))

    @contextmanager
    def _make_cells(
        self, timeline: Timeline, seeds: range, stats: Stats
    ) -> Iterator[Iterator[Frame]]:
        ticks = self.start + self.count

        def cell(seed: int) -> Frame:
            frame = montage.last_frame(timeline, seed, ticks, bar.step)
            bar.step()
            stats.mark()
            return frame

        with ProgressBar(len(seeds) * ticks) as bar:
            yield map(cell, seeds)

    def _report(self, stats: Stats, count: int) -> None:
        if self.output.target != "-":
            log.info("Wrote %s", self.output.target)
        if self.stats:
            stats.write(self.stats, count)

    def _labelled(self, player: Player, size: tuple[int, int], *more: str) -> Output:
        output, fps = self.output, self.timeline.plan.fps
        words = [*self.command, "--size", "{}x{}".format(*size), "--frames", str(self.count), *more]
        for option, value in (
            ("--start", self.start and repr(float(self.start / fps))),
            ("--audio", not self.audio_is_in_take and self.audio),
            ("--quality", output.quality != "good" and output.quality), ("--codec", output.codec),
        ):  # fmt: skip
            words += [option, value] if value else []
        name = Path(output.target).name + ("/" if is_folder(output.target) else "")
        words += ["-o", "./" if name == "/" else name]
        made = recipe.write(words, self.timeline.plan, view_of(player.stage))
        return replace(output, recipe=made, frames=self.count, sound=bool(self.audio))

    def _make_frames(self, player: Player, output: Output, loop: bool, stats: Stats) -> None:
        dt, ticks = player.stage.dt, self.start + self.count
        first_kept = self.count - 1 if is_still(output.target) else 0
        left_out = 0 if self.stats else first_kept  # Frames that are timed have to be drawn.
        bar = ProgressBar(2 * ticks if loop else ticks - player.stage.index)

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
            writer = _FrameWriter(open_sink(self.plugins, output))
            interrupted = leaving.enter_context(interruptible(stop))
            leaving.enter_context(bar)
            leaving.callback(writer.close)
            frames = player.frames(self.start, self.count, on_tick, left_out)
            if loop:
                frames = montage.looped(frames, self.timeline, self.start, self.count, on_tick)
            for index, frame in enumerate(frames, left_out):
                if index >= first_kept:
                    tick = self.start + index
                    writer.write(
                        frame, index, sound.read(tick * dt, (tick + 1) * dt) if sound else None
                    )
                stats.mark()
                on_tick()


class ProgressBar(Progress):
    """Shown only on a terminal, and gone afterwards."""

    shared: ClassVar[Any] = [0.0]
    """Its first number is the share that is done. A live show reads a clip's from there."""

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
        self.shared[0] = self.tasks[0].percentage / 100

    def stop(self) -> None:
        self.live.stop()  # Progress would also print an empty line where there is no terminal.


class _FrameWriter:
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
