"""Sound through a real PortAudio, at 44.1 kHz so that it must be resampled both ways."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from jack import JackServer
from support import need
from test_controls import wait_for
from test_controls_audio import RATE, save

PRELUDE = f"""
import json, subprocess, sys, time
sys.path[:0] = {[str(folder) for folder in Path(__file__).parents[:2]]!r}
import numpy as np
from test_controls import Recorder
from sketchbook.events import Sound
port = Recorder()

def perform(control, until, start=0):
    began, tick = time.perf_counter(), 0
    while not until():
        assert tick < 1800, "waited in vain"
        control.poll(start + tick / 60, start + (tick + 1) / 60)
        tick += 1
        time.sleep(max(0, began + tick / 60 - time.perf_counter()))
"""


@pytest.fixture
def server():
    with JackServer(44_100) as server:
        yield server


def child(server, code):
    return json.loads(server.run(sys.executable, "-c", PRELUDE + code))


def test_an_input_is_listed_heard_and_may_vanish(server):
    need("jack_metro", "jack_lsp")
    server.start("jack_metro", "-n", "singer", "-b", "120", "-f", "660", "-D", "300")
    wait_for(lambda: "singer" in server.run("jack_lsp"))
    names, lengths, peak, last = child(server, f"""
import os
from sketchbook.controls import audio
from sketchbook.controls.hardware import list_devices
names = [name for _, name in list_devices().audio]
control = port.open("audio", "SING")
perform(control, lambda: sum(abs(s.pitch - 660) < 6.6 for s in port.all(Sound)) > 10)
audio.PATIENCE = 0.3
os.kill({server.process.pid}, 15)
perform(control, lambda: "audio-lost" in port.reports)
control.close()
peak = float(np.concatenate(port.heard).max())
print(json.dumps([names, list({{len(part) for part in port.heard}}), peak, port.sent[-1].level]))
""")  # fmt: skip
    assert "singer" in names
    assert (lengths, last) == ([800], 0)
    assert peak == pytest.approx(0.5, abs=0.1)  # jack_metro's own amplitude


def test_a_file_is_played_from_where_the_show_is(server):
    # Each sample's value tells its time, so the output shows which part is being played.
    save("ramp.wav", np.arange(100 * RATE // 6) / (100 * RATE // 6), RATE // 6)
    errors, reports = child(server, """
import sounddevice
control = port.open("audio", "ramp.wav", options={"start": 10})
played = []
tap = sounddevice.InputStream(
    device="system", channels=1, callback=lambda block, *_: played.append(100 * block[-1, 0])
)
tap.start()
ports = subprocess.run(["jack_lsp"], capture_output=True, text=True).stdout.split()
ends = [next(p for p in ports if "PortAudio:" + side in p) for side in ("out", "in")]
subprocess.run(["jack_connect", *ends], check=True)
errors = []

def in_step():
    if played and port.heard and played[-1]:
        errors.append(float(played[-1] - 100 * port.heard[-1][0, 0]))
    return len(errors) > 20 and max(map(abs, errors[-20:])) < 0.1

for start in (0, 40):
    errors.clear()
    perform(control, in_step, start)
tap.close()
control.close()
print(json.dumps([errors[-20:], port.reports]))
""")  # fmt: skip
    assert np.abs(errors).max() < 0.1
    assert not reports


def test_an_input_is_picked_up_when_it_returns(server):
    need("jack_metro", "jack_lsp")
    reports = child(server, f"""
import os

def sing(pitch):
    subprocess.run(["jack_wait", "--wait"], stdout=2)
    singer = subprocess.Popen(f"jack_metro -n singer -b 120 -f {{pitch}} -D 300".split(), stdout=2)
    while b"singer" not in subprocess.check_output("jack_lsp"):
        time.sleep(0.05)
    return singer

def hears(pitch):
    return lambda: sum(abs(s.pitch - pitch) < 9 for s in port.all(Sound)) > 5

first, control = sing(660), port.open("audio", "singer")
perform(control, hears(660))
first.terminate()
first.wait()
os.kill({server.process.pid}, 15)
perform(control, lambda: "audio-lost" in port.reports)
started = [subprocess.Popen({server.process.args!r}, stdout=2), sing(440)]
try:
    perform(control, hears(440))
    control.close()
finally:
    for process in reversed(started):
        process.terminate()
        process.wait()
print(json.dumps(port.reports))
""")  # fmt: skip
    assert "is back" in reports["audio-back1"]
