import base64
import io
import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import need, need_module
from test_sinks_kit import (
    RECIPE,
    bar_error,
    bars,
    beep,
    beep_time,
    decode,
    grey,
    listen,
    noise,
    numbers,
    open_sink,
    output,
    pack,
    probe,
    record,
)

from sketchbook.errors import SketchbookError
from sketchbook.sinks.join import join
from sketchbook.sinks.metadata import read_recipe

NTSC = Fraction(30000, 1001)
VIDEOS = [
    ("a.mp4", "h264"),
    ("a.mov", "prores"),
    ("a.mov", "hap"),
    ("a.mkv", "ffv1"),
    ("a.webm", "vp9"),
]


def write_bars(name, **more):
    sink = open_sink(name, size=(256, 64), **more)
    for index in range(3):
        sink.write(bars(), index)
    sink.close()


@pytest.mark.parametrize(
    ("name", "codec", "quality"),
    [(*video, "good") for video in VIDEOS]
    + [("a.mp4", "h264", "fast"), ("a.mp4", "h264", "best"), ("a.mov", "prores", "best")],
)
def test_colours_rate_and_tags(name, codec, quality):
    write_bars(name, codec=codec, quality=quality, fps=NTSC)
    frames = decode(name, (256, 64))
    assert len(frames) == 3
    assert bar_error(frames[2]) <= (7 if codec == "hap" else 3)  # DXT1 has five bits of red
    stream = probe(name)["streams"][0]
    assert (stream["codec_name"], stream["r_frame_rate"]) == (codec, "30000/1001")
    if codec not in ("hap", "ffv1"):
        tags = [stream[f"color_{tag}"] for tag in ("space", "primaries", "range")]
        assert tags == ["bt709", "bt709", "tv"]
    if codec == "prores":  # Its frames have no tag for sRGB, and ffprobe shows theirs.
        assert b"colrnclc\0\1\0\x0d\0\1" in Path(name).read_bytes()
    elif codec not in ("hap", "ffv1"):
        assert stream["color_transfer"] == "iec61966-2-1"


def test_chromium_shows_the_same_colours():
    need("chromium")
    need_module("playwright")
    from playwright.sync_api import sync_playwright

    files = {
        "a.mp4": "video/mp4",
        "a.webm": "video/webm",
        "a.gif": "image/gif",
        "a.webp": "image/webp",
    }
    with sync_playwright() as playwright:
        # Its GPU path, as on a desktop. The CPU fallback is 12 levels off in any pure BT.709 blue.
        with_gpu = ["--use-angle=swiftshader", "--ignore-gpu-blocklist"]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=with_gpu
        )
        page = browser.new_page()
        for name, kind in files.items():
            write_bars(name)
            source = f"data:{kind};base64,{base64.b64encode(Path(name).read_bytes()).decode()}"
            tag = "video" if kind.startswith("video") else "img"
            page.set_content(f'<{tag} id="it" preload="auto" src="{source}">')
            page.wait_for_function("it.readyState >= 2 || it.naturalWidth")
            shown = Image.open(io.BytesIO(page.locator("#it").screenshot()))
            assert bar_error(shown) <= 4, name


def test_mkv_is_bit_exact_at_an_odd_size():
    pictures = [noise(seed, (97, 63)) for seed in range(4)]
    sink = open_sink("a.mkv", size=(97, 63))
    for index, picture in enumerate(pictures):
        sink.write(pack(picture), index)
    sink.close()
    assert np.array_equal(decode("a.mkv", (97, 63)), pictures)


def test_webm_takes_an_odd_size():
    record("a.webm", range(3), size=(97, 63), quality="fast")
    assert numbers(decode("a.webm", (97, 63))) == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "codec", "size"),
    [("a.mp4", None, (98, 64)), ("a.mov", None, (98, 64)), ("a.mov", "hap", (100, 64))],
)
def test_an_odd_size_is_filled_up_with_its_own_edge(name, codec, size):
    record(name, range(1, 4), codec=codec, size=(97, 63))
    stream = probe(name)["streams"][0]
    assert (stream["width"], stream["height"]) == size
    last = decode(name, size)[-1].astype(int)
    assert last[0, 0].all() and np.abs(last - last[0, 0]).max() <= 2


@pytest.mark.parametrize(("name", "codec"), VIDEOS)
def test_skipped_frames_are_filled_at_a_constant_rate(name, codec):
    record(name, [1, 2, 6, 7, 11], codec=codec)
    assert numbers(decode(name)) == [1, 1, 2, 2, 2, 2, 6, 7, 7, 7, 7, 11]


@pytest.mark.parametrize("name", ["a.mp4", "a.webm"])
def test_live_video_holds_by_its_timestamps(name):
    record(name, [0, 1, 20, 21, 29], quality="fast")
    assert numbers(decode(name, fps=30)) == [0] + [1] * 19 + [20] + [21] * 8 + [29]


@pytest.mark.parametrize(
    ("name", "quality"), [("a.mp4", "fast"), ("a.mp4", "good"), ("a.mov", "good")]
)
def test_an_hour_asleep_keeps_the_time_without_filling_the_disk(name, quality):
    record(name, [0, 1, 107_998, 107_999], quality=quality)
    stream = probe(name)["streams"][0]
    assert (stream["nb_frames"], float(stream["duration"])) == ("4", pytest.approx(3600))


@pytest.mark.parametrize(
    ("name", "quality"),
    [
        ("a.mp4", "fast"),
        ("a.mp4", "good"),
        ("a.mov", "fast"),
        ("a.mkv", "fast"),
        ("a.webm", "fast"),
    ],
)
def test_sound_is_in_sync(name, quality):
    sink = open_sink(name, sound=True, quality=quality)
    sound = beep(1, at=0.7)
    sound[5] = np.nan
    for index, samples in enumerate(np.split(sound, 30)):
        sink.hear(samples)
        sink.write(grey(index), index)
    sink.close()
    assert beep_time(name) == pytest.approx(0.7, abs=0.004)
    assert np.abs(listen(name)[:, 1]).max() < 0.05
    assert numbers(decode(name)) == list(range(30))


def test_sound_that_comes_late_is_still_in_sync():
    sink = open_sink("a.mp4", sound=True, quality="fast")
    for index in range(30):
        sink.write(grey(index), index)
    sink.hear(beep(0.8, at=0.7))
    sink.close()
    assert beep_time("a.mp4") == pytest.approx(0.7, abs=0.004)
    assert len(listen("a.mp4")) == pytest.approx(48_000, abs=1024)


def make_pieces(ending, lengths, **more):
    pieces, number = [], 0
    for length in lengths:
        pieces.append(Path(f"piece:{number}%d{ending}"))
        sink = open_sink(pieces[-1], fps=NTSC, recipe=RECIPE, **more)
        for index in range(length):
            sink.write(grey(number + index), index)
        sink.close()
        number += length
    return pieces


@pytest.mark.parametrize(("name", "codec"), VIDEOS)
def test_joined_pieces_are_the_same_frames_with_the_same_tags(name, codec):
    quality = "fast" if codec == "prores" else "good"
    pieces = make_pieces(Path(name).suffix, [1, 14, 2, 13], codec=codec, quality=quality)
    join(pieces, output(name, fps=NTSC), np.array_split(beep(3, at=0.7), 7))
    assert np.array_equal(decode(name, fps=NTSC), np.concatenate([decode(p) for p in pieces]))
    assert beep_time(name) == pytest.approx(0.7, abs=0.004)
    assert read_recipe(name) == RECIPE
    joined, piece = probe(name), probe(pieces[1])
    assert float(joined["format"]["duration"]) == pytest.approx(1.001, abs=0.03)
    for tag in ("codec_tag_string", "color_space", "color_transfer", "color_range", "r_frame_rate"):
        assert joined["streams"][0].get(tag) == piece["streams"][0].get(tag)


def test_join_refuses_bad_pieces_and_harms_nothing():
    good = make_pieces(".mp4", [2, 2])
    record("other.mp4", range(2), size=(32, 32))
    Path("broken.mp4").write_bytes(b"no video")
    Path("a.mp4").write_bytes(b"old")
    for bad, message in [("other", "not encoded like"), ("broken", "damaged"), ("gone", "missing")]:
        with pytest.raises(SketchbookError, match=message):
            join([*good, Path(f"{bad}.mp4")], output("a.mp4", overwrite=True), None)
    with pytest.raises(SketchbookError, match="--overwrite"):
        join(good, output("a.mp4"), None)
    assert Path("a.mp4").read_bytes() == b"old"
    join(good, output("a.mp4", fps=NTSC, overwrite=True), None)
    assert numbers(decode("a.mp4")) == [0, 1, 2, 3]
