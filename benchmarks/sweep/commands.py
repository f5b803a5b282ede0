"""Plays many rows in one `render` or one window, as the scenes of a show, since a start takes 3 s."""

import math
import time
from collections import defaultdict
from contextlib import suppress

import msgspec
import psutil

from benchmarks import rig
from benchmarks.sweep.rows import Row

PROBE = """
import math, time
import sketchbook as sb

class Probe(sb.Sketch):
    row, rows = sb.Param(0, 0, 1000), sb.Param(0, 0, 10_000)

    def draw(self, canvas):
        canvas.fade(math.inf)  # so that it costs nothing
        if canvas.shape[0] == self.rows:
            print("drawn", self.row, time.perf_counter(), flush=True)
"""
RENDERED_SHARE = 0.35
"""Of a row's seconds in the window."""


def written_show(screen: rig.Rig, rows: list[Row], height: int, share: float = 1.0) -> str:
    def scene(number: int, row: Row) -> dict:
        effects = [{"effect": name, "set": _values(row, f"{name}.")} for name in row.effects]
        own = {"sketch": row.sketch, "set": _values(row, ""), "effect": effects}
        probe = {"sketch": "probe.py", "mute": True, "set": {"row": number, "rows": height}}
        return {"seconds": row.seconds * share, "crossfade": 0, "layer": [own, probe]}

    scenes = [scene(number, row) for number, row in enumerate(rows)]
    (screen.folder / "probe.py").write_text(PROBE)
    (screen.folder / "show.toml").write_bytes(msgspec.toml.encode({"version": 2, "scene": scenes}))
    return "show.toml"


def _values(row: Row, prefix: str) -> dict:
    parts = ((name.rpartition("."), value) for name, value in row.values.items())
    return {name: value for (layer, dot, name), value in parts if layer + dot == prefix}


def frame_rates(screen: rig.Rig, way: str, rows: list[Row], size: tuple[int, int]) -> list[float]:
    """Over the later half of each scene, as the next is set up during the earlier."""
    words = ["--size", "{}x{}".format(*size), "--device", rows[0].device]
    if way == "render":
        show = written_show(screen, rows, size[1], RENDERED_SHARE)
        screen.play("render", show, *words, "--quality", "fast", "-o", "a.mp4")
    else:
        # A last scene says when the others are over, however long each had to wait.
        show = written_show(screen, [*rows, rows[-1]], size[1])
        _play_until(screen, f"drawn {len(rows)} ", show, *words)
    times = defaultdict(list)
    for line in screen.log.splitlines():
        if line.startswith("drawn "):
            times[int(line.split()[1])].append(float(line.split()[2]))
    return [_later_rate(times[number]) for number in range(len(rows))]


def _later_rate(times: list[float]) -> float:
    later = times[max(len(times) // 2 - 1, 0) :]
    return (len(later) - 1) / (later[-1] - later[0]) if later[1:] else math.nan


def _play_until(screen: rig.Rig, text: str, *words: str) -> None:
    """Without the compile of every menu choice, which a show starts only the first time."""
    process = screen.start("run", *words, "--no-take")
    try:
        while text not in screen.log and process.poll() is None:
            with suppress(psutil.Error):
                for child in (child for child in process.children() if child.nice() == 19):
                    child.kill()
            time.sleep(0.25)
    finally:
        process.terminate()
        process.wait()
