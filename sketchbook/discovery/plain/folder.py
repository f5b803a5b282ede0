"""The files beside a py5 sketch. Java opens them by itself, so all are named before it starts."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sketchbook.discovery.plain.source import Py5Source
from sketchbook.errors import SketchbookError

LARGEST_COPY = 64 << 20
DEEPEST = 4
"""Folders above its own that a sketch's paths may reach."""


class SideFiles:
    """Asking for a file is what has it watched, and kept in the take."""

    def __init__(
        self, source: Py5Source, file: Callable[[str], Path], listing: Callable[[str], list[str]]
    ) -> None:
        named = source.named_files(saved=False)
        own = [*listing("data"), *listing("jars"), *(name for name in named if "." in name)]
        others: list[str] = []
        for folder in {name.partition("/")[0] for name in named} - {"data", "jars"}:
            with suppress(SketchbookError):  # The word may only happen to name a large folder.
                others += [] if folder.startswith(".") else listing(folder)
        self.paths: dict[str, Path] = {}
        for name in sorted({*own, *others} - {*source.files}):
            with suppress(SketchbookError):
                self.paths[name] = file(name)
        read_only = {*own} - {*source.named_files(saved=True)}
        self.assets = {name: path for name, path in self.paths.items() if name in read_only}
        """A change in one of these starts the sketch again."""

    @property
    def jars(self) -> tuple[Path, ...]:
        names = (name for name in self.paths if name.startswith("jars/") and name.endswith(".jar"))
        return tuple(self.paths[name] for name in names)

    def copied(self, within: Path | None) -> tuple[Path, Path]:
        """A scratch folder, and the sketch's own within it. What is saved there harms nothing."""
        if within:
            within.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix="sketchbook-py5-", dir=within)).resolve()
        (folder := scratch.joinpath(*"_" * DEEPEST)).mkdir(parents=True)
        for name, path in self.paths.items():
            if (copy := (folder / name).resolve()).is_relative_to(scratch) and not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                if path.stat().st_size > LARGEST_COPY:
                    with suppress(OSError):  # Windows allows links only to some users.
                        copy.symlink_to(path)
                        continue
                shutil.copyfile(path, copy)
        return scratch, folder
