"""Runs a function in a process of its own, when it is called from somebody else's program.

Java starts only once in a process, the order of a set is fixed as Python starts, and Ctrl-C may have
to end a sketch by force. None of that should happen to a notebook.
"""

import functools
import inspect
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn, ParamSpec, TypeVar

from sketchbook import processes
from sketchbook.errors import SketchbookError
from sketchbook.terminal import exit_after, set_up_terminal

P = ParamSpec("P")
T = TypeVar("T")
_is_ours = False


def claim_this_process() -> None:
    global _is_ours
    _is_ours = True
    set_up_terminal()


def in_own_process(function: Callable[P, T]) -> Callable[P, T]:
    @functools.wraps(function)
    def wrapper(*args: P.args, **options: P.kwargs) -> T:
        if _is_ours:
            return function(*args, **options)
        inspect.signature(function).bind(*args, **options)  # Wrong arguments raise here.
        with tempfile.TemporaryDirectory() as folder:
            asked, reply = Path(folder, "call"), Path(folder, "result")
            call = function.__module__, function.__name__, args, options
            asked.write_bytes(pickle.dumps(call))
            with processes.start(__name__, str(asked), str(reply), stdin=subprocess.PIPE) as child:
                try:
                    child.wait()
                except KeyboardInterrupt:  # It finishes its files first.
                    processes.ask_to_stop(child)
                    child.wait()
                    raise
            if not reply.exists():
                raise SketchbookError(
                    f"{function.__name__} ended early, with status {child.returncode}."
                )
            result, error = pickle.loads(reply.read_bytes())
        if error:
            raise SketchbookError(error)
        return result

    return wrapper


def _answer(asked: Path, reply: Path) -> None:
    module, name, args, options = pickle.loads(asked.read_bytes())
    outcome: tuple[Any, str]
    try:
        outcome = getattr(import_module(module), name)(*args, **options), ""
    except SketchbookError as error:
        outcome = None, str(error)
    reply.write_bytes(pickle.dumps(outcome))


def main() -> NoReturn:
    processes.end_with_parent()
    claim_this_process()
    exit_after(lambda: _answer(*map(Path, sys.argv[1:])))


if __name__ == "__main__":
    import_module("sketchbook.app.own_process").main()  # The module that `run` and `render` see.
