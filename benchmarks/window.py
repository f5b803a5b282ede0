"""Every sketch in the window at 1080p, under Xvfb, whose own work is on the same cores."""

import subprocess
import sys
from pathlib import Path

from benchmarks import rig

SECONDS = 5
FLOCK = str(Path(__file__).parents[1] / "examples" / "murmuration.py")


def measure():
    with rig.screen() as screen:
        for sketch in (*rig.SKETCHES, "tunnel", "ink", FLOCK):
            screen.warm(sketch)
            yield Path(sketch).stem, screen.play("run", sketch, "--seconds", 3 * SECONDS)
        yield (
            "wave in perspective",
            screen.play("run", "wave", "--preset", "sunset", "--seconds", 3 * SECONDS),
        )
        yield (
            "flow, a million",
            screen.play("run", "flow", "--set", "count=1000000", "--seconds", SECONDS),
        )
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
            try:
                yield "wave, one core taken", screen.play("run", "wave", "--seconds", SECONDS)
            finally:
                hog.kill()
