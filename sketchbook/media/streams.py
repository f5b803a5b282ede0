"""The frames of a camera or a network stream, as they arrive."""

import ipaddress
import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from sketchbook.addresses import HIDDEN
from sketchbook.errors import SketchbookError
from sketchbook.media import cameras, ndi
from sketchbook.media.video_reader import MAX_FRAME_PIXELS

OPEN_SECONDS, SILENT_SECONDS = 4.0, 2.0
_LIMIT = {"max_pixels": str(MAX_FRAME_PIXELS)}
_QUICK_START = {"analyzeduration": "100000", "fpsprobesize": "0"}


def check(address: str) -> None:
    """Refuse what no amount of waiting would mend."""
    scheme = _scheme(address)
    if scheme == "ndi":
        ndi.library()
    elif scheme != "camera":
        try:
            url = urlsplit(address)
            is_whole = bool(url.port if scheme == "udp" else url.hostname and url.port != 0)
        except ValueError:
            is_whole = False
        if not is_whole:
            raise SketchbookError(
                "Write it like udp://127.0.0.1:5000 or rtsp://USER:PASSWORD@HOST/PATH, with %23,"
                " %2F and %3F for any #, / and ? in the password."
            )
        if HIDDEN in address:
            raise SketchbookError(f"Its login was left out. Put it back in place of {HIDDEN}.")


def frames(address: str) -> Iterator[av.VideoFrame]:
    """Until the source falls silent. No error has the address in it, which may hold a password."""
    if _scheme(address) == "ndi":
        yield from ndi.ndi_frames(address.partition("://")[2])
        return
    try:
        with _opened(address) as container:
            yield from _decoded(container)
    except (av.ExitError, av.TimeoutError, av.EOFError):
        return
    except av.HTTPUnauthorizedError:
        raise SketchbookError("It refuses the user name or the password.") from None
    except av.FFmpegError as error:
        raise SketchbookError(f"{error.strerror}.") from None


def _scheme(address: str) -> str:
    return address.partition(":")[0].lower()


def _opened(address: str) -> InputContainer:
    scheme = _scheme(address)
    if scheme == "camera":
        return cameras.open_camera(address)
    if scheme == "udp":
        form, options = "mpegts", {"overrun_nonfatal": "1", "buffer_size": str(1 << 22)}
        options |= {"fflags": "noparse+nofillin"}  # See `_decoded`.
        options |= _own_interface(urlsplit(address).hostname or "")
    else:
        form, options = "rtsp", {"rtsp_flags": "prefer_tcp", "allowed_media_types": "video"}
    return av.open(
        scheme + address[len(scheme) :],
        format=form,
        options=_LIMIT,
        container_options=options | _QUICK_START,
        timeout=(OPEN_SECONDS, SILENT_SECONDS),
        metadata_errors="ignore",
    )


def _own_interface(host: str) -> dict[str, str]:
    """FFmpeg would listen to the whole network, even when it is given 127.0.0.1."""
    with suppress(ValueError):
        place = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
        if place.is_loopback:
            return {"localaddr": str(place)}
    return {}


def _decoded(container: InputContainer) -> Iterator[av.VideoFrame]:
    if not container.streams.video or not container.streams.video[0].codec_context:
        raise SketchbookError("It carries no video that can be decoded.")
    stream = container.streams.video[0]
    stream.codec_context.options = dict(_LIMIT)
    stream.codec_context.thread_type = "SLICE"  # Each frame thread would hold a frame back.
    # FFmpeg's parser holds each frame until the next begins. Senders of these two codecs put one
    # frame in each packet anyway, so only the others are parsed.
    codec = stream.codec_context
    parses = container.format.name == "mpegts" and codec.name not in ("h264", "hevc")
    came_at = time.monotonic()
    while time.monotonic() - came_at < SILENT_SECONDS:
        try:
            for packet in container.demux(stream):
                with suppress(av.FFmpegError):  # A damaged packet costs only its own frame.
                    for part in codec.parse(bytes(packet)) if parses else [packet]:
                        yield from codec.decode(part)
                came_at = time.monotonic()
            return
        except av.BlockingIOError:  # macOS's cameras do not wait for the next frame.
            time.sleep(0.002)
