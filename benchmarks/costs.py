"""The processor time that the window and the recorder take, by a sketch that draws one dot."""

import time

import psutil

from benchmarks import rig
from benchmarks.versions import checkouts

DOT = """
import sketchbook as sb
class Dot(sb.Sketch):
    def step(self, tick): self.x = tick.time % 1
    def draw(self, canvas): canvas.dots([(self.x, 0.5)], 0.02)
"""
SECONDS = 4


def cpu_seconds(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children()))


def ms_a_frame(screen: rig.Rig, *words: str) -> dict[str, float]:
    (server,) = (child for child in psutil.Process().children() if child.name() == "Xvfb")
    show = screen.start("run", "dot.py", "--no-take", "--overwrite", *words)
    time.sleep(6)
    before = [cpu_seconds(each) for each in (show, server)]
    time.sleep(SECONDS)
    after = [cpu_seconds(each) for each in (show, server)]
    show.terminate()
    show.wait()
    own, xvfb = (1000 * (b - a) / (60 * SECONDS) for a, b in zip(before, after, strict=True))
    return {"show": own, "xvfb": xvfb}


def measure():
    with rig.screen() as screen, checkouts() as versions:
        (screen.folder / "dot.py").write_text(DOT)
        for version, folder in versions.items():
            screen.env["PYTHONPATH"] = folder
            screen.warm("dot.py", "--record", "a.mp4", "--overwrite")
            yield f"{version}: shown, CPU ms a frame", ms_a_frame(screen)
            yield f"{version}: also recorded", ms_a_frame(screen, "--record", "a.mp4")
