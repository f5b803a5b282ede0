"""`run --record`, the record switch, stills, clips and streams, through the real command."""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
import wave
from pathlib import Path

import av
import numpy as np
import psutil
import pytest
from command import picture, sketchbook
from reels import frames
from shows import PROBE, SMALL, Live, free_port, seconds, write
from support import need

from sketchbook.storage.take import Take

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals")


@pytest.fixture(autouse=True)
def probe(own_folders):
    write("probe.py", PROBE)


def remade(path, out):
    """Run the command that `info` prints, into another file."""
    program, *words = shlex.split(sketchbook("info", path).stdout)
    assert program == "sketchbook"
    words[words.index("-o") + 1] = out
    sketchbook(*words)
    return out


def test_an_overloaded_show_keeps_time_and_counts_its_lost_frames():
    with Live("probe.py", "--set", "drag=0.1", "--record", "slow.mkv") as show:
        show.hears("Recording to slow.mkv")
        show.does("hit go", "/hit", "go")
        began = time.monotonic()
        time.sleep(2)
        show.does("hit end", "/hit", "end")
        elapsed = time.monotonic() - began
        show.process.send_signal(signal.SIGINT)
        assert show.ends() == 0
    take = Take(Path(show.found("Take: (.*)")))
    ticks = list(take.events())
    go, end = (i for i, events in enumerate(ticks) if any(hasattr(e, "gain") for e in events))
    assert (end - go) / 30 == pytest.approx(elapsed, abs=0.7)  # a show that lagged would have 0.7 s
    assert len(frames("slow.mkv")) == take.ticks
    late = sum(any(hasattr(event, "stepped") for event in events) for events in ticks)
    assert int(show.found(r"Saved slow.mkv: .* (\d+) frames lost")) == late > take.ticks / 2


def test_switched_recordings_stills_and_clips_have_sound_and_can_be_made_again():
    with wave.open("tone.wav", "wb") as file:
        file.setparams((1, 2, 48_000, 0, "NONE", ""))
        file.writeframes((9000 * np.sin(np.arange(48_000 * 200) * np.pi / 48)).astype("<i2"))
    with Live("probe.py", "--audio", "tone.wav", "--take", "kept/a.take") as show:
        show.hears("second 1")
        show.does("Recording to", "/record", 1)
        show.plays_on()
        show.does("frames lost", "/record", 0)
        show.does("Saved", "/still")
        show.does("Making", "/clip")
        show.does("still being made", "/clip")
        clip = show.found(r"Saved (.*-clip.mp4)")
        assert show.stop() == 0
    recording, still = show.found("Recording to (.*)"), show.found(r"Saved (.*\.png)")
    for path in (recording, clip):
        with av.open(path) as container:
            sound = np.concatenate([f.to_ndarray()[0] for f in container.decode(audio=0)])
        assert len(sound) / 48_000 == pytest.approx(seconds(path), abs=0.1)
        assert np.abs(np.fft.rfft(sound[4800:28_800])).argmax() * 2 == 500
    assert seconds(clip) > seconds(recording) + 0.9
    assert np.array_equal(picture(remade(still, "again.png")), picture(still))
    again = frames(remade(recording, "again.mkv"))
    assert len(again) == round(seconds(recording) * 30)
    for index in (0, -1):
        assert np.abs(again[index].astype(int) - frames(recording)[index]).mean() < 4


def test_after_kill_9_the_video_plays_and_the_take_replays():
    with Live("probe.py", "--record", "cut.mp4", "--take", "cut.take") as show:
        show.hears("second 3")
        show.process.send_signal(signal.SIGSTOP)
        reached = int(re.findall(r"second (\d+)", show.said)[-1])
    assert seconds("cut.mp4") >= reached - 1
    assert len(frames("cut.mp4")) > 10
    sketchbook("replay", "cut.take", "-o", "again.mkv")
    assert seconds("again.mkv") >= reached - 1


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_a_full_disk_and_a_failing_sketch_stop_nothing():
    with Live("probe.py", "--record", "full.mkv", "--take", "full.take") as show:
        show.hears("second 2")
        room = Path("full.mkv").stat().st_size + 2000
        psutil.Process(show.process.pid).rlimit(psutil.RLIMIT_FSIZE, (room, -1))
        show.hears("The recording stopped, and what was written is kept")
        show.plays_on()
        psutil.Process(show.process.pid).rlimit(psutil.RLIMIT_FSIZE, (-1, -1))
        show.does("Recording to", "/record", 1)
        show.does("as asked", "/probe/fail", 1)
        assert show.stop() == 1
    assert len(frames("full.mkv")) >= 15
    assert len(frames(show.found(r"Saved (.*\.mp4)"))) >= 1
    assert "probe.py:22" in show.said


def test_a_refused_start_makes_nothing_and_destroys_nothing():
    def files():
        found = (
            path for path in Path().rglob("*") if path.parts[0] != "data" or path.suffix == ".take"
        )
        return {path: path.is_dir() or path.read_bytes() for path in found}

    for name in ("old.mp4", "old.take"):
        write(name, "precious")
    before = files()
    with socket.create_server(("127.0.0.1", 0)) as busy:
        desk = "--desk", busy.getsockname()[1]
        for words, cause in [
            (("--record", "old.mp4"), "--overwrite"),
            (("--take", "old.take", "--record", "new.mp4"), "--overwrite"),
            (("--record", "old.mp4", "--audio", "old.mp4", "--overwrite"), "named twice"),
            (("--record", "old.mp4", "--take", "old.take", "--overwrite", *desk), "port"),
            (("--record", "new.mp4", "--stats", "new/s.json", *desk), "port"),
        ]:
            said = sketchbook("run", "probe.py", *SMALL, *words, fails=True).stderr
            assert cause in said.lower()
            assert not re.search("Saved|Recording|Take:", said)
            assert files() == before


def test_two_shows_at_once_one_of_them_streaming_to_ffmpeg():
    need("ffmpeg")
    url = f"udp://127.0.0.1:{free_port()}"
    receive = f"ffmpeg -v quiet -nostdin -analyzeduration 1M -i {url} -frames:v 10 -c ffv1 got.mkv"
    with (
        Live("probe.py", "--send", url, "--set", "level=1", "--set", "count=50") as sending,
        Live("probe.py", "--seconds", "0.5", "--record", "frames/") as other,
    ):
        sending.hears("The show is on the desk instead")
        subprocess.run(receive.split(), check=True, timeout=120)
        sending.plays_on()  # with the receiver gone
        assert other.ends() == 0
        assert sending.stop() == 0
    red, green, blue = frames("got.mkv")[-1].reshape(-1, 3).mean(axis=0)
    assert red == pytest.approx(blue, abs=6)
    assert red > 2 * green > 10
    assert len(list(Path("frames").iterdir())) == 15
    assert sketchbook("info", "frames").stdout.endswith("-o frames/ --frames 15\n")
    listed = sketchbook("takes").stdout
    assert all(Path(show.found("Take: (.*)")).name in listed for show in (sending, other))
    assert len(list(Path("data/assets").iterdir())) == 1
