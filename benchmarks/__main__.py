"""Run as `python -m benchmarks [NAME ...]`, on an idle machine. Each runs in a process of its own.

On x86, we and the peers use AVX2 and nothing wider, as most laptops do. CODE=native uses all that
the chip has, and CODE=sse 128-bit vectors. AGAINST=COMMIT adds that commit to `frames` and `costs`.
"""

import importlib
import json
import os
import subprocess
import sys

from benchmarks import chips

USUAL = (
    "frames",
    "costs",
    "wave_step",
    "particles",
    "refraction",
    "sand",
    "fluid",
    "neighbours",
    "shaders",
    "opengl",
    "plain_py5",
    "plates",
    "sound",
    "start",
    "window",
    "reload",
    "capture",
    "music",
    "venue",
    "desk",
    "shows",
    "faults",
    "farm",
    "sweep",
)
ON_REQUEST = ("gpu", "soak", "long_run")


def show(name: str) -> None:
    print(f"\n## {name}: {chips.name()}, {chips.CODE} code", flush=True)
    figures = importlib.import_module(f"benchmarks.{name}").measure()
    for label, value in figures.items() if isinstance(figures, dict) else figures:
        if isinstance(value, dict):
            value = "  ".join(f"{key} {_short(part)}" for key, part in value.items())
        print(f"{label:46} {_short(value)}", flush=True)


def _short(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return value if isinstance(value, str) else json.dumps(value)


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.update(chips.settings(chips.CODE))
    names = sys.argv[1:] or USUAL
    if strange := set(names) - {*USUAL, *ON_REQUEST}:
        sys.exit(f"Unknown: {', '.join(strange)}. Choose from {', '.join(USUAL + ON_REQUEST)}.")
    if len(names) == 1:
        show(names[0])
    else:
        sys.exit(max(subprocess.call([sys.executable, "-m", "benchmarks", name]) for name in names))
