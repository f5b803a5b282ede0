"""From an OSC message to the screen, and a show under a flood of them."""

import random
import statistics
import time

from pythonosc.osc_bundle_builder import OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.udp_client import SimpleUDPClient

from benchmarks import rig

LAMP = """
import sketchbook as sb

class Lamp(sb.Sketch):
    red = sb.Param(1, 0, 255)

    def step(self, tick):
        self.red += len(tick.hits)

    def draw(self, canvas):
        canvas.fade(0, to=(self.red / 255, 0, 0))
"""


def spread(ms: list[float]) -> dict:
    return {"least_ms": min(ms), "median_ms": statistics.median(ms), "most_ms": max(ms)}


def measure():
    with rig.screen() as screen:
        port = rig.free_port()
        client = SimpleUDPClient("127.0.0.1", port)
        (screen.folder / "lamp.py").write_text(LAMP)
        process = screen.start("run", "lamp.py", "--osc", port)
        rig.until(lambda: screen.pixel(960, 500) == (1, 0, 0))
        time.sleep(5)
        delays, misses = [], []
        for level in range(2, 42):
            time.sleep(0.1 + random.random() / 60)
            client.send_message("/lamp/red", level)
            delays.append(1000 * rig.until(lambda level=level: screen.pixel(960, 500)[0] == level))
        for level in range(42, 82):
            due = time.time() + 0.2 + random.random() / 60
            bundle = OscBundleBuilder(due)
            bundle.add_content(OscMessageBuilder("/hit").build())
            client.send(bundle.build())
            rig.until(lambda level=level: screen.pixel(960, 500)[0] == level)
            misses.append(1000 * (time.time() - due))
        process.terminate()
        process.wait()
        yield "message to screen", spread(delays)
        yield "timestamp to screen", spread(misses)

        def flood(show, rate: int) -> None:
            rig.until(lambda: screen.pixel(960, 300)[2] > 20)
            began, sent = time.perf_counter(), 0
            while (spent := time.perf_counter() - began) < 8:
                while sent < spent * rate:
                    client.send_message("/wave/contrast", 0.8 + sent % 100 / 250)
                    sent += 1
                time.sleep(0.002)

        for rate in (2000, 20_000):
            yield (
                f"wave, {rate:,} messages a second",
                screen.play(
                    "run",
                    "wave",
                    "--osc",
                    port,
                    "--seconds",
                    10,
                    meanwhile=lambda show, rate=rate: flood(show, rate),
                ),
            )
