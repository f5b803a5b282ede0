"""Recording live, rendering, and the cost of the take, beside py5's own ways to save frames."""

import re
import shutil
import statistics
import sys
import time

from benchmarks import rig
from sketchbook import events
from sketchbook.engine.plan import Plan, Show
from sketchbook.storage import take

PY5_SAVING = """
import glob, os, time, py5, py5_tools
COUNT, began = 48, None
def settings(): py5.size(1920, 1080)
def setup():
    global picture
    picture = py5.load_image("wave.png")
    py5.frame_rate(1000)
def whole(path):
    with open(path, "rb") as file:
        return os.path.getsize(path) > 12 and file.seek(-8, 2) and file.read(4) == b"IEND"
def draw():
    global began
    began = began or time.perf_counter()
    if py5.frame_count <= COUNT + 1:
        py5.background(picture)
        {saving}
    elif sum(map(whole, glob.glob("theirs/*.png"))) >= COUNT:
        print("fps", COUNT / (time.perf_counter() - began), flush=True)
        os._exit(0)
    else:
        time.sleep(0.02)
py5.run_sketch()
"""
PY5_WAYS = {
    "save_frame": 'py5.frame_count <= COUNT and py5.save_frame("theirs/####.png")',
    "save_frames": 'py5.frame_count == 1 and py5_tools.save_frames("theirs", limit=COUNT, block=False)',
    "save_frame on threads, compress_level=1": "py5.frame_count <= COUNT and py5.save_frame("
    '"theirs/####.png", use_thread=True, compress_level=1)',
    "the same, with run lengths only": "py5.frame_count <= COUNT and py5.save_frame("
    '"theirs/####.png", use_thread=True, compress_level=1, compress_type=3)',
}


def png_frames(screen: rig.Rig):
    """Until the files are whole. Ours are also simulated and drawn, and py5's are one picture."""

    def megabytes(folder: str) -> float:
        sizes = [path.stat().st_size for path in (screen.folder / folder).iterdir()]
        shutil.rmtree(screen.folder / folder)
        return statistics.mean(sizes) / 1e6

    ours = screen.play("render", "wave", "-o", "frames/", "--start", 1, "--seconds", 2)["fps"]
    yield "PNG frames of wave", {"fps": ours, "MB": megabytes("frames")}
    screen.play("render", "wave", "-o", "wave.png")
    for name, saving in PY5_WAYS.items():
        (screen.folder / "theirs").mkdir()
        screen.start("-c", PY5_SAVING.format(saving=saving), command=[sys.executable]).wait(200)
        fps = float(screen.log.split("fps")[1].split()[0])
        yield f"py5's {name}", {"fps": fps, "MB": megabytes("theirs"), "x_py5": ours / fps}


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
        yield from png_frames(screen)
