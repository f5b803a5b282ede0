"""A screen whose pixels can be read at once, and real shows running on it."""

import json
import mmap
import os
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

COMMAND = [sys.executable, "-P", "-m", "sketchbook"]
SKETCHES = ("wave", "chladni", "refract", "flow")


class Rig:
    def __init__(self, folder: Path, display: str, width: int) -> None:
        self.folder, self._width = folder, width
        self.env = os.environ | {"DISPLAY": display, "SKETCHBOOK_DATA": str(folder / "data")}
        with (folder / "Xvfb_screen0").open("rb") as file:
            self._screen = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        header = struct.unpack(">25I", self._screen[:100])
        self._first = header[0] + 12 * header[19]

    def pixel(self, x: int, y: int) -> tuple[int, int, int]:
        at = self._first + 4 * (y * self._width + x)
        blue, green, red = self._screen[at : at + 3]
        return red, green, blue

    def start(self, *words: object, command: list[str] = COMMAND) -> psutil.Popen:
        with (self.folder / "log").open("wb") as log:
            return psutil.Popen(
                [*command, *map(str, words)], cwd=self.folder, env=self.env, stderr=log, stdout=log
            )

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text()

    def play(self, *words: object, meanwhile: Callable[[psutil.Popen], None] | None = None) -> dict:
        """Run a command to its end. Its `--stats`, and the peak memory of all its processes."""
        stats = self.folder / "stats.json"
        process, peak = self.start(*words, "--stats", stats, "--overwrite"), 0.0
        if meanwhile:
            meanwhile(process)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, megabytes(process))
            time.sleep(1)
        if process.returncode:
            raise RuntimeError(self.log)
        got = json.loads(stats.read_text())
        return {
            "fps": got["fps"], "p99_ms": got["frame_ms_p99"], "max_ms": got["frame_ms_max"],
            "dropped": got["dropped"], "MB": peak,
        }  # fmt: skip

    def warm(self, *words: object) -> None:
        """Play until the background compile of the menus, which happens once, is over."""
        process = self.start("run", *words, "--no-take")
        until(lambda: process.children(), 120)
        time.sleep(8)
        until(lambda: not is_compiling(process), 600, pause=0.5)
        process.terminate()
        process.wait()


@contextmanager
def screen(width: int = 1920, height: int = 1080) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as folder:
        reader, writer = os.pipe()
        command = [
            "Xvfb",
            "-displayfd",
            str(writer),
            "-noreset",
            "-fbdir",
            folder,
            "-screen",
            "0",
            f"{width}x{height}x24",
        ]
        with (
            subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server,
            os.fdopen(reader) as answer,
        ):
            try:
                yield Rig(Path(folder), f":{answer.readline().strip()}", width)
            finally:
                server.terminate()


def is_compiling(process: psutil.Process) -> bool:
    return any(child.nice() == 19 for child in process.children())


def megabytes(process: psutil.Process) -> float:
    """Of it and its children. A page that several share is split among them."""
    return (
        sum(each.memory_full_info().pss for each in (process, *process.children(recursive=True)))
        / 1e6
    )


def until(condition: Callable[[], object], patience: float = 60, pause: float = 0.001) -> float:
    """The seconds that it took."""
    began = time.perf_counter()
    while not condition():
        if time.perf_counter() - began > patience:
            raise TimeoutError
        time.sleep(pause)
    return time.perf_counter() - began


def free_port() -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
