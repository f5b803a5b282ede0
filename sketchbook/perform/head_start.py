"""Shortens the first start: the show compiles its kernels from the first on, and the spare process
from the last back, until they meet in the cache.
"""

from contextlib import suppress

from sketchbook import compute
from sketchbook.compute import cache
from sketchbook.compute.cpu import DryRun
from sketchbook.discovery import bundled
from sketchbook.discovery.catalog import Catalog
from sketchbook.engine.compose import compose
from sketchbook.engine.library import Library
from sketchbook.engine.plan import Plan, Request
from sketchbook.engine.stage import Stage


def compile_backwards(names: list[str]) -> None:
    """Only bundled sketches: a user's `setup` may open a camera that the show is about to want."""
    for path in bundled.FOLDER.glob("*.py"):
        if path.stem in names and not (done := cache.folder() / path.stem).exists():
            library = Library(Catalog(()))
            plan = Plan(compose(Request([str(path)]), library), (1920, 1080), (60, 1))
            with compute.using(DryRun()) as dry, suppress(Exception):  # Every result is zeros.
                Stage(plan, library).advance()
            dry.compile_backwards()
            with suppress(OSError):
                done.touch()
