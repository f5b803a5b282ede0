"""Loads plugins, each on its own, so that a broken one costs only itself."""

from __future__ import annotations

import logging
from fnmatch import fnmatchcase
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

from sketchbook.discovery import hooks
from sketchbook.errors import SketchbookError

if TYPE_CHECKING:  # `sketchbook list` should not wait for these
    from sketchbook.ports import Control, Output, Port, Sink, Source

log = logging.getLogger(__name__)


class Plugins:
    def __init__(self) -> None:
        self._manager = pluggy.PluginManager("sketchbook")
        self._manager.add_hookspecs(hooks)
        self.broken: list[str] = []
        self.sketches: list[Path] = []
        # pluggy asks the latest first, so ours go in first, and anyone's may take over from them.
        found = entry_points(group="sketchbook")
        for entry in sorted(found, key=lambda entry: not entry.value.startswith("sketchbook.")):
            try:
                plugin = entry.load()
                self._manager.register(plugin, entry.value)
                for offer in self._manager.hook.sketchbook_sketches.get_hookimpls():
                    if offer.plugin is plugin:
                        self.sketches += map(Path, offer.function())  # type: ignore[call-overload]
            except (Exception, SystemExit) as error:
                self.broken.append(entry.name)
                log.warning(
                    "The plugin %r is broken and was left out: %s: %s. Mend or uninstall %s.",
                    entry.name, type(error).__name__, error, entry.dist.name if entry.dist else "it",
                )  # fmt: skip

    def offer(self, source: str) -> bool:
        """Whether somebody else's control may send a `Turn` of this name."""
        for each in self._manager.hook.sketchbook_open_control.get_hookimpls():
            if not each.plugin_name.startswith("sketchbook."):
                patterns = getattr(each.plugin, "sketchbook_sources", lambda: ["*"])()
                if any(fnmatchcase(source, pattern) for pattern in patterns):
                    return True
        return False

    def open_sink(self, output: Output) -> Sink | None:
        return self._manager.hook.sketchbook_open_sink(output=output)

    def open_control(self, source: Source, port: Port) -> Control:
        control = self._manager.hook.sketchbook_open_control(source=source, port=port)
        if control is None:
            raise SketchbookError(f"No plugin offers a control called {source.kind!r}.")
        return control
