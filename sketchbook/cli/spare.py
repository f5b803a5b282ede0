"""The spare process's entry point."""

import os
import sys

from sketchbook.perform.rehearsal import Rehearsals
from sketchbook.window.pen import pen
from sketchbook.window.screen import warm

if __name__ == "__main__":
    try:
        Rehearsals(pen, warm).serve("--idle" not in sys.argv, starting=sys.argv[1:])
    except BrokenPipeError:  # The show has gone.
        os._exit(1)
    os._exit(0)
