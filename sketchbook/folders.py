"""Where sketchbook keeps things. Nothing is ever written beside the installed package."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

import platformdirs

DataFolder = Literal["assets", "corners", "presets", "takes", "trusted"]


def cache(name: str) -> Path:
    """A folder for what can be made again: compiled kernels, solved plates."""
    return _made(_cache_root() / name)


def data(name: DataFolder) -> Path:
    """A folder for what cannot: takes, their assets, presets."""
    return _made(_data_root() / name)


def is_ours(folder: Path) -> bool:
    """It may lie among a sketch's own files, and is never part of that sketch."""
    ours = _cache_root(), *(_data_root() / name for name in get_args(DataFolder))
    return folder.resolve() in map(Path.resolve, ours)


def _cache_root() -> Path:
    return Path(os.environ.get("SKETCHBOOK_CACHE") or platformdirs.user_cache_dir("sketchbook"))


def _data_root() -> Path:
    return Path(os.environ.get("SKETCHBOOK_DATA") or platformdirs.user_data_dir("sketchbook"))


def _made(folder: Path) -> Path:
    with suppress(OSError):  # Whoever writes there says why it failed; a reader finds nothing.
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


def without_home(text: str) -> str:
    """A path or a message, with `~` for the home folder. Its name is nobody else's business."""
    home = os.path.expanduser("~").rstrip("/\\")
    return re.sub(rf"(?<![\w./\\-]){re.escape(home)}(?=[/\\])", "~", text) if home else text
