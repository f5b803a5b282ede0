"""The entry point. It answers one layer's questions, and then another's."""

import io
import os
import sys
from contextlib import suppress
from pathlib import Path

from sketchbook import processes
from sketchbook.discovery.plain.messages import Reply
from sketchbook.errors import SketchbookError
from sketchbook.window.java import load_py5_unseen


def serve() -> None:
    link, (frame,), jars = processes.join_parent()
    try:
        load_py5_unseen([Path(jar) for jar in jars])
    except SketchbookError as error:
        return link.send(str(error))
    from sketchbook.py5_process.player import Py5Player

    player = Py5Player(processes.SharedBuffer(frame))
    printed = sys.stdout, sys.stderr = io.StringIO(), io.StringIO()
    link.send("")
    while True:
        value, failure = player.answer(link.recv())
        link.send(Reply(value, failure, (_emptied(printed[0]), _emptied(printed[1]))))


def _emptied(stream: io.StringIO) -> str:
    text = stream.getvalue()
    stream.seek(0)
    stream.truncate()
    return text


if __name__ == "__main__":
    try:
        with suppress(EOFError, OSError):
            serve()
    except BaseException:
        sys.stderr = sys.__stderr__
        sys.excepthook(*sys.exc_info())
    os._exit(0)  # Java's own threads would keep it alive.
