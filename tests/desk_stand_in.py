"""A small stand-in for the show, for the tests of the desk's server. The page has a real one."""

import asyncio
import threading
import time
from dataclasses import replace

import aiohttp
import numpy as np
import pytest

from sketchbook.desk import Desk
from sketchbook.events import MASTER, Set
from sketchbook.params import Choice, Color, File, Param, Point
from sketchbook.ports import LayerState, ShowState


def layer(name, summary="", actions=None, presets=(), **params):
    for key, knob in params.items():
        knob.name = key
    values = {key: knob.default for key, knob in params.items()}
    return LayerState(name, summary, params, values, {}, actions or {}, presets)


def first_state():
    pool = layer(
        "pool",
        "Rain on still water.",
        {"drop": ("d", "One drop"), "calm": (None, "")},
        ("storm", "glass"),
        opacity=Param(1.0, 0, 1),
        blend=Choice("add", ["over", "add", "screen"]),
        pitch=Param(440.0, 20, 20_000, log=True, unit="Hz", names={"a4": 440, "a5": 880}),
        drops=Param(3, 0, 10, help="Drops a second"),
        rain=Param(False),
        palette=Choice("ice", ["ice", "ember", "viridis", "magma", "twilight", "ocean"]),
        ink=Color("#2060c0"),
        sun=Point((0.5, 0.5)),
        floor=File("/home/someone/private/tiles.png"),
    )
    master = layer(MASTER, blackout=Param(False), brightness=Param(1.0, 0, 1))
    scenes = tuple(f"scene {n}" for n in range(1, 61))
    return ShowState("test", (1280, 720), (pool, master), scenes, scenes[0], 3725, 0, 120, 60, 4.2)


class StandIn:
    """Its picture is the pool's ink at the master's brightness, under a moving white bar."""

    def __init__(self):
        self.now, self.sent, self.reports, self.viewers = first_state(), [], [], []
        self.frames, self.playing, self.lock = 0, True, threading.RLock()
        self.thread = threading.Thread(target=self.play)

    def state(self):
        return self.now

    def watch(self, viewer):
        self.viewers.append(viewer)

    def report(self, kind, text):
        self.reports.append(text)

    def point(self, move, who):
        self.send(move)

    def meters(self):
        return {}

    def wall(self):
        return None

    def change(self, **fields):
        with self.lock:
            self.now = replace(self.now, **fields)

    def layer(self, name):
        return next(each for each in self.now.layers if each.name == name)

    def change_layer(self, name, **fields):
        with self.lock:
            layers = [replace(x, **fields) if x.name == name else x for x in self.now.layers]
            self.change(layers=tuple(layers))

    def send(self, message, at=None):
        with self.lock:
            match message:
                case Set(layer, name, value):
                    self.change_layer(layer, values={**self.layer(layer).values, name: value})
            self.sent.append(message)

    def picture(self):
        state = self.now
        ink, brightness = state.layers[0].values["ink"], state.layers[-1].values["brightness"]
        levels = bytes(round(level * brightness) for level in bytes.fromhex(ink[1:]))
        frame = np.full(state.size[::-1], int.from_bytes(b"\xff" + levels), np.uint32)
        frame[:16, : self.frames * 8 % state.size[0]] = 0xFFFFFFFF
        return frame

    def play(self):
        while self.playing:
            frame = self.picture()
            for viewer in self.viewers:
                viewer(frame)
            frame[:] = 0  # as the stage reuses it
            self.frames += 1
            time.sleep(1 / 60)


def talk(url, conversation, **options):
    async def run():
        async with (
            asyncio.timeout(20),
            aiohttp.ClientSession() as session,
            session.ws_connect(url + "live", **options) as link,
        ):
            return await conversation(link)

    return asyncio.run(run())


def until(condition):
    deadline = time.monotonic() + 20
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


@pytest.fixture
def show():
    show = StandIn()
    show.thread.start()
    yield show
    show.playing = False
    show.thread.join()


@pytest.fixture
def desk(show):
    desk = Desk(show)
    yield desk
    desk.close()
    assert not show.reports
