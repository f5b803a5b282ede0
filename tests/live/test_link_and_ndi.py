"""Link and NDI for real, inside a network that has nothing but loopback."""

import asyncio
import re
import subprocess
import sys
import time
import wave
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from command import COMMAND
from screen import until
from shows import Live, write
from support import need, need_module

from benchmarks import private_network
from sketchbook.errors import SketchbookError

ECHO = """
import sys, time
import sketchbook as sb

class Echo(sb.Sketch):
    color = sb.Color("#c86432")

    def setup(self, world):
        self.picture, self.seen = sb.Picture("ndi://desk"), None

    def step(self, tick):
        print("beat", time.time(), tick.beat, file=sys.stderr)
        if self.seen != (seen := int(self.picture.pixels()[45, 80]) & 0x808080):
            self.seen = seen
            print(f"sees {seen:06x}", file=sys.stderr)

    def draw(self, canvas):
        canvas.fade(0, to=self.color)
"""


def test_a_show_joins_link_and_sends_and_receives_ndi():
    need(*private_network.PROGRAMS)
    need_module("aalink", "cyndilib")
    if not private_network.is_possible():
        pytest.skip("needs a network namespace")
    private_network.run(play_with_others)


def play_with_others():
    import aalink

    band = aalink.Link(97, asyncio.new_event_loop())
    band.quantum, band.enabled = 4, True
    with wave.open("tone.wav", "wb") as tone:
        tone.setparams((2, 2, 48_000, 0, "NONE", ""))
        left = 16_384 * np.sin(np.arange(48_000) * (2 * np.pi / 100))
        tone.writeframes(np.column_stack([left, left / 2]).astype("<i2").tobytes() * 90)
    options = "--link", "--bpm", 140, "--send", "ndi://desk", "--audio", "tone.wav"
    with Live(write("echo.py", ECHO), *options) as show, ThreadPoolExecutor() as pool:
        show.hears("Link: 1 other")
        listing = pool.submit(subprocess.run, [*COMMAND, "devices"], capture_output=True, text=True)
        show.hears("sees 800000")  # its own picture, by way of NDI
        colour, peaks = received("desk")
        assert np.abs(colour - (200, 100, 50)).max() <= 5  # NDI's own rounding
        assert peaks == pytest.approx((0.5, 0.25), abs=0.01), peaks
        show.does("sees 000080", "/echo/color", "blue")
        assert re.search(r"ndi://.* \(desk\)", listing.result().stdout)

        assert band.tempo == pytest.approx(97, abs=0.01)
        zero = time.time() - band.beat * 60 / 97
        at, beats = np.array(re.findall(r"beat (\S+) (\S+)\n", show.said)[-30:], float).T
        apart = (beats - (at - zero) * 97 / 60 + 2) % 4 - 2
        assert np.median(np.abs(apart)) * 60 / 97 < 0.01
        show.send("/bpm", 110)
        until(lambda: abs(band.tempo - 110) < 0.01, "the shared tempo")
        assert show.stop() == 0


def received(name):
    import cyndilib as ndi

    finder, picture, sound = ndi.Finder(), ndi.VideoFrameSync(), ndi.AudioFrameSync()
    (found,) = until(lambda: [each for each in finder.update_sources() if name in each])
    receiver = ndi.Receiver(
        color_format=ndi.RecvColorFormat.RGBX_RGBA,
        bandwidth=ndi.RecvBandwidth.highest,
    )
    (sync := receiver.frame_sync).set_video_frame(picture)
    sync.set_audio_frame(sound)
    receiver.set_source(finder.get_source(found))
    until(lambda: sync.capture_video() or picture.xres)
    assert (picture.get_resolution(), picture.get_frame_rate()) == ((160, 90), 30)
    colour = picture.get_array().reshape(90, 160, 4)[45, 80, :3].astype(int)
    until(lambda: sync.capture_audio(1600) and sound.get_array().any())
    until(lambda: sync.capture_audio(1600) > 200)
    return colour, np.quantile(np.abs(sound.get_array()), 0.95, axis=1)


def test_a_missing_extra_is_named(monkeypatch):
    from sketchbook.controls.link import Link
    from sketchbook.media import streams

    for module in ("aalink", "cyndilib"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SketchbookError, match=r"\.\[link\]"):
        Link(120, print)
    with pytest.raises(SketchbookError, match=r"\.\[ndi\]"):
        streams.check("ndi://desk")
