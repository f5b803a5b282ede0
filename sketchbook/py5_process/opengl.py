"""An OpenGL context for P2D and P3D that has no window."""

from functools import cache
from typing import Any

import numpy as np

from sketchbook.errors import SketchbookError
from sketchbook.window.java import (
    expects_display,
    java,
    private_field,
    private_method,
    shared_with_java,
)


class Offscreen:
    """Processing draws into a frame buffer of its own, as it does whenever a frame is kept."""

    def __init__(self, graphics: Any) -> None:
        self._pgl, self._bottom_up = graphics.pgl, np.empty((0, 0), np.uint32)
        if not expects_display():
            raise SketchbookError("P2D and P3D need a display. Put xvfb-run before the command.")
        try:
            self._drawable = _drawable()
        except java("java.lang.Throwable") as error:
            raise SketchbookError(
                f"P2D and P3D need OpenGL, which would not start ({str(error.getMessage())[:120]})."
                " On Linux, install libgl1 and libgl1-mesa-dri."
            ) from None
        self._pgl.setCaps(self._drawable.getChosenGLCapabilities())
        self._pgl.getGL(self._drawable)
        self._pgl.init(self._drawable)
        wanted = self._pgl.smoothToSamples(graphics.parent.sketchSmooth())
        self._pgl.reqNumSamples = min(_window_samples(), key=lambda count: abs(count - wanted))
        self._pgl.enableFBOLayer()

    def read_into(self, pixels: np.ndarray) -> None:
        if self._bottom_up.shape != pixels.shape:
            self._bottom_up = np.empty_like(pixels)
        gl, (rows, cols) = self._drawable.getGL(), pixels.shape
        buffer = private_field("processing.opengl.PGL", "glColorFbo").get(self._pgl).get(0)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, buffer)
        target = shared_with_java(self._bottom_up)
        gl.glReadPixels(0, 0, cols, rows, gl.GL_BGRA, gl.GL_UNSIGNED_BYTE, target)
        pixels[:] = self._bottom_up[::-1]

    def release(self) -> None:
        private_method("processing.opengl.PGL", "destroyFBOLayer").invoke(self._pgl)


@cache
def _drawable() -> Any:
    """One for all sketches, as Java frees an earlier one's buffers in whichever is current."""
    profile = java("com.jogamp.opengl.GLProfile").getGL2ES2()
    wanted = java("com.jogamp.opengl.GLCapabilities")(profile)
    wanted.setOnscreen(False)
    wanted.setFBO(True)
    wanted.setAlphaBits(8)
    wanted.setDepthBits(24)
    wanted.setStencilBits(8)
    factory = java("com.jogamp.opengl.GLDrawableFactory").getFactory(profile)
    drawable = factory.createOffscreenAutoDrawable(None, wanted, None, 1, 1)
    drawable.display()
    drawable.getContext().makeCurrent()
    return drawable


@cache
def _window_samples() -> list[int]:
    """py5's own window would be as smooth as the nearest of these."""
    offered = _drawable().getFactory().getAvailableCapabilities(None)
    return sorted({0, *(int(each.getNumSamples()) for each in offered if each.isOnscreen())})
