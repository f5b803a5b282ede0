"""What every sink shares: the checks on its input and the wording of its failures."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from sketchbook.errors import SketchbookError

if TYPE_CHECKING:  # `sketchbook list` should not wait for these
    from sketchbook.ports import Frame, Output, Samples, Sink

LONGEST_FILL = 5
"""Seconds of skipped frames that are filled with repeats. A laptop's sleep must not fill a disk."""


@contextmanager
def explained(target: str) -> Iterator[None]:
    """Turn the system's refusals into messages. A closed pipe is not a mistake, so it passes."""
    try:
        yield
    except BrokenPipeError:
        raise
    except FileExistsError as error:
        raise SketchbookError(
            f"{target} already exists. Choose another name, or add --overwrite."
        ) from error
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Free some space, or choose another disk." if full else "Choose another place."
        raise SketchbookError(
            f"Cannot write {target}: {error.strerror or error}. {remedy}"
        ) from error


def copier(sink: object) -> Callable[[Frame], Any]:
    """What makes a copy of a frame, for the sink to write later.

    A sink that has to convert each frame offers that as its `copy_of`, which saves a plain copy.
    """
    return getattr(sink, "copy_of", lambda frame: frame.copy())


class Checked:
    """Gives a sink only frames of its size, in order, and closes it once."""

    def __init__(self, sink: Sink, output: Output) -> None:
        self._sink = sink
        self._output = output
        self.copy_of = copier(sink)
        self._last = -1
        self._closed = False

    def write(self, frame: Frame, index: int) -> None:
        if frame.shape[::-1] != tuple(self._output.size):
            raise ValueError(f"a frame of {frame.shape[::-1]} for an output of {self._output.size}")
        if index <= self._last:
            raise ValueError(f"frame {index} came after frame {self._last}")
        self._last = index
        with explained(self._output.target):
            self._sink.write(frame, index)

    def hear(self, samples: Samples) -> None:
        with explained(self._output.target):
            self._sink.hear(samples)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            with explained(self._output.target):
                self._sink.close()


class Silent:
    """For formats with no room for sound."""

    def hear(self, samples: Samples) -> None:
        pass
