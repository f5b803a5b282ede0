"""Cameras and streams in a real show, and what becomes of them afterwards."""

import errno
import itertools
import json
import os
import re
import signal
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import psutil
import pytest
from command import picture, sketchbook
from senders import Rtsp, Udp
from shows import Live, write

from sketchbook import addresses
from sketchbook.errors import SketchbookError
from sketchbook.media import cameras, streams

RED, GREEN, BLUE = (200, 0, 0), (0, 200, 0), (0, 0, 200)
VIEWER = """
import sys
import sketchbook as sb

class Viewer(sb.Sketch):
    image = sb.File()
    title = sb.Text()

    def setup(self, world):
        self.picture, self.seen = sb.Picture(self.image), None
        print("still", "rgb"[sb.read_image(self.image)[27, 48, :3].argmax()], file=sys.stderr)

    def step(self, tick):
        pixel = int(self.picture.pixels()[45, 80])
        if self.seen != (seen := [name for name, at in zip("bgr", (0, 8, 16)) if pixel >> at & 128]):
            self.seen = seen
            print("sees", *seen, file=sys.stderr)
        if tick.index % 30 == 29:
            print("second ", file=sys.stderr)

    def draw(self, canvas):
        canvas.image(self.picture)
"""


def frames_of(path):
    with av.open(str(path)) as video:
        return np.array([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)])


def colours_in(path):
    middles = frames_of(path)[:, 45, 80]
    return "".join(
        k for k, _ in itertools.groupby("rgb"[m.argmax()] for m in middles if m.max() > 128)
    )


def test_an_ip_camera_may_stall_and_return_and_leaves_no_trace_but_a_clip():
    write("viewer.py", VIEWER)
    with Rtsp(RED, "ann:hunter2") as camera:
        layer = f'sketch = "viewer.py"\nset.image = "rtsp://ann:hunter2@{camera.place}/one"'
        with Live(write("set.toml", f"[[scene]]\n[[scene.layer]]\n{layer}")) as show:
            show.hears("sees r")
            camera.color = None
            show.hears(f"No picture from rtsp://***@{camera.place}/one. Nothing is arriving.")
            assert "second" in show.said.partition("sees r")[2]
            camera.color = GREEN
            show.hears("sees g")
            children = psutil.Process(show.process.pid).children()
            (reader,) = [each for each in children if "sketchbook.runner.feed" in each.cmdline()]
            os.kill(reader.pid, signal.SIGKILL)
            camera.color = BLUE
            show.hears("sees b")
            show.does("still b", "/master/restart")
            show.send("/clip")
            clip = show.found(r"Saved (.*clip.mp4)\n")
            assert show.stop() == 0
        assert colours_in(clip) == "rgb"
        take = Path(show.found("Take: (.*)"))
        lines = take.read_text().splitlines()[1:]  # as many as the show had ticks with events
        assert {json.loads(line)[0] for line in lines} == {"at", "file"}
        assert max(map(len, lines)) < 250, "too short to hold a picture"
        kept = [path for path in Path().rglob("*") if path.is_file() and path.name != "set.toml"]
        assert not [path for path in kept if b"hunter2" in path.read_bytes()]
        said = sketchbook("replay", take, "-o", "again.png").stderr
        assert "lacks the pictures from rtsp://***@" in said and "differs" not in said
        assert not picture("again.png").any()  # though the camera is still there
        with pytest.raises(SketchbookError, match="refuses the user name or the password"):
            next(streams.frames(f"rtsp://ann:wrong@{camera.place}/one"))


def test_kept_pictures_replay_exactly_and_can_be_cropped():
    write("viewer.py", VIEWER)
    options = "--keep-inputs", "--take", "a.take", "--record", "a.mkv", "--set=title=camera"
    with (
        Udp(RED) as sender,
        Live("viewer.py", "--set", f"image={sender.address}", *options) as show,
    ):
        show.hears("sees r")
        sender.color = GREEN
        show.hears("sees g")
        assert show.stop() == 0
        sketchbook(
            "render",
            "viewer.py",
            f"--set=image={sender.address}",
            "--size=160x90",
            "--frames=2",
            "-o",
            "now.png",
        )
    assert np.abs(picture("now.png")[45, 80] - np.array(GREEN)).max() < 6
    said = sketchbook("replay", "a.take", "--crop", "9:16@0.4", "-o", "b.mkv").stderr
    assert "still r" in said and not re.search("lacks|differs", said)
    assert colours_in("a.mkv") == "rg"
    assert np.array_equal(frames_of("b.mkv"), frames_of("a.mkv")[:, :, 44:94])


@pytest.mark.parametrize(
    "address, public",
    [
        ("rtsp://a:p@ss@cam/1", "rtsp://***@cam/1"),
        ("RTSP://a:p/ss@cam/1", "RTSP://***@cam/1"),
        ("rtsp://cam/user=a&password=b&channel=2", "rtsp://cam/user=a&password=***&channel=2"),
        ("udp://@:5000", "udp://@:5000"),
    ],
)
def test_a_login_is_hidden_and_can_be_found_again(address, public):
    assert addresses.without_login(address) == addresses.without_login(public) == public
    assert addresses.logins.get(public, public) == address


def test_a_camera_is_chosen_by_name_and_its_refusal_explained(monkeypatch):
    """No test machine has a camera, so FFmpeg's two calls are stood in for."""
    names = {"/dev/video2": "Desk Cam", "/dev/video0": "Built-in"}
    found = [SimpleNamespace(name=n, description=d, media_types=[]) for n, d in names.items()]
    monkeypatch.setattr(av, "enumerate_input_devices", lambda system: found)

    def open_device(device, format, container_options):
        if device.endswith("0"):
            raise av.FFmpegError(errno.EBUSY, "Device or resource busy")
        if "input_format" in container_options:
            raise av.FFmpegError(errno.EINVAL, "Invalid argument")
        return device, container_options["framerate"]

    monkeypatch.setattr(av, "open", open_device)
    assert cameras.open_camera("camera:desk?framerate=60")[1] == "60"
    assert cameras.open_camera("camera:1")[0].endswith("/dev/video2")
    for address, cause in [
        ("camera", "Built-in: it is busy"),
        ("camera:Dsk Cam", "mean 'Desk Cam'"),
    ]:
        with pytest.raises(SketchbookError, match=cause):
            cameras.open_camera(address)
