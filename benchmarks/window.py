"""Every sketch in the window at 1080p, under Xvfb, whose own work is on the same cores."""

import subprocess
import sys

from benchmarks import rig

SECONDS = 5


def measure():
    with rig.screen() as screen:
        for sketch in (*rig.SKETCHES, "tunnel"):
            screen.warm(sketch)
            yield sketch, screen.play("run", sketch, "--seconds", 3 * SECONDS)
        yield (
            "flow, a million",
            screen.play("run", "flow", "--set", "count=1000000", "--seconds", SECONDS),
        )
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
            try:
                yield "wave, one core taken", screen.play("run", "wave", "--seconds", SECONDS)
            finally:
                hog.kill()
