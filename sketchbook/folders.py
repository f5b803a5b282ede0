"""Where sketchbook keeps things. Nothing is ever written beside the installed package."""

import os
import re
from contextlib import suppress
from pathlib import Path

import platformdirs


def cache(name: str) -> Path:
    """A folder for what can be made again: compiled kernels, solved plates."""
    return _made(
        os.environ.get("SKETCHBOOK_CACHE") or platformdirs.user_cache_dir("sketchbook"), name
    )


def data(name: str) -> Path:
    """A folder for what cannot: takes, their assets, presets."""
    return _made(
        os.environ.get("SKETCHBOOK_DATA") or platformdirs.user_data_dir("sketchbook"), name
    )


def _made(root: str, name: str) -> Path:
    folder = Path(root, name)
    with suppress(OSError):  # Whoever writes there says why it failed; a reader finds nothing.
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


def without_home(text: str) -> str:
    """A path or a message, with `~` for the home folder. Its name is nobody else's business."""
    home = os.path.expanduser("~").rstrip("/\\")
    return re.sub(rf"(?<![\w./\\-]){re.escape(home)}(?=[/\\])", "~", text) if home else text
