"""Tells one state of the package's source from another."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def source_digest() -> str:
    """Without the bundled sketches, which count as anyone's."""
    root, made = Path(__file__).parent, hashlib.sha256()
    for name in sorted(path.relative_to(root).as_posix() for path in root.rglob("*.py")):
        if not name.startswith("bundled/"):
            made.update(name.encode() + (root / name).read_bytes().replace(b"\r\n", b"\n"))
    return made.hexdigest()[:12]
