"""The plugin itself, and the recording port that the other tests of controls share."""

import subprocess
import sys
import time

import pluggy
from support import need_module

from sketchbook import controls
from sketchbook.discovery import hooks
from sketchbook.events import MASTER
from sketchbook.params import Choice, Color, File, Param, Point
from sketchbook.ports import LayerState, ShowState, Source

KNOBS = {
    "speed": Param(0.5, 0, 2),
    "count": Param(3, 1, 9),
    "rain": Param(False),
    "edges": Choice("open", ["open", "fixed"]),
    "tint": Color("teal"),
    "source": Point((1, 0.5)),
    "picture": File(),
}
for name, knob in KNOBS.items():
    knob.name = name
WAVE = LayerState("wave", "", KNOBS, {}, {}, {"calm": ("c", "Still the water")}, ("storm", "pond"))
MASTER_LAYER = LayerState(MASTER, "", {"fade": Param(1.0, 0, 1)}, {}, {}, {}, ())


class Recorder:
    def __init__(self):
        self.sent, self.times, self.heard, self.reports = [], [], [], {}
        self.show = ShowState("test", (1600, 800), (WAVE, MASTER_LAYER), ("dawn", "dusk"))

    def send(self, message, at=None):
        self.times.append(at)
        self.sent.append(message)

    def hear(self, samples):
        self.heard.append(samples.copy())

    def report(self, kind, text):
        self.reports.setdefault(kind, text)

    def state(self):
        return self.show

    def all(self, kind):
        return [message for message in self.sent if isinstance(message, kind)]

    def open(self, *source, **more):
        return controls.sketchbook_open_control(Source(*source, **more), self)


def wait_for(condition, control=None):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        if control:
            control.poll(0, 0)
        time.sleep(0.002)


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_other_kinds_are_left_to_other_plugins():
    manager = pluggy.PluginManager("sketchbook")
    manager.add_hookspecs(hooks)
    manager.register(controls)
    assert manager.hook.sketchbook_open_control.get_hookimpls()
    assert manager.hook.sketchbook_open_control(source=Source("dmx", ""), port=Recorder()) is None


def test_the_plugin_and_the_address_list_import_nothing_heavy():
    loaded = python("import sys, sketchbook.controls.osc; print(*sys.modules)").split()
    assert not {"numpy", "av", "mido", "rtmidi", "sounddevice", "pythonosc"} & set(loaded)


def test_without_the_extra_devices_says_what_to_install(monkeypatch):
    from sketchbook.controls.hardware import list_devices

    for module in ("mido", "rtmidi", "sounddevice"):
        monkeypatch.setitem(sys.modules, module, None)
    problems = list_devices().problems
    assert len(problems) == 2
    assert all('pip install ".[devices]"' in problem for problem in problems)


def test_without_portaudio_the_message_names_the_package():
    need_module("sounddevice")
    said = python(
        "import ctypes.util, platform\n"
        "ctypes.util.find_library, platform.system = lambda name: None, lambda: 'Linux'\n"
        "from sketchbook.controls.hardware import portaudio\n"
        "try: portaudio()\n"
        "except Exception as error: print(error)"
    )
    assert "libportaudio2" in said
