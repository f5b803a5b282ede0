"""Picks the device for `--device auto`, by trying the job on each."""

import ctypes
import importlib.util
import logging
import sys
import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from sketchbook import compute
from sketchbook.errors import SketchbookError

log = logging.getLogger(__name__)
TRIAL_FRAMES = 6
MEAN_LEVELS_APART = 2.0
"""The most by which the two devices' pictures may differ, on average, out of 255."""
Trial = Callable[[], Callable[[], Any]]
"""Sets the job up, and returns what draws a frame."""


def card() -> tuple[bool, str]:
    """Whether there is a GPU to use, and its name or the reason why not."""
    if not importlib.util.find_spec("numba_cuda"):
        return False, 'the CUDA extra is not installed (pip install ".[cuda]" in a clone)'
    if numba.config.ENABLE_CUDASIM:
        return True, "numba's simulator"
    try:  # Importing numba's CUDA side takes over half a second, so first look for a driver.
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False, "no NVIDIA driver was found"
    try:
        from numba import cuda

        if not cuda.is_available():
            return False, "no NVIDIA GPU was found"
        name = cuda.get_current_device().name
    except Exception as error:
        return False, f"CUDA failed to start ({str(error).strip().splitlines()[0][:120]})"
    return True, name.decode() if isinstance(name, bytes) else name


def has_opengl_hardware() -> bool:
    from sketchbook.compute.gl.context import is_software, renderer

    try:
        return not is_software(renderer())
    except SketchbookError:
        return False


def faster(trial: Trial, threads: int | None, has_shaders: bool = False) -> str:
    """A GPU has to agree with the CPU too. OpenGL is not even started for a job with no shaders."""
    gpu = "cuda" if card()[0] else "gl" if has_shaders and has_opengl_hardware() else ""
    if not gpu:
        return "cpu"
    cpu_seconds, cpu_frame = _timed(trial, "cpu", threads)
    try:
        seconds, frame = _timed(trial, gpu, threads)
    except Exception as error:
        log.warning(
            "Using the CPU, as the GPU failed on this job: %s", str(error).partition("\n")[0]
        )
        return "cpu"
    if np.abs(frame - cpu_frame).mean() > MEAN_LEVELS_APART:
        log.warning("Using the CPU, as the GPU's picture was not the same.")
        return "cpu"
    return gpu if seconds < cpu_seconds else "cpu"


def _timed(trial: Trial, device: str, threads: int | None) -> tuple[float, np.ndarray]:
    compute.use(device, threads)
    draw, times = trial(), []
    for _ in range(TRIAL_FRAMES):
        began = time.perf_counter()
        frame = draw()
        times.append(time.perf_counter() - began)
    return min(times), frame.view(np.uint8)[::4].astype(np.int16)
