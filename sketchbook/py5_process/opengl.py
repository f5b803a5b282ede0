"""An OpenGL surface for P2D and P3D that is like py5's window, but is not on the screen."""

import sys
from typing import Any

import numpy as np

from sketchbook.errors import SketchbookError
from sketchbook.window.java import expects_display, java, private_field, shared_with_java


class Offscreen:
    """Where the system has no such surface, as on macOS, Processing's own frame buffer stands in."""

    def __init__(self, graphics: Any, size: tuple[int, int]) -> None:
        if not expects_display():
            raise SketchbookError("P2D and P3D need a display. Put xvfb-run before the command.")
        self._pgl, self._bottom_up = graphics.pgl, np.empty(size[::-1], np.uint32)
        samples = self._pgl.smoothToSamples(graphics.parent.sketchSmooth())
        try:
            self._drawable = _new_drawable(size, samples)
        except java("java.lang.Throwable") as error:
            raise SketchbookError(
                f"P2D and P3D need OpenGL, which would not start ({str(error.getMessage())[:120]})."
                " On Linux, install libgl1 and libgl1-mesa-dri."
            ) from None
        self._pgl.setCaps(self._drawable.getRequestedGLCapabilities())
        self._pgl.getGL(self._drawable)
        self._pgl.init(self._drawable)
        if not self._drawable.getChosenGLCapabilities().isPBuffer():
            self._pgl.reqNumSamples = samples
            self._pgl.enableFBOLayer()

    def _flag(self, name: str) -> bool:
        return private_field("processing.opengl.PGL", name).getBoolean(self._pgl)

    def read_into(self, pixels: np.ndarray) -> None:
        gl, (rows, cols) = self._drawable.getGL(), pixels.shape
        if self._flag("fboLayerEnabled"):
            own = private_field("processing.opengl.PGL", "glColorFbo").get(self._pgl)
            gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, own.get(0))
        else:
            gl.glReadBuffer(gl.GL_BACK)
        target = shared_with_java(self._bottom_up)
        gl.glReadPixels(0, 0, cols, rows, gl.GL_BGRA, gl.GL_UNSIGNED_BYTE, target)
        pixels[:] = self._bottom_up[::-1]
        if self._flag("fboLayerEnabledReq") and not self._flag("fboLayerEnabled"):
            self._drawable.swapBuffers()  # Processing is about to copy the front buffer to its own.

    def release(self) -> None:
        # Or it would delete these in the next sketch's context, where the numbers are others'.
        cls = "processing.opengl.PGraphicsOpenGL"
        private_field(cls, "reachableWeakReferences").get(None).clear()
        while private_field(cls, "refQueue").get(None).poll():
            pass
        self._drawable.getContext().release()
        self._drawable.destroy()


def _new_drawable(size: tuple[int, int], samples: int) -> Any:
    profile = java("com.jogamp.opengl.GLProfile").getGL2ES2()
    factory = java("com.jogamp.opengl.GLDrawableFactory").getFactory(profile)
    wanted = java("com.jogamp.opengl.GLCapabilities")(profile)
    wanted.setOnscreen(False)
    wanted.setAlphaBits(8)
    wanted.setDepthBits(24)
    wanted.setStencilBits(8)
    if sys.platform == "linux" and factory.canCreateGLPbuffer(None, profile):
        wanted.setPBuffer(True)
        wanted.setSampleBuffers(True)
        wanted.setNumSamples(samples)
    else:
        wanted.setFBO(True)
        size = 1, 1
    drawable = factory.createOffscreenAutoDrawable(None, wanted, None, *size)
    drawable.display()
    drawable.getContext().makeCurrent()
    return drawable
