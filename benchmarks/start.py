"""From the command to its first result."""

import statistics
import time

from benchmarks import rig


def first_frame(screen: rig.Rig, sketch: str) -> float:
    def lit() -> bool:
        colors = {screen.pixel(x, 400) for x in range(500, 1400, 7)}
        return len(colors) > 10

    rig.until(lambda: not lit())
    process = screen.start("run", sketch, "--no-take")
    seconds = rig.until(lit, pause=0.01)
    process.terminate()
    process.wait()
    return seconds


def measure():
    with rig.screen() as screen:
        times = []
        for _ in range(9):
            began = time.perf_counter()
            screen.start("list").communicate()
            times.append(time.perf_counter() - began)
        yield "list, s", statistics.median(times)
        for sketch in rig.SKETCHES:
            screen.env["SKETCHBOOK_CACHE"] = str(screen.folder / f"cache-{sketch}")
            cold = first_frame(screen, sketch)
            yield (
                f"first frame of {sketch}, s",
                {
                    "very_first": cold,
                    "compiled": statistics.median(first_frame(screen, sketch) for _ in range(2)),
                },
            )
