"""The desk's web server, on a thread of its own."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from aiohttp import web

from sketchbook.desk.auth import Auth
from sketchbook.desk.connection import PageConnection
from sketchbook.desk.jpegs import JpegFeed
from sketchbook.desk.messages import LONGEST_MESSAGE
from sketchbook.ports import ShowPort

_PAGE = Path(__file__).with_name("page")
# Spelled out, because Windows takes types from the registry, where .js may be text/plain.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

# aiohttp logs a traceback for each malformed request, which a performer has no use for.
_log = logging.getLogger(__name__)
_log.addHandler(logging.NullHandler())


class Desk:
    """Serve `show` at `address`: "" for a free port on loopback, "8000", or "HOST:8000"."""

    url: str
    """The desk. Whoever has this address can play the show."""
    picture_url: str
    """The bare picture. Its token opens nothing else."""

    def __init__(self, show: ShowPort, address: str = "") -> None:
        self._show = show
        self._files = {f.name: f.read_bytes() for f in _PAGE.iterdir() if f.suffix in _TYPES}
        self._auth = auth = Auth(address)
        self.url = f"{auth.base}/{auth.tokens['desk']}/"
        self.picture_url = f"{auth.base}/{auth.tokens['picture']}/"
        self._feeds = {
            "desk": JpegFeed(width=640, fps=30, coarseness=4),
            "picture": JpegFeed(width=None, fps=60, coarseness=2),
        }
        self._pages: set[PageConnection] = set()
        self._closing: Future[None] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve()), name="desk", daemon=True
        )
        self._thread.start()
        for feed in self._feeds.values():
            show.watch(feed.offer)

    def close(self) -> None:
        if not self._closing.done():
            self._closing.set_result(None)
        self._thread.join()

    async def _serve(self) -> None:
        server = web.Server(self._answer, access_log=None, logger=_log)
        loop = asyncio.get_running_loop()
        async with await loop.create_server(server, sock=self._auth.socket) as listener:
            await asyncio.wrap_future(self._closing)
            listener.close()
            if goodbyes := [asyncio.create_task(page.say_it_has_ended()) for page in self._pages]:
                await asyncio.wait(goodbyes, timeout=0.2)
            await asyncio.sleep(0)  # lets a connection accepted just now join the list
            for connection in server.connections:
                if connection.transport:
                    connection.transport.close()
            await asyncio.sleep(0.02)
            for connection in server.connections:
                if connection.transport:
                    connection.transport.abort()  # A stalled browser would never take the rest.

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        if not self._auth.admits(request.headers.get("Host", ""), request.headers.get("Origin")):
            return _reply(403, "The desk answers only its own page, at its own address.")
        token, slash, name = request.path[1:].partition("/")
        role = self._auth.role(token)
        if role is None:
            return _reply(
                403, "Open the whole address that sketchbook printed. Each run has its own."
            )
        if request.method != "GET":
            return _reply(405, "The desk takes only GET.", Allow="GET")
        if not slash:
            return _reply(307, "", Location=f"/{token}/")
        if name == "live":
            return await self._connect(request, role)
        if role == "desk" and (found := await self._of_the_show(*name.partition("/")[::2])):
            return found
        name = name or f"{role}.html"
        if name not in self._files:
            return _reply(404, "The desk has no such page.")
        kind = _TYPES[Path(name).suffix]
        return web.Response(
            body=self._files[name], content_type=kind, charset="utf-8", headers=_HEADERS
        )

    async def _of_the_show(self, kind: str, name: str) -> web.StreamResponse | None:
        """Only what the show itself lists: a file is asked for by its number."""
        if kind == "catalog":
            offers = await asyncio.to_thread(self._show.offers)
            return web.json_response([offer._asdict() for offer in offers], headers=_HEADERS)
        if kind == "thumbnail" and (
            picture := await _on_its_own_thread(self._show.thumbnail, name)
        ):
            return web.FileResponse(picture, headers=_HEADERS)
        files = {str(number): file for number, file in enumerate(self._show.state().files)}
        if kind == "file" and name in files and files[name].is_ready:
            return web.FileResponse(
                files[name].path, headers=_HEADERS | {"Content-Disposition": "attachment"}
            )
        return None

    async def _connect(self, request: web.BaseRequest, role: str) -> web.StreamResponse:
        socket = web.WebSocketResponse(max_msg_size=LONGEST_MESSAGE, compress=False, heartbeat=3)
        await socket.prepare(request)
        page = PageConnection(socket, self._show, self._feeds[role], role == "desk")
        self._pages.add(page)
        try:
            await page.run()
        finally:
            self._pages.discard(page)
        return socket


async def _on_its_own_thread(work: Callable[[str], Path | None], name: str) -> Path | None:
    """asyncio's own threads encode the frames, and the show's end would wait for them."""
    result = Future[Path | None]()
    result.set_running_or_notify_cancel()
    threading.Thread(target=lambda: result.set_result(work(name)), daemon=True).start()
    return await asyncio.wrap_future(result)


def _reply(status: int, text: str, **headers: str) -> web.Response:
    return web.Response(status=status, text=text, headers=_HEADERS | headers)
