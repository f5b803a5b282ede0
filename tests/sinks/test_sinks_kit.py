"""What the tests of the sinks share: frames to write, and the ffmpeg program to read them."""

import json
import subprocess
from fractions import Fraction

import numpy as np
from support import need

from sketchbook.ports import SAMPLE_RATE, Output
from sketchbook.sinks import sketchbook_open_sink

SIZE = (96, 64)
RECIPE = json.dumps({"sketch": "wäve 水", "note": '<a> & "b" %d=;#\n' * 30}, ensure_ascii=False)
PATCHES = np.array(
    [[255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0], [255, 255, 255], [128, 128, 128],
     [20, 24, 30], [230, 140, 40]], np.uint8,
)  # fmt: skip


def output(target, size=SIZE, fps=30, **more):
    return Output(str(target), size, Fraction(fps), **more)


def open_sink(target, **more):
    return sketchbook_open_sink(output(target, **more))


def pack(rgb):
    red, green, blue = np.moveaxis(rgb.astype(np.uint32), -1, 0)
    return 0xFF000000 | red << 16 | green << 8 | blue


def grey(number, size=SIZE):
    """A frame whose number, up to 30, can be read back after lossy coding."""
    return np.full(size[::-1], 0xFF000000 + 0x080808 * (number % 31), np.uint32)


def numbers(frames):
    return [round(float(np.mean(frame)) / 8) for frame in frames]


def noise(seed, size=SIZE):
    return np.random.default_rng(seed).integers(0, 256, (*size[::-1], 3), np.uint8)


def bars(width=256, height=64):
    return pack(np.tile(PATCHES.repeat(width // len(PATCHES), axis=0), (height, 1, 1)))


def bar_error(picture):
    picture = np.asarray(picture)
    step = picture.shape[1] // len(PATCHES)
    return np.abs(picture[len(picture) // 2, step // 2 :: step, :3].astype(int) - PATCHES).max()


def record(target, indices, **more):
    """Write through one reused array, as the stage does."""
    sink = open_sink(target, **more)
    frame = grey(0, more.get("size", SIZE))
    for index in indices:
        frame[:] = grey(index)[0, 0]
        sink.write(frame, index)
        frame[:] = 0xFFFF00FF
    sink.close()


def beep(seconds, at):
    samples = np.zeros((round(seconds * SAMPLE_RATE), 2), np.float32)
    start = round(at * SAMPLE_RATE)
    samples[start : start + 2400, 0] = 0.8 * np.sin(np.arange(2400) * 0.2)
    return samples


def run(program, *arguments):
    need(program)
    command = [program, "-v", "error", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, timeout=60).stdout


def probe(path):
    return json.loads(
        run("ffprobe", "-show_streams", "-show_format", "-of", "json", f"file:{path}")
    )


def decode(path, size=SIZE, fps=None):
    """The frames as stored, or as a player at `fps` shows them."""
    timing = ["-vf", f"fps={fps}"] if fps else ["-fps_mode", "passthrough"]
    scaling = ["-sws_flags", "accurate_rnd+full_chroma_int", "-pix_fmt", "rgb24"]
    raw = run("ffmpeg", "-i", f"file:{path}", *timing, *scaling, "-f", "rawvideo", "-")
    return np.frombuffer(raw, np.uint8).reshape(-1, size[1], size[0], 3)


def listen(path):
    """The sound on the file's own clock."""
    timed = ["-af", "aresample=async=1:min_hard_comp=0.002:first_pts=0"]
    raw = run("ffmpeg", "-copyts", "-i", f"file:{path}", *timed, "-f", "f32le", "-")
    return np.frombuffer(raw, np.float32).reshape(-1, 2)


def beep_time(path):
    """Seconds from the first frame to the beep."""
    onset = np.argmax(np.abs(listen(path)[:, 0]) > 0.3) / SAMPLE_RATE
    return onset - float(probe(path)["streams"][0]["start_time"])
