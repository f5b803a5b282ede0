"""What every loader does first."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sketchbook.errors import SketchbookError

PathLike = str | os.PathLike[str]
opened: set[Path] = set()
"""Every file that a loader has read, so that no output replaces one."""
partners: dict[Path, Callable[[str], Path]] = {}
"""For a file that a sketch was given: finds the one of the same name with another ending. A show
plays from copies, so that one does not lie beside it."""


def partner(file: Path, ending: str) -> Path:
    return partners.get(file, file.with_suffix)(ending)


@contextmanager
def reading(path: PathLike, kind: str) -> Iterator[Path]:
    """Yield the path of an ordinary file, and turn any failure to decode it into a message."""
    file = Path(os.path.expanduser(path))
    try:
        if not file.is_file():  # a pipe or a device would block for ever
            raise SketchbookError(f"There is no {kind} file at {file}. Check the path.")
        opened.add(file)
        yield file
    except SketchbookError:
        raise
    except PermissionError as error:
        raise SketchbookError(f"Not allowed to read {file}. Check its permissions.") from error
    except Exception as error:  # decoders raise nearly every type on damaged data
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise SketchbookError(
            f"Cannot read the {kind} {file}: it is truncated or damaged ({cause}).\n"
            "Copy or export it again."
        ) from error
