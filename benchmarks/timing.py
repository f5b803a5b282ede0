"""Timing that is fair to both sides on a noisy machine."""

import statistics
import time
from collections.abc import Callable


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
