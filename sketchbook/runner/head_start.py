"""Shortens the first start: the playing engine compiles its kernels from the first on, and the
standby from the last back, until they meet in the cache. The standby then has them all loaded.
"""

import ast
from contextlib import suppress

from sketchbook import compute
from sketchbook.compute.cpu import DryRun
from sketchbook.engine.plan import Plan, ShowRequest
from sketchbook.engine.stage import Stage
from sketchbook.storage.compose import compose
from sketchbook.storage.library import StoredLibrary

HARMLESS_IMPORTS = {"dataclasses", "math", "numpy", "random", "sketchbook"}


def compile_backwards(sketch: str, library: StoredLibrary) -> None:
    with suppress(Exception):  # The playing engine reports it.
        if _is_self_contained(library.home(sketch).read_bytes()):
            plan = Plan(compose(ShowRequest([sketch]), library))
            with compute.using(DryRun()) as dry, suppress(Exception):  # Every result is zeros.
                Stage(plan, library).advance()
            dry.compile_backwards()


def _is_self_contained(source: bytes) -> bool:
    """Any other `setup` may open a camera or a port that the show is about to want."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                modules = [each.name for each in names]
            case ast.ImportFrom(module):
                modules = [module or ""]
            case ast.Name("open" | "__import__"):
                return False
            case _:
                modules = []
        if not {name.partition(".")[0] for name in modules} <= HARMLESS_IMPORTS:
            return False
    return True
