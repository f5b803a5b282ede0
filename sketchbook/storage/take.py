"""A performance as a log: one JSON value a line, appended as the show runs. See docs/formats.md."""

import itertools
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, BinaryIO, cast

import msgspec
import xxhash
from msgspec import Struct

from sketchbook.engine.library import Key
from sketchbook.engine.plan import Plan, Show, check_plan, check_show
from sketchbook.errors import SketchbookError
from sketchbook.events import Event, Late, Reshow, Rewind, Seen, is_change
from sketchbook.ports import Frame
from sketchbook.storage.kept_inputs import STARTS, KeptFrame, KeptSound
from sketchbook.storage.library import BLOB, StoredLibrary, digest

FORMAT, VERSION = "sketchbook-take", 2
CHUNK_BYTES = 3 << 18
LONGEST_LINE = 16 << 20
MOST_WAITING_LINES = 2000
"""Past this, a disk that is full or slow loses frames and sound, which would fill the memory."""
MARK_SECONDS = 0.25
"""A line is written at least this often, so a killed show's take knows how far it got."""
Blob = Annotated[str, msgspec.Meta(pattern=rf"\A{BLOB}\Z")]


class _Label(Struct):
    format: str
    version: int


class Header(_Label):
    """The first line."""

    plan: Plan
    device: str
    made_with: str
    microphone: bool = False


class _Line(Struct, array_like=True, omit_defaults=True, tag=str.lower):
    pass


class At(_Line):
    """A tick that was played, and its events."""

    index: Annotated[int, msgspec.Meta(ge=0, le=1 << 31)]
    events: list[Event]
    checksum: str = ""
    """Of the frame that was shown, for a few ticks in each second."""


class Listed(_Line, tag="file"):
    """A file that a revision used."""

    sketch: str
    revision: int
    name: str
    blob: Blob


class Data(_Line):
    """The next part of a file's content."""

    blob: Blob
    content: bytes


_lines = msgspec.json.Decoder(At | Listed | Data)


def header(plan: Plan, device: str, microphone: bool = False) -> Header:
    return Header(FORMAT, VERSION, plan, device, version("py5-sketchbook"), microphone)


def checksum(frame: Frame) -> str:
    return xxhash.xxh3_64_hexdigest(frame.data)[:8]


class TakeWriter:
    """Writes on its own thread and by its own clock, so a slow disk never reaches the show, and a
    stuck show keeps its ticks. What a full disk refuses waits, and is written when there is room.

    With `embed`, the library's files go into the take, and it can be moved.
    The file is made with the first tick, so a show that never starts leaves and replaces nothing.
    """

    def __init__(
        self, path: Path, header: Header, report: Callable[[str], None], *,
        library: StoredLibrary | None = None, overwrite: bool = False, embed: bool = False,
    ) -> None:  # fmt: skip
        self.path, self._mode = path, "wb" if overwrite else "xb"
        self._library, self._embed, self._report = library, embed, report
        self._waiting: deque[Struct] = deque([header])
        self._latest = self._written = -1
        """The last tick that was played, and the last that is in the file."""
        self._embedded: set[str] = set()
        self._lost_inputs = False
        self._file: BinaryIO | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, name="take", daemon=True)
        self._thread.start()

    def note_file(self, key: Key, blob: str) -> None:
        self._waiting.append(Listed(*key, blob))

    def note_input(self, line: KeptFrame | KeptSound) -> None:
        if len(self._waiting) < MOST_WAITING_LINES and len(line.content) < LONGEST_LINE * 0.7:
            self._waiting.append(line)
        else:
            self._lost_inputs = True

    def note_tick(self, index: int, events: list[Event], checksum: str = "") -> None:
        if events or checksum:
            self._waiting.append(At(index, events, checksum))
        self._latest = index

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _keep_writing(self) -> None:
        closing = stopped = False
        while not closing:
            closing = self._closing.wait(MARK_SECONDS)
            try:
                self._catch_up()
            except OSError as error:
                if closing or not stopped:
                    outlook = (
                        "What was written is kept" if closing else "It will catch up if it can"
                    )
                    self._report(f"The take stopped. {self.path}: {error.strerror}. {outlook}.")
                stopped = True
            else:
                if stopped:
                    lost = "some live pictures or sound" if self._lost_inputs else "nothing"
                    self._report(f"The take has caught up, with {lost} lost.")
                stopped = False
        if self._file:
            self._file.close()

    def _catch_up(self) -> None:
        # Read first: every event up to this tick is already waiting.
        if (latest := self._latest) < 0:
            return
        if self._file is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = cast(BinaryIO, self.path.open(self._mode, buffering=0))
            self._report(f"Take: {self.path}")
        while self._waiting:
            if self._library and isinstance(self._waiting[0], Listed):
                self._library.store_held()
            self._append(self._file, self._waiting[0])
            self._waiting.popleft()
        if latest > self._written:
            self._append(self._file, At(latest, []))

    def _append(self, file: BinaryIO, line: Struct) -> None:
        """All of a line and the content that goes with it, or nothing."""
        start = file.tell()
        try:
            for each in itertools.chain(self._content(line), [line]):
                rest = memoryview(msgspec.json.encode(each) + b"\n")
                while rest:
                    rest = rest[file.write(rest) :]
        except OSError:
            file.truncate(file.seek(start))
            raise
        if isinstance(line, At):
            self._written = line.index
        elif isinstance(line, Listed):
            self._embedded.add(line.blob)

    def _content(self, line: Struct) -> Iterator[Data]:
        if isinstance(line, Listed) and self._embed and line.blob not in self._embedded:
            assert self._library
            with (self._library.store / line.blob).open("rb") as source:
                yield Data(line.blob, source.read(CHUNK_BYTES))  # even of an empty file
                while chunk := source.read(CHUNK_BYTES):
                    yield Data(line.blob, chunk)


class Take:
    """A take on disk. One that was cut short plays up to its last whole line."""

    def __init__(self, path: Path, unpack_into: Path | None = None) -> None:
        """Embedded files are written to `unpack_into`, under names that are only their digests."""
        self.path, self.ticks = path, 0
        self.blobs: dict[Key, str] = {}
        self.checksums: dict[int, str] = {}
        self.rewinds: dict[int, int] = {}
        """For each tick that has one, the tick that it goes back to."""
        self.seen: dict[int, str] = {}
        """The address of each live picture's frame that was shown, by its number."""
        self.header, self._changed_at = self._header(), 0
        unpacked = set()
        for line in self._read():
            if isinstance(line, At):
                self._check(line)
                self.ticks = line.index + 1
                if line.checksum:
                    self.checksums[line.index] = line.checksum
            elif isinstance(line, Listed):
                self.blobs[line.sketch, line.revision, line.name] = line.blob
            elif unpack_into:
                unpacked.add(line.blob)
                with (unpack_into / line.blob).open("ab") as file:
                    file.write(line.content)
        for blob in unpacked.intersection(self.blobs.values()):
            if unpack_into and digest(unpack_into / blob) != blob[:64]:
                raise self._damaged("a file in it does not match its digest")

    @property
    def seconds(self) -> float:
        return float(self.ticks / self.header.plan.fps)

    def events(self) -> Iterator[list[Event]]:
        """Each tick's events, in turn."""
        index = 0
        for line in self._read():
            if isinstance(line, At):
                if line.index >= self.ticks:  # The show is still adding to it.
                    return
                yield from ([] for _ in range(line.index - index))
                yield line.events
                index = line.index + 1

    def _check(self, tick: At) -> None:
        if tick.index < self.ticks:
            raise self._damaged("its ticks are out of order")
        for place, event in enumerate(tick.events):
            if isinstance(event, Rewind):
                if place or not self._changed_at <= event.since <= tick.index:
                    raise self._damaged(f"tick {tick.index} cannot go back to {event.since}")
                self.rewinds[tick.index] = event.since
            if isinstance(event, Seen):
                self.seen[event.number] = sys.intern(event.address)
            if is_change(event):
                self._changed_at = tick.index
            if isinstance(event, Late) and tick.index == 0:
                raise self._damaged("it has no first frame")
            if isinstance(event, Reshow):
                try:
                    check_show(msgspec.convert(event.show, Show))
                except (msgspec.ValidationError, SketchbookError) as error:
                    raise self._damaged(f"tick {tick.index}: {error}") from None

    def _header(self) -> Header:
        try:
            with self.path.open("rb") as file:
                first = file.readline(LONGEST_LINE)
            label = msgspec.json.decode(first, type=_Label)
        except OSError as error:
            raise SketchbookError(f"Cannot read {self.path}: {error.strerror}.") from None
        except (msgspec.DecodeError, UnicodeError):
            label = _Label("", 0)
        if label.format != FORMAT:
            raise SketchbookError(f"{self.path} is not a take, or its first line is damaged.")
        if label.version > VERSION:
            raise SketchbookError(
                f"{self.path} has format {label.version}, and this sketchbook reads up to {VERSION}."
                " Upgrade it."
            )
        try:
            header = msgspec.json.decode(first, type=Header)
            check_plan(header.plan)
        except (msgspec.DecodeError, UnicodeError, SketchbookError) as error:
            raise self._damaged(f"line 1: {error}") from None
        return header

    def _read(self) -> Iterator[At | Listed | Data]:
        with self.path.open("rb") as file:
            file.readline(LONGEST_LINE)
            for number, text in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 2):
                if not text.endswith(b"\n") and len(text) < LONGEST_LINE:
                    return
                if text.startswith(STARTS):
                    continue
                try:
                    yield _lines.decode(text)
                except (msgspec.DecodeError, UnicodeError) as error:
                    raise self._damaged(
                        f"line {number}: {error}. A copy cut off there would still play"
                    ) from None

    def _damaged(self, cause: str) -> SketchbookError:
        return SketchbookError(f"{self.path} is damaged: {cause.rstrip('.')}.")
