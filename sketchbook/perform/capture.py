"""Recordings, stills, clips and streams of a live show. None of them makes it wait."""

from __future__ import annotations

import itertools
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from sketchbook import sinks
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.stage import Stage
from sketchbook.errors import SketchbookError
from sketchbook.perform import recipe
from sketchbook.perform.spare import start_behind
from sketchbook.ports import Frame, Output, Samples, Sink
from sketchbook.sinks.background import Background

CLIP_SECONDS = 30


def open_sink(plugins: Plugins, output: Output) -> Sink:
    if (sink := plugins.open_sink(output)) is None:
        raise SketchbookError(
            f"Cannot tell the format of {output.target!r}. End it in {', '.join(sinks.ENDINGS)},"
            " or in / for a folder of frames."
        )
    return sink


@dataclass
class _Recording:
    sink: Background
    target: str
    first: int
    frames: int = 0


class Capture:
    def __init__(
        self,
        stage: Stage,
        plugins: Plugins,
        like: Output,
        remake: list[str],
        tell: Callable[[str], None],
    ) -> None:
        """`like` has the options for every output. `remake` starts the command that makes one again."""
        self._stage, self._plugins, self._like, self._remake, self._tell = (
            stage,
            plugins,
            like,
            remake,
            tell,
        )
        self._recording: _Recording | None = None
        self._streams: list[_Recording] = []
        self._finishing: list[threading.Thread] = []
        self._names: set[str] = set()
        self.still_wanted = False
        self.lost = 0
        self.failed = False

    @property
    def recording(self) -> str:
        return self._recording.target if self._recording else ""

    def start(self, target: str = "") -> None:
        if not self._recording:
            like = self._like if target else replace(self._like, overwrite=False, codec=None)
            self._recording = self._open(replace(like, target=target or self._fresh(".mp4")))
            self._tell(f"Recording to {self._recording.target}")

    def stream(self, url: str) -> None:
        self._streams.append(
            self._open(replace(self._like, target=url, codec=None, quality="fast", recipe=""))
        )

    def stop(self) -> None:
        recording, self._recording = self._recording, None
        if recording:
            self._behind(self._finish, recording, self._stage.index - recording.first)

    def write(self, frame: Frame, index: int) -> None:
        if self._recording and self._recording.sink.failed:
            self.stop()
        for each in filter(None, (self._recording, *self._streams)):
            each.sink.write(frame, index - each.first)
            each.frames += 1
        if self.still_wanted:
            self.still_wanted = False
            target = self._fresh(".png")
            made = self._recipe(
                "--start", repr(index * self._stage.dt), "--frames", "1", "-o", target
            )
            self._behind(
                self._save_still,
                frame.copy(),
                Output(target, self._like.size, self._like.fps, recipe=made),
            )

    def hear(self, samples: Samples) -> None:
        for each in filter(None, (self._recording, *self._streams)):
            each.sink.hear(samples)

    def clip(self, take: Path, soundtrack: str) -> None:
        end, target = self._stage.index * self._stage.dt, self._fresh("-clip.mp4")
        span = (
            "--start",
            repr(max(end - CLIP_SECONDS, 0)),
            "--seconds",
            repr(min(end, CLIP_SECONDS)),
        )
        options = "--quick", "--threads", "1", *(("--audio", soundtrack) if soundtrack else ())
        self._tell(f"Making {target} from the take")

        def make() -> None:
            time.sleep(0.5)  # for the take's latest lines to reach the disk
            # It is left to finish even if the show ends first, so it gets no pipe of ours.
            with tempfile.TemporaryFile() as log:
                making = start_behind(
                    "sketchbook",
                    "replay",
                    str(take),
                    *span,
                    *options,
                    "-o",
                    target,
                    stdin=subprocess.DEVNULL,
                    stderr=log,
                )
                started.set()
                failed = making.wait()
                log.seek(0)
                self._tell(
                    f"No clip: {log.read().decode(errors='replace').strip()[-300:]}"
                    if failed
                    else f"Saved {target}"
                )

        started = threading.Event()
        threading.Thread(target=make, name="clip", daemon=True).start()
        self._behind(started.wait, 5)

    def close(self) -> None:
        self.stop()
        for stream in self._streams:
            stream.sink.close()
        for thread in self._finishing:
            thread.join()

    def _open(self, output: Output) -> _Recording:
        first = self._stage.index
        if "://" not in output.target:
            output = replace(
                output,
                recipe=self._recipe(
                    "--start", repr(first * self._stage.dt), "-o", Path(output.target).name
                ),
            )
        return _Recording(
            Background(open_sink(self._plugins, output), self._tell), output.target, first
        )

    def _recipe(self, *options: str) -> str:
        return recipe.write(
            [*self._remake, *options], self._stage.plan, self._stage.layers, self._stage.master
        )

    def _finish(self, recording: _Recording, ticks: int) -> None:
        recording.sink.close()
        lost = recording.sink.lost + ticks - recording.frames
        self.lost += lost
        self.failed |= recording.sink.failed
        if not recording.sink.failed:
            self._tell(
                f"Saved {recording.target}: {ticks * self._stage.dt:.1f} s, {lost} frames lost"
            )

    def _save_still(self, frame: Frame, output: Output) -> None:
        try:
            sink = open_sink(self._plugins, output)
            sink.write(frame, 0)
            sink.close()
            self._tell(f"Saved {output.target}")
        except SketchbookError as error:
            self._tell(str(error))

    def _behind(self, work: Callable[..., object], *args: object) -> None:
        thread = threading.Thread(target=work, args=args, name="capture")
        thread.start()
        self._finishing = [*filter(threading.Thread.is_alive, self._finishing), thread]

    def _fresh(self, ending: str) -> str:
        stem = re.sub(r"\W+", "-", self._stage.show.title)[:60].strip("-") + time.strftime(
            "-%Y%m%d-%H%M%S"
        )
        names = (f"{stem}{f'-{n}' if n > 1 else ''}{ending}" for n in itertools.count(1))
        name = next(name for name in names if name not in self._names and not Path(name).exists())
        self._names.add(name)
        return name
