"""Compiles a frame of each sketch for a chip, and prints the arithmetic in its kernels' loops.

Nothing is run, so the chip need not be this one. Run as `python vector_code.py avx2|neon KERNEL...`.
"""

import json
import os
import re
import sys
from contextlib import suppress

CHIP = sys.argv[1]
# With either of these, lanes are as wide as on the chip that is asked for.
os.environ.update(
    NUMBA_CPU_NAME={"avx2": "znver3", "neon": "x86-64-v2"}[CHIP], NUMBA_CPU_FEATURES=""
)

import numpy as np  # noqa: E402
from llvmlite import binding as llvm  # noqa: E402
from numba.core.registry import cpu_target  # noqa: E402

from sketchbook import compute, testing  # noqa: E402
from sketchbook.compute.cpu import DryRun  # noqa: E402
from sketchbook.sinks import yuv  # noqa: E402

JOBS = [
    ("wave", {}),
    ("wave", {"view": "intensity"}),
    ("refract", {}),
    ("chladni", {}),
    ("flow", {"count": 1_000_000}),
]
ARITHMETIC = {
    "avx2": r"\tv(?:add|sub|mul|div|sqrt|min|max|fn?m(?:add|sub)\d+)ps\t.*ymm",
    "neon": r"\tf(?:add|sub|mul|div|sqrt|min|max|ml[as]|cm|abd)\w*\.4s\t",
}


def apple():
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple("arm64-apple-macosx14.0").create_target_machine(
        "apple-m1", opt=3
    )


def assembly(entry):
    if CHIP == "avx2":
        return entry.inspect_asm(entry.signatures[0])
    # The optimiser has worked to Apple's costs. What is left of x86 is a setting that Apple lacks.
    text = re.sub(
        r".*(mxcsr|target triple|target datalayout).*", "", entry.inspect_llvm(entry.signatures[0])
    )
    return MACHINE.emit_assembly(llvm.parse_assembly(text))


def loops(code):
    """How many instructions of arithmetic on whole registers each innermost loop has."""
    lines, spans = code.splitlines(), []
    labels = {line[:-1]: at for at, line in enumerate(lines) if re.fullmatch(r"\.?LBB\w+:", line)}
    for at, line in enumerate(lines):
        target = re.search(r"\.?LBB\w+$", line)
        if target and labels.get(target[0], at) < at:
            spans.append((labels[target[0]], at))
    for start, end in spans:
        if not any(start < other and stop < end for other, stop in spans):
            yield len(re.findall(ARITHMETIC[CHIP], "\n".join(lines[start:end])))


if CHIP == "neon":
    cpu_target.target_context.codegen()._tm = MACHINE = apple()
with compute.uncached(), compute.using(DryRun()) as dry:
    for sketch, values in JOBS:
        with suppress(Exception):  # Every result is zeros.
            list(testing.frames(sketch, 1, size=(1920, 1080), values=values))
    yuv._ONE_THREAD = dry
    yuv.Yuv420(np.zeros((2, 2), np.uint32))
    wanted = sys.argv[2:]
    dry._asked = [
        (program, args) for program, args in dry._asked if program._code.co_name in wanted
    ]
    dry.compile_backwards()
counts = {}
for program, _ in dry._asked:
    counts.setdefault(program._code.co_name, []).extend(loops(assembly(program.entry)))
print(json.dumps(counts))
