"""NDI sources on the network. Loading the library is left until one is asked for."""

import time
from collections.abc import Iterator
from typing import Any

import av

from sketchbook.errors import SketchbookError, unknown

SEARCH_SECONDS = 2.0
SILENT_SECONDS, POLL_SECONDS = 3.0, 0.002


def library() -> Any:
    """The cyndilib module."""
    try:
        import cyndilib
    except ModuleNotFoundError:
        raise SketchbookError(
            'NDI needs the ndi extra. In a clone of sketchbook, run: pip install ".[ndi]"'
        ) from None
    except ImportError as error:
        raise SketchbookError(
            f"NDI's library does not load ({error}).\nOn Debian or Ubuntu, install avahi-daemon."
        ) from None
    return cyndilib


def list_sources() -> list[str]:
    finder = library().Finder()
    time.sleep(SEARCH_SECONDS)
    return finder.update_sources()


def ndi_frames(name: str) -> Iterator[av.VideoFrame]:
    """Until the source goes."""
    ndi = library()
    finder, picture = ndi.Finder(), ndi.VideoFrameSync()
    source = finder.get_source(_find(finder, name))
    receiver = ndi.Receiver(
        color_format=ndi.RecvColorFormat.RGBX_RGBA,
        bandwidth=ndi.RecvBandwidth.highest,
        allow_video_fields=False,
        recv_name="sketchbook",
    )
    # cyndilib gives every receiver a frame synchroniser, which takes most frames from `receive`.
    receiver.frame_sync.set_video_frame(picture)
    receiver.set_source(source)
    stamp, came_at = None, time.monotonic()
    try:
        while (waited := time.monotonic() - came_at) < SILENT_SECONDS:
            receiver.frame_sync.capture_video()
            is_new = picture.get_timestamp_posix() != stamp
            # A source may send a slide only once.
            if picture.xres and (is_new or (waited > 1 and receiver.get_num_connections())):
                stamp, came_at = picture.get_timestamp_posix(), time.monotonic()
                rows = picture.get_array().reshape(picture.yres, -1, 4)[:, : picture.xres]
                yield av.VideoFrame.from_numpy_buffer(rows, "rgba")
            time.sleep(POLL_SECONDS)
    finally:
        receiver.disconnect()


def _find(finder: Any, name: str) -> str:
    """Whole names are `MACHINE (NAME)`. Any part of one will do, if no other has it."""
    wanted, deadline = name.casefold(), time.monotonic() + SEARCH_SECONDS
    while True:
        names = finder.update_sources()
        for each in names:
            if each.casefold() == wanted or each.casefold().endswith(f" ({wanted})"):
                return each
        if time.monotonic() > deadline:
            break
        finder.wait_for_sources(0.1)
    if len(partly := [each for each in names if wanted in each.casefold()]) != 1:
        raise unknown("NDI source", name, partly or names)
    return partly[0]
