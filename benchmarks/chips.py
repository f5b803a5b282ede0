"""Which instructions we and the peers may use. It is settled before numba or OpenCV is imported."""

import os
import platform
import re
from contextlib import suppress
from pathlib import Path

X86 = platform.machine().lower() in ("x86_64", "amd64")
CODE = os.environ.get("CODE", "avx2" if X86 else "native")
GCC_FLAGS = {"avx2": ["-march=haswell"], "sse": ["-march=x86-64-v2"], "native": []}[CODE]


def settings(code: str) -> dict[str, str]:
    if code == "native":
        return {}
    return {
        "NUMBA_CPU_NAME": {"avx2": "znver3", "sse": "x86-64-v2"}[code],
        "NUMBA_CPU_FEATURES": "",
        "OPENCV_CPU_DISABLE": "AVX512-SKX" + ",AVX2,FMA3,FP16,AVX" * (code == "sse"),
        "OPENCV_IPP": {"avx2": "avx2", "sse": "sse42"}[code],
    }


def environment(code: str) -> dict[str, str]:
    """This process's, but for another kind of code."""
    return {k: v for k, v in os.environ.items() if k not in settings("avx2")} | settings(code)


def name() -> str:
    with suppress(OSError, IndexError):
        return re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return platform.processor()
