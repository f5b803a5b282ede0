import logging

from typer import Exit

log = logging.getLogger(__name__)


def devices() -> None:
    """List the MIDI and sound inputs."""
    from sketchbook.controls.hardware import list_devices

    found = list_devices()
    print("MIDI inputs", *(f"  {name}" for name in found.midi or ["none"]), sep="\n")
    print(
        "Sound inputs",
        *([f"  {index}  {name}" for index, name in found.audio] or ["  none"]),
        sep="\n",
    )
    for problem in found.problems:
        log.error("%s", problem)
    if found.problems:
        raise Exit(1)
