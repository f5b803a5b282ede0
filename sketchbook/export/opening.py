"""Opens an output through the plugins."""

from sketchbook import sinks
from sketchbook.discovery.plugins import Plugins
from sketchbook.errors import SketchbookError
from sketchbook.ports import Output, Sink


def open_sink(plugins: Plugins, output: Output) -> Sink:
    if (sink := plugins.open_sink(output)) is None:
        raise SketchbookError(
            f"Cannot tell the format of {output.target!r}. End it in {', '.join(sinks.ENDINGS)},"
            " or in / for a folder of frames."
        )
    return sink
