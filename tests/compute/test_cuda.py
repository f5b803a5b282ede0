"""The GPU's schedules against the CPU's: in numba's simulator, compiled for an H100, and on a card."""

import subprocess
import sys

import cuda_scenes
import numpy as np
import pytest
from command import environment, picture, sketchbook
from support import need_module

from sketchbook.compute import choice

SCENES = cuda_scenes.FIELDS | cuda_scenes.PICTURES


def in_own_process(mode, out, **env):
    need_module("numba_cuda")
    done = subprocess.run(
        [sys.executable, cuda_scenes.__file__, mode, out, *SCENES],
        env=environment(**env),
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr


def assert_agrees_with_the_cpu(results):
    for name, scene in cuda_scenes.FIELDS.items():
        expected = scene()
        assert np.abs(results[name] - expected).max() <= 1e-4 * np.abs(expected).max(), name
    for name, scene in cuda_scenes.PICTURES.items():
        expected = scene().astype(int)
        assert np.ptp(expected[..., :3]) > 10, name
        assert np.abs(results[name] - expected).mean() <= 0.5, name


def test_the_simulator_agrees_with_the_cpu():
    in_own_process("run", "out.npz", NUMBA_ENABLE_CUDASIM="1")
    assert_agrees_with_the_cpu(np.load("out.npz"))


def test_every_schedule_compiles_for_a_real_card(tmp_path):
    in_own_process("compile", "all.ptx")
    ptx = (tmp_path / "all.ptx").read_text()
    assert ptx.count(".target sm_90") > 30
    assert all(
        part in ptx for part in (".shared", "bar.sync", "atom.global.add", "atom.global.cas")
    )


def test_a_card_agrees_with_the_cpu_and_repeats_itself():
    if not choice.card()[0]:
        pytest.skip("needs an NVIDIA GPU")
    for name in ("one.npz", "two.npz"):
        in_own_process("run", name)
    one, two = np.load("one.npz"), np.load("two.npz")
    assert all(np.array_equal(one[name], two[name]) for name in SCENES)
    assert_agrees_with_the_cpu(one)


def test_asking_for_a_gpu_that_is_not_there_is_a_clear_error():
    done = sketchbook(
        "render", "flow", "-o", "a.png", "--device", "cuda", fails=True, CUDA_VISIBLE_DEVICES=""
    )
    assert "Cannot use --device cuda" in done.stderr and len(done.stderr.splitlines()) == 1


def test_the_command_renders_on_the_simulated_gpu():
    need_module("numba_cuda")
    words = (
        "render",
        "flow",
        "--preset",
        "classic",
        "--size",
        "32x18",
        "--frames",
        4,
        "--set",
        "width=0.01",
    )
    sketchbook(*words, "-o", "gpu.png", "--device", "cuda", NUMBA_ENABLE_CUDASIM="1")
    sketchbook(*words, "-o", "cpu.png", "--device", "cpu")
    # The simulator is far slower than the CPU, so `auto` has to pass it over.
    assert (
        "Using the CPU" not in sketchbook(*words, "-o", "auto.png", NUMBA_ENABLE_CUDASIM="1").stderr
    )
    assert np.abs(picture("gpu.png").astype(int) - picture("cpu.png")).max() <= 1
    assert np.array_equal(picture("auto.png"), picture("cpu.png"))
