import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does

import pytest
from hypothesis import settings
from screen import display  # noqa: F401

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Keep takes and presets out of the developer's own. The kernel cache is shared, for speed."""
    monkeypatch.setenv("SKETCHBOOK_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
