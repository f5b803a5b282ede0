"""A live show: the clock, the inbox, and the answers to what the performer asks for."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from sketchbook import events as ev
from sketchbook.engine import master
from sketchbook.engine.arranging import arranged
from sketchbook.engine.plan import Show
from sketchbook.errors import SketchbookError, unknown
from sketchbook.folders import without_home
from sketchbook.live.announcer import Announcer
from sketchbook.live.beat_keeper import BeatKeeper
from sketchbook.live.capture import Capture
from sketchbook.live.clip_maker import CLIP_REACH_SECONDS
from sketchbook.live.clock import SLACK_SECONDS, Clock, Tapper
from sketchbook.live.cues import Cues
from sketchbook.live.feeds import Feeds
from sketchbook.live.host import Host
from sketchbook.live.inbox import Inbox
from sketchbook.live.offers import Offers
from sketchbook.live.recent_frames import RecentFrames
from sketchbook.live.reloader import Addition, Reloader
from sketchbook.live.set_builder import SetBuilder
from sketchbook.live.supervisor import Supervisor
from sketchbook.live.take_files import TakeFiles
from sketchbook.live.turns import Turns
from sketchbook.ports import Offer, Samples, ShowState
from sketchbook.storage import presets
from sketchbook.storage.kept_inputs import KeptFrame, KeptSound
from sketchbook.storage.library import StoredLibrary
from sketchbook.storage.take import TakeWriter

HOLD_SECONDS = 0.2
"""After waiting so long for a tick, the host keeps the window, the desk and the sound going itself."""
UNDRAWN_SECONDS = 0.5
"""On a crowded machine even empty ticks may never catch up, so after this long a frame is drawn."""


class _Stopped(Exception):
    """The show was ended in the middle of a tick."""


class Performance(Host):
    """Turns messages into each tick's events, and puts exactly what was played into the take."""

    def __init__(
        self,
        supervisor: Supervisor,
        reloader: Reloader,
        library: StoredLibrary,
        feeds: Feeds,
        ticks: int | None,
    ) -> None:
        self.capture: Capture | None = None
        self.take: TakeWriter | None = None
        self.beat_keeper, self._turns = BeatKeeper(self.tell), Turns(self.tell)
        self._preset_names: dict[Path, tuple[float, tuple[str, ...]]] = {}
        self._reloader = reloader
        reloader.supervisor = supervisor
        self._supervisor, self._changes = supervisor, supervisor.changes
        self._cues, self._offers = Cues(self._changes), Offers(library.catalog)
        file = reloader.show_file
        is_own = file not in library.catalog.installed
        self._set = SetBuilder(self._changes, lambda: supervisor.view, file, is_own)
        self._announcer = Announcer(self, self._changes, self._set, library)
        super().__init__(supervisor.plan, supervisor.plan.size, supervisor.view, ticks)
        supervisor.report = reloader.report = self.fault
        supervisor.waiting = self._hold
        self._feeds, feeds.tell = feeds, self.tell
        self._sources: list[str] = []
        self._wants_stills = False
        self._recent_frames: RecentFrames | None = None
        self._samples_kept: int | None = None
        self._take_files, self._inbox, self._tapper = TakeFiles(library), Inbox(), Tapper()
        self._recalls: dict[str, ev.Event] = {}
        """Presets that wait for the bar, by layer."""
        self._bar = -1
        self._held_at = 0.0

    def write_take(self, take: TakeWriter, keep_inputs: bool, microphone: bool) -> None:
        """Without `keep_inputs`, live pictures are held only for as long as a clip could want them."""
        self.take, feeds = take, self._feeds
        if keep_inputs:
            feeds.keep_with(lambda number, jpeg: take.note_input(KeptFrame(number, jpeg)))
            self._samples_kept = 0 if microphone else None
        else:
            self._recent_frames = RecentFrames(CLIP_REACH_SECONDS, feeds.numbers_shown)
            feeds.keep_with(self._recent_frames.add)

    def send(self, message: ev.Message, at: float | None = None) -> None:
        if isinstance(message, ev.Flip):
            now = self._asked_of_master(message.name)
            message = ev.Set(ev.MASTER, message.name, master.following(message.name, now))
        if not self._inbox.put(message, at):
            self.report(
                "flood", "Messages are coming faster than they can be played. Some are lost."
            )

    def offers(self) -> list[Offer]:
        return self._offers.listing()

    def thumbnail(self, name: str) -> Path | None:
        return self._offers.thumbnail(name)

    def hear(self, samples: Samples) -> None:
        if self.capture:
            self.capture.hear(samples)
        if self.take and self._samples_kept is not None:
            self.take.note_input(KeptSound.of(self._samples_kept, samples))
            self._samples_kept += len(samples)

    def run(self) -> None:
        self._reloader.start()
        clock = Clock(self.dt, self.index)
        while not self.over:
            # To catch up, first leave out the drawing; if that is not enough, let time pass.
            budget = time.perf_counter() + max(self.dt, self.work_seconds)
            draw_at = budget + max(UNDRAWN_SECONDS, self.work_seconds)
            while (
                clock.lateness(self.index) > SLACK_SECONDS + self.dt
                and time.perf_counter() < draw_at
                and self.index + 1 != self.ticks
                and not self.stopping.is_set()
            ):
                self.tick(ev.Late(stepped=time.perf_counter() < budget))
            clock.wait(self.index)
            self.tick()

    def tick(self, late: ev.Late | None = None) -> None:
        index = self.index
        self._poll(index)
        while self._reloader.passed:
            self._adopt(self._reloader.passed.popleft())
        messages = self._inbox.take(time.time() + self.dt / 2)
        events = [event for message in messages for event in self._answer(message)]
        events += self.beat_keeper.from_link(self.view.now)
        if not (waits := self._waits_for_bar(events)):
            events, self._recalls = [*self._recalls.values(), *events], {}
        # The first tick has the frames that `setup` had.
        if index:
            self._feeds.advance(self._sources, self._wants_stills)
            self._wants_stills = False
        events += self._feeds.take_events()
        remedies = list(self._changes.remedies)
        with suppress(_Stopped):
            events += [late] if late else []
            played = self._supervisor.play(events, waits, self._feeds.shown)
            self._sources = played.sources
            self._announcer.announce(played, remedies)
            self.view, self.work_seconds = self._supervisor.view, played.work_seconds
            self._cues.follow(played, self.view.outline)
            self.holding = False
            if self.take:
                self._take_files.write_new(self.take, played.events)
                self.take.note_tick(index, played.events, played.checksum)
            if self.capture and self.capture.clips:
                self.capture.clips.snapshots.follow(played.events)
            if played.drawn:
                frame = self._present(self._supervisor.frame)
                if self.capture:
                    self.capture.write(frame, index)

    def close(self) -> None:
        if self.take:
            self.take.close()
        if self.capture:
            self.capture.close()
            self.stats.extra["lost"] = self.capture.lost
        super().close()

    @property
    def failed(self) -> bool:
        return bool(self.view.failing()) or bool(self.capture and self.capture.failed)

    def _hold(self, seconds: float) -> None:
        if seconds < HOLD_SECONDS:
            return
        if self.stopping.is_set():
            raise _Stopped
        if self.index and time.monotonic() - self._held_at > 0.05:
            self.holding, self._held_at = True, time.monotonic()
            reached = self.index + int(seconds / self.dt)
            self._poll(reached if self.ticks is None else min(reached, self.ticks - 1))
            frame = self._supervisor.frame
            self._present(np.full_like(frame, 0xFF000000) if self._is_black else frame)

    @property
    def _is_black(self) -> bool:
        return super()._is_black or bool(self._asked_of_master("blackout"))

    def _asked_of_master(self, name: str) -> ev.Value:
        """What a master control will be, once the ticks have caught up with the performer."""
        asked = self._inbox.latest_set(ev.MASTER, name)
        return asked.value if asked else self.view.master[name]

    def _adopt(self, passed: ev.Reload | Show | Addition) -> None:
        try:
            if isinstance(passed, Addition):
                self.problems.clear(passed.wish.what)
                self._set.arrange(*passed)
            elif isinstance(passed, Show):
                self.problems.clear()
                self._set.follow_file(passed)
            else:
                self._changes.want(passed)
        except SketchbookError as error:
            self.tell(str(error))

    def _waits_for_bar(self, events: list[ev.Event]) -> bool:
        now = self.view.now
        # A sequencer's clock moves the beat in small jumps, which may pass over the downbeat.
        beat = next((e.beat for e in events[::-1] if isinstance(e, ev.Beat)), now.beat)
        before, self._bar = self._bar, int((beat + self.dt * now.bpm / 120) // 4)
        return bool(self.view.master["on_bar"]) and self._bar == before

    def _answer(self, message: ev.Message) -> list[ev.Event]:
        outline = self.view.outline
        names = [layer.plan.name for layer in outline.layers]
        try:
            match message:
                case ev.Move(x, y, down, button):
                    return [ev.Move(round(x, 4), round(y, 4), down, button)]  # halves the take
                case ev.Hit("note", pitch) if scene := outline.show.cued_by(pitch):
                    self._cues.ask_for(scene.name, outline)
                case ev.Cue(name):
                    self._cues.ask_for(name, outline)
                case ev.Arrange():
                    self._arrange(message)
                case ev.SaveScene(name):
                    self.tell(self._set.save_scene(name))
                case ev.Dismiss(subject):
                    self.problems.dismiss(subject)
                case ev.PlaceCorners() if self.corners:
                    self.corners.place(message)
                case ev.Turn():
                    events, messages = self._turns.answer(message, self.state())
                    return events + [event for each in messages for event in self._answer(each)]
                case ev.Learn():
                    self._turns.learn(message)
                case ev.Beat() | ev.HeardBeat() | ev.Tempo():
                    return self.beat_keeper.answer(message, self.view.now)
                case ev.Record(on) if self.capture:
                    self.capture.recording_wanted = on
                case ev.LoadPreset(layer, name, glide) if layer in names:
                    own = outline.layers[names.index(layer)]
                    values, maps = presets.load(own.path, name, own.knobs, own.actions, self.tell)
                    seconds = self.view.master["glide"] if glide is None else glide
                    self._recalls[layer] = ev.Recall(layer, values, maps, seconds)  # type: ignore[arg-type]
                case ev.SavePreset(layer, name) if layer in names:
                    place = names.index(layer)
                    saved = presets.save(outline.layers[place].path, self.view.layers[place], name)
                    self.tell(f"Saved {saved}")
                    self._preset_names.clear()
                case ev.Command(name):
                    return self._obey(name)
                case ev.Rewind() | ev.Stall() | ev.Seen():
                    pass  # Only the host may say that these happened.
                case _ if isinstance(message, ev.Request):
                    pass
                case _ if ev.is_change(message):
                    self._changes.want(message)
                    self._wants_stills |= message == ev.RESTART
                case _:
                    return [message]
        except SketchbookError as error:
            self.tell(str(error))
        return []

    def _arrange(self, wish: ev.Arrange) -> None:
        scene = self.view.outline.scene
        if wish.how != "add":
            return self._set.arrange(scene, wish)
        offer = self._offers.listed.get(wish.what)
        if not offer or offer.is_effect != bool(wish.layer):
            raise unknown("effect" if wish.layer else "sketch", wish.what[:60], self._offers.listed)
        self._reloader.try_adding(Addition(scene, wish), arranged(self._set.show, scene, wish))

    def _obey(self, command: str) -> list[ev.Event]:
        outline, now = self.view
        if command == "tap":
            tapped = ev.Beat(*self._tapper.tap(self.index * self.dt, now.beat, now.bpm))
            return self._answer(ev.Tempo(tapped.bpm) if self.beat_keeper.link else tapped)
        if command in ("next", "previous") and len(outline.show.scenes) > 1:
            self._cues.step(1 if command == "next" else -1, outline)
        elif command == "undo" and self._set.to_undo:
            self.tell(self._set.undo())
        elif command == "undo":
            if not (earlier := self._earlier_version()):
                raise SketchbookError("There is no earlier version to go back to.")
            self._changes.want(earlier)
        elif command == "still" and self.capture:
            self.capture.still_wanted = True
        elif command == "clip" and self.capture:
            if not self.take:
                raise SketchbookError("A clip is made from the take, and this show keeps none.")
            self.capture.clip(self.take.path, self._recent_frames)
        return []

    def _earlier_version(self) -> ev.Reload | None:
        sketch, past = max(self.view.outline.history.items(), key=lambda item: item[1][-1])
        return ev.Reload(sketch, past[-2]) if past[1:] else None

    def _presets(self, sketch: Path) -> tuple[str, ...]:
        now = time.monotonic()
        if self._preset_names.get(sketch, (0.0,))[0] < now:
            self._preset_names[sketch] = now + 3, tuple(presets.available(sketch))
        return self._preset_names[sketch][1]

    def _status(self, sketch: str) -> str:
        return "rolled back" if sketch in self._announcer.rolled_back else ""

    def _described(self) -> ShowState:
        change, earlier, capture = self._set.to_undo, self._earlier_version(), self.capture
        undo = change.what if change else f"the last edit of {earlier.sketch}" if earlier else ""
        return replace(
            super()._described(),
            recording=without_home(capture.recording if capture else ""),
            files=capture.files.listed if capture else (),
            learning=self._turns.learning is not None,
            activity=without_home(self._reloader.busy_with),
            cued=self._cues.waiting,
            undo=without_home(undo),
        )
