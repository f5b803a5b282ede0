"""The `sketchbook` command. Each command imports what is heavy only when it runs."""

import io
import logging
import os
import sys
import traceback
from typing import Annotated, Any, NoReturn, TextIO

import typer

from sketchbook.cli import check, devices, doctor, info, listing, new, render, replay, run, takes
from sketchbook.errors import SketchbookError

app = typer.Typer(
    help="An instrument for live-coded visuals.", add_completion=False, no_args_is_help=True,
    rich_markup_mode=None, pretty_exceptions_enable=False,
)  # fmt: skip
for _command in (
    run.run, render.render, replay.replay, new.new, check.check, listing.list_sketches, info.info,
    takes.takes, devices.devices, doctor.doctor,
):  # fmt: skip
    app.command(_command.__name__.partition("_")[0])(_command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("sketchbook", version("py5-sketchbook"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show it and exit.", callback=_print_version)
    ] = False,
) -> None:
    pass


class _Terminal(logging.Handler):
    """Writes to whatever is standard error now, so that a progress bar can make room."""

    def __init__(self) -> None:
        super().__init__()
        self._said_compiling = False

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.name == "sketchbook.compute.jit":
            if self._said_compiling:
                return
            text, self._said_compiling = "Compiling new kernels, which are then kept.", True
        try:
            print(text, file=sys.stderr, flush=True)
        except OSError:  # A terminal that has gone away must not take the show with it.
            return


class _ForgivingFile(io.FileIO):
    """Once its reader has gone, as `head` does, what is written is dropped."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def _outliving_its_reader(stream: TextIO) -> TextIO:
    """Otherwise every `print` in a sketch would then be a fault."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    stream.reconfigure(errors="backslashreplace")  # A pipe on Windows cannot take every letter.
    if stream.isatty():
        return stream
    pipe = io.BufferedWriter(_ForgivingFile(stream.fileno(), "w", closefd=False))
    prompt = stream.line_buffering or stream.write_through
    return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=prompt)


def main() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, on our cores.
    sys.stdout, sys.stderr = _outliving_its_reader(sys.stdout), _outliving_its_reader(sys.stderr)
    log = logging.getLogger("sketchbook")
    log.addHandler(_Terminal())
    log.setLevel(logging.DEBUG if os.environ.get("SKETCHBOOK_DEBUG") else logging.INFO)
    log.propagate = False
    status: object = 0
    try:
        app(_with_bare_options(sys.argv[1:]), prog_name="sketchbook")
    except SketchbookError as error:
        log.error("%s", error)
        status = 1
    except MemoryError:
        log.error("There is not enough memory for this. Try a smaller size, count or detail.")
        status = 1
    except SystemExit as leaving:
        status = leaving.code or 0
    except BaseException:  # A bug of ours must end the process too, with Java in it.
        traceback.print_exc()
        status = 1
    _leave(status if isinstance(status, int) else 1)


def _with_bare_options(words: list[str]) -> list[str]:
    """`--midi` and `--desk` may stand without a value, which Typer cannot express."""
    bare = [
        w in ("--midi", "--desk") and (after or "-").startswith("-")
        for w, after in zip(words, [*words[1:], ""], strict=False)
    ]
    return [f"{word}=" if alone else word for word, alone in zip(words, bare, strict=True)]


def _leave(status: int) -> NoReturn:
    if "jpype" not in sys.modules:
        sys.exit(status)
    # Everything of ours is closed by now, and Java's own threads would keep the process alive.
    sys.stdout.flush()
    os._exit(status)
