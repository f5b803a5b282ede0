import logging
from importlib.util import find_spec
from typing import Annotated

from typer import Exit, Option

from sketchbook.errors import SketchbookError

log = logging.getLogger(__name__)


def devices(
    no_ndi: Annotated[bool, Option("--no-ndi", help="Leave the network alone.")] = False,
) -> None:
    """List the MIDI and sound inputs, the cameras and, with the ndi extra, the NDI sources."""
    from sketchbook.controls.hardware import list_devices
    from sketchbook.media import cameras, ndi

    found = list_devices()
    _section("MIDI inputs", found.midi)
    _section("Sound inputs", [f"{index}  {name}" for index, name in found.audio])
    labels = [label for _, label in cameras.list_cameras()]
    _section("Cameras", [f"camera:{index}  {label}" for index, label in enumerate(labels)])
    if not find_spec("cyndilib"):
        _section("NDI sources", ['not searched for; that needs: pip install ".[ndi]"'])
    elif not no_ndi:
        try:
            _section("NDI sources", [f"ndi://{name}" for name in ndi.list_sources()])
        except SketchbookError as error:
            found.problems.append(str(error))
    for problem in found.problems:
        log.error("%s", problem)
    if found.problems:
        raise Exit(1)


def _section(title: str, names: list[str]) -> None:
    """A name may be anyone's on the network, so the terminal gets nothing to act on."""
    lines = ("".join(c if c.isprintable() else "?" for c in name) for name in names or ["none"])
    print(title, *(f"  {line}" for line in lines), sep="\n")
