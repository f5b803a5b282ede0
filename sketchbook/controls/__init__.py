"""The outside world as events: OSC, MIDI and sound. Each kind is imported only when opened."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sketchbook.discovery.hooks import hookimpl

if TYPE_CHECKING:  # `sketchbook list` should not wait for these
    from sketchbook.ports import Control, Port, Source


def is_midi_file(name: str) -> bool:
    return name.lower().endswith((".mid", ".midi"))


@hookimpl
def sketchbook_open_control(source: Source, port: Port) -> Control | None:
    if source.kind == "osc":
        from sketchbook.controls.osc_listener import OscListener

        return OscListener(source, port)
    if source.kind == "midi" and is_midi_file(source.address):
        from sketchbook.controls.midi_file import MidiFile

        return MidiFile(source.address, port)
    if source.kind == "midi":
        from sketchbook.controls.midi import Midi

        return Midi(source, port)
    if source.kind == "audio":
        from sketchbook.controls.audio import open_audio

        return open_audio(source, port)
    return None
