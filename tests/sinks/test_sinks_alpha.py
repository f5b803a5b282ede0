"""Transparent outputs, as other programs decode them."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from test_sinks_kit import SIZE, beep, open_sink, output, probe, run

from sketchbook.errors import SketchbookError
from sketchbook.sinks.join import join

STRAIGHT = np.array([[255, 136, 0, 255], [255, 136, 0, 128], [40, 90, 250, 64], [0, 0, 0, 0]])


def record(target, **more):
    alpha = STRAIGHT[:, 3]
    red, green, blue = np.round(STRAIGHT[:, :3].T * alpha / 255).astype(int)
    words = (alpha << 24 | red << 16 | green << 8 | blue).astype(np.uint32)
    sink = open_sink(target, transparent=True, **more)
    for index in range(3):
        sink.write(np.tile(words.repeat(SIZE[0] // 4), (SIZE[1], 1)), index)
        sink.hear(beep(0.1, 0)[:1600])
    sink.close()


def assert_kept(picture, within):
    found = np.asarray(picture)[32, 12::24].astype(int)
    assert np.abs(found[:, 3] - STRAIGHT[:, 3]).max() <= 1
    assert np.abs(found[:3] - STRAIGHT[:3]).max() <= within


def decoded(path):
    decoder = ["-c:v", "libvpx-vp9"] * path.endswith(".webm")
    raw = run("ffmpeg", *decoder, "-i", path, "-pix_fmt", "rgba", "-f", "rawvideo", "-")
    return np.frombuffer(raw, np.uint8).reshape(-1, *SIZE[::-1], 4)


@pytest.mark.parametrize("target, file", [("a.png", "a.png"), ("a/", "a/frame-000002.png")])
def test_png_keeps_straight_alpha(target, file):
    record(target)
    assert_kept(decoded(file)[0], 2)


@pytest.mark.parametrize("quality", ["fast", "good", "best"])
@pytest.mark.parametrize(
    "target, codec, tag", [("a.mov", None, "ap4h"), ("a.mov", "hap", "Hap5"), ("a.webm", None, "")]
)
def test_video_keeps_straight_alpha(target, codec, tag, quality):
    record(target, codec=codec, quality=quality, sound=True)
    frames, stream = decoded(target), probe(target)["streams"][0]
    assert len(frames) == 3 and stream["r_frame_rate"] == "30/1"
    assert not tag or stream["codec_tag_string"] == tag
    assert_kept(frames[-1], 9)


@pytest.mark.parametrize("ending, codec", [(".mov", None), (".mov", "hap"), (".webm", None)])
def test_joined_pieces_keep_alpha(ending, codec):
    record(f"piece{ending}", codec=codec)
    join([Path(f"piece{ending}")] * 2, output(f"all{ending}", codec=codec, transparent=True))
    frames = decoded(f"all{ending}")
    assert len(frames) == 6
    assert_kept(frames[-1], 9)


@pytest.mark.parametrize("quality", ["good", "best"])
def test_webp_keeps_straight_alpha(quality):
    record("a.webp", quality=quality)
    with Image.open("a.webp") as animation:
        animation.seek(2)
        assert_kept(animation.convert("RGBA"), 6)


@pytest.mark.parametrize(
    "target, codec",
    [
        ("a.mp4", None),
        ("a.mkv", None),
        ("a.gif", None),
        ("a.jpg", None),
        ("a/", "jpeg"),
        ("-", None),
    ],
)
def test_other_formats_refuse_and_name_those_that_can(target, codec):
    with pytest.raises(SketchbookError, match=r"\.png.*\.mov.*hap.*\.webm.*\.webp"):
        open_sink(target, codec=codec, transparent=True)
    assert not Path(target).exists()
