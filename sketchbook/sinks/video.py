"""Video files: MP4, QuickTime, Matroska and WebM."""

from contextlib import suppress
from fractions import Fraction
from pathlib import PurePath
from typing import BinaryIO

import av
from av.container import OutputContainer

from sketchbook.ports import Frame, Output, Samples
from sketchbook.sinks.checked import LONGEST_FILL, copier
from sketchbook.sinks.encoders import FFmpegEncoder, HapEncoder, file_settings, key_packet
from sketchbook.sinks.fast_start import put_index_first
from sketchbook.sinks.files import GrowingFile
from sketchbook.sinks.metadata import as_comment
from sketchbook.sinks.soundtrack import Soundtrack

MUXERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}

# Fragments play after a crash, and closing turns them into an ordinary file. The delayed header
# can hold an edit list, without which B-frames and AAC's lead-in would shift picture and sound.
_FRAGMENTS = {"movflags": "+hybrid_fragmented+delay_moov", "frag_duration": "400000"}
# FFmpeg takes the length from the last fragment. If that were only B-frames, the frame that is
# shown after them would be cut off.
_WHOLE_GROUPS = {"movflags": _FRAGMENTS["movflags"] + "+frag_keyframe"}
_CLUSTERS = {"cluster_time_limit": "400"}


def open_container(file: BinaryIO, output: Output, options: dict[str, str]) -> OutputContainer:
    muxer = MUXERS[PurePath(output.target).suffix.lower()]
    container = av.open(file, "w", muxer, container_options=options, buffer_size=1 << 20)
    if comment := as_comment(output.recipe):
        container.metadata["comment"] = comment
    return container


class VideoFile:
    def __init__(self, output: Output, codec: str) -> None:
        self._output = output
        self._live = output.quality == "fast"
        self._count = 0
        self._early_sound: list[Samples] = []
        self._held: tuple[av.Packet, int] | None = None
        self._file = GrowingFile(output.target, output.overwrite)
        fragments = _WHOLE_GROUPS if codec == "h264" and not self._live else _FRAGMENTS
        options = (_CLUSTERS if codec in ("ffv1", "vp9") else fragments) | {"flush_packets": "1"}
        if self._live:
            options["max_interleave_delta"] = "250000"  # late sound must not hold the picture back
        try:
            self._container = open_container(self._file.file, output, options)
            self._encoder = (
                HapEncoder(self._container, output)
                if codec == "hap"
                else FFmpegEncoder(self._container, output, file_settings(output, codec))
            )
            self.copy_of = copier(self._encoder)
            self._sound = Soundtrack(self._container) if output.sound else None
        except BaseException:
            self._file.close()
            raise

    def write(self, frame: Frame, index: int) -> None:
        if not self._file.begun:
            self._file.begin()
            while self._early_sound:
                self.hear(self._early_sound.pop(0))
            if index:
                self.write(frame, 0)
        self._hold(range(self._count, index))
        self._count = index + 1
        self._mux(self._encoder.encode(frame, index))
        if self._live and self._sound and not self._sound.heard and self._seconds > 0.5:
            self._sound.pad(Fraction(1, 10))  # no fragment is written until every track has begun

    def hear(self, samples: Samples) -> None:
        if self._sound and self._file.begun:
            self._sound.add(samples)
        elif self._sound:
            self._early_sound.append(samples.copy())

    def close(self) -> None:
        try:
            if self._file.begun:
                self._mux(self._encoder.flush())
                if self._sound:
                    self._sound.finish(self._seconds)
            self._container.close()
        finally:
            with suppress(av.FFmpegError, OSError):  # after a failure, save what can be saved
                self._container.close()
            self._file.close()
        # A live recording, whose length nobody knows, would be copied beside the show.
        if self._file.begun and self._output.frames:
            put_index_first(self._output.target)

    @property
    def _seconds(self) -> Fraction:
        return self._count / self._output.fps

    def _hold(self, skipped: range) -> None:
        """Keep the rate constant, as editors like it. Otherwise the timestamps hold the frame."""
        if self._encoder.frames_stand_alone or self._live:
            return  # copies come in `_mux`, and a live encoder that is behind needs no more work
        if len(skipped) <= LONGEST_FILL * self._output.fps:
            for index in skipped:
                self._mux(self._encoder.again(index))

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            index = packet.pts
            assert index is not None
            if self._encoder.frames_stand_alone:
                self._copy_held(until=index)
                self._held = packet, index
            self._put(packet)

    def _copy_held(self, until: int) -> None:
        if self._held:
            packet, index = self._held
            if until - index - 1 <= LONGEST_FILL * self._output.fps:
                for skipped in range(index + 1, until):
                    self._put(key_packet(bytes(packet), skipped))

    def _put(self, packet: av.Packet) -> None:
        packet.stream = self._encoder.stream
        packet.time_base = 1 / self._output.fps
        packet.duration = 1
        self._container.mux(packet)
