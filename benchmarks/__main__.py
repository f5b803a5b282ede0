"""Run as `python -m benchmarks [NAME ...]`, on an idle machine. Each runs in a process of its own."""

import importlib
import json
import os
import subprocess
import sys

USUAL = (
    "wave_step",
    "particles",
    "refraction",
    "sand",
    "plates",
    "sound",
    "start",
    "window",
    "reload",
    "capture",
    "music",
    "shows",
    "farm",
    "sweep",
)
ON_REQUEST = ("gpu", "soak", "long_run")


def show(name: str) -> None:
    print(f"\n## {name}", flush=True)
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
    names = sys.argv[1:] or USUAL
    if strange := set(names) - {*USUAL, *ON_REQUEST}:
        sys.exit(f"Unknown: {', '.join(strange)}. Choose from {', '.join(USUAL + ON_REQUEST)}.")
    if len(names) == 1:
        show(names[0])
    else:
        sys.exit(max(subprocess.call([sys.executable, "-m", "benchmarks", name]) for name in names))
