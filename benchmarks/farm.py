"""A 1080p ProRes render of `wave` on one and on two one-thread workers of a standing cluster.

Each time is the whole command's: starting, fetching the pieces and joining them included.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

FRAMES = 720
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


def measure(frames: int = FRAMES) -> dict:
    from distributed import Client

    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_setaffinity") else []
    with ExitStack() as leaving:
        folder = Path(leaving.enter_context(tempfile.TemporaryDirectory()))

        def dask(*words: str, core: int | None = None) -> None:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *words, *LOOPBACK],
                cwd=folder,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                stderr=subprocess.DEVNULL,
                preexec_fn=None if core is None else lambda: os.sched_setaffinity(0, {core}),
            )
            leaving.enter_context(process)
            leaving.callback(process.terminate)

        def render(count: int) -> float:
            words = (
                "render",
                "wave",
                "--size",
                "1920x1080",
                "--frames",
                str(count),
                "-o",
                "wave.mov",
            )
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "sketchbook", *words, "--cluster", client.scheduler.address],
                cwd=folder,
                check=True,
            )
            took = time.perf_counter() - began
            (folder / "wave.mov").unlink()
            return took

        meeting = str(folder / "scheduler.json")
        dask("scheduler", "--port", "0", "--scheduler-file", meeting)
        client = leaving.enter_context(Client(scheduler_file=meeting, timeout=60))
        seconds = []
        for place in range(2):
            core = cores[place % len(cores)] if cores else None
            dask("worker", client.scheduler.address, "--nthreads", "1", "--no-nanny", core=core)
            client.wait_for_workers(place + 1, timeout=60)
            render(min(frames, 128))  # Every worker has its imports and kernels in hand.
            seconds.append(render(frames))
    return {
        "frames": frames,
        "pinned": len(cores) > 1,
        "one_worker_fps": frames / seconds[0],
        "two_workers_fps": frames / seconds[1],
        "speedup": seconds[0] / seconds[1],
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
