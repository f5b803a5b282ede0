"""The hot kernels' loops are vector code on ordinary chips. Nothing here is timed."""

import json
import platform
import subprocess
import sys
from pathlib import Path

import pytest
from command import environment

LOOPS = {
    "inner": [6],
    "_surface": [4],
    "_widen_near": [8],
    "_reflection": [22, 16],
    "_root_level": [8],
    "_land": [16],
    "_patch": [26],
    "_light_floor": [8],
    "_bend": [18, 14, 13, 5],
    "_hop": [75],
    "_grain_at": [14],
    "_speck": [42],
    "_from_grid": [62],
    "color": [60],
    "lay": [36],
    "_square": [20],
}
"""For each kernel, the least vector arithmetic in its busiest loops: about four fifths of all that
they do. LLVM may leave part of a loop scalar, so it is not enough that there is some."""


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="starts from x86")
@pytest.mark.parametrize("chip", ["avx2", "neon"])
def test_hot_kernels_are_vectorised(chip):
    command = [sys.executable, Path(__file__).parents[1] / "vector_code.py", chip, *LOOPS]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    found = {name: sorted(counts, reverse=True) for name, counts in json.loads(done.stdout).items()}
    short = {
        name: found.get(name)
        for name, least in LOOPS.items()
        if any(have < need for have, need in zip([*found.get(name, []), 0], least, strict=False))
    }
    assert not short
