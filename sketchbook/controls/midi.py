"""MIDI inputs: finding them, reading them, and following their clocks."""

import time
from collections import deque
from statistics import linear_regression
from typing import Any

from sketchbook.controls.hardware import midi_client
from sketchbook.controls.hits import beat
from sketchbook.controls.midi_messages import MidiTranslator
from sketchbook.errors import SketchbookError, unknown
from sketchbook.events import Beat
from sketchbook.ports import Port, Source

PULSES_A_BEAT = 24
SCAN_SECONDS = 0.5
MOST_A_TICK = 512


class MidiClock:
    """Counts one device's pulses, and fits a tempo to the last three beats of them."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=3 * PULSES_A_BEAT)
        self._pulse = 0
        self._running = True  # a sequencer may have started before the show did

    def follow(self, message: Any, seconds: float, usual_bpm: float) -> Beat | None:
        if message.type == "start":
            self._pulse, self._running = 0, True
        elif message.type in ("continue", "stop"):
            self._running = message.type == "continue"
        elif message.type == "songpos":
            self._pulse = message.pos * PULSES_A_BEAT // 4
        elif message.type == "clock":
            if self._times and seconds - self._times[-1] > self._longest_gap():
                self._times.clear()
            self._times.append(seconds)
            if self._running:
                pulse, self._pulse = self._pulse, self._pulse + 1
                if pulse % (PULSES_A_BEAT // 2) == 0:
                    return beat(pulse / PULSES_A_BEAT, self._bpm() or usual_bpm)
        return None

    def _longest_gap(self) -> float:
        """Anything longer is a pause, and says nothing about the tempo."""
        return 0.08 + 2 * (self._times[-1] - self._times[0]) / len(self._times)

    def _bpm(self) -> float | None:
        if len(self._times) < PULSES_A_BEAT // 2:
            return None
        pulse_seconds = linear_regression(range(len(self._times)), self._times).slope
        return 60 / PULSES_A_BEAT / pulse_seconds if pulse_seconds > 0 else None


class _Input:
    def __init__(self, name: str) -> None:
        self.clock, self.seconds = MidiClock(), 0.0
        self.client = midi_client()
        # Times come as steps between messages, and some drivers lose the steps of ignored ones.
        self.client.ignore_types(sysex=True, timing=False, active_sense=False)
        try:
            self.client.open_port(self.client.get_ports().index(name))
        except Exception as error:  # rtmidi's errors derive from several built-in ones
            self.client.delete()
            raise SketchbookError(
                f"Cannot open the MIDI input {name!r}: {error}\nClose any program that holds it."
            ) from None


class Midi:
    """The driver queues messages without Python, so no thread is needed."""

    def __init__(self, source: Source, port: Port) -> None:
        self._scanner = midi_client()
        from mido import Message  # only now is the extra known to be there

        self._parse, self._translator = Message.from_bytes, MidiTranslator()
        self._port, self._wanted = port, source.address.casefold()
        self._inputs: dict[str, _Input | None] = {}
        self._leader, self._led_at = "", 0.0
        try:
            if self._wanted and not self._present():
                raise unknown("MIDI input", source.address, self._scanner.get_ports())
            self._scan()
        except SketchbookError:
            self.close()
            raise
        if not self._inputs:
            port.report("midi-none", "There is no MIDI input yet. Plug one in at any time.")

    def poll(self, start: float, end: float) -> None:
        for name, device in self._inputs.items():
            if device:
                self._read(name, device)
        if time.monotonic() - self._scanned_at > SCAN_SECONDS:
            self._scan()

    def close(self) -> None:
        for name in list(self._inputs):
            self._drop(name)
        if not self._scanner.is_deleted:
            self._scanner.delete()

    def _read(self, name: str, device: _Input) -> None:
        show = self._port.state()
        for _ in range(MOST_A_TICK):
            if not (received := device.client.get_message()):
                return
            device.seconds += received[1]
            try:
                message = self._parse(received[0])
            except ValueError:
                self._port.report("midi-message", f"Ignored a malformed message from {name}.")
                continue
            for event in self._translator.translate(message, show):
                self._port.send(event)
            pulse = device.clock.follow(message, device.seconds, show.bpm)
            if pulse and self._leads(name):
                self._port.send(pulse)

    def _leads(self, name: str) -> bool:
        """Of several clocks, the first keeps the beat until it falls silent."""
        now = time.monotonic()
        if name != self._leader and now - self._led_at < 2:
            return False
        self._leader, self._led_at = name, now
        return True

    def _present(self) -> list[str]:
        return [name for name in self._scanner.get_ports() if self._wanted in name.casefold()]

    def _scan(self) -> None:
        self._scanned_at = time.monotonic()
        try:
            present = self._present()
        except Exception:  # a device left while it was being listed; the next scan will tell
            return
        for name in self._inputs.keys() - present:
            self._drop(name)
            self._port.report(f"midi-lost {name}", f"MIDI input {name} is gone. Plug it back in.")
        for name in present:
            if name not in self._inputs:
                try:
                    self._inputs[name] = _Input(name)
                except SketchbookError as error:
                    self._inputs[name] = None
                    self._port.report(f"midi-busy {name}", str(error))

    def _drop(self, name: str) -> None:
        if device := self._inputs.pop(name):
            device.client.close_port()
            device.client.delete()
