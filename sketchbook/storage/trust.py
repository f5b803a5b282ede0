"""A take holds code. Only what this user has run or installed is run without asking."""

from collections.abc import Iterable
from pathlib import Path

from sketchbook import folders
from sketchbook.discovery.kinds import SKETCH_ENDINGS
from sketchbook.errors import SketchbookError
from sketchbook.storage.library import ListedLibrary, digest, is_code, is_typed, trust_mark


def check_trust(library: ListedLibrary, installed: Iterable[Path]) -> None:
    """A sketch's side files count as its code, since it may unpickle or evaluate them."""
    homes = {path.parent for path in installed}
    known = {
        digest(path) for home in homes for path in home.glob("*.*") if path.suffix in SKETCH_ENDINGS
    }

    def familiar(name: str, blob: str) -> bool:
        if blob[:64] in known or trust_mark(blob[:64]).exists():
            return True
        # This user's own shows put files there, and did so before side files had marks.
        return not is_code(name) and (is_typed(name) or (folders.data("assets") / blob).exists())

    strange = {blob: key for key, blob in library.blobs.items() if not familiar(key[2], blob)}
    if strange:
        listings = [
            f"----- {key[2] or key[0]}, revision {key[1]} -----\n"
            + (
                library.content(*key).decode(errors="backslashreplace")
                if is_code(key[2])
                else f"(a file that {key[0]} reads)"
            )
            for key in strange.values()
        ]
        # Escaped, so that the code cannot hide itself with the terminal's own controls.
        text = "".join(
            c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in "\n".join(listings)
        )
        raise SketchbookError(
            f"{text}\nThis take would use the code and files above, which you have neither run nor installed."
            " It could do anything that you can. If you trust it, add --trust."
        )
