"""The `sketchbook` command. Each command imports what is heavy only when it runs."""

import sys
from typing import Annotated, NoReturn

import typer

from sketchbook.app.own_process import claim_this_process
from sketchbook.cli import check, devices, doctor, info, listing, new, render, replay, run, takes
from sketchbook.terminal import exit_after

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


def main() -> NoReturn:
    claim_this_process()
    exit_after(lambda: app(_with_bare_options(sys.argv[1:]), prog_name="sketchbook"))


def _with_bare_options(words: list[str]) -> list[str]:
    """`--midi` and `--desk` may stand without a value, which Typer cannot express."""
    bare = [
        w in ("--midi", "--desk") and (after or "-").startswith("-")
        for w, after in zip(words, [*words[1:], ""], strict=False)
    ]
    return [f"{word}=" if alone else word for word, alone in zip(words, bare, strict=True)]
