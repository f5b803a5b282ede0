"""Recording live, rendering, and the cost of the take, beside py5's own ways to save frames."""

import re
import sys
import time

from benchmarks import rig
from sketchbook import events
from sketchbook.engine import take
from sketchbook.engine.plan import Plan, Show

PY5_SAVING = """
import glob, os, time, py5, py5_tools
def settings(): py5.size(1920, 1080)
def setup():
    global picture, began
    picture, began = py5.load_image("wave.png"), None
    py5.background(picture)
def draw():
    global began
    py5.background(picture)
    began = began or time.perf_counter()
    if {threaded} and py5.frame_count == 1:
        py5_tools.save_frames("theirs", limit=12, block=False)
    elif not {threaded}:
        py5.save_frame("frame-####.png")
    saved = len(glob.glob("theirs/*" if {threaded} else "frame-*.png"))
    if saved >= 12:
        print("fps", 12 / (time.perf_counter() - began), "drawn", py5.frame_count, flush=True)
        os._exit(0)
py5.run_sketch()
"""


def take_cost(screen: rig.Rig) -> dict:
    """An hour in which the pointer moves in every tick."""
    ticks, path = 216_000, screen.folder / "hour.take"
    header = take.Header(take.FORMAT, take.VERSION, Plan(Show("", [])), "cpu", "")
    writer = take.TakeWriter(path, header, lambda _: None)
    began = time.process_time()
    for index in range(ticks):
        writer.note_tick(
            index,
            [
                events.Move(
                    round(index * 0.00137 % 1.7, 4), round(index * 0.00071 % 1, 4), index % 90 < 60
                )
            ],
        )
    writer.close()
    return {
        "percent_of_frame": (time.process_time() - began) / ticks * 60 * 100,
        "MB_an_hour": path.stat().st_size / 1e6,
    }


def measure():
    with rig.screen() as screen:
        for sketch, size in (("wave", "1920x1080"), *((name, "1280x720") for name in rig.SKETCHES)):
            figures = screen.play(
                "run", sketch, "--size", size, "--seconds", 10, "--record", "live.mp4"
            )
            yield (
                f"record {sketch} at {size}",
                figures | {"lost": int(re.findall(r"(\d+) frames? lost", screen.log)[-1])},
            )
        yield "the take", take_cost(screen)
        for sketch in rig.SKETCHES:
            yield (
                f"render {sketch}, fast MP4, fps",
                screen.play("render", sketch, "-o", "a.mp4", "--quality", "fast", "--seconds", 5)[
                    "fps"
                ],
            )
        ours = screen.play("render", "wave", "-o", "frames/", "--seconds", 2)["fps"]
        screen.play("render", "wave", "-o", "wave.png")
        rates = {"ours": ours}
        for name, threaded in (("save_frame", False), ("save_frames", True)):
            screen.start("-c", PY5_SAVING.format(threaded=threaded), command=[sys.executable]).wait(
                120
            )
            rates[name] = float(screen.log.split("fps")[1].split()[0])
        yield "PNG frames of wave, fps", rates | {"x_save_frame": ours / rates["save_frame"]}
