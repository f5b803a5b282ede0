"""Writes a reel to an output, with a progress bar. `render` and `replay` both end here."""

from __future__ import annotations

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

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

log = logging.getLogger(__name__)


def is_still(target: str) -> bool:
    return target.lower().endswith((".png", ".jpg", ".jpeg"))


@contextmanager
def progress(total: int) -> Iterator[Callable[..., None]]:
    console = Console(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda steps=1: bar.advance(task, steps)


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

    def shoot(self, loop: bool = False) -> None:
        player, stats = Player(self.reel), Stats()
        output = self._labelled(player, self.reel.size, *["--loop"] * loop)
        if self.cluster:
            from sketchbook import farm

            with progress(self.count) as advance:
                farm.render(
                    self.cluster,
                    self.reel,
                    output,
                    self.start,
                    self.count,
                    self.audio,
                    advance,
                    stats,
                )
        else:
            self._shoot_here(player, output, loop, stats)
        log.info("Wrote %s", output.target)
        if self.stats:
            stats.write(self.stats, self.count)

    def sheet(self, seeds: range) -> None:
        size, ticks = self.reel.size, self.start + self.count
        reel = replace(self.reel, size=edits.cell_size(size, len(seeds)))
        output = self._labelled(Player(reel), size, "--seeds", f"{seeds[0]}..{seeds[-1]}")
        output = replace(output, size=edits.sheet_size(size, len(seeds)), frames=1)
        with closing(open_sink(self.plugins, output)) as sink, progress(len(seeds)) as advance:
            if self.cluster:
                from sketchbook import farm

                cells = farm.last_frames(self.cluster, reel, seeds, ticks)
            else:
                cells = (edits.last_frame(reel, seed, ticks) for seed in seeds)
            sink.write(edits.contact_sheet((advance() or cell for cell in cells), seeds, size), 0)
        log.info("Wrote %s", output.target)

    def _labelled(self, player: Player, size: tuple[int, int], *more: str) -> Output:
        output, fps = self.output, self.reel.plan.fps
        words = [*self.command, "--size", "{}x{}".format(*size), "--frames", str(self.count), *more]
        for option, value in (
            ("--start", self.start and repr(float(self.start / fps))), ("--audio", self.audio),
            ("--quality", output.quality != "good" and output.quality), ("--codec", output.codec),
        ):  # fmt: skip
            words += [option, value] if value else []
        name = Path(output.target).name + "/" * output.target.endswith(("/", os.sep))
        made = recipe.write(
            [*words, "-o", name], self.reel.plan, player.stage.layers, player.stage.master
        )
        return replace(output, recipe=made, frames=self.count, sound=bool(self.audio))

    def _shoot_here(self, player: Player, output: Output, loop: bool, stats: Stats) -> None:
        interrupted, dt = threading.Event(), player.stage.dt
        with ExitStack() as leaving:
            sound = leaving.enter_context(closing(SoundFile(self.audio))) if self.audio else None
            try:
                writer = leaving.enter_context(closing(_Writer(open_sink(self.plugins, output))))
                advance = leaving.enter_context(progress(self.start + self.count))
                leaving.enter_context(
                    redirect_stdout(sys.stderr)
                )  # A sketch's print would spoil a pipe.

                def on_tick() -> None:
                    advance()
                    if interrupted.is_set():
                        log.info("Stopped. Every frame so far is kept.")
                        raise Exit(130)

                for number in (signal.SIGINT, signal.SIGTERM):
                    signal.signal(number, lambda *_: interrupted.set())
                frames = player.frames(self.start, self.count, on_tick)
                if loop:
                    frames = edits.looped(frames, self.reel, self.start, self.count)
                for index, frame in enumerate(frames):
                    if (
                        index == self.count - 1
                        or not is_still(output.target)
                        or interrupted.is_set()
                    ):
                        tick = self.start + index
                        writer.write(
                            frame, index, sound.read(tick * dt, (tick + 1) * dt) if sound else None
                        )
                    stats.mark()
                    on_tick()
                leaving.close()
            except BrokenPipeError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                leaving.pop_all()
                raise Exit(0) from None


class _Writer:
    """Encodes one frame while the next is drawn."""

    def __init__(self, sink: Sink) -> None:
        self._sink, self._thread = sink, ThreadPoolExecutor(1, "encoder")
        self._pending: Future[None] | None = None
        self._copy: Frame | None = None

    def write(self, frame: Frame, index: int, samples: np.ndarray | None) -> None:
        self._wait()
        self._copy = np.empty_like(frame) if self._copy is None else self._copy
        np.copyto(self._copy, frame)
        self._pending = self._thread.submit(self._encode, self._copy, index, samples)

    def close(self) -> None:
        try:
            self._wait()
        finally:
            self._sink.close()

    def _encode(self, frame: Frame, index: int, samples: np.ndarray | None) -> None:
        if samples is not None:
            self._sink.hear(samples)
        self._sink.write(frame, index)

    def _wait(self) -> None:
        pending, self._pending = self._pending, None
        if pending:
            pending.result()
