"""How long the picture is held at each kind of fault, read off the screen; and late clips and replays.

The sketch is `wave` at 1080p with a mark on it: red says which version plays, and green counts ticks.
"""

import re
import subprocess
import time

from pythonosc.udp_client import SimpleUDPClient

from benchmarks import rig
from sketchbook.discovery import bundled

FAULTS = {
    "an exception": "1 / 0",
    "sleep": "time.sleep(3600)",
    "a regex": "re.match('(a+)+b', 'a' * 99)",
    "a loop round a kernel": "while True: self.pool.step()",
    "a segfault": "ctypes.string_at(0)",
    "os._exit": "os._exit(0)",
    "a leak in one call": "while True: vars(self).setdefault('x', []).append(np.ones(1 << 23))",
}
CLIPS_AT = 60, 180


def marked_wave(version: int, fault: str = "pass") -> str:
    source = (bundled.FOLDER / "wave.py").read_text()
    mark = f"canvas.dots(np.array([[0.1, 0.1]]), 0.01, ({version} / 255, self.now / 255, 0))"
    step = f"self.now = tick.index % 256\n        if self.armed:\n            {fault}\n"
    return (
        source.replace("import math", "import ctypes, math, os, re, time")
        .replace("    scene =", "    armed = sb.Param(False)\n    scene =", 1)
        .replace("pool, pointer = self", step + "        pool, pointer = self")
        .replace("canvas.obstacles(pool)", f"canvas.obstacles(pool)\n        {mark}")
    )


def longest_hold(screen: rig.Rig, until_version: int) -> float:
    shown, changed, longest, end = screen.pixel(108, 108), time.perf_counter(), 0.0, None
    while not end or time.perf_counter() < end:
        if shown != (shown := screen.pixel(108, 108)):
            longest, changed = max(longest, time.perf_counter() - changed), time.perf_counter()
        end = end or (changed + 1 if shown[0] == until_version else None)
        time.sleep(0.003)
    return longest


def measure():
    with rig.screen() as screen:
        path, port = screen.folder / "pool.py", rig.free_port()
        client = SimpleUDPClient("127.0.0.1", port)
        path.write_text(marked_wave(1))
        screen.warm(path)
        show = screen.start("run", path, "--osc", port, "--fullscreen", "--take", "a.take")
        rig.until(lambda: screen.pixel(108, 108)[0] == 1)
        for version, (name, fault) in enumerate(FAULTS.items(), 2):
            path.write_text(marked_wave(version, fault))
            rig.until(lambda version=version: screen.pixel(108, 108)[0] == version)
            time.sleep(2)
            client.send_message("/pool/armed", 1)
            yield f"{name}: held, s", longest_hold(screen, 1)
            client.send_message("/pool/armed", 0)
        show.terminate()
        show.wait()

        show, began = screen.start("run", "wave", "--osc", port, "--take", "b.take"), time.time()
        for count, seconds in enumerate(CLIPS_AT, 1):
            time.sleep(max(began + seconds - time.time(), 0))
            client.send_message("/clip", [])
            saved = rig.until(lambda n=count: len(re.findall("Saved", screen.log)) == n, 600, 0.1)
            yield f"a clip {seconds} s into a show, s", saved
        show.terminate()
        show.wait()
        for name, start in (("first", 170), ("second", 165)):
            words = "replay", "b.take", "--start", str(start), "--frames", "1", "-o", f"{name}.png"
            began = time.perf_counter()
            subprocess.run([*rig.COMMAND, *words], cwd=screen.folder, env=screen.env, check=True)
            yield f"{name} replay --start {start}, s", time.perf_counter() - began
