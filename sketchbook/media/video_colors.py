"""A decoded frame of any video as sRGB pixels."""

from typing import Any

import av
import numpy as np
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

_CAREFUL = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_MATRIX_UNSPECIFIED = 2
PQ, HLG = 16, 18
"""FFmpeg's numbers for the two kinds of HDR."""


class RgbaConverter:
    """Keeps its tables from one frame to the next. A `quick` one may be a level or two out."""

    def __init__(self, quick: bool = False) -> None:
        self._scaler = VideoReformatter()
        self._method = Interpolation.BILINEAR if quick else _CAREFUL

    def __call__(self, frame: av.VideoFrame, size: tuple[int, int]) -> NDArray[np.uint8]:
        """(height, width, 4), with straight alpha."""
        # Players take untagged HD for BT.709, where FFmpeg would take BT.601.
        untagged_hd = frame.colorspace == _MATRIX_UNSPECIFIED and frame.width * frame.height > 6e5
        is_hdr = frame.color_trc in (PQ, HLG)
        pixels: Any = self._scaler.reformat(
            frame,
            *size,
            "rgba64le" if is_hdr else "rgba",
            src_colorspace=Colorspace.ITU709 if untagged_hd and not is_hdr else None,
            # HDR is slow enough as it is, and in 16 bits the quick way rounds well.
            interpolation=Interpolation.BILINEAR if is_hdr else self._method,
            threads=1,
        ).to_ndarray()
        if is_hdr:
            from sketchbook.media.tone_mapping import tone_mapped

            return tone_mapped(pixels, frame.color_trc == HLG)
        return pixels
