"""This checkout, and with AGAINST=COMMIT an earlier one to time beside it."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parent.parent


@contextmanager
def checkouts() -> Iterator[dict[str, str]]:
    """Each one's name, and the folder to put on PYTHONPATH."""
    with tempfile.TemporaryDirectory() as folder:
        found = {"now": str(ROOT)}
        if commit := os.environ.get("AGAINST"):
            files = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
            found[commit] = folder
        yield found
