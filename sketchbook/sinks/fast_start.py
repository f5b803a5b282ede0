"""Moves an MP4's index to its front, so that a browser can play it before it has all arrived."""

import logging
import shutil
from pathlib import Path

import av

from sketchbook.sinks.files import draft_in

log = logging.getLogger(__name__)


def put_index_first(target: str) -> None:
    """By way of a copy. FFmpeg would shift the file in place, and a crash then leave nothing."""
    path = Path(target).resolve()
    if path.suffix.lower() != ".mp4" or not path.is_file():
        return
    try:
        with draft_in(path.parent) as draft:
            with (
                av.open(f"file:{path}", "r", "mp4") as source,
                av.open(f"file:{draft}", "w", "mp4", {"movflags": "+faststart"}) as copy,
            ):
                copy.metadata.update(source.metadata)
                streams = [copy.add_stream_from_template(s, opaque=True) for s in source.streams]
                for packet in source.demux():
                    if packet.size:
                        packet.stream = streams[packet.stream.index]
                        copy.mux(packet)
            shutil.copymode(path, draft)
            draft.replace(path)
    except (av.FFmpegError, OSError) as error:
        log.warning("%s is whole, but its index stays at the end: %s.", target, error.strerror)
