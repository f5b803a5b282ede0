"""The `sketchbook` command's entry point."""

import gc
import os
import subprocess
import sys
from typing import NoReturn

from sketchbook import processes

RUN_SKETCHES_HERE = ("render", "replay", "check")


def main() -> NoReturn:
    if sys.argv[1:2] and sys.argv[1] in RUN_SKETCHES_HERE and not processes.orders_sets_our_way():
        _start_again()
    gc.set_threshold(50_000)  # Importing makes no garbage worth the search.
    from sketchbook import cli

    cli.main()


def _start_again() -> NoReturn:
    command = processes.python_command("sketchbook", *sys.argv[1:])
    environment = os.environ | processes.ENVIRONMENT
    if sys.platform != "win32":
        os.execve(sys.executable, command, environment)
    child = subprocess.Popen(command, env=environment)
    while True:
        try:
            sys.exit(child.wait())
        except KeyboardInterrupt:  # The child has had it too.
            continue


if __name__ == "__main__":
    main()
