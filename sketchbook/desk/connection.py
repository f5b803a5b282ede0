"""One open page: its messages come in; frames and the show's state go out."""

import asyncio
import json
import time
from contextlib import suppress

import msgspec
from aiohttp import WSMsgType, web

from sketchbook.desk.describe import describe
from sketchbook.desk.jpegs import JpegFeed
from sketchbook.desk.messages import Press, accept
from sketchbook.errors import SketchbookError
from sketchbook.events import Move, SavePreset
from sketchbook.live import keys
from sketchbook.ports import ShowPort

STATE_SECONDS = 0.05
QUIET_SECONDS = 0.5
"""A page hears something this often, so that it can tell a cut link from a still show."""
READY = '["ready"]'
"""A page's request for one more frame. It gets none unasked, so none can queue up."""
_encoder = msgspec.json.Encoder(
    enc_hook=lambda odd: str(odd) if isinstance(odd, str) else float(odd)
)


class PageConnection:
    def __init__(
        self, socket: web.WebSocketResponse, show: ShowPort, feed: JpegFeed, plays: bool
    ) -> None:
        self._socket, self._show, self._feed, self._plays = socket, show, feed, plays
        self._ready = asyncio.Event()
        self._pointer = Move(0, 0, False)
        self._sent_at = time.monotonic()

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                senders = [group.create_task(self._send_frames())]
                senders.append(
                    group.create_task(self._send_states() if self._plays else self._keep_in_touch())
                )
                await self._listen()
                for sender in senders:
                    sender.cancel()
        except* ConnectionError:
            pass
        except* Exception as errors:
            self._show.report("desk", f"The desk dropped a page: {errors.exceptions[0]!r}")
        finally:
            if self._pointer.down:  # or a phone that drops out would leave the pointer pressed
                self._show.point(Move(self._pointer.x, self._pointer.y, False), self)

    async def say_it_has_ended(self) -> None:
        with suppress(ConnectionError):
            await self._socket.send_str('{"ended": true}')

    async def _listen(self) -> None:
        async for message in self._socket:
            if message.data == READY:
                self._ready.set()
            elif self._plays and message.type == WSMsgType.TEXT:
                await self._obey(message.data)

    async def _obey(self, text: str) -> None:
        state = self._show.state()
        try:
            accepted = accept(text, state)
        except SketchbookError as error:
            await self._socket.send_str(json.dumps({"refused": str(error)}))
            return
        self._feed.hurry()
        if isinstance(accepted, Move):
            self._pointer = accepted
            self._show.point(accepted, self)
        elif isinstance(accepted, Press):
            top = [layer.name for layer in state.layers[:-1] if not layer.on][-1]
            others = [SavePreset(top)] if accepted.key == "p" else []
            for message in keys.messages_for(accepted.key, state) or others:
                self._show.send(message)
        else:
            self._show.send(accepted)

    async def _send_frames(self) -> None:
        while await self._ready.wait():
            self._ready.clear()
            await self._socket.send_bytes(await self._feed.next_jpeg())
            self._sent_at = time.monotonic()

    async def _send_states(self) -> None:
        """Only the parts that differ from what this page has."""
        known: dict[str, object] = {}
        while True:
            state = describe(self._show)
            changed = {
                name: part
                for name, part in state.items()
                if name not in known or known[name] != part
            }
            known = state
            await self._socket.send_str(_encoder.encode({"state": changed}).decode())
            await asyncio.sleep(STATE_SECONDS)
            if not self._feed.is_hurried:  # Nobody is waiting to see what they did.
                await asyncio.sleep(STATE_SECONDS)

    async def _keep_in_touch(self) -> None:
        while True:
            await asyncio.sleep(QUIET_SECONDS)
            if time.monotonic() - self._sent_at > QUIET_SECONDS:
                await self._socket.send_str("{}")
