"""A 1080p frame of each sketch in the engine, with each kind of vector code, and a late still."""

import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack

from benchmarks import chips, rig
from benchmarks.versions import checkouts

CASES = (
    "wave", "wave view=height", "wave view=intensity", "wave scene=double-slit", "chladni",
    "refract", "flow", "flow count=1000000", "ink", "wave view=perspective", "wave view=surface",
)  # fmt: skip
ROUNDS = 5
WORKER = """
import statistics, sys, time
from sketchbook import testing
from sketchbook.engine.stage import Stage
sketch, *values = sys.argv[1].split()
stage = Stage(*testing._planned(sketch, (1920, 1080), 60, 0, "", dict(v.split("=") for v in values)))
def frame():
    began = time.perf_counter()
    stage.advance()
    return time.perf_counter() - began
for _ in sys.stdin:
    print(1000 * statistics.median(frame() for _ in range(40)), flush=True)
"""


def frame_ms(case: str, environments: dict[str, dict[str, str]]) -> dict[str, float]:
    """Each one's best median. They take turns, in a process each."""
    with ExitStack() as leaving:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-P", "-c", WORKER, case]
        workers = {
            name: leaving.enter_context(subprocess.Popen(command, env=env, **pipes))
            for name, env in environments.items()
        }
        times: dict[str, list[float]] = {name: [] for name in workers}
        for _ in range(ROUNDS + 1):
            for name, worker in workers.items():
                print(file=worker.stdin, flush=True)
                times[name].append(float(worker.stdout.readline()))
    return {name: min(rounds[1:]) for name, rounds in times.items()}


def still_seconds(sketch: str, env: dict[str, str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for start in (2, 60):  # The first compiles.
            began = time.perf_counter()
            words = "render", sketch, "--start", str(start), "-o", f"{start}.png"
            subprocess.run(
                [*rig.COMMAND, *words], cwd=folder, env=env, capture_output=True, check=True
            )
        return time.perf_counter() - began


def measure():
    with checkouts() as versions:
        environments = {
            f"{version}_{code}": chips.environment(code) | {"PYTHONPATH": folder}
            for version, folder in versions.items()
            for code in (("avx2", "sse", "native") if chips.X86 else ("native",))
            if version == "now" or code != "sse"
        }
        for case in CASES:
            yield f"{case}, ms", frame_ms(case, environments)
        for sketch in rig.SKETCHES:
            chosen = {name: env for name, env in environments.items() if name.endswith(chips.CODE)}
            yield (
                f"a still of {sketch} at 60 s, s",
                {name: still_seconds(sketch, env) for name, env in chosen.items()},
            )
