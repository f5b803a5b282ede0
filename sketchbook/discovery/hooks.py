"""The pluggy hooks. They register things, and never run per frame.

A package joins through an entry point in the group `sketchbook`.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:  # `sketchbook list` should not wait for these
    from sketchbook.ports import Control, Output, Port, Sink, Source


hookspec = pluggy.HookspecMarker("sketchbook")
hookimpl = pluggy.HookimplMarker("sketchbook")


@hookspec
def sketchbook_sketches() -> Iterable[Path]:  # type: ignore[empty-body]
    """Offer sketches (Python or GLSL) and shows (`.toml`). A file's stem is its name."""


@hookspec(firstresult=True)
def sketchbook_open_control(source: Source, port: Port) -> Control | None:
    """Open the control if its kind is yours."""


@hookspec
def sketchbook_sources() -> Iterable[str]:  # type: ignore[empty-body]
    """Name the `Turn`s that your control sends, or patterns such as `hand_*`, so that `--map` can
    refuse a misspelt one. Without this, any name is taken to be yours."""


@hookspec(firstresult=True)
def sketchbook_open_sink(output: Output) -> Sink | None:
    """Open the output if its target is yours."""
