"""What every process of ours does with its standard streams and its exit status."""

import gc
import io
import logging
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TextIO

from sketchbook.errors import NO_MEMORY, SketchbookError


def set_up_terminal() -> None:
    sys.stdout, sys.stderr = _outliving_its_reader(sys.stdout), _outliving_its_reader(sys.stderr)
    log = logging.getLogger("sketchbook")
    log.addHandler(_Terminal())
    log.setLevel(logging.DEBUG if os.environ.get("SKETCHBOOK_DEBUG") else logging.INFO)
    log.propagate = False


def exit_after(work: Callable[[], object]) -> NoReturn:
    """End the process with the right status, and a user's mistake as one message."""
    log, status = logging.getLogger("sketchbook"), 1
    try:
        work()
        status = 0
    except SketchbookError as error:
        log.error("%s", error)
    except MemoryError:
        log.error(NO_MEMORY)
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else int(bool(leaving.code))
    except BaseException:  # A bug of ours must end the process too, with Java in it.
        traceback.print_exc()
    if "jpype" not in sys.modules:
        gc.freeze()  # Sweeping numba's objects would add a fifth of a second.
        sys.exit(status)
    # Everything of ours is closed by now, and Java's own threads would keep the process alive.
    sys.stdout.flush()
    os._exit(status)


class _Terminal(logging.Handler):
    """Writes to whatever is standard error now, so that a progress bar can make room."""

    def __init__(self) -> None:
        super().__init__()
        self._said_compiling = False

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.name == "sketchbook.compute.jit":
            if self._said_compiling:
                return
            text, self._said_compiling = "Compiling new kernels, which are then kept.", True
        try:
            print(text, file=sys.stderr, flush=True)
        except OSError:  # A terminal that has gone away must not take the show with it.
            return


class _ForgivingFile(io.FileIO):
    """Once its reader has gone, as `head` does, what is written is dropped."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def _outliving_its_reader(stream: TextIO) -> TextIO:
    """Otherwise every `print` in a sketch would then be a fault."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    stream.reconfigure(errors="backslashreplace")  # A pipe on Windows cannot take every letter.
    if stream.isatty():
        return stream
    pipe = io.BufferedWriter(_ForgivingFile(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True)


@contextmanager
def silenced() -> Iterator[None]:
    """For code that runs unseen, or a second time. C code is silenced too."""
    usual = {stream: os.dup(stream) for stream in (1, 2)}
    with open(os.devnull, "wb") as nowhere:
        for stream in usual:
            os.dup2(nowhere.fileno(), stream)
    try:
        yield
    finally:
        sys.stdout.flush()
        for stream, kept in usual.items():
            os.dup2(kept, stream)
            os.close(kept)
