"""Real parts that a machine may lack: a test skips without them, except in CI."""

import importlib.util
import os
import shutil

import pytest


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            _missing(f"needs the program {program}")


def need_module(*modules):
    for module in modules:
        if not importlib.util.find_spec(module):
            _missing(f"needs the package {module}")


def need_opengl():
    from sketchbook.compute.gl.context import renderer
    from sketchbook.errors import SketchbookError

    try:
        renderer()
    except SketchbookError as error:
        _missing(str(error))


def _missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
