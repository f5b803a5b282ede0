"""Recordings, stills, clips and streams of a live show. None of them makes it wait."""

from __future__ import annotations

import itertools
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from sketchbook import sinks
from sketchbook.discovery.plugins import Plugins
from sketchbook.errors import SketchbookError
from sketchbook.export import recipe
from sketchbook.export.opening import open_sink
from sketchbook.live.clip_maker import ClipMaker
from sketchbook.live.made_files import MadeFiles
from sketchbook.live.recent_frames import RecentFrames
from sketchbook.live.supervisor import Supervisor
from sketchbook.ports import Frame, Output, Samples
from sketchbook.sinks.background import Background


@dataclass
class _Recording:
    sink: Background
    target: str
    first: int
    frames: int = 0


class Capture:
    """Call it from the show's thread. It does whatever is slow on threads and in processes."""

    def __init__(
        self, show: Supervisor, plugins: Plugins, like: Output, remake: list[str], soundtrack: str,
        tell: Callable[[str], None],
    ) -> None:  # fmt: skip
        """`like` has the options for every output. `remake` starts the command that makes one again."""
        self._show, self._plugins, self._like, self._dt = show, plugins, like, float(1 / like.fps)
        self._remake = [*remake, "--audio", soundtrack] if soundtrack else remake
        self._tell, self.files = tell, MadeFiles()
        has_take = remake[0] == "replay"
        self.clips = ClipMaker(show, soundtrack, self.files, tell) if has_take else None
        self._recording: _Recording | None = None
        self._streams: list[_Recording] = []
        self._finishing: list[threading.Thread] = []
        self._still = threading.Thread()
        self._names: set[str] = set()
        self._heard: Samples | None = None
        self.recording_wanted = self.still_wanted = False
        """They take effect with the next frame that is drawn, so a file starts and ends on one."""
        self.lost = 0
        self.failed = False
        self._behind(import_module, "sketchbook.sinks.video")  # or the record key would stall

    @property
    def recording(self) -> str:
        return self._recording.target if self._recording else ""

    def record(self, target: str) -> None:
        """From the first frame."""
        self._recording = self._open(replace(self._like, target=target), 0)
        self.recording_wanted = True

    def stream(self, url: str) -> None:
        self._streams.append(self._open(replace(self._like, target=url, codec=None), 0))

    def write(self, frame: Frame, index: int) -> None:
        if self.recording_wanted and not self._recording:
            self._start(index)
        if self._recording and not self._recording.frames:
            self._tell(f"Recording to {self._recording.target}")
        if self._recording and self._recording.frames % 30 == 0:
            seconds = (index - self._recording.first) * self._dt
            self.files.note(self._recording.target, f"Recording, {seconds:.0f} s")
        for each in filter(None, (self._recording, *self._streams)):
            each.sink.write(frame, index - each.first)
            each.frames += 1
        if self._recording and (self._recording.sink.failed or not self.recording_wanted):
            self._stop()
        if self.still_wanted and not self._still.is_alive():
            self.still_wanted = False
            target, start = self._fresh(".png"), repr(round(index * self._dt, 6))
            made = self._recipe("--start", start, "--frames", "1", "-o", target)
            output = Output(target, self._like.size, self._like.fps, recipe=made)
            self._still = self._behind(self._save_still, frame.copy(), output)

    def hear(self, samples: Samples) -> None:
        self._heard = samples
        for each in filter(None, (self._recording, *self._streams)):
            each.sink.hear(samples)

    def clip(self, take: Path, frames: RecentFrames | None) -> None:
        assert self.clips
        started = self.clips.make(take, frames, self._fresh("-clip.mp4"))
        self._behind(started.wait, 5)

    def close(self) -> None:
        self._stop()
        for stream in self._streams:
            stream.sink.close()
        for thread in self._finishing:
            thread.join()

    def _start(self, index: int) -> None:
        output = replace(self._like, target=self._fresh(".mp4"), overwrite=False, codec=None)
        try:
            self._recording = self._open(output, index)
        except SketchbookError as error:
            self.recording_wanted = False
            self._tell(str(error))
            return
        if self._heard is not None:  # this tick's sound came before its frame
            self._recording.sink.hear(self._heard)

    def _stop(self) -> None:
        recording, self._recording, self.recording_wanted = self._recording, None, False
        if recording:
            self._behind(self._finish, recording, self._show.view.now.next_tick - recording.first)

    def _open(self, output: Output, first: int) -> _Recording:
        target = output.target
        if "://" not in target:
            name = Path(target).name + ("/" if sinks.is_folder(target) else "")
            options = ["--start", repr(first * self._dt), "-o", name]
            options += ["--codec", output.codec] if output.codec else []
            output = replace(output, recipe=self._recipe(*options))
        return _Recording(Background(open_sink(self._plugins, output), self._tell), target, first)

    def _recipe(self, *options: str) -> str:
        return recipe.write([*self._remake, *options], self._show.plan, self._show.view)

    def _finish(self, recording: _Recording, ticks: int) -> None:
        self.files.note(recording.target, "Finishing")
        recording.sink.close()
        lost = recording.sink.lost + ticks - recording.frames
        self.lost += lost
        self.failed |= recording.sink.failed
        status = (
            "Failed" if recording.sink.failed else f"{ticks * self._dt:.1f} s, {lost} frames lost"
        )
        self.files.note(recording.target, status, is_ready=True)
        if recording.frames and not recording.sink.failed:
            self._tell(f"Saved {recording.target}: {ticks * self._dt:.1f} s, {lost} frames lost")

    def _save_still(self, frame: Frame, output: Output) -> None:
        try:
            sink = open_sink(self._plugins, output)
            sink.write(frame, 0)
            sink.close()
            self.files.note(output.target, "Still", is_ready=True)
            self._tell(f"Saved {output.target}")
        except SketchbookError as error:
            self._tell(str(error))

    def _behind(self, work: Callable[..., object], *args: object) -> threading.Thread:
        thread = threading.Thread(target=work, args=args, name="capture")
        thread.start()
        self._finishing = [*filter(threading.Thread.is_alive, self._finishing), thread]
        return thread

    def _fresh(self, ending: str) -> str:
        stem = re.sub(r"\W+", "-", self._show.view.outline.show.title)[:60].strip("-") or "show"
        stem += time.strftime("-%Y%m%d-%H%M%S")
        names = (f"{stem}{f'-{n}' if n > 1 else ''}{ending}" for n in itertools.count(1))
        name = next(name for name in names if name not in self._names and not Path(name).exists())
        self._names.add(name)
        return name
