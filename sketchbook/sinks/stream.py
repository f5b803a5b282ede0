"""H.264 and AAC in MPEG-TS over UDP, for OBS or a VJ mixer."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import av

from sketchbook.errors import SketchbookError
from sketchbook.ports import Frame, Output, Samples
from sketchbook.sinks.encoders import FFmpegEncoder, Settings, h264_settings
from sketchbook.sinks.soundtrack import Soundtrack

_RETRY_SECONDS = 0.5
_BITS_PER_PIXEL = {"fast": 0.3, "good": 0.45, "best": 0.8}
_FEWEST_PIXELS = 960 * 540
"""A small picture has more detail in each pixel, so it gets this one's rate."""
_MUXING = {"pkt_size": "1316", "flush_packets": "1", "max_interleave_delta": "100000"}


class _Link:
    """One attempt at sending. FFmpeg cannot go on after an error, so the next starts afresh."""

    def __init__(self, url: str, output: Output, settings: Settings, heard: int) -> None:
        self.container = av.open(url, "w", "mpegts", container_options=_MUXING)
        self.encoder = FFmpegEncoder(self.container, output, settings)
        self.sound = Soundtrack(self.container, heard) if output.sound else None
        self.container.start_encoding()


class Stream:
    """UDP waits for no receiver. While the network is down, frames are let go."""

    def __init__(self, output: Output, codec: str) -> None:
        self._url = _resolve(output.target)
        self._output = output
        self._settings = _settings(output)
        self._heard = 0
        self._retry_at = 0.0
        try:
            link = self._connect()
        except av.FFmpegError as error:
            raise SketchbookError(
                f"Cannot send to {output.target}: {error.strerror}. Check the address and options."
            ) from error
        self._link: _Link | None = link
        self.copy_of = link.encoder.copy_of

    def write(self, frame: Frame, index: int) -> None:
        with self._surviving():
            if not self._link and time.monotonic() >= self._retry_at:
                self._link = self._connect()
            if self._link:
                self._link.container.mux(self._link.encoder.encode(frame, index))

    def hear(self, samples: Samples) -> None:
        self._heard += len(samples)
        with self._surviving():
            if self._link and self._link.sound:
                self._link.sound.add(samples)

    def close(self) -> None:
        with self._surviving():
            if self._link:
                self._link.container.mux(self._link.encoder.flush())
        self._hang_up()

    def _connect(self) -> _Link:
        return _Link(self._url, self._output, self._settings, self._heard)

    def _hang_up(self) -> None:
        link, self._link = self._link, None
        if link:
            with suppress(av.FFmpegError):
                link.container.close()

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError:
            self._hang_up()
            self._retry_at = time.monotonic() + _RETRY_SECONDS


def _resolve(target: str) -> str:
    """The URL with its host as a number, so that reconnecting never waits for a name server."""
    if target.lower().startswith("srt:"):
        raise SketchbookError(
            "PyAV is built without SRT. Send to udp://HOST:PORT instead, "
            "and relay that with srt-live-transmit if the receiver needs SRT."
        )
    try:
        url = urlsplit(target)
        if not url.hostname or not url.port:
            raise ValueError("it needs a host and a port")
        found = socket.getaddrinfo(url.hostname, url.port, type=socket.SOCK_DGRAM)
    except (ValueError, OSError) as error:
        raise SketchbookError(
            f"Cannot send to {target}: {error}. Write it like udp://127.0.0.1:9000."
        ) from error
    # Receivers listen on IPv4 by default, while `localhost` often resolves to IPv6 first.
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    host = address[0] if family == socket.AF_INET else f"[{address[0]}]"
    return url._replace(netloc=f"{host}:{url.port}").geturl()


def _settings(output: Output) -> Settings:
    width, height = output.size
    pixels = max(width * height, _FEWEST_PIXELS) * max(float(output.fps), 15)
    rate = min(round(pixels * _BITS_PER_PIXEL[output.quality]), 200_000_000)
    # Frequent keyframes let a receiver join at once, and a small buffer keeps bursts from
    # overflowing its socket.
    shared = {
        "g": str(max(1, round(output.fps / 2))),
        "bf": "0",
        "maxrate": str(rate),
        "bufsize": str(rate // 25),
    }
    x264 = {"preset": "ultrafast", "tune": "zerolatency", "crf": "18", "x264-params": "deblock=1"}
    nvenc = {"preset": "p1", "tune": "ll", "rc": "vbr", "cq": "20", "delay": "0"}
    return h264_settings(output, shared | x264, shared | nvenc)
