"""An hour's show, or SOAK_MINUTES, of every kind of layer, with a fault every few seconds.

It is recorded, and played with OSC and the pointer. Held pictures are timed on the screen. Afterwards
the whole take is replayed, and checked against its checksums.
"""

import itertools
import os
import random
import signal
import statistics
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import av
import numpy as np
import psutil
from pythonosc.udp_client import SimpleUDPClient

from benchmarks import rig, soak_show
from benchmarks.soak_show import PIECES, Piece
from sketchbook.storage.take import Take

SIZE, FPS = (480, 270), 20
COUNTER = 13, 13
"""The pixel that changes on every tick."""
PAUSE_SECONDS = 1.0
"""Of sound play after each fault."""


class Performer:
    """Each method does one thing to the show, and returns when the show has answered."""

    def __init__(self, screen: rig.Rig) -> None:
        self.screen, self.rng, port = screen, random.Random(0), rig.free_port()
        self._saves = itertools.count(step=5)
        self._stream = f"udp://127.0.0.1:{rig.free_port()}"
        self._osc = SimpleUDPClient("127.0.0.1", port)
        soak_show.write(screen.folder, self._stream)
        self.sender = soak_show.send(self._stream)
        self.words = "show.toml", "--size", "{}x{}".format(*SIZE), "--fps", FPS, "--osc", port

    def start(self) -> None:
        keeping = "--record", "night.mp4", "--take", "night.take", "--keep-inputs"
        self.show = self.screen.start("run", *self.words, *keeping, "--fullscreen")
        self.until_it_moves(120)

    def until_it_moves(self, patience: float = 30) -> None:
        for _ in range(3):
            shown = self.screen.pixel(*COUNTER)
            rig.until(lambda shown=shown: self.screen.pixel(*COUNTER) != shown, patience, 0.01)

    def faults(self) -> Iterator[tuple[str, Callable[[], None]]]:
        for piece in PIECES:
            for name, line in piece.refused.items():
                yield f"{piece.file}, {name} on trial", partial(self.bad_save, piece, line)
            for name, line in piece.late.items():
                yield f"{piece.file}, {name} later", partial(self.late_fault, piece, line)
        for name, module in ("engines", "engine_main"), ("py5", "py5_process"), ("feed", "feed"):
            yield f"killed: one of {name}", partial(self.signal, module, signal.SIGKILL)
        yield "the stream stops", self.restart_stream

    def bad_save(self, piece: Piece, line: str) -> None:
        self._answered(f"{piece.file}:", self._save, piece, always=line)

    def late_fault(self, piece: Piece, line: str) -> None:
        self._answered("Playing the edited", self._save, piece, fault=line)
        time.sleep(self.rng.uniform(0.1, 0.6))
        try:
            self._answered("the previous", self._osc.send_message, f"/{piece.layer}/armed", 1)
        finally:
            self._osc.send_message(f"/{piece.layer}/armed", 0)

    def signal(self, module: str, number: int) -> None:
        with suppress(psutil.Error, IndexError):
            family = self.show.children(recursive=True)
            named = [each for each in family if any(w.endswith(module) for w in each.cmdline())]
            self.rng.choice(named).send_signal(number)
        time.sleep(0.5)

    def restart_stream(self) -> None:
        self.sender.kill()
        self.sender.wait()
        time.sleep(2)
        self.sender = soak_show.send(self._stream)

    def edit(self) -> None:
        self._answered("Playing the edited", self._save, self.rng.choice(PIECES))

    def cue(self) -> None:
        self._osc.send_message("/next", [])
        time.sleep(3)

    def play_along(self) -> None:
        rng = random.Random()
        self._osc.send_message("/swarm/speed", rng.uniform(0.1, 0.3))
        if rng.random() < 0.15:
            self._osc.send_message("/hit", ["bd", rng.uniform(80, 900), rng.random(), rng.random()])
        if rng.random() < 0.1:
            place = [str(rng.randrange(side)) for side in SIZE]
            words = "mousemove", *place, rng.choice(["mousedown", "mouseup"]), "1"
            subprocess.run(["xdotool", *words], env=self.screen.env, check=True)

    def _save(self, piece: Piece, **lines: str) -> None:
        # An error is told only once for each line, so every save moves the lines.
        text = "\n" * next(self._saves) + piece.text(self.rng.uniform(0.5, 2), **lines)
        (self.screen.folder / piece.file).write_text(text)

    def _answered(self, words: str, act: Callable[..., None], *args, **options) -> None:
        before = len(self.screen.log)
        act(*args, **options)
        rig.until(lambda: words in self.screen.log[before:], 30, 0.05)


class Observer:
    """Notes held pictures, memory and processes, under the name of what is being done."""

    def __init__(self, performer: Performer) -> None:
        self.holds: dict[str, list[float]] = defaultdict(list)
        self.memory: list[float] = []
        self.open_files: list[int] = []
        self.family: set[psutil.Process] = set()
        self._performer, self._done = performer, threading.Event()
        self._shown, self._changed_at = None, time.perf_counter()
        self.begin("the start")
        jobs = (self._look, 0.005), (self._note_family, 0.5), (performer.play_along, 0.1)
        self._threads = [threading.Thread(target=self._repeat, args=job) for job in jobs]
        for thread in self._threads:
            thread.start()

    def begin(self, name: str) -> None:
        self.holds[name].append(0.0)
        self._current = self.holds[name]

    def weigh(self) -> None:
        with suppress(psutil.Error):
            self.memory.append(rig.megabytes(self._performer.show))
        self.open_files.append(self._performer.show.num_fds())

    def close(self) -> None:
        self._done.set()
        for thread in self._threads:
            thread.join()

    def _repeat(self, work: Callable[[], None], pause: float) -> None:
        while not self._done.wait(pause):
            work()

    def _look(self) -> None:
        now, shown = time.perf_counter(), self._performer.screen.pixel(*COUNTER)
        self._current[-1] = max(self._current[-1], now - self._changed_at)
        if shown != self._shown:
            self._shown, self._changed_at = shown, now

    def _note_family(self) -> None:
        with suppress(psutil.Error):
            self.family |= set(self._performer.show.children(recursive=True))


def perform(performer: Performer, observer: Observer, seconds: float) -> list[str]:
    """Every fault in turn, in a new order each round. Gives those that the show never answered."""
    faults, unanswered, end = list(performer.faults()), [], time.perf_counter() + seconds
    sound = [("a good save", performer.edit), ("a cue", performer.cue)] * 4
    acts = [*faults, *sound]
    rounds = (performer.rng.sample(acts, len(acts)) for _ in itertools.count())
    for name, act in itertools.chain.from_iterable(rounds):
        if time.perf_counter() > end:
            break
        assert performer.show.poll() is None, performer.screen.log[-2000:]
        observer.begin(name)
        try:
            act()
        except TimeoutError:
            unanswered.append(name)
        performer.until_it_moves()
        time.sleep(PAUSE_SECONDS)
        observer.weigh()
    return unanswered


def shared_memory() -> set[str]:
    segments = Path("/proc/sysvipc/shm").read_text().splitlines()[1:]
    return {*os.listdir("/dev/shm"), *(line.split()[1] for line in segments)}


def sixths(values: list[float]) -> list[int]:
    return [round(statistics.median(part)) for part in np.array_split(values, 6)]


def replay(screen: rig.Rig) -> dict:
    began = time.perf_counter()
    words = "replay", "night.take", "-o", "again.mp4", "--quality", "fast"
    status = screen.start(*words).wait()
    return {
        "status": status,
        "differs": "differs" in screen.log,
        "seconds": time.perf_counter() - began,
    }


def measure():
    with rig.screen(*SIZE) as screen:
        performer, temporary = Performer(screen), screen.folder / "temporary"
        try:
            screen.warm(*performer.words)
            temporary.mkdir()
            screen.env["TMPDIR"], memory_before = str(temporary), shared_memory()
            performer.start()
            began, observer = time.perf_counter(), Observer(performer)
            try:
                unanswered = perform(performer, observer, 60 * float(os.getenv("SOAK_MINUTES", 60)))
                time.sleep(5)  # A show that ends just after a fault says so by its exit status.
            finally:
                observer.close()
                performer.show.terminate()
            lasted = time.perf_counter() - began
        finally:
            performer.sender.kill()
        yield "exit status", performer.show.wait()
        for name, holds in sorted(observer.holds.items()):
            held = {"times": len(holds), "median": statistics.median(holds), "worst": max(holds)}
            yield f"held, s: {name}", held
        yield "never answered", unanswered
        yield "memory in each sixth, MB", sixths(observer.memory)
        yield "the host's open files in each sixth", sixths(observer.open_files)
        left = psutil.wait_procs(observer.family, 5)[1]
        yield "processes", {"seen": len(observer.family), "left": len(left)}
        yield "shared memory left", sorted(shared_memory() - memory_before)
        yield "temporary files left", sorted(os.listdir(temporary))
        yield "recording", screen.log.strip().splitlines()[-1]
        with av.open(screen.folder / "night.mp4") as video:
            yield "video less the clock, s", video.duration / 1e6 - lasted
        take = Take(screen.folder / "night.take")
        yield "take", {"seconds": take.seconds, "MB": take.path.stat().st_size / 1e6}
        yield "replay", replay(screen)
