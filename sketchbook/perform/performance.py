"""A live show: the clock, the inbox, and the answers to what the performer asks for."""

from __future__ import annotations

import time
from pathlib import Path

from sketchbook import events as ev
from sketchbook.engine import presets
from sketchbook.engine.layer import Layer
from sketchbook.engine.library import Key, Snapshots
from sketchbook.engine.plan import Request
from sketchbook.engine.stage import Stage
from sketchbook.engine.take import TakeWriter
from sketchbook.errors import SketchbookError
from sketchbook.perform.backstage import Backstage
from sketchbook.perform.capture import Capture
from sketchbook.perform.editor import Editor
from sketchbook.perform.host import Host
from sketchbook.perform.inbox import Inbox, Message
from sketchbook.perform.spare import Spare
from sketchbook.perform.timing import SLACK_SECONDS, Clock, Tapper
from sketchbook.perform.watchdog import watching
from sketchbook.ports import Samples

STUCK_SECONDS = 1.5
_WAIT_FOR_BAR = (ev.Reload, ev.Reshow, ev.Recall, ev.Cue)


class Performance(Host):
    def __init__(
        self, stage: Stage, library: Snapshots, request: Request, ticks: int | None, spare: Spare
    ) -> None:
        self.capture: Capture | None = None
        self.take: TakeWriter | None = None
        self.soundtrack = ""
        """The sound file that is playing, for clips."""
        self._preset_names: dict[Path, tuple[float, tuple[str, ...]]] = {}
        super().__init__(stage, ticks)
        stage.report = self.fault
        self._library, self._inbox, self._tapper = library, Inbox(), Tapper()
        self._backstage = Backstage(stage, self._prepared, self.fault)
        self._editor = Editor(
            stage, library, request, self._backstage, self._prepared, self.fault, spare
        )
        self._ready: list[ev.Event] = []
        self._cued = ""
        """A scene that was asked for, and is not playing yet."""
        self._bar = -1
        self._learning: ev.Learn | None = None
        self._unlogged: dict[tuple[str, int], list[Key]] = {}
        """The files of each sketch and revision that the take does not have yet."""

    def send(self, message: Message, at: float | None = None) -> None:
        if not self._inbox.put(message, at):
            self.report(
                "flood", "Messages are coming faster than they can be played. Some are lost."
            )

    def hear(self, samples: Samples) -> None:
        if self.capture:
            self.capture.hear(samples)

    def run(self) -> None:
        stage = self.stage
        self._editor.start()
        clock = Clock(stage.dt, stage.index)
        with watching(stage, STUCK_SECONDS):
            while not self.over:
                # To catch up, first leave out the drawing; if that is not enough, let time pass.
                budget = time.perf_counter() + max(stage.dt, stage.work_seconds)
                while (
                    clock.lateness(stage.index) > SLACK_SECONDS + stage.dt
                    and stage.index + 1 != self.ticks
                    and not self.stopping.is_set()
                ):
                    self.tick(ev.Late(stepped=time.perf_counter() < budget))
                clock.wait(stage.index)
                self.tick()

    def tick(self, late: ev.Late | None = None) -> None:
        stage, index = self.stage, self.stage.index
        self._poll()
        self._backstage.tend()
        messages = self._inbox.take(time.time() + stage.dt / 2)
        events = [event for message in messages for event in self._answer(message)]
        events = [*self._released(events), *events, *filter(None, [late])]
        frame = stage.advance(events)
        if self.take:
            self._log_files()
            self.take.note_tick(index, stage.stalls + events)
        if frame is not None:
            frame = self._present(frame)
            if self.capture:
                self.capture.write(frame, index)

    def close(self) -> None:
        self._editor.close()
        self._backstage.close()
        if self.take:
            self.take.close()
        if self.capture:
            self.capture.close()
            self.stats.extra["lost"] = self.capture.lost
        super().close()

    @property
    def failed(self) -> bool:
        broken = any(layer.stopped or layer.failures for layer in self.stage.layers)
        return broken or bool(self.capture and self.capture.failed)

    def _prepared(self, event: ev.Event) -> None:
        self._ready.append(event)

    def _released(self, arrived: list[ev.Event]) -> list[ev.Event]:
        """What is ready, unless it waits for the bar. Of several cues or presets, the last counts."""
        stage = self.stage
        # A sequencer's clock moves the beat in small jumps, which may pass over the downbeat.
        beat = next((e.beat for e in arrived[::-1] if isinstance(e, ev.Beat)), stage.signals.beat)
        before, self._bar = self._bar, int((beat + stage.dt * stage.signals.bpm / 120) // 4)
        waits = stage.master.current["on_bar"] and self._bar == before
        due = [e for e in self._ready if not (waits and isinstance(e, _WAIT_FOR_BAR))]
        for event in due:
            self._ready.remove(event)
            self._backstage.applied(event)
            match event:
                case ev.Cue(scene) if scene == self._cued:
                    self._cued = ""
                case ev.Reload(sketch, revision) if revision < stage.cast.revision(sketch):
                    self.fault("")
                    self.tell(f"Back to the previous {sketch}")
                case ev.Reload() | ev.Reshow():
                    self.fault("")
                    self.tell(f"Playing the edited {getattr(event, 'sketch', 'show')}")
        latest = {
            (type(e), getattr(e, "layer", "")) if isinstance(e, ev.Cue | ev.Recall) else place: e
            for place, e in enumerate(due)
        }
        return list(latest.values())

    def _cue(self, scene: str) -> None:
        self._cued = scene
        self._backstage.order(ev.Cue(scene))

    def _answer(self, message: Message) -> list[ev.Event]:
        stage = self.stage
        layer = next(
            (each for each in stage.layers if each.name == getattr(message, "layer", None)), None
        )
        try:
            match message:
                case ev.Move(x, y, down):
                    return [ev.Move(round(x, 4), round(y, 4), down)]  # halves the take
                case ev.Cue(name):
                    self._cue(name)
                case ev.Hit("note", pitch) if scene := stage.show.cued_by(pitch):
                    self._cue(scene.name)
                case ev.Turn(name) if self._learning:
                    learnt, self._learning = self._learning, None
                    self.tell(f"{name} now moves {learnt.name}. Save a preset to keep it.")
                    return [message, ev.Map(learnt.layer, learnt.name, name)]
                case ev.Learn(_, name):
                    self._learning = message
                    self.tell(f"Turn a controller to tie it to {name}")
                case ev.Record(on) if self.capture:
                    self.capture.recording_wanted = on
                case ev.LoadPreset(_, name, glide) if layer:
                    values, maps = presets.load(layer.built.path, name, layer.values.knobs)
                    seconds = stage.master.current["glide"] if glide is None else glide
                    self._prepared(ev.Recall(layer.name, values, maps, seconds))  # type: ignore[arg-type]
                case ev.SavePreset() if layer:
                    self.tell(f"Saved {presets.save(layer.built.path, layer.values)}")
                    self._preset_names.clear()
                case ev.Command(name):
                    return self._obey(name)
                case _ if not isinstance(message, ev.Request):
                    return [message]
        except SketchbookError as error:
            self.tell(str(error))
        return []

    def _obey(self, command: str) -> list[ev.Event]:
        stage = self.stage
        if command == "tap":
            return [
                ev.Beat(
                    *self._tapper.tap(stage.index * stage.dt, stage.signals.beat, stage.signals.bpm)
                )
            ]
        if command in ("next", "previous") and len(stage.show.scenes) > 1:
            here = stage.show.scene(self._cued) or stage.playing.scene
            self._cue(stage.show.after(here.name, 1 if command == "next" else -1).name)
        elif command == "undo":
            sketch, past = max(list(stage.cast.history.items()), key=lambda item: item[1][-1])
            if len(past) < 2:
                raise SketchbookError("There is no earlier version to go back to.")
            self._backstage.order(ev.Reload(sketch, past[-2]))
        elif command == "still" and self.capture:
            self.capture.still_wanted = True
        elif command == "clip" and self.capture:
            if not self.take:
                raise SketchbookError("A clip is made from the take, and this show keeps none.")
            self.capture.clip(self.take.path, self.soundtrack)
        return []

    def _log_files(self) -> None:
        """Only the files of revisions that were played: a failed edit stays out of the take."""
        assert self.take
        while self._library.news:
            key = self._library.news.popleft()
            self._unlogged.setdefault(key[:2], []).append(key)
        played = self.stage.cast.played
        for version in [each for each in self._unlogged if each[1] == 0 or each in played]:
            for key in self._unlogged.pop(version):
                self.take.note_file(key, self._library.blobs[key])

    def _presets(self, layer: Layer) -> tuple[str, ...]:
        path, now = layer.built.path, time.monotonic()
        if self._preset_names.get(path, (0.0,))[0] < now:
            self._preset_names[path] = now + 3, tuple(presets.available(path))
        return self._preset_names[path][1]

    def _recording(self) -> str:
        return self.capture.recording if self.capture else ""
