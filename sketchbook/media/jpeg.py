"""The form in which the frames of live pictures are kept."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

QUALITY = 90


def compressed(pixels: NDArray[np.uint8]) -> bytes:
    """Of (height, width, 4), whose last byte is unused."""
    file, size = io.BytesIO(), (pixels.shape[1], pixels.shape[0])
    Image.frombuffer("RGBX", size, pixels, "raw", "RGBX", 0, 1).save(file, "JPEG", quality=QUALITY)
    return file.getvalue()


def expanded(content: bytes) -> NDArray[np.uint8]:
    picture = Image.open(io.BytesIO(content), formats=["JPEG"])
    data = bytearray(picture.tobytes("raw", "RGBX"))
    return np.frombuffer(data, np.uint8).reshape(picture.height, picture.width, 4)
