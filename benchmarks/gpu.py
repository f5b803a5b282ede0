"""For a machine with an NVIDIA GPU and JAX: the wave step, whole 4K frames, and CPU threads."""

import numpy as np

from benchmarks import rig
from benchmarks.timing import side_by_side
from sketchbook import compute
from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.plan import Plan, ShowRequest
from sketchbook.engine.stage import Stage
from sketchbook.fields import Wave
from sketchbook.storage.compose import compose
from sketchbook.storage.library import DiskLibrary

STEPS = 256


def ours(start: np.ndarray):
    from numba import cuda

    pool = Wave(*start.shape)
    pool.set_height(start)
    return lambda: (pool.step(STEPS), cuda.synchronize())


def jax(start: np.ndarray):
    import jax

    def step(_, levels):
        u, p = levels
        q = jax.numpy.pad(u, 1)
        return u - p + 0.25 * (q[:-2, 1:-1] + q[2:, 1:-1] + q[1:-1, :-2] + q[1:-1, 2:]), u

    run, u = jax.jit(lambda u: jax.lax.fori_loop(0, STEPS, step, (u, u))), jax.device_put(start)
    return lambda: jax.block_until_ready(run(u))


def frame_ms(sketch: str, **values: object) -> float:
    library = DiskLibrary(Catalog(Plugins().sketches))
    stage = Stage(Plan(compose(ShowRequest([sketch], values), library), (3840, 2160)), library)
    return 1000 * side_by_side({"": stage.advance}, 3)[""]


def measure():
    for threads in (n for n in (1, 2, 4, 8, 16) if n <= compute.cores()):
        compute.use("cpu", threads)
        yield (
            f"4K frame on {threads} threads, ms",
            {sketch: frame_ms(sketch) for sketch in rig.SKETCHES},
        )
    compute.use("cuda")
    for rows, cols in ((1080, 1920), (2160, 3840), (4320, 7680)):
        start = np.random.default_rng(0).normal(size=(rows, cols)).astype(np.float32)
        rates = {
            n: start.size * STEPS / s / 1e9
            for n, s in side_by_side({"ours": ours(start), "jax": jax(start)}).items()
        }
        yield (
            f"wave step at {cols}x{rows}, Gcell/s",
            rates | {"x_jax": rates["ours"] / rates["jax"]},
        )
    yield "4K frame on the GPU, ms", {sketch: frame_ms(sketch) for sketch in rig.SKETCHES}
    yield "4K flow with 50 million, ms", frame_ms("flow", count=50_000_000)
