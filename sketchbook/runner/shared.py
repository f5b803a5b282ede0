"""The memory that a host and its engine processes share. It has no name, so nothing outlives them."""

import ctypes
import struct
from typing import Any, NamedTuple

from sketchbook.processes import SharedBuffer

_HEADER = struct.Struct("<qqq")


class Position(NamedTuple):
    """Where a show stands: before a tick, with or without that tick's changes applied."""

    tick: int
    has_changes: bool = False


EMPTY = Position(-1)


class SnapshotSlot(SharedBuffer):
    """Holds one snapshot. It counts as empty while it is written, so a crash leaves no half."""

    @property
    def position(self) -> Position:
        tick, has_changes, size = _HEADER.unpack(self.view(_HEADER.size))
        return Position(tick, bool(has_changes)) if size else EMPTY

    def read(self) -> memoryview:
        size = _HEADER.unpack(self.view(_HEADER.size))[-1]
        return self.view(_HEADER.size + size)[_HEADER.size :]

    def write(self, position: Position, snapshot: Any) -> None:
        self.clear()
        room = self.view(_HEADER.size + snapshot.size)
        snapshot.write(room[_HEADER.size :])
        _HEADER.pack_into(room, 0, *position, snapshot.size)

    def clear(self) -> None:
        _HEADER.pack_into(self.view(_HEADER.size), 0, *EMPTY, 0)


class ShowMemory(NamedTuple):
    """The host's own, and lent to whichever engine is playing."""

    frame: SharedBuffer
    live_pictures: SharedBuffer
    slots: tuple[SnapshotSlot, ...]

    @classmethod
    def open(
        cls, frame: int | None = None, live_pictures: int | None = None, *slots: int | None
    ) -> "ShowMemory":
        snapshots = tuple(map(SnapshotSlot, slots or (None, None)))
        return cls(SharedBuffer(frame), SharedBuffer(live_pictures), snapshots)


class Status(ctypes.Structure):
    """What an engine process is doing, for its host to read when it does not answer."""

    _fields_ = (
        ("phase", ctypes.c_int64),  # Counts up whenever the time allowed starts afresh.
        ("allowed", ctypes.c_double),  # seconds
        ("thread", ctypes.c_int64),  # The system's id of the one that does the work.
        ("pulse", ctypes.c_int64),  # Counts up for as long as no thread keeps the GIL.
        ("excused", ctypes.c_bool),  # It is compiling or importing.
        ("is_wanted", ctypes.c_bool),  # The host is waiting for the end of a warm-up.
        ("sketch", ctypes.c_char * 4096),  # The one that is being called, if any.
        ("place", ctypes.c_char * 4096),  # Its file and line.
    )

    @classmethod
    def within(cls, memory: SharedBuffer) -> "Status":
        return cls.from_buffer(memory.view(ctypes.sizeof(cls)))

    def allow(self, seconds: float) -> None:
        self.allowed = seconds
        self.phase += 1

    def note_call(self, layer: Any, method: str) -> None:
        """Of a layer's method, or with None, of its return."""
        if layer:
            self.excused = False  # If this call keeps the GIL, nothing else could say so.
            self.place = layer.place(method).encode(errors="replace")[:4000]
        self.sketch = layer.plan.sketch.encode(errors="replace")[:4000] if layer else b""
