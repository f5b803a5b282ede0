"""A picture's array that is copied between main memory and OpenGL only when the other side asks."""

from typing import Any

import numpy as np

from sketchbook.compute.gl.context import opengl

PACKED, FINE, PLANE = "f1", "nu2", "f4"
"""moderngl's names for a pixel of four bytes, of four 16-bit halves, and of one float."""


class DualArray:
    """Row 0 is the top, in the texture too. Kernels on the CPU take it like any array."""

    def __init__(self, values: np.ndarray, layout: str) -> None:
        self._values, self.layout = values, layout
        self.shape, self.dtype, self.size = values.shape, values.dtype, values.size
        self.texels = values.shape[1] // (2 if layout == FINE else 1), values.shape[0]
        self._frames: list[Any] = []
        """The one with the newest texture comes first."""
        self._is_in_memory, self._is_on_gpu = True, False

    def __reduce__(self) -> tuple[Any, ...]:
        return DualArray, (self.in_memory(writing=False), self.layout)

    def reshape(self, size: int) -> "FlatView":
        return FlatView(self)

    def in_memory(self, writing: bool = True) -> np.ndarray:
        if not self._is_in_memory:
            with opengl():
                channels = 1 if self.layout == PLANE else 4
                self._frames[0].read_into(self._values, components=channels, dtype=self.layout)
        self._is_in_memory, self._is_on_gpu = True, self._is_on_gpu and not writing
        return self._values

    def replace(self, values: np.ndarray) -> None:
        self._values, self._is_in_memory, self._is_on_gpu = values, True, False

    def texture(self, gl: Any) -> Any:
        texture = self._frame(gl, 0).color_attachments[0]
        if not self._is_on_gpu:
            texture.write(self._values)
            self._is_on_gpu = True
        return texture

    def target(self, gl: Any, is_also_read: bool = False) -> Any:
        """The frame buffer to draw all of it into, before calling `drawn`."""
        return self._frame(gl, int(is_also_read))

    def drawn(self, target: Any) -> None:
        self._frames.sort(key=lambda frame: frame is not target)
        self._is_in_memory, self._is_on_gpu = False, True

    def _frame(self, gl: Any, place: int) -> Any:
        while len(self._frames) <= place:
            texture = gl.texture(self.texels, 1 if self.layout == PLANE else 4, dtype=self.layout)
            if self.layout == PACKED:
                texture.swizzle = "BGRA"  # as the bytes of 0xAARRGGBB lie
            self._frames.append(gl.framebuffer(texture))
        return self._frames[place]


class FlatView:
    def __init__(self, owner: DualArray) -> None:
        self.owner = owner
        self.shape, self.dtype, self.size = (owner.size,), owner.dtype, owner.size

    def in_memory(self, writing: bool = True) -> np.ndarray:
        return self.owner.in_memory(writing).reshape(self.size)


DUAL = DualArray, FlatView
