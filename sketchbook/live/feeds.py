"""A show's live pictures: opens those that it names, and chooses each tick's frames."""

import itertools
import logging
import time
from collections.abc import Callable, Iterable, Iterator

from sketchbook import events as ev
from sketchbook.addresses import logins
from sketchbook.engine.plan import Plan, Show
from sketchbook.errors import SketchbookError
from sketchbook.export.timeline import Script
from sketchbook.live.clock import Clock
from sketchbook.live.feed import Feed
from sketchbook.media import live_pictures
from sketchbook.processes import SharedBuffer
from sketchbook.runner import feed_messages as fm

log = logging.getLogger(__name__)
MOST_SOURCES = 8
START_PATIENCE, RENDER_PATIENCE = 3, 8
"""Seconds for a stream's first frame."""
SLOTS = 6
"""Being written, newest, shown, being compressed, the still, and one to spare."""
SLOT_CANVASES = 4
"""A frame that covers the canvas is larger than it, unless they have the same shape."""


def named_in(show: Show) -> list[str]:
    """Those that are given to file parameters; a text may say `camera` too. Code may name more."""
    layers = [layer for scene in show.all_scenes for layer in scene.layers]
    return [str(v) for layer in layers for v in layer.values.values() if v in logins]


class Feeds:
    """A source stays open until the show ends, so that a cue never waits for one."""

    def __init__(self, memory: SharedBuffer, canvas: tuple[int, int], exact: bool = False) -> None:
        self.shown: fm.Shown = {}
        self.tell: Callable[[str], None] = log.warning
        self._keep: Callable[[int, bytes], None] | None = None
        self._events: list[ev.Seen] = []
        self._unkept: list[tuple[Feed, int, fm.Arrived]] = []
        self._memory, self._canvas, self._exact = memory, canvas, exact
        self._feeds: dict[str, Feed] = {}
        self._told: dict[str, str] = {}
        self._numbers = itertools.count()

    def open(self, addresses: Iterable[str]) -> None:
        for address in addresses:
            if address in self._feeds:
                continue
            if len(self._feeds) == MOST_SOURCES:
                self._say(
                    address, f"{address} is not opened: a show has {MOST_SOURCES} sources at most."
                )
                continue
            size = 4 * SLOT_CANVASES * self._canvas[0] * self._canvas[1]
            first = len(self._feeds) * SLOTS * size
            self._memory.view(first + SLOTS * size)
            free = list(range(first, first + SLOTS * size, size))
            order = fm.Open(address, self._canvas, free, size, self._exact)
            self._feeds[address] = Feed(order, self._memory, self._kept)

    def wait(self, seconds: float, insist: bool = False) -> None:
        """For first frames. A stream may start later, unless we `insist`; a camera must be there."""
        began = time.monotonic()
        for address, feed in self._feeds.items():
            is_camera = "://" not in address
            while not feed.has_news and (address, False) not in self.shown:
                trouble, is_over = feed.trouble, time.monotonic() - began > seconds
                if trouble and (trouble.is_lasting or is_camera or (insist and is_over)):
                    raise SketchbookError(f"No picture from {address}. {trouble.cause}")
                if not (insist or is_camera) and (is_over or trouble):
                    break
                time.sleep(0.01)

    def keep_with(self, keep: Callable[[int, bytes], None]) -> None:
        """It is given the JPEG of each frame that is shown, on any thread."""
        self._keep = keep

    def numbers_shown(self) -> set[int]:
        return {number for number, _ in self.shown.values()}

    def advance(self, wanted: list[str], new_stills: bool = False) -> None:
        """Put the newest frames in `shown`."""
        self.open(wanted)
        for address, feed in self._feeds.items():
            self._report(address, feed.trouble)
            needs_still = new_stills or (address, True) not in self.shown
            if (needs_still or address in wanted) and (arrived := feed.take()):
                self._show(address, False, number := next(self._numbers), arrived.slot)
                self._unkept.append((feed, number, arrived))
            if needs_still and (address, False) in self.shown:
                self._show(address, True, *self.shown[address, False])

    def take_events(self) -> list[ev.Seen]:
        """What has changed in `shown`, for the tick that is about to be played."""
        for feed, number, arrived in self._unkept if self._keep else ():
            if arrived.jpeg:
                self._kept(number, arrived.jpeg)
            else:
                feed.compress(arrived.slot, number)
        events, self._events, self._unkept = self._events, [], []
        return events

    def show_here(self, wanted: list[str]) -> None:
        """For a stage in this process."""
        self.advance(wanted)
        self.take_events()
        fm.show(self.shown, self._memory)

    def close(self) -> None:
        for feed in self._feeds.values():
            feed.close()

    def _show(self, address: str, still: bool, number: int, slot: fm.Slot) -> None:
        before = self.shown.get((address, still))
        self.shown = self.shown | {(address, still): (number, slot)}
        if before and before not in self.shown.values():
            self._feeds[address].release(before[1])
        self._events.append(ev.Seen(address, number, still))

    def _kept(self, number: int, jpeg: bytes) -> None:
        if self._keep:
            self._keep(number, jpeg)

    def _report(self, address: str, trouble: fm.Trouble | None) -> None:
        if trouble:
            outlook = "" if trouble.is_lasting else " It is picked up when it comes."
            self._say(address, f"No picture from {address}. {trouble.cause}{outlook}")
        elif self._told.pop(address, None):
            self.tell(f"The picture from {address} has come.")

    def _say(self, address: str, text: str) -> None:
        if self._told.get(address) != text:
            self._told[address] = text
            self.tell(text)


def in_real_time(script: Script, feeds: Feeds, plan: Plan, is_local: bool) -> Script:
    """For a render: once it shows a live picture, it goes no faster than that does."""

    def show(addresses: list[str]) -> None:
        if addresses and not is_local:
            raise SketchbookError(f"A cluster cannot see {addresses[0]}. Leave out --cluster.")
        feeds.open(addresses)
        feeds.wait(RENDER_PATIENCE, insist=True)
        feeds.show_here(addresses)

    def ticks() -> Iterator[list[ev.Event]]:
        clock = None
        for index, events in enumerate(script()):
            if wanted := live_pictures.wanted():
                if clock:
                    clock.wait(index)
                show(wanted)
                clock = clock or Clock(float(1 / plan.fps), index)
            yield events

    show(named_in(plan.show))
    return ticks
