import functools
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does

import pytest
from hypothesis import settings
from screen import display  # noqa: F401
from support import need_opengl

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")
ON_EVERY_DEVICE = ("test_wave_physics", "test_wave_pool", "test_plate_sand", "test_flow_particles")
LONGEST = ("test_faults", "test_farm", "test_true_takes", "test_desk_page")
ON_OPENGL_TOO = ("test_shaders", "test_pictures")


def pytest_generate_tests(metafunc):
    """With a GPU, the physics is tested on it too. Shaders are always tested on OpenGL too."""
    if metafunc.module.__name__ in ON_EVERY_DEVICE and _has_card():
        metafunc.parametrize("device", ["cpu", "cuda"], indirect=True)
    elif metafunc.module.__name__ in ON_OPENGL_TOO:
        metafunc.parametrize("device", ["cpu", "gl"], indirect=True)


def pytest_collection_modifyitems(items):
    """Those that wait for the wall clock go first, so that the others fill their pauses."""
    items.sort(key=lambda item: item.path.stem not in LONGEST)


@functools.cache
def _has_card():
    from sketchbook.compute.choice import card

    return card()[0]


@pytest.fixture(autouse=True)
def device(request):
    if not hasattr(request, "param"):
        yield
        return
    from sketchbook import compute

    if request.param == "gl":
        need_opengl()
    compute.use(request.param)
    yield
    compute.use("cpu")


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Keep takes and presets out of the developer's own. The kernel cache is shared, for speed."""
    monkeypatch.setenv("SKETCHBOOK_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
