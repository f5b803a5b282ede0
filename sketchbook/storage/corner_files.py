"""Where a projector's picture has its four corners, kept under a name."""

import itertools
import re
from pathlib import Path

import msgspec
import tomli_w

from sketchbook import folders
from sketchbook.errors import SketchbookError
from sketchbook.storage import documents

VERSION = 1
Place = tuple[float, float]
Quad = tuple[Place, Place, Place, Place]
"""Clockwise from the picture's top left, in shares of the window's width and height."""
FARTHEST = 1.0
"""Outside the window."""


class _File(msgspec.Struct):
    version: float
    corners: Quad


def is_sound(quad: Quad) -> bool:
    """Whether a flat picture can be seen so. It may be mirrored, as for back projection."""
    turns = [
        (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0])
        for a, b, c in zip(quad, quad[1:] + quad[:1], quad[2:] + quad[:2], strict=True)
    ]
    is_near = all(-FARTHEST <= share <= 1 + FARTHEST for place in quad for share in place)
    return is_near and (min(turns) > 1e-3 or max(turns) < -1e-3)


def path_of(name: str) -> Path:
    if not re.fullmatch(r"\w[\w -]{0,59}", name):
        raise SketchbookError(
            f"{name[:80]!r} cannot name corners. Use up to 60 letters, digits, spaces and hyphens."
        )
    return folders.data("corners") / f"{name}.toml"


def names() -> list[str]:
    return sorted(path.stem for path in folders.data("corners").glob("*.toml"))


def fresh_name() -> str:
    return next(name for n in itertools.count(1) if not path_of(name := f"wall-{n}").exists())


def load(name: str) -> Quad | None:
    if not (path := path_of(name)).exists():
        return None
    with documents.place(path):
        quad = documents.shaped(documents.read(path, VERSION), _File).corners
        if not is_sound(quad):
            raise SketchbookError(
                "The corners must go round a shape with no dent, each from -1 to 2 across and down."
            )
    return quad


def save(name: str, quad: Quad) -> None:
    path, corners = path_of(name), [[round(share, 6) for share in place] for place in quad]
    draft = path.with_suffix(".part")
    try:
        draft.write_text(tomli_w.dumps({"version": VERSION, "corners": corners}))
        draft.replace(path)
    except OSError as error:
        raise SketchbookError(f"Cannot save {path}: {error.strerror}.") from None
