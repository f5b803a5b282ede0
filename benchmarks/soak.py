"""A layered show with a recording, OSC, the pointer, cues, resizes and edits, a third of them broken.

It lasts 30 minutes, or SOAK_MINUTES. Near the end it saves a still, and while it plays on, its take is
replayed up to there and compared.
"""

import json
import os
import random
import re
import shutil
import statistics
import subprocess
import time

import av
import numpy as np
from PIL import Image
from pythonosc.udp_client import SimpleUDPClient

from benchmarks import rig
from sketchbook.discovery import bundled
from sketchbook.sinks.metadata import read_recipe
from sketchbook.storage.take import Take

SHOW = """version = 1
[master]
crossfade = 1
[[scene]]
name = "riders"
seconds = 23
layer = [
    { sketch = "wave", set = { detail = 240 } },
    { sketch = "mine.py", set = { count = 8000 }, connect = { terrain = "wave.height" } },
]
[[scene]]
name = "sand"
seconds = 19
layer = [
    { sketch = "chladni", set = { grains = 60000 } },
    { sketch = "mine.py", set = { count = 8000 } },
]
[[scene]]
name = "drowned"
seconds = 17
layer = [
    { sketch = "mine.py", set = { count = 8000 } },
    { sketch = "refract", set = { detail = 180 }, connect = { floor = "mine.picture" } },
]
"""
STEP = "        pointer = tick.pointer\n"
BREAKAGES = (
    "        if (\n",
    "        1 / 0\n",
    "        raise SystemExit\n",
    "        while True: pass\n",
    "        self.weather = float('nan')\n",
    "        __import__('ctypes').string_at(0)\n",
    "        assert tick.index < 30\n",
    "        while tick.index % 60 == 59: pass\n",
    "        tick.index % 60 == 59 and __import__('ctypes').string_at(0)\n",
)


def edited(source: str, rng: random.Random) -> str:
    if rng.random() < 1 / 3:
        return source.replace(STEP, STEP + rng.choice(BREAKAGES))
    if rng.random() < 0.15:
        source = source.replace("0.3 * t", f"{rng.random():.4f} * t").replace(
            'Choice("curl"', 'Choice("custom"'
        )
    return source.replace("0.07 * tick.time", f"{rng.uniform(0.05, 0.09):.5f} * tick.time")


def replay_of_a_still(screen: rig.Rig, client: SimpleUDPClient) -> subprocess.Popen:
    client.send_message("/still", [])
    rig.until(lambda: re.search(r"Saved \S+png", screen.log), pause=0.1)
    time.sleep(1)
    (still,) = screen.folder.glob("show-*.png")
    start = json.loads(read_recipe(still))["command"]
    words = "replay", "night.take", "--start", start[start.index("--start") + 1], "--frames", "1"
    command = ["nice", *rig.COMMAND, *words, "--threads", "1", "-o", "again.png"]
    return subprocess.Popen(command, cwd=screen.folder, env=screen.env, stderr=subprocess.DEVNULL)


def measure():
    seconds, rng = 60 * float(os.environ.get("SOAK_MINUTES", 30)), random.Random(0)
    with rig.screen(1280, 720) as screen:
        folder, port, source = (
            screen.folder,
            rig.free_port(),
            (bundled.FOLDER / "flow.py").read_text(),
        )
        (folder / "show.toml").write_text(SHOW)
        shutil.copy(bundled.FOLDER / "flow.py", folder / "mine.py")
        client = SimpleUDPClient("127.0.0.1", port)

        def xdotool(*words: object) -> str:
            return subprocess.run(
                ["xdotool", *map(str, words)], env=screen.env, capture_output=True, text=True
            ).stdout

        show = screen.start(
            "run",
            "show.toml",
            "--size",
            "640x360",
            "--osc",
            port,
            "--record",
            "night.mp4",
            "--take",
            "night.take",
        )
        rig.until(lambda: len({screen.pixel(x, 340) for x in range(500, 800, 7)}) > 5, 120)
        began, memory, saves, replay = time.perf_counter(), [], 0, None
        window = xdotool("search", "--name", "^sketchbook: ").split()[0]
        while (now := time.perf_counter() - began) < seconds:
            assert show.poll() is None, screen.log[-2000:]
            for _ in range(10):
                client.send_message("/mine/speed", rng.uniform(0.1, 0.3))
            if rng.random() < 0.15:
                client.send_message(
                    "/hit", ["bd", rng.uniform(80, 900), rng.random(), rng.random()]
                )
            if rng.random() < 0.2:
                xdotool(
                    "mousemove",
                    rng.randrange(400, 800),
                    rng.randrange(220, 480),
                    rng.choice(["mousedown", "mouseup"]),
                    1,
                )
            if rng.random() < 0.002:
                client.send_message("/next", [])
            if rng.random() < 0.004:
                xdotool("windowsize", window, rng.randrange(500, 900), rng.randrange(320, 520))
            if now > 4 * saves:
                saves += 1
                (folder / "mine.py").write_text(edited(source, rng))
                memory.append(rig.megabytes(show))
            if now > 0.75 * seconds and not replay:
                replay = replay_of_a_still(screen, client)
            time.sleep(0.05)
        show.terminate()
        lasted = time.perf_counter() - began
        yield "exit status", show.wait()
        yield "edits", {"saved": saves, "played": screen.log.count("Playing the edited")}
        yield "recording", screen.log.strip().splitlines()[-1]
        with av.open(folder / "night.mp4") as video:
            yield "video less the clock, s", video.duration / 1e6 - lasted
        sixths = [statistics.median(part) for part in np.array_split(memory, 6)]
        yield (
            "memory in each sixth, MB",
            {
                "": [round(each) for each in sixths],
                "growth_after_first_percent": 100 * (sixths[-1] / sixths[1] - 1),
            },
        )
        take = Take(folder / "night.take")
        yield "take", {"seconds": take.seconds, "MB": take.path.stat().st_size / 1e6}
        (still,) = folder.glob("show-*.png")
        same = not replay.wait() and np.array_equal(
            Image.open(still), Image.open(folder / "again.png")
        )
        yield "replay of the still is the same", bool(same)
