"""This machine's cameras, through FFmpeg's devices."""

import errno
import sys
from contextlib import suppress
from urllib.parse import parse_qsl

import av
from av.container import InputContainer

from sketchbook.errors import SketchbookError, unknown

SYSTEM = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")
OPTIONS = ("video_size", "framerate")
_USUAL = {"video_size": "1280x720", "framerate": "30"}
# Over USB 2, only compressed frames of this size come at the full rate.
_COMPRESSED = {"v4l2": {"input_format": "mjpeg"}}.get(SYSTEM, {})


def list_cameras() -> list[tuple[str, str]]:
    """What the system calls each, and what people do."""
    with suppress(av.FFmpegError, ValueError):
        found = av.enumerate_input_devices(SYSTEM)
        return [
            (device.name, device.description or device.name)
            for device in sorted(found, key=lambda device: (len(device.name), device.name))
            if "audio" not in device.media_types or "video" in device.media_types
            if not device.description.startswith("Capture screen")  # macOS lists displays too.
        ]
    return []


def open_camera(address: str) -> InputContainer:
    """`camera`, or `camera:NAME`, optionally with `?video_size=1920x1080&framerate=60`."""
    name, _, query = address.partition(":")[2].partition("?")
    asked = dict(parse_qsl(query, keep_blank_values=True))
    for option in asked.keys() - OPTIONS:
        raise unknown("camera option", option, OPTIONS)
    device, label = _choose(name)
    attempts = [_USUAL | _COMPRESSED, _USUAL, {"framerate": _USUAL["framerate"]}, {}]
    for options in attempts:
        try:
            return av.open(
                f"video={device}" if SYSTEM == "dshow" else device,
                format=SYSTEM,
                container_options=options | asked | {"analyzeduration": "1", "fpsprobesize": "0"},
            )
        except av.FFmpegError as error:
            failure = error
            if error.errno in (errno.EBUSY, errno.EACCES, errno.EPERM):
                break
    raise SketchbookError(f"Cannot open the camera {label}: {_cause(failure)}")


def _choose(name: str) -> tuple[str, str]:
    cameras = list_cameras()
    if not cameras:
        raise SketchbookError(
            "There is no camera. Plug one in, and check that this user may use it."
        )
    if name.isdecimal():
        matches = cameras[int(name) : int(name) + 1]
    else:
        matches = [pair for pair in cameras if name in pair] or [
            pair for pair in cameras if name.casefold() in pair[1].casefold()
        ]
    if not matches:
        raise unknown("camera", name, (label for _, label in cameras))
    return matches[0]


def _cause(error: av.FFmpegError) -> str:
    if error.errno == errno.EBUSY:
        return "it is busy. Close the program that is using it."
    if error.errno in (errno.EACCES, errno.EPERM):
        return "this user may not use it. On Linux, join the group `video`."
    return (
        f"{error.strerror}. Another program may be using it, this terminal may not be allowed to,"
        " or it may lack that size or rate."
    )
