"""Offers the sketches that come with sketchbook, through the hook that anyone's would use."""

from pathlib import Path

from sketchbook.discovery.hooks import hookimpl

_PACKAGE = Path(__file__).resolve().parent.parent
FOLDER = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent / "plugins"


@hookimpl
def sketchbook_sketches() -> list[Path]:
    return [*FOLDER.glob("*.py"), *FOLDER.glob("*.toml"), *FOLDER.glob("effects/*.py")]
