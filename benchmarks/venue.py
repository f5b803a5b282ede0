"""Live pictures, NDI, corners, Link, the beat of music and a microphone, in real shows."""

import asyncio
import json
import os
import random
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction

import av
import numpy as np
import psutil

from benchmarks import private_network, rig
from benchmarks.grooves import STYLES, groove
from benchmarks.music import LAMP, spread
from sketchbook.controls.beat_tracker import BeatTracker
from sketchbook.events import Late
from sketchbook.ports import SAMPLE_RATE
from sketchbook.storage.take import Take

VIEWER = """
import sketchbook as sb

class Viewer(sb.Sketch):
    image = sb.File()

    def setup(self, world):
        self.picture = sb.Picture(self.image)

    def draw(self, canvas):
        canvas.image(self.picture)
"""
CLOCK = """
import time
import sketchbook as sb

class Clock(sb.Sketch):
    def step(self, tick):
        print("beat", time.time(), tick.beat)
"""
LOOP = 30


def _scenes() -> list[np.ndarray]:
    """A second of 720p with moving detail, whose middle is white in the second half."""
    with av.open("testsrc2=s=1280x720", format="lavfi") as source:
        frames = source.decode(video=0)
        scenes = [next(frames).to_ndarray(format="rgba").copy() for _ in range(LOOP)]
    for index, scene in enumerate(scenes):
        scene[260:460, 540:740, :3] = 255 * (index >= LOOP // 2)
    return scenes


@contextmanager
def _sending(send: Callable[[int], None]) -> Iterator[list[float]]:
    """At just under 30 frames a second, to meet every phase of a tick. Gives when it turned white."""
    turned, done = [], threading.Event()

    def work() -> None:
        began, index = time.perf_counter(), 0
        while not done.wait(began + index / 29.9 - time.perf_counter()):
            turned.extend([time.perf_counter()] * (index % LOOP == LOOP // 2))
            send(index)
            index += 1

    (thread := threading.Thread(target=work)).start()
    try:
        yield turned
    finally:
        done.set()
        thread.join()


@contextmanager
def udp_camera() -> Iterator[tuple[str, list[float]]]:
    """Encoded beforehand, as a camera's own chip would."""
    address = f"udp://127.0.0.1:{rig.free_port()}"
    with av.open(f"{address}?pkt_size=1316", "w", "mpegts", {"flush_packets": "1"}) as out:
        options = {"preset": "veryfast", "tune": "zerolatency", "g": "15"}
        stream = out.add_stream("libx264", 30, options, width=1280, height=720)
        frames = (av.VideoFrame.from_ndarray(scene, "rgba") for scene in _scenes())
        coded = [bytes(packet) for frame in frames for packet in stream.encode(frame)]

        def send(index: int) -> None:
            packet = av.Packet(coded[index % LOOP])
            packet.pts, packet.dts, packet.time_base = index, index, Fraction(1, 30)
            packet.stream = stream
            out.mux(packet)

        with _sending(send) as turned:
            yield address, turned


def _delay(screen: rig.Rig, address: str, turned: list[float]) -> dict:
    (screen.folder / "viewer.py").write_text(VIEWER)
    process, delays = screen.start("run", "viewer.py", f"--set=image={address}"), []
    for _ in range(21):
        rig.until(lambda: screen.pixel(960, 540)[1] < 30)
        rig.until(lambda: screen.pixel(960, 540)[1] > 220)
        delays.append(1000 * (time.perf_counter() - turned[-1]))
    process.terminate()
    process.wait()
    return spread(delays[6:])


def _played(screen: rig.Rig, *words: object, meanwhile: Callable | None = None) -> dict:
    """In the first seconds, the standby engine starts its compiler on the same cores."""
    figures = screen.play("run", *words, "--seconds", 20, "--take", "a.take", meanwhile=meanwhile)
    ticks = list(Take(screen.folder / "a.take").events())[6 * 60 :]
    late = sum(any(isinstance(event, Late) for event in tick) for tick in ticks)
    return figures | {"dropped_after_6_s": late}


def streams():
    with rig.screen() as screen, udp_camera() as (address, turned):
        yield "720p30 over UDP, sent to screen", _delay(screen, address, turned)
        screen.warm("refract", f"--set=image={address}")
        yield "refract, 720p30 H.264", _played(screen, "refract", f"--set=image={address}")


def corners():
    with rig.screen() as screen:
        (folder := screen.folder / "data" / "corners").mkdir(parents=True)
        (folder / "a.toml").write_text("corners = [[0.1,0.05],[0.97,0],[0.9,1],[0,0.9]]")
        yield "wave, with corners", _played(screen, "wave", "--corners", "a")


def _ndi_in() -> None:
    from sketchbook.ports import Output
    from sketchbook.sinks.ndi import NdiSender

    sender = NdiSender(Output("ndi://camera", (1280, 720), Fraction(30)), "ndi")
    frames = [scene.view(np.uint32)[..., 0] for scene in _scenes()]
    with rig.screen() as screen, _sending(lambda n: sender.write(frames[n % LOOP], n)) as turned:
        print(json.dumps(_delay(screen, "ndi://camera", turned)))
    sender.close()


def _ndi_out() -> None:
    """The receiver shares the same cores."""
    import wave

    import cyndilib as ndi

    came: list[float] = []

    def receive(show: psutil.Popen) -> None:
        finder, picture = ndi.Finder(), ndi.VideoFrameSync()
        receiver = ndi.Receiver(
            color_format=ndi.RecvColorFormat.fastest, bandwidth=ndi.RecvBandwidth.highest
        )
        receiver.frame_sync.set_video_frame(picture)
        rig.until(finder.update_sources)
        receiver.set_source(finder.get_source(finder.get_source_names()[0]))
        while show.poll() is None:
            receiver.frame_sync.capture_video()
            if picture.xres and came[-1:] != [stamp := picture.get_timestamp_posix()]:
                came.append(stamp)
            time.sleep(0.004)

    with rig.screen() as screen:
        with wave.open(str(screen.folder / "a.wav"), "wb") as file:
            file.setparams((2, 2, SAMPLE_RATE, 0, "NONE", ""))
            file.writeframes((groove("house", 126, 20) * 32767).astype("<i2").tobytes())
        words = "wave", "--audio", "a.wav", "--send", "ndi://show"
        figures = _played(screen, *words, meanwhile=receive)
    print(json.dumps(figures | {"received_fps_at_the_end": 600 / (came[-1] - came[-601])}))


def _link() -> None:
    import aalink

    band = aalink.Link(97, asyncio.new_event_loop())
    band.quantum, band.enabled = 4, True
    with rig.screen() as screen:
        (screen.folder / "clock.py").write_text(CLOCK)
        screen.play("run", "clock.py", "--link", "--seconds", 12)
        at, beats = np.array(re.findall(r"beat (\S+) (\S+)\n", screen.log)[120:], float).T
    zero = time.time() - band.beat * 60 / 97
    ms = np.abs((beats - (at - zero) * 97 / 60 + 2) % 4 - 2) * 60_000 / 97
    print(json.dumps(spread(list(ms)) | {"peer_bpm": band.tempo}))


def network():
    for label, work in (
        ("720p30 over NDI, sent to screen", _ndi_in),
        ("wave, sent over NDI with sound", _ndi_out),
        ("Link, from the peer's bar", _link),
    ):
        yield label, json.loads(private_network.run(work))


def beats():
    """From 8 s on, through a break from 14 to 28 s."""
    for style, (*_, tempos) in STYLES.items():
        bpms, ms = [], []
        for seed, bpm in enumerate(np.linspace(*tempos, 7)):
            tracker, music = BeatTracker(), groove(style, bpm, 36, seed, gap=(14, 28))
            for stretch in music.reshape(-1, SAMPLE_RATE // 10, 2):
                tracker.hear(stretch)
                if tracker.heard > 8:
                    heard = tracker.beat(tracker.heard, 0)
                    bpms.append(abs(heard.bpm - bpm))
                    apart = (heard.beat - tracker.heard * bpm / 60 + 0.5) % 1 - 0.5
                    ms.append(abs(apart) * 60_000 / bpm)
        yield f"beat of {style}", {"most_bpm": max(bpms), "most_ms": max(ms)}


def microphone():
    """From a click entering a JACK server, whose period is 256 samples, to the screen."""
    os.environ |= {"JACK_DEFAULT_SERVER": f"bench-{os.getpid()}", "JACK_NO_AUDIO_RESERVATION": "1"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen(["jackd", "-r", "-d", "dummy", "-p", "256"], **quiet)
    subprocess.run(["jack_wait", "--wait"], **quiet)
    import sounddevice

    wanted, played, delays = [], [], []

    def play(out: np.ndarray, *_: object) -> None:
        out[:] = np.random.uniform(-0.5, 0.5, out.shape) * bool(wanted)
        played.extend(time.perf_counter() for _ in wanted)
        wanted.clear()

    with rig.screen() as screen, sounddevice.OutputStream(channels=1, latency="low", callback=play):
        (screen.folder / "lamp.py").write_text(LAMP)
        process = screen.start("run", "lamp.py", "--audio", "PortAudio")
        rig.until(lambda: screen.pixel(960, 500) == (1, 0, 0))
        time.sleep(5)
        for level in range(2, 32):
            time.sleep(0.25 + random.random() / 60)
            wanted.append(level)
            rig.until(lambda level=level: screen.pixel(960, 500)[0] >= level)
            delays.append(1000 * (time.perf_counter() - played[-1]))
        process.terminate()
        process.wait()
    sounddevice._terminate()
    server.terminate()
    yield "microphone to screen", spread(delays)


def measure():
    for part in (streams, corners, network, beats, microphone):
        yield from part()
