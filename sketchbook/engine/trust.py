"""A take holds code. Only what this user has run or installed is run without asking."""

from collections.abc import Iterable
from pathlib import Path

from sketchbook.engine.library import Shelf, digest, is_code, trust_mark
from sketchbook.errors import SketchbookError


def check_trust(shelf: Shelf, installed: Iterable[Path]) -> None:
    folders = {path.parent for path in installed}
    known = {digest(path) for folder in folders for path in folder.glob("*.py")}
    strange = {
        blob: key
        for key, blob in shelf.blobs.items()
        if is_code(key[2]) and blob[:64] not in known and not trust_mark(blob[:64]).exists()
    }
    if strange:
        listings = [
            f"----- {key[2] or key[0]}, revision {key[1]} -----\n"
            + shelf.path(*key).read_text("utf-8", errors="backslashreplace")
            for key in strange.values()
        ]
        # Escaped, so that the code cannot hide itself with the terminal's own controls.
        text = "".join(
            c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in "\n".join(listings)
        )
        raise SketchbookError(
            f"{text}\nThis take would run the code above, which you have neither run nor installed."
            " It could do anything that you can. If you trust it, add --trust."
        )
