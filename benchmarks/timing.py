"""Timing that is fair to both sides on a noisy machine."""

import os
import statistics
import time
from collections.abc import Callable
from contextlib import redirect_stdout

from sketchbook import compute


def start_taichi() -> None:
    os.environ["ENABLE_TAICHI_HEADER_PRINT"] = "0"
    import taichi as ti

    with redirect_stdout(None):
        ti.init(arch=ti.cpu, cpu_max_num_threads=compute.cores(), log_level=ti.ERROR)


def side_by_side(
    contenders: dict[str, Callable[[], object]], rounds: int = 7, seconds: float = 0.15
) -> dict[str, float]:
    """Seconds a call: each contender's best round, by its median. They take turns."""
    best = dict.fromkeys(contenders, float("inf"))
    for call in contenders.values():
        call()
    for _ in range(rounds):
        for name, call in contenders.items():
            time.sleep(0.05)  # for the last contender's threads to stop spinning
            times: list[float] = []
            while sum(times) < seconds:
                began = time.perf_counter()
                call()
                times.append(time.perf_counter() - began)
            best[name] = min(best[name], statistics.median(times))
    return best
