"""One open page: its messages come in; frames and the show's state go out."""

import asyncio
import json

from aiohttp import WSMsgType, web

from sketchbook.desk.describe import describe
from sketchbook.desk.feed import Feed
from sketchbook.desk.messages import accept
from sketchbook.errors import SketchbookError
from sketchbook.events import Move
from sketchbook.ports import ShowPort

STATE_SECONDS = 0.1
READY = '["ready"]'
"""A page's request for one more frame. It gets none unasked, so none can queue up."""


class PageConnection:
    def __init__(
        self, socket: web.WebSocketResponse, show: ShowPort, feed: Feed, plays: bool
    ) -> None:
        self._socket, self._show, self._feed, self._plays = socket, show, feed, plays
        self._ready = asyncio.Event()
        self._pointer = Move(0, 0, False)

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                senders = [group.create_task(self._send_frames())]
                if self._plays:
                    senders.append(group.create_task(self._send_states()))
                await self._listen()
                for sender in senders:
                    sender.cancel()
        except* ConnectionError:
            pass
        except* Exception as errors:
            self._show.report("desk", f"The desk dropped a page: {errors.exceptions[0]!r}")
        finally:
            if self._pointer.down:  # or a phone that drops out would leave its finger in the water
                self._show.send(Move(self._pointer.x, self._pointer.y, False))

    async def _listen(self) -> None:
        async for message in self._socket:
            if message.data == READY:
                self._ready.set()
            elif self._plays and message.type == WSMsgType.TEXT:
                await self._obey(message.data)

    async def _obey(self, text: str) -> None:
        try:
            accepted = accept(text, self._show.state())
        except SketchbookError as error:
            await self._socket.send_str(json.dumps({"refused": str(error)}))
            return
        if isinstance(accepted, Move):
            self._pointer = accepted
        self._show.send(accepted)

    async def _send_frames(self) -> None:
        while await self._ready.wait():
            self._ready.clear()
            await self._socket.send_bytes(await self._feed.next_jpeg())

    async def _send_states(self) -> None:
        while True:
            await self._socket.send_str(describe(self._show.state()))
            await asyncio.sleep(STATE_SECONDS)
