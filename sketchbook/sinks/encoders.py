"""The video encoders and their settings. Each turns frames into packets for one stream."""

import io
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc, VideoReformatter

from sketchbook.compute import cores
from sketchbook.errors import SketchbookError
from sketchbook.ports import Frame, Output
from sketchbook.sinks.pixels import as_video_frame, straightened, to_image, to_yuv
from sketchbook.sinks.yuv import Yuv420

_BT709_MATRIX = 1

_X264 = {
    # A constant quantiser spares x264 its half-size analysis pass of every frame.
    "fast": {"preset": "ultrafast", "qp": "21"},
    "good": {"preset": "veryfast", "crf": "16"},
    "best": {"preset": "slow", "crf": "12"},
}
_NVENC = {
    "fast": {"preset": "p1", "rc": "constqp", "qp": "21", "bf": "0"},
    "good": {"preset": "p5", "rc": "constqp", "qp": "18"},
    "best": {"preset": "p7", "rc": "constqp", "qp": "14"},
}
_VP9 = {
    "fast": {"deadline": "realtime", "cpu-used": "8", "crf": "30", "lag-in-frames": "0"},
    "good": {"deadline": "good", "cpu-used": "5", "crf": "22"},
    "best": {"deadline": "good", "cpu-used": "2", "crf": "14"},
}
_PRORES = {
    "fast": ("yuv422p10le", "1"),  # LT
    "good": ("yuv422p10le", "3"),  # HQ
    "best": ("yuv444p10le", "4"),  # 4444
}
_PRORES_WITH_ALPHA = ("yuva444p10le", "4")


@dataclass(frozen=True)
class Settings:
    encoder: str
    layout: str
    options: dict[str, str] = field(default_factory=dict)


def file_settings(output: Output, codec: str) -> Settings:
    quality = output.quality
    keyframes = {"g": str(max(1, round(2 * output.fps)))}
    if codec == "h264":
        return h264_settings(output, _X264[quality] | keyframes, _NVENC[quality] | keyframes)
    if codec == "vp9":
        layout = "yuva420p" if output.transparent else "yuv420p"
        return Settings("libvpx-vp9", layout, _VP9[quality] | keyframes | {"row-mt": "1"})
    if codec == "prores":
        layout, profile = _PRORES_WITH_ALPHA if output.transparent else _PRORES[quality]
        return Settings("prores_aw", layout, {"profile": profile, "vendor": "apl0"})
    return Settings("ffv1", "bgr0", {"level": "3", "g": "1"})


def h264_settings(output: Output, x264: dict[str, str], nvenc: dict[str, str]) -> Settings:
    """NVENC if it opens for this very job: not every card has it, or takes every size."""
    on_card = Settings("h264_nvenc", "yuv420p", nvenc)
    try:
        trial = av.CodecContext.create(on_card.encoder, "w")
        _open(trial, output, on_card)
    except (av.FFmpegError, ValueError):
        return Settings("libx264", "yuv420p", x264)
    return on_card


def _open(context: Any, output: Output, settings: Settings) -> None:
    context.width, context.height = output.size
    context.pix_fmt = settings.layout
    context.framerate = output.fps
    context.time_base = 1 / output.fps
    context.bit_rate = 0
    context.options = dict(settings.options)
    # Each of x264's frame threads holds a frame back, which a crash would lose.
    context.thread_type = "SLICE" if settings.encoder == "ffv1" else "AUTO"
    context.thread_count = (
        min(max(cores() // 2, 1), 4) if output.quality == "fast" else min(cores(), 16)
    )
    if settings.layout.startswith("yuv"):
        context.colorspace = _BT709_MATRIX
        context.color_primaries = ColorPrimaries.BT709
        # The pixels are sRGB. Told BT.709, Safari and QuickTime would lift the darks.
        context.color_trc = ColorTrc.IEC61966_2_1
        context.color_range = ColorRange.MPEG
    context.open()


class FFmpegEncoder:
    def __init__(self, container: OutputContainer, output: Output, settings: Settings) -> None:
        self.stream: Any = container.add_stream(settings.encoder, output.fps)
        self.frames_stand_alone = settings.encoder in ("prores_aw", "ffv1")
        self._layout = settings.layout
        even = not any(side % 2 for side in output.size)
        self.copy_of: Callable[[Frame], Any] = (
            Yuv420 if self._layout == "yuv420p" and even else np.copy
        )
        self._scaler = VideoReformatter()
        self._picture: av.VideoFrame | None = None
        try:
            _open(self.stream.codec_context, output, settings)
        except av.FFmpegError as error:
            width, height = output.size
            raise SketchbookError(
                f"The {settings.encoder} encoder refuses {width}x{height} at {output.fps} frames "
                f"a second ({error.strerror}). Choose a smaller --size or another format."
            ) from error

    def encode(self, frame: Any, index: int) -> list[av.Packet]:
        """`frame` may be what `copy_of` gave."""
        if self._layout == "bgr0":
            self._picture = self._scaler.reformat(as_video_frame(frame), format="bgr0")
        else:
            if self.copy_of is Yuv420:
                self._picture = (frame if isinstance(frame, Yuv420) else Yuv420(frame)).picture()
            else:
                frame = straightened(frame) if self._layout.startswith("yuva") else frame
                self._picture = to_yuv(frame, self._scaler, self._layout)
            # ProRes repeats the tags in every frame, where it has none for sRGB.
            is_prores = self.frames_stand_alone
            self._picture.color_primaries = ColorPrimaries.BT709
            self._picture.color_trc = ColorTrc.UNSPECIFIED if is_prores else ColorTrc.IEC61966_2_1
        return self.again(index)

    def again(self, index: int) -> list[av.Packet]:
        """Encode the last frame once more."""
        assert self._picture is not None
        self._picture.pts = index
        return self.stream.encode(self._picture)

    def flush(self) -> list[av.Packet]:
        return self.stream.encode(None)


class HapEncoder:
    """PyAV's FFmpeg has no HAP encoder, but a HAP frame is only a header and a DXT texture."""

    frames_stand_alone = True
    _PLAIN_DXT1, _PLAIN_DXT5 = 0xAB, 0xAE

    def __init__(self, container: OutputContainer, output: Output) -> None:
        self.stream = (_hap_alpha_stream if output.transparent else _hap_stream)(container, output)
        self._section = b""
        self._transparent = output.transparent

    def encode(self, frame: Frame, index: int) -> list[av.Packet]:
        kind, bcn = (self._PLAIN_DXT5, 3) if self._transparent else (self._PLAIN_DXT1, 1)
        texture = to_image(frame, self._transparent).tobytes("bcn", bcn)
        self._section = struct.pack("<3xBI", kind, len(texture)) + texture
        return self.again(index)

    def again(self, index: int) -> list[av.Packet]:
        return [key_packet(self._section, index)]

    def flush(self) -> list[av.Packet]:
        return []


def _hap_stream(container: OutputContainer, output: Output) -> Any:
    width, height = output.size
    return container.add_mux_stream(
        "hap", output.fps, width=width, height=height, time_base=1 / output.fps
    )


def _hap_alpha_stream(container: OutputContainer, output: Output) -> Any:
    """Players go by the stream's tag, which PyAV can set only on a copy of a stream it has read."""
    sample = io.BytesIO()
    with av.open(sample, "w", "mov") as written:
        packet = key_packet(bytes(8), 0)
        packet.stream, packet.time_base = _hap_stream(written, output), 1 / output.fps
        written.mux(packet)
    sample.seek(0)
    with av.open(sample, "r") as read:
        stream: Any = container.add_stream_from_template(read.streams.video[0], opaque=True)
    stream.codec_context.codec_tag, stream.codec_context.bits_per_coded_sample = "Hap5", 32
    stream.codec_context.framerate, stream.time_base = output.fps, 1 / output.fps
    return stream


def key_packet(data: bytes, index: int) -> av.Packet:
    packet = av.Packet(data)
    packet.pts = packet.dts = index
    packet.is_keyframe = True
    return packet
