"""The UDP socket behind `--osc`: packets in, timed events out."""

import re
import select
import socket
import struct
import threading
import time
from collections.abc import Callable, Iterator

from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.parsing import ntp

from sketchbook.controls.osc import UnknownAddress, advice, as_turns, translate
from sketchbook.engine.controllers import signals_in
from sketchbook.errors import SketchbookError
from sketchbook.events import Beat, Tempo
from sketchbook.ports import Port, ShowState, Source

FARTHEST_AHEAD = 30.0
DEEPEST_BUNDLE = 8
# Reading takes at most BURST seconds at a time, and the thread then rests. Whatever a flood brings
# beyond that overflows the socket's buffer, where the system drops it at no cost to the show.
BURST, REST = 0.0015, 0.004
BUFFER_BYTES = 1 << 20

_HEAD = re.compile(rb"/[^\0]*\0+(?:\Z|,([ihfdsSbrmtTFNI]*)\0)")
_SYNONYMS = bytes.maketrans(b"SI", b"sT")  # python-osc knows neither symbols nor bangs


class OscListener:
    def __init__(self, source: Source, port: Port) -> None:
        self._port, self._offset = port, source.options.get("offset", 0.0)
        if isinstance(self._offset, str) or not abs(self._offset) <= FARTHEST_AHEAD:
            raise SketchbookError(f"The OSC offset is in seconds, within ±{FARTHEST_AHEAD:g}.")
        self._socket = _bind(source.address)
        self._shares_tempo = bool(source.options.get("link"))
        self._show: ShowState | None = None
        self._mapped: set[str] = set()
        self._reported: set[str] = set()
        self._reading, self._closing = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._listen, name="osc", daemon=True)
        self._thread.start()

    def poll(self, start: float, end: float) -> None:
        # The thread does nearly all the work while the show waits or runs kernels. A sketch in
        # plain Python starves it of the GIL, though, so what is left is read here, in time.
        self._read_burst()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._socket.close()

    def _listen(self) -> None:
        while not self._closing.wait(REST):
            if select.select([self._socket], [], [], 0.05)[0]:
                self._read_burst()

    def _read_burst(self) -> None:
        with self._reading:
            deadline = time.perf_counter() + BURST
            while time.perf_counter() < deadline:
                try:
                    packet = self._socket.recv(65536)
                except OSError:  # nothing is waiting
                    return
                self._receive(packet)

    def _receive(self, packet: bytes) -> None:
        try:
            messages = list(_unpack(packet))
        except (ParseError, ValueError, struct.error):
            self._report("packet", lambda: "Ignored a packet that is not well-formed OSC.")
            return
        for stamp, message in messages:
            self._deliver(message, stamp)

    def _deliver(self, message: OscMessage, stamp: float | None) -> None:
        if stamp is not None and (ahead := stamp - time.time()) > FARTHEST_AHEAD:
            text = f"Ignored OSC timed {ahead:.0f} s ahead. Check the sender's clock."
            self._report("time", lambda: text)
            return
        show = self._port.state()
        if show is not self._show:
            self._show, self._mapped = show, signals_in(show.layers)
        address, arguments = message.address, message.params
        try:
            turns = as_turns(address, arguments, self._mapped, show.learning)
            events = turns or translate(address, arguments, show)
            if self._shares_tempo and address == "/bpm":
                events = [Tempo(e.bpm) if isinstance(e, Beat) else e for e in events]
        except UnknownAddress:
            self._report("address", lambda: advice(address, show))
        except SketchbookError as error:
            text = f"Ignored OSC {address}: {error}"
            self._report("value", lambda: text)
        else:
            for event in events:
                self._port.send(event, at=None if stamp is None else stamp + self._offset)

    def _report(self, kind: str, text: Callable[[], str]) -> None:
        if kind not in self._reported:
            self._reported.add(kind)
            self._port.report(f"osc-{kind}", text())


def _unpack(
    packet: bytes, stamp: float | None = None, depth: int = 0
) -> Iterator[tuple[float | None, OscMessage]]:
    """Each message with its time, if it has one.

    python-osc's own bundle reader never returns from a negative size, and both of its readers log
    every oddity, so it sees only single messages whose types it knows.
    """
    if head := _HEAD.match(packet):
        if tags := head[1]:
            packet = packet[: head.start(1)] + tags.translate(_SYNONYMS) + packet[head.end(1) :]
        yield stamp, OscMessage(packet)
        return
    if not packet.startswith(b"#bundle\0") or depth == DEEPEST_BUNDLE or len(packet) < 16:
        raise ValueError("neither a message nor a bundle")
    if int.from_bytes(packet[8:16]) > 1:  # 1 means at once, and some senders write 0
        stamp = ntp.ntp_to_system_time(packet[8:16])
    position = 16
    while position < len(packet):
        (size,) = struct.unpack_from(">I", packet, position)
        position += 4 + size
        if position > len(packet):
            raise ValueError("cut short")
        yield from _unpack(packet[position - size : position], stamp, depth + 1)


def _bind(address: str) -> socket.socket:
    host, _, number = address.strip().rpartition(":")
    if not re.fullmatch(r"[0-9]{1,5}", number) or not 0 < int(number) < 65536:
        raise SketchbookError(
            f"OSC needs a port from 1 to 65535, as in 9000 or 0.0.0.0:9000, not {address!r}."
        )
    host = host.strip("[]") or "127.0.0.1"
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
    try:
        listener.bind((host, int(number)))
    except (OSError, TypeError) as error:
        listener.close()
        raise SketchbookError(
            f"Cannot listen for OSC on {host}:{number}: {getattr(error, 'strerror', error)}.\n"
            "Choose a port that no other program is using, on an address of this machine."
        ) from None
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
    listener.setblocking(False)
    return listener
