"""NDI, for a house mixer, OBS or Resolume."""

import re

import numpy as np

from sketchbook.errors import SketchbookError
from sketchbook.media.ndi import library
from sketchbook.ports import SAMPLE_RATE, Frame, Output, Samples

_NAME = re.compile(r'[^\\/:*?"<>|]{1,60}')
PACKET = 400
"""Samples. cyndilib misplaces the second channel of a packet that is not full."""


class NdiSender:
    """NDI compresses nothing while nobody is receiving."""

    def __init__(self, output: Output, codec: str) -> None:
        name = output.target.partition("://")[2]
        if not (name.isprintable() and _NAME.fullmatch(name)):
            raise SketchbookError(
                'Give NDI a name such as ndi://sketchbook: up to 60 letters, and none of \\/:*?"<>|.'
            )
        ndi = library()
        self._sender = ndi.Sender(name, clock_video=False, clock_audio=False)
        picture = ndi.VideoSendFrame()
        picture.set_resolution(*output.size)
        picture.set_frame_rate(output.fps)
        picture.set_fourcc(ndi.FourCC.BGRX)
        self._sender.set_video_frame(picture)
        sound = ndi.AudioSendFrame(PACKET)  # Without one, cyndilib crashes on a refusal.
        sound.sample_rate, sound.num_channels = SAMPLE_RATE, 2
        self._sender.set_audio_frame(sound)
        self._unsent = np.zeros((0, 2), np.float32)
        try:
            self._sender.open()
        except MemoryError:  # as cyndilib reports any refusal
            raise SketchbookError(
                f"NDI refuses to send as {name!r}. Another sender on this machine may have that name."
            ) from None

    def write(self, frame: Frame, index: int) -> None:
        self._sender.write_video(np.require(frame, requirements=["C", "W"]).view(np.uint8).ravel())

    def hear(self, samples: Samples) -> None:
        self._unsent = np.concatenate([self._unsent, samples])
        while len(self._unsent) >= PACKET:
            packet, self._unsent = np.split(self._unsent, [PACKET])
            self._sender.write_audio(packet.T.copy())

    def close(self) -> None:
        self._sender.close()
