"""`sketchbook render`, through the real command."""

import io
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import closing, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from command import picture, sketchbook
from PIL import Image
from reels import beep, drift, finish, frames, samples, start, wait_for

from sketchbook.ports import Output
from sketchbook.sinks import sketchbook_open_sink

SMALL = "--size", "160x90"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and terminals")


def test_a_still_a_folder_and_a_video_agree_at_any_thread_count_without_java():
    words = "render", drift(), "--size", "640x360", "--seed", 4
    done = sketchbook(
        *words, "--frames", 12, "-o", "all/", "--threads", 1, PYTHONPROFILEIMPORTTIME="1"
    )
    assert "numba" in done.stderr and not re.search(r"\| +(py5|jpype|distributed)\b", done.stderr)
    every = np.array([picture(file) for file in sorted(Path("all").iterdir())])
    assert len(every) == 12 and every[-1].std() > 10
    sketchbook(
        *words, "--start", 0.1, "--frames", 6, "-o", "a.mkv", "--threads", 5, "--stats", "s.json"
    )
    assert np.array_equal(frames("a.mkv"), every[6:])
    stats = json.loads(Path("s.json").read_text())
    assert (stats["frames"], stats["dropped"]) == (6, 0) and stats["fps"] > 0
    sketchbook(*words, "--frames", 12, "-o", "a.png")
    assert np.array_equal(picture("a.png"), every[-1])


def test_a_music_video_is_in_sync_and_info_says_how_to_make_it_again():
    Path("my look.toml").write_text('[set]\ntint = "#40ff90"\ntrail = 0.0')
    sketchbook(
        "render", drift("my drift.py"), *SMALL, "--fps", "29.97", "--audio", beep(2.5, 3), "--start", 0.5,
        "--preset", "my look.toml", "--set", "speed=0.1", "--seed", 7, "-o", "a.mp4",
    )  # fmt: skip
    with av.open("a.mp4") as video:
        assert video.streams.video[0].average_rate == Fraction(30_000, 1001)
    made = frames("a.mp4")
    assert len(made) == 75
    heard = np.argmax(abs(samples("a.mp4")) > 0.3) / 48_000
    light = made.mean((1, 2, 3))
    assert heard == pytest.approx(2, abs=0.005)
    assert np.argmax(light > 1.5 * light[0]) / 29.97 == pytest.approx(heard, abs=1 / 29.97)

    Path("my look.toml").unlink()
    again = shlex.split(sketchbook("info", "a.mp4").stdout)
    Path("a.mp4").unlink()
    sketchbook(*again[1:])
    assert np.array_equal(frames("a.mp4"), made)


def test_a_loop_has_no_seam():
    sketchbook(
        "render",
        drift(),
        *SMALL,
        "--fps",
        30,
        "--start",
        1,
        "--seconds",
        5,
        "--loop",
        "-o",
        "a.mkv",
    )
    clip = frames("a.mkv").astype(float)
    seam, *steps = abs(clip - np.roll(clip, 1, 0)).mean((1, 2, 3))
    assert len(clip) == 150
    assert seam < 1.2 * np.median(steps[60:]) and max(steps[:60]) < 1.3 * max(steps[60:])
    assert abs(clip[0] - clip[75]).mean() > 5 * seam


def test_a_contact_sheet_has_a_cell_for_each_seed():
    sketchbook(
        "render", drift(), "--size", "652x360", "--seeds", "5..7", "--frames", 9, "-o", "sheet.png"
    )
    sheet = picture("sheet.png")
    assert sheet.shape == (3 * 4 + 2 * 177, 652, 3)
    cells = [
        sheet[top + 30 : top + 177, left : left + 320] for top in (4, 185) for left in (4, 328)
    ]
    assert len({cell.tobytes() for cell in cells}) == 4
    assert [cell.std() > 10 for cell in cells] == [True, True, True, False]


def test_nothing_that_a_sketch_prints_gets_into_a_pipe():
    process = start(
        "render",
        drift("a.py", "print('py'); os.write(1, b'raw')"),
        *SMALL,
        "--frames",
        3,
        "-o",
        "-",
    )
    piped, said = process.communicate(timeout=240)
    assert all(word in said for word in (b"imported", b"set up", b"py", b"raw"))
    assert len(piped.partition(b"\n")[2]) == 3 * len(b"FRAME\n" + bytes(160 * 90 * 3 // 2))
    with av.open(io.BytesIO(piped)) as video:
        assert len(list(video.decode())) == 3


def test_a_closed_pipe_ends_it_quietly():
    process = start("render", drift(), *SMALL, "--seconds", 9999, "-o", "-")
    assert process.stdout.read(9) == b"YUV4MPEG2"
    process.stdout.close()
    assert process.wait(240) == 0
    assert set(process.stderr.read().decode().splitlines()) <= {
        "imported", "set up", "Compiling new kernels, which are then kept."
    }  # fmt: skip


@posix
def test_a_terminal_gets_a_progress_bar_and_ctrl_c_finishes_the_file():
    ours, theirs = os.openpty()
    words = "render", drift("a.py", "time.sleep(0.01)"), *SMALL, "--frames", 99_999, "-o", "a.mp4"
    process = start(*words, stdout=subprocess.DEVNULL, stderr=theirs, TERM="xterm")
    os.close(theirs)
    shown = b""
    while not re.search(rb" [1-9]\d+/99999", shown):
        shown += os.read(ours, 4096)
    process.send_signal(signal.SIGINT)
    with suppress(OSError):
        while more := os.read(ours, 4096):
            shown += more
    os.close(ours)
    assert process.wait(240) == 130 and b"Every frame so far is kept" in shown
    assert len(frames("a.mp4")) >= max(map(int, re.findall(rb"(\d+)/99999", shown)))


@posix
def test_a_signal_ends_a_sketch_that_never_returns():
    loop = (
        "while tick.index == 7:",
        "    try: open('stuck', 'w').close(); time.sleep(99)",
        "    except: pass",
    )
    process = start("render", drift("a.py", *loop), *SMALL, "-o", "a.mp4")
    wait_for(Path("stuck").exists, process)
    process.terminate()
    assert "Every frame so far is kept" in finish(process)
    assert process.returncode == 130 and len(frames("a.mp4")) == 7


def test_a_failing_sketch_leaves_a_finished_file():
    done = sketchbook(
        "render", drift("a.py", "1 / (9 - tick.index)"), *SMALL, "-o", "a.mp4", fails=True
    )
    assert "a.py:22: ZeroDivisionError" in done.stderr
    assert len(frames("a.mp4")) == 9


def test_an_mp4_keeps_its_last_frame_wherever_it_ends():
    noise = np.random.default_rng(0).integers(0, 1 << 24, (90, 160), np.uint32)
    for count in (1, 2, 25, 26, 48, 49, 50, 120, 121, 122, 123):
        with closing(sketchbook_open_sink(Output("a.mp4", (160, 90), Fraction(60), True))) as sink:
            for index in range(count):
                sink.write(np.roll(noise, 2 * index, 1), index)
        assert len(frames("a.mp4")) == count


BAD = {
    "wav": "Did you mean 'wave'",
    "nowhere.py": "no file nowhere.py",
    "wave --set sped=1": "Did you mean 'speed'",
    "wave --set speed=1e9": "speed",
    "wave --set speed=nan": "speed",
    "wave --set speed": "NAME=VALUE",
    "wave --preset nothing": "preset",
    "wave --size big": "not a size",
    "wave --size 0x0": "0x0",
    "wave --size 99999x99999": "16,384",
    "wave --fps 0": "rate",
    "wave --frames 0": "length",
    "wave --start -1": "--start",
    "wave --threads 0": "--threads",
    "wave --seeds 9..1": "rising",
    "wave --seeds 1..4 -o a.mp4": "--seeds",
    "wave --loop": "--loop",
    "wave --quality superb": "quality",
    "wave --audio text.png": "no sound",
    "wave -o a.avi --stats s.json": "format",
    "wave -o text.png": "--overwrite",
    "wave -o text.png/a.png": "not a folder",
    "wave --stats text.png": "--overwrite",
    "refract --set image=missing.png": "missing.png",
    "refract --set image=text.png": "text.png",
    "refract --set image=cut.png": "cut.png",
    "refract --set image=vast.png": "pixels",
    "chladni --set outline=blank.png": "empty",
    "flow --set wind=flat.npy": "(rows, cols, 2)",
    "flow --set wind=nan.npy": "NaN",
    "flow --set count=999999999999": "count",
}
EACH = """
import contextlib, io, json, logging, sys
from sketchbook.cli import main
results = {}
for words in sys.argv[1:]:
    sys.argv[1:] = ["render", "-o", "a.png", "--size", "160x90", "--frames", "1", *words.split()]
    logging.getLogger("sketchbook").handlers.clear()
    with contextlib.redirect_stderr(io.StringIO()) as said:
        try:
            main()
        except SystemExit as leaving:
            results[words] = leaving.code, said.getvalue()
print(json.dumps(results))
"""


def test_bad_input_gets_a_line_or_two_and_leaves_nothing():
    """One process takes them all in turn, as starting is what takes the time."""
    Path("text.png").write_text("precious")
    Image.new("L", (64, 64)).save("blank.png")
    Image.new("1", (30_000, 30_000)).save("vast.png", compress_level=1)
    Image.effect_noise((99, 99), 50).save("cut.png")
    os.truncate("cut.png", 3000)
    np.save("flat.npy", np.zeros((9, 9)))
    np.save("nan.npy", np.full((9, 9, 2), np.nan))
    before = {*Path().iterdir(), Path("data")}
    done = subprocess.run(
        [sys.executable, "-c", EACH, *BAD], capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stderr
    wrong = {
        words: said
        for words, (status, said) in json.loads(done.stdout).items()
        if not status or BAD[words] not in said or len(re.findall(r"(?m)^(?!Compiling).", said)) > 2
    }
    assert not wrong
    assert set(Path().iterdir()) <= before and Path("text.png").read_text() == "precious"


def test_a_show_ends_ten_seconds_into_a_scene_that_waits_for_a_cue():
    layer = f'layer = [{{ sketch = "{drift()}" }}]\n'
    scenes = (f"[[scene]]\n{length}\n{layer}" for length in ("seconds = 3", "", "seconds = 50"))
    Path("show.toml").write_text("version = 1\n" + "".join(scenes))
    sketchbook("render", "show.toml", *SMALL, "--fps", 2, "-o", "a.mkv")
    assert len(frames("a.mkv")) == 2 * 13
