"""From a save to the screen, and the longest freeze meanwhile, beside py5-live-coding.

Both are read off the screen: red says which version is playing, and green counts frames.
"""

import random
import statistics
import sys
import time
from pathlib import Path

from benchmarks import rig

LATTICE = Path(__file__).parent.parent / "examples/lattice.py"
OURS = """
import math
import sketchbook as sb

def ripples(x, y, t, plain, frame):
    wave = math.sin({salt} * x + t) * math.cos(9 * y - t)
    return (plain + {kernel}) / 255, frame / 255, 0.5 + 0.5 * wave

class Bench(sb.Sketch):
    def step(self, tick):
        self.frame = tick.index % 256

    def draw(self, canvas):
        canvas.shade(ripples, {plain}, self.frame)
"""
THEIRS = """
import math, numba, numpy as np, py5

@numba.njit
def ripples(out, t):
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            out[y, x] = math.sin({salt} * x + t) * math.cos(9 * y - t)
    return {kernel}

def setup():
    py5.size(1280, 720)

def draw():
    py5.background({plain} + ({call}), py5.frame_count % 256, 128)
"""


def small(template: str, in_kernel: bool):
    salt = random.random()

    def text(version: int) -> str:
        kernel, plain = (version, 0) if in_kernel else (0, version)
        call = "ripples(np.zeros((8, 8)), 0.0)" if in_kernel else "0"
        return template.format(kernel=kernel, plain=plain, salt=salt, call=call)

    return text


def piece(path: Path, old: str, new: str, is_number: bool):
    """`new` takes a number, or else a sum that has never been compiled."""

    def text(version: int) -> str:
        terms = (random.choice(["x", "y", "far", "gap", "(x - y)"]) for _ in range(8))
        part = f"{version}e-5" if is_number else " * ".join(terms) + " * 1e-5"
        mark = f"({version} / 255, canvas.time % 1, 0)"
        source = path.read_text().replace(old, new.format(part), 1)
        return f"{source}        canvas.dots([[0.89, 0.5]], 0.2, {mark})\n"

    return text


def edits(screen: rig.Rig, text, start, count: int, name: str = "bench.py") -> dict:
    path = screen.folder / name

    def save(version: int) -> None:
        path.write_text(text(version))

    save(1)
    process, delays, gaps = start(path), [], []
    rig.until(lambda: screen.pixel(960, 500)[0] == 1)
    time.sleep(6)
    rig.until(lambda: not rig.is_compiling(process), 300, 0.5)
    before = rig.megabytes(process)
    for version in range(2, count + 2):
        save(version)
        saved = changed = time.perf_counter()
        shown, arrived, longest = screen.pixel(960, 500), None, 0.0
        while (now := time.perf_counter()) < (arrived or saved + 20) + (
            0.5 if count < 50 else 0.05
        ):
            if shown != (shown := screen.pixel(960, 500)):
                longest, changed = max(longest, now - changed), now
            arrived = arrived or (now if shown[0] == version else None)
            time.sleep(0.002)
        delays.append(1000 * ((arrived or now) - saved))
        gaps.append(1000 * longest)
    grown = rig.megabytes(process) - before
    process.kill()
    process.wait()
    return {
        "median_ms": statistics.median(delays),
        "worst_ms": max(delays),
        "longest_gap_ms": max(gaps),
        "grew_MB": grown,
    }


def measure():
    with rig.screen() as screen:

        def ours(path: Path):
            return screen.start("run", path, "--size", "1280x720")

        def theirs(path: Path):
            return screen.start(
                path, command=[str(Path(sys.executable).parent / "py5-live-coding")]
            )

        for kind, in_kernel in (("plain", False), ("kernel", True)):
            yield f"{kind} edit", edits(screen, small(OURS, in_kernel), ours, 8)
            yield (
                f"{kind} edit, py5-live-coding",
                edits(screen, small(THEIRS, in_kernel), theirs, 8),
            )
        for kind, is_number in (("a number", True), ("other code", False)):
            text = piece(LATTICE, "glow += ", "glow += {} + ", is_number)
            yield f"lattice, {kind}", edits(screen, text, ours, 8)
        yield "200 plain edits", edits(screen, small(OURS, False), ours, 200)
