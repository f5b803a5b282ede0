"""Sinks beside a show: slow encoders, full disks, crashes, pipes and streams."""

import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import need
from test_sinks_kit import bar_error, bars, beep, decode, grey, numbers, open_sink, probe

from sketchbook.sinks import background
from sketchbook.sinks.background import Background
from sketchbook.sinks.metadata import read_recipe

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs resource limits")


def start(code, **pipes):
    prelude = f"import sys; sys.path += {list(map(str, Path(__file__).parents[:2]))!r}\n"
    prelude += "from test_sinks_kit import *\n"
    return subprocess.Popen([sys.executable, "-c", prelude + code], **pipes)


def finish(code):
    child = start(code, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    out, errors = child.communicate(timeout=120)
    assert (child.returncode, errors.decode()) == (0, "")
    return out


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        yield
        time.sleep(0.005)


class Stalled:
    """A real sink behind a disk that does not answer until told to."""

    def __init__(self, sink):
        self.sink, self.go, self.heard = sink, threading.Event(), []
        self.close = sink.close

    def write(self, frame, index):
        assert self.go.wait(60)
        self.sink.write(frame, index)

    def hear(self, samples):
        self.heard.append(samples)
        self.sink.hear(samples)


def test_a_stalled_encoder_loses_frames_but_not_time(monkeypatch):
    monkeypatch.setattr(background, "WAITING_BYTES", 4 * grey(0).nbytes)
    stalled = Stalled(open_sink("a.mp4", quality="fast"))
    reports, frame = [], grey(0)
    live = Background(stalled, reports.append)
    for index in range(30):
        frame[:] = grey(index)
        live.write(frame, index)
    stalled.go.set()
    live.close()
    live.close()
    assert (live.lost, live.failed, reports) == (26, False, [])
    assert numbers(decode("a.mp4", fps=30)) == [0, 1, 2] + [3] * 27


def test_sound_past_the_bound_becomes_silence_of_the_same_length(monkeypatch):
    monkeypatch.setattr(background, "WAITING_SAMPLES", 2500)
    stalled = Stalled(open_sink("a.mkv", sound=True))
    live = Background(stalled, pytest.fail)
    live.write(grey(0), 0)
    for _ in range(10):
        live.hear(np.ones((1000, 2), np.float32))
    stalled.go.set()
    live.close()
    assert np.concatenate(stalled.heard)[:, 0].tolist() == [1] * 3000 + [0] * 7000


def test_an_error_is_reported_once_and_the_file_is_finished():
    reports = []
    live = Background(open_sink("a.mp4"), reports.append)
    for index in [0, 1, 2, 1, 4, 0]:
        live.write(grey(index), index)
    live.close()
    assert live.failed
    assert len(reports) == 1
    assert numbers(decode("a.mp4")) == [0, 1, 2]


@posix_only
def test_a_full_disk_is_reported_and_keeps_what_was_written():
    targets = ["a.mp4", "a.mov", "a.mkv", "a.webm", "a.gif", "a.webp"]
    reports = finish(f"""
import resource
from sketchbook.sinks.background import Background
for target in {[*targets, "frames/", "a.jpg"]}:
    limit = 400_000 if target in {targets} else 3000
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    live = Background(open_sink(target, quality="fast", fps=10), print)
    for index in range(300):
        live.write(pack(noise(index)), index)
    live.close()
    assert live.failed, target
""")
    lines = reports.decode().splitlines()
    assert len(lines) == 8
    assert all("Free some space" in line for line in lines)
    for name in targets[:-1]:
        assert len(decode(name)) >= 15, name
    assert Image.open("a.webp").n_frames >= 15
    assert sorted(os.listdir()) == sorted([*targets, "frames"])
    assert os.listdir("frames") == []


@posix_only
def test_a_disk_that_fills_while_closing_leaves_a_video_that_plays():
    finish("""
import os, resource, pytest
from sketchbook.errors import SketchbookError
record("whole.mp4", range(60), quality="fast")
resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize("whole.mp4") - 300, -1))
with pytest.raises(SketchbookError):
    record("a.mp4", range(60), quality="fast")
""")
    assert len(decode("a.mp4")) == 60


def test_kill_9_loses_under_a_second():
    videos = ["a.mp4", "sound.mp4", "unheard.mp4", "sound.mov", "sound.mkv", "a.webm", "a.gif"]
    child = start(
        f"""
names = {[*videos, "a.webp", "a.png", "frames/"]}
sinks = [open_sink(n, quality="fast", sound=n[0] != "a", recipe="[]") for n in names]
for index in range(100):
    for name, sink in zip(names, sinks):
        sink.write(grey(index), index)
        if name.startswith("sound"):
            sink.hear(np.zeros((1600, 2), np.float32))
print(flush=True)
for index in range(100, 10**6):
    sinks[-1].write(pack(noise(index)), index)
""",
        stdout=subprocess.PIPE,
    )
    try:
        assert child.stdout.readline()
    finally:
        child.kill()
        child.communicate()
    for name in videos:
        shown = numbers(decode(name))
        assert len(shown) >= 70, name
        assert shown == [index % 31 for index in range(len(shown))], name
        assert read_recipe(name) == "[]"
    assert Image.open("a.webp").n_frames == 99
    assert not Path("a.png").exists()
    frames = list(Path("frames").glob("*.png"))
    assert len(frames) >= 90
    for frame in frames:
        with Image.open(frame) as image:
            image.verify()


@pytest.mark.parametrize("quality", ["good", "best"])
def test_the_pipe_is_y4m_that_ffmpeg_reads_in_true_colours(quality):
    Path("a.y4m").write_bytes(
        finish(f"""
sink = open_sink("-", size=(256, 63), fps=Fraction(30000, 1001), quality={quality!r})
sink.write(grey(5, (256, 63)), 0)
sink.write(bars(256, 63), 3)
sink.close()
""")
    )
    frames = decode("a.y4m", (256, 63))
    assert numbers(frames[:-1]) == [5, 5, 5]
    assert bar_error(frames[-1]) <= 3
    assert probe("a.y4m")["streams"][0]["r_frame_rate"] == "30000/1001"


def test_a_closed_pipe_raises_broken_pipe_and_nothing_else():
    code = "try:\n record('-', range(10**6))\nexcept BrokenPipeError:\n sys.exit(7)"
    with start(code, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert child.stdout.read(9) == b"YUV4MPEG2"
        child.stdout.close()
        assert (child.stderr.read(), child.wait(60)) == (b"", 7)


@pytest.mark.parametrize("options", ["", "?connect=1"])  # a connected socket fails when refused
def test_a_receiver_can_come_late_and_go_away(options):
    need("ffmpeg")
    with socket.socket(type=socket.SOCK_DGRAM) as spare:
        spare.bind(("127.0.0.1", 0))
        url = f"udp://127.0.0.1:{spare.getsockname()[1]}"
    sink = open_sink(url + options, size=(256, 64), sound=True)
    indices = iter(range(10**6))

    def send():
        sink.write(bars(), next(indices))
        sink.hear(beep(1, at=0)[:1600])

    for _ in range(20):
        send()
    listening = f"{url}?localaddr=127.0.0.1"
    command = ["ffmpeg", "-nostdin", "-v", "quiet", "-analyzeduration", "1M", "-i", listening]
    with subprocess.Popen([*command, "-t", "2", "-c", "copy", "got.mkv"]) as receiver:
        try:
            for _ in until(lambda: receiver.poll() is not None):
                send()
        finally:
            receiver.kill()
    for _ in range(20):
        send()
    sink.close()
    assert [stream["codec_name"] for stream in probe("got.mkv")["streams"]] == ["h264", "aac"]
    assert bar_error(decode("got.mkv", (256, 64))[-1]) <= 3
