"""MIDI and sound hardware: loading the optional libraries, and listing the inputs."""

import atexit
from dataclasses import dataclass, field
from typing import Any

from sketchbook.errors import SketchbookError

_EXTRA = 'need the devices extra. In a clone of sketchbook, run: pip install ".[devices]"'
MIDI_QUEUE = 4096


@dataclass
class Devices:
    midi: list[str] = field(default_factory=list)
    audio: list[tuple[int, str]] = field(default_factory=list)
    """Each input's index and name. `--audio` takes either."""
    problems: list[str] = field(default_factory=list)
    """Why a list is empty, and what to install. One kind may work without the other."""


def list_devices() -> Devices:
    devices = Devices()
    try:
        client = midi_client()
        devices.midi = client.get_ports()
        client.delete()
    except SketchbookError as error:
        devices.problems.append(str(error))
    try:
        devices.audio = audio_inputs()
        _skip_exit_handler()
    except SketchbookError as error:
        devices.problems.append(str(error))
    return devices


def audio_inputs() -> list[tuple[int, str]]:
    found = portaudio().query_devices()
    return [(device["index"], device["name"]) for device in found if device["max_input_channels"]]


def portaudio() -> Any:
    """The sounddevice module."""
    try:
        import sounddevice
    except ImportError:
        raise SketchbookError(f"Sound devices {_EXTRA}") from None
    except Exception as error:  # OSError, or its own PortAudioError, which did not get imported
        raise SketchbookError(
            f"Sound devices need PortAudio ({error}).\nOn Debian or Ubuntu, install libportaudio2."
        ) from None
    return sounddevice


def close_stream(stream: Any) -> None:
    if stream.active:
        stream.close()
    else:
        _skip_exit_handler()  # Closing it would hang.


def _skip_exit_handler() -> None:
    """sounddevice's hangs or aborts if a JACK server has gone by then."""
    atexit.unregister(portaudio()._exit_handler)


def midi_client() -> Any:
    """An unconnected `rtmidi.MidiIn`, on the system that MIDO_BACKEND names, if any.

    mido's own ports run Python on the driver's thread, where it waits for the GIL, and they drop
    the driver's timestamps, which a steady tempo needs.
    """
    try:
        import mido
        import rtmidi
    except ModuleNotFoundError:
        raise SketchbookError(f"MIDI devices {_EXTRA}") from None
    except ImportError as error:
        raise SketchbookError(
            f"MIDI needs ALSA ({error}).\nOn Debian or Ubuntu, install libasound2."
        ) from None
    backend = mido.Backend()
    api = getattr(rtmidi, f"API_{backend.api or 'UNSPECIFIED'}", None)
    usable = (rtmidi.API_UNSPECIFIED, *rtmidi.get_compiled_api())
    if backend.name != "mido.backends.rtmidi" or api not in usable:
        raise SketchbookError(
            "MIDO_BACKEND names a MIDI system that is not available. Unset it, or name one of "
            "RtMidi's, as in mido.backends.rtmidi/UNIX_JACK."
        )
    try:
        return rtmidi.MidiIn(api, name="sketchbook", queue_size_limit=MIDI_QUEUE)
    except rtmidi.RtMidiError as error:
        raise SketchbookError(
            f"Cannot start MIDI: {error}\nOn Linux, load ALSA's sequencer (modprobe snd-seq), or "
            "for JACK set MIDO_BACKEND=mido.backends.rtmidi/UNIX_JACK."
        ) from None
