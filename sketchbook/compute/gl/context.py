"""The process's one OpenGL context. It has no window, and any thread may borrow it."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

from sketchbook.errors import SketchbookError

_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render", "gdi generic")
_lock = threading.RLock()
_depth = 0


@contextmanager
def opengl() -> Iterator[Any]:
    """moderngl's context, current on this thread."""
    global _depth
    with _lock:
        gl, _depth = _context(), _depth + 1
        try:
            with gl if _depth == 1 else nullcontext():
                gl.gc()
                yield gl
        finally:
            _depth -= 1


def renderer() -> str:
    with opengl() as gl:
        return gl.info["GL_RENDERER"]


def is_software(name: str) -> bool:
    return any(word in name.lower() for word in _SOFTWARE)


@cache
def _context() -> Any:
    # As in WebGL, which short shaders rely on. Only Mesa has such a switch.
    os.environ.setdefault("glsl_zero_init", "true")
    os.environ.setdefault("MESA_DEBUG", "silent")  # It would announce that.
    import moderngl

    linux: Any = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
    try:
        gl = moderngl.create_context(
            330, standalone=True, **linux if sys.platform == "linux" else {}
        )
    except Exception as error:
        remedy = (
            "Install libegl1, libgl1 and libgl1-mesa-dri (on Fedora, mesa-libEGL, mesa-libGL and"
            " mesa-dri-drivers)."
            if sys.platform == "linux"
            else "Install the graphics card's own driver."
        )
        raise SketchbookError(f"OpenGL 3.3 would not start ({error}). {remedy}") from None
    gl.gc_mode = "context_gc"  # Python may drop an object on a thread that has no context.
    gl.__exit__(None, None, None)  # It starts out current on this thread.
    return gl
