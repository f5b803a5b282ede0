"""The picture's way to a browser, and that no browser can hold the show up."""

import asyncio
import io
import threading

import aiohttp
import numpy as np
import pytest
from desk_stand_in import desk, show, talk, until  # noqa: F401
from PIL import Image

from sketchbook.desk import Desk
from sketchbook.events import Move, Set

# ruff: noqa: F811


async def next_frame(link):
    await link.send_str('["ready"]')
    while (message := await link.receive()).type == aiohttp.WSMsgType.TEXT:
        pass
    return Image.open(io.BytesIO(message.data))


async def frames_pass(show, count):
    last = show.frames + count
    await asyncio.to_thread(until, lambda: show.frames > last)


@pytest.mark.parametrize(
    ("size", "preview"),
    [((1920, 1080), (640, 360)), ((1080, 1920), (360, 640)), ((333, 201), (333, 201))],
)
def test_the_preview_is_small_and_the_picture_is_whole(show, desk, size, preview):
    assert talk(desk.url, next_frame).size == (640, 360)
    show.change(size=size)
    asyncio.run(frames_pass(show, 1))
    assert talk(desk.url, next_frame).size == preview
    assert talk(desk.picture_url, next_frame).size == size


def test_colours_survive(show, desk):
    for ink in ["#000000", "#ffffff", "#e01020", "#10c040", "#2060c0", "#101010"]:
        show.send(Set("pool", "ink", ink))
        asyncio.run(frames_pass(show, 1))
        seen = talk(desk.url, next_frame).getpixel((320, 180))
        assert seen == pytest.approx(tuple(bytes.fromhex(ink[1:])), abs=3)


def test_with_nobody_waiting_a_frame_is_not_even_read(show, desk):
    talk(desk.url, next_frame)
    assert [viewer(object()) for viewer in show.viewers] == [None, None]


def test_a_browser_gets_only_the_frames_it_asks_for_while_another_runs_on(show, desk):
    async def dawdle(link):
        await next_frame(link)
        other = await asyncio.to_thread(talk, desk.url, three_frames)
        await link.send_json(["no such message"])
        while "refused" not in await link.receive_json():  # which fails on a frame
            pass
        return other

    async def three_frames(link):
        return [np.asarray(await next_frame(link)) for _ in range(3)]

    first, _, third = talk(desk.url, dawdle)
    assert (first != third).any()


def test_a_vanished_browser_lifts_its_finger(show, desk):
    async def vanish(link):
        await link.send_json(["move", 0.5, 0.25, True])
        await next_frame(link)
        await link.send_str('["ready"]')
        link._response.close()

    talk(desk.url, vanish)
    until(lambda: len(show.sent) == 2)
    assert show.sent == [Move(0.5, 0.25, True), Move(0.5, 0.25, False)]
    assert talk(desk.url, next_frame).size == (640, 360)


def test_close_waits_for_neither_a_browser_nor_a_frame(show):
    show.playing = False
    show.thread.join()
    before = set(threading.enumerate())
    desk = Desk(show)

    async def wait_in_vain(link):
        await link.send_str('["ready"]')
        await link.receive()
        await link.receive()
        desk.close()  # on the client's own loop, which therefore cannot answer

    talk(desk.url, wait_in_vain)
    assert set(threading.enumerate()) <= before
    assert [viewer(show.picture()) for viewer in show.viewers] == [None, None]
    assert not show.reports
