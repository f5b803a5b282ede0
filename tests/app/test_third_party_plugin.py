"""Somebody else's control and sink, found by their entry point, in a real show."""

import os
from pathlib import Path

from command import sketchbook
from screen import until
from shows import PROBE, Live, write

PLUGIN = """
from pathlib import Path
import numpy as np
import sketchbook as sb
from sketchbook import events

class Kinect:
    def __init__(self, source, port):
        self.port, self.reach = port, source.options["reach"]
        port.report("kinect", f"Kinect on {source.address}, {source.options['side']} hand")

    def poll(self, start, end):
        self.port.send(events.Turn("kinect_y", np.float32(1)))
        if "kinect_x" not in str(self.port.state().layers[0].maps) and start > 0.2:
            self.port.send(events.Learn("probe", "level"))
            self.port.send(events.Turn("kinect_x", self.reach))

    def close(self):
        Path("closed").touch()

class Lamp:
    def write(self, frame, index):
        Path("lamp").write_text(f"{frame.shape} {index}")

    def hear(self, samples): ...
    def close(self): ...

@sb.hookimpl
def sketchbook_sources():
    return ["kinect_?"]

@sb.hookimpl
def sketchbook_open_control(source, port):
    return Kinect(source, port) if source.kind == "kinect" else None

@sb.hookimpl
def sketchbook_open_sink(output):
    return Lamp() if output.target.startswith("dmx://") else None
"""


def test_its_sources_are_mapped_and_learnt_and_its_sink_gets_the_frames():
    write("site/kinect.py", PLUGIN)
    write("site/kinect-1.dist-info/METADATA", "Name: kinect\nVersion: 1\n")
    write("site/kinect-1.dist-info/entry_points.txt", "[sketchbook]\nkinect = kinect\n")
    path = os.pathsep.join(filter(None, [os.path.abspath("site"), os.environ.get("PYTHONPATH")]))
    options = [f"--control=kinect{rest}" for rest in ("=usb0", ".reach=0.25", ".side=left")]
    options += "--map=count=kinect_y:2..9~0", "--map=stall=/1/push", "--send=dmx://1"
    with Live(write("probe.py", PROBE), *options, PYTHONPATH=path) as show:
        show.hears("Kinect on usb0, left hand")
        show.hears("level 0.25 count 9")
        show.does("stalled", "/1/push", 1.0)
        until(lambda: Path("lamp").read_text().startswith("(90, 160)"))
        assert show.stop() == 0
    assert Path("closed").exists()
    words = "render", "probe.py", "--map=level=kinect_xx", "-o", "a.png"
    assert "Unknown source" in sketchbook(*words, fails=True, PYTHONPATH=path).stderr
