"""Layers, crossfades, long shows and the desk, in the window."""

import asyncio
import io
import itertools
import json
import re
import statistics
import time

import aiohttp
from PIL import Image

from benchmarks import rig
from benchmarks.music import LAMP
from sketchbook.desk.connection import READY


def show_of(screen: rig.Rig, sketches: list[str], seconds: float, crossfade: float) -> str:
    scenes = (
        f'[[scene]]\nseconds = {seconds}\ncrossfade = {crossfade}\nlayer = [{{ sketch = "{s}" }}]\n'
        for s in sketches
    )
    (screen.folder / "show.toml").write_text("version = 1\n" + "".join(scenes))
    return "show.toml"


async def at_the_desk(url: str, seconds: float, slide: bool) -> list[float]:
    """Take the preview as the page does. With `slide`, the delay of each move of a slider."""
    delays, level, moved = [], 0, 0.0
    async with aiohttp.ClientSession() as session, session.ws_connect(url + "live") as socket:
        end = time.perf_counter() + seconds
        await socket.send_str(READY)
        while time.perf_counter() < end:
            message = await socket.receive()
            if message.type != aiohttp.WSMsgType.BINARY:
                continue
            await socket.send_str(READY)
            if slide and (
                not moved
                or abs(Image.open(io.BytesIO(message.data)).getpixel((9, 9))[0] - level) < 20
            ):
                delays += [1000 * (time.perf_counter() - moved)] * bool(moved)
                level, moved = 120 - level, time.perf_counter()  # under the flash limiter
                await socket.send_str(json.dumps(["set", "lamp", "red", level]))
    return delays


def desk(screen: rig.Rig, sketch: str) -> dict:
    process = screen.start("run", sketch, "--desk")
    rig.until(lambda: "Desk: " in screen.log)
    url = re.findall(r"Desk: (\S+)", screen.log)[0]
    time.sleep(8)

    def cpu_ms_a_frame(work) -> tuple[float, object]:
        before = sum(process.cpu_times()[:2])
        result = work()
        return (sum(process.cpu_times()[:2]) - before) / (3 * 60) * 1000, result

    costs, delays = [], []
    for _ in range(5):
        closed, _ = cpu_ms_a_frame(lambda: time.sleep(3))
        opened, more = cpu_ms_a_frame(lambda: asyncio.run(at_the_desk(url, 3, sketch == "lamp.py")))
        costs.append(opened - closed)
        delays += more
    process.terminate()
    process.wait()
    if delays:
        return {"median_ms": statistics.median(delays), "worst_ms": max(delays)}
    return {"cpu_ms_a_frame": statistics.median(costs)}


def measure():
    with rig.screen() as screen:
        screen.warm("wave", "flow")
        yield "wave + flow, 1080p", screen.play("run", "wave", "flow", "--seconds", 10)
        for pair in itertools.combinations(rig.SKETCHES, 2):
            yield (
                f"{' + '.join(pair)}, 720p",
                screen.play("run", *pair, "--size", "1280x720", "--seconds", 5),
            )
        every_change = ["wave", "chladni", "refract", "flow", "wave", "refract", "chladni", "flow"]
        show = show_of(screen, every_change, 3, 2)
        screen.warm(show, "--size", "1280x720")
        yield (
            "crossfading through all four, 720p",
            screen.play("run", show, "--size", "1280x720", "--seconds", 25),
        )
        show = show_of(screen, (every_change * 7)[:50], 0.4, 0.1)
        yield "50 scenes, 720p", screen.play("run", show, "--size", "1280x720", "--seconds", 21)
        (screen.folder / "lamp.py").write_text(LAMP)
        yield "an open desk on wave", desk(screen, "wave")
        yield "slider to preview", desk(screen, "lamp.py")
