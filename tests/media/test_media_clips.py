import subprocess
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from support import need

from sketchbook.errors import SketchbookError
from sketchbook.media.clips import Clip


def ffmpeg(arguments):
    need("ffmpeg")
    command = ["ffmpeg", "-v", "error", "-y", *arguments.split()]
    return subprocess.run(command, check=True, capture_output=True).stdout


def counting(name, codec="libx264", **container_options):
    """Forty frames at 30 a second; frame n has grey level 6n."""
    with av.open(name, "w", container_options=container_options) as container:
        stream = container.add_stream(codec, 30, {"g": "12", "bf": "2", "sc_threshold": "0"})
        stream.width, stream.height = 64, 48
        for number in range(40):
            grey = np.full((48, 64, 3), 6 * number, np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(grey)))
        container.mux(stream.encode())
    return name


def test_a_still_is_unchanged_or_resized():
    rgba = np.random.default_rng(0).integers(0, 256, (300, 20, 4), np.uint8)
    Image.fromarray(rgba).save("a.png")
    clip = Clip("a.png")
    assert (clip.size, clip.seconds) == ((20, 300), 0)
    assert clip.frame(0, (7, 9))[1].shape == (9, 7, 4)
    assert clip.frame(0)[0] == clip.frame(99)[0]
    assert np.array_equal(clip.frame(5, (20, 300))[1], rgba)
    with pytest.raises(SketchbookError, match="0x9"):
        clip.frame(0, (0, 9))


def test_resizing_averages_and_hidden_colours_do_not_bleed():
    stripes = np.tile(np.array([[255, 0, 0, 255], [0, 255, 0, 0]], np.uint8), (60, 30, 1))
    Image.fromarray(stripes).save("a.png")
    assert Clip("a.png").frame(0, (9, 9))[1][4, 4].tolist() == pytest.approx(
        [255, 0, 0, 128], abs=2
    )


@pytest.mark.parametrize("ending", ["gif", "webp", "png"])
def test_an_animation_keeps_its_own_delays(ending):
    first, *rest = (Image.new("RGB", (8, 6), (red, 0, 0)) for red in (50, 150, 250))
    first.save(f"a.{ending}", append_images=rest, duration=[200, 50, 10], lossless=True)
    clip = Clip(f"a.{ending}")
    assert clip.seconds == pytest.approx(0.35)
    for time, number in [(0.3, 2), (0.19, 0), (0.2, 1), (0.35, 0), (-0.01, 2), (0.57, 1)]:
        key, rgba = clip.frame(time)
        assert (key, rgba[3, 3].tolist()) == (number, [50 + 100 * number, 0, 0, 255])


@pytest.mark.parametrize(
    ("ending", "codec"),
    [
        ("mp4", "libx264"),
        ("mkv", "libx264"),
        ("ts", "libx264"),
        ("avi", "libx264"),
        ("webm", "libvpx-vp9"),
    ],
)
def test_a_video_is_the_same_in_any_order(ending, codec):
    clip = Clip(counting(f"a b é.{ending}", codec))
    assert clip.size == (64, 48) and clip.seconds == pytest.approx(40 / 30, abs=0.002)
    played = [clip.frame(number / 30) for number in range(50)]
    assert [key for key, _ in played] == [number % 40 for number in range(50)]
    assert [round(rgba[..., 1].mean() / 6) for _, rgba in played] == [key for key, _ in played]
    for number in np.random.default_rng(0).permutation(50):
        assert clip.frame(number / 30, (10, 30))[1].shape == (30, 10, 4)
        assert np.array_equal(clip.frame(number / 30)[1], played[number][1])


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_agrees_with_ffmpeg(degrees):
    with av.open("a.mov", "w") as container:
        stream = container.add_stream("png", 30, width=6, height=4, pix_fmt="rgb24")
        stream.set_display_rotation(degrees)
        noise = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(noise)) + stream.encode())
    clip = Clip("a.mov")
    assert clip.size == ((6, 4) if degrees == 180 else (4, 6))
    assert clip.frame(0)[1].tobytes() == ffmpeg("-i a.mov -f rawvideo -pix_fmt rgba -")


@pytest.mark.parametrize(
    ("size", "matrix", "tags"),
    [
        ("64x48", "bt709", "-colorspace bt709"),
        ("64x48", "bt709:out_range=pc", "-colorspace bt709 -color_range pc"),
        ("64x48", "bt601", ""),
        ("1280x720", "bt709", ""),
        ("1280x720", "bt601", "-colorspace smpte170m"),
    ],
)
def test_colour_matrix(size, matrix, tags):
    Image.new("RGB", (8, 8), (40, 200, 90)).save("a.png")
    ffmpeg(f"-i a.png -vf scale=s={size}:out_color_matrix={matrix} -pix_fmt yuv420p {tags} a.mp4")
    assert Clip("a.mp4").frame(0)[1][9, 9].tolist() == pytest.approx([40, 200, 90, 255], abs=3)


def test_a_trimmed_video_starts_at_its_cut():
    ffmpeg(f"-ss 0.5 -i {counting('a.mp4')} -c copy cut.mp4")
    clip = Clip("cut.mp4")
    assert [round(clip.frame(time)[1][0, 0, 1] / 6) for time in (0, 0.5, 0)] == [15, 30, 15]


def test_a_playlist_cannot_reach_another_file():
    counting("other.ts")
    Path("a.ffconcat").write_text("ffconcat version 1.0\nfile other.ts\n")
    Path("a.m3u8").write_text(
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n"
    )
    for name in ("a.ffconcat", "a.m3u8"):
        with pytest.raises(SketchbookError, match="not a picture or a video"):
            Clip(name)


@pytest.mark.parametrize("options", [{}, {"movflags": "faststart"}])
def test_a_truncated_video(options):
    file = Path(counting("a.mp4", **options))
    whole = file.read_bytes()
    for length in (0, 30, len(whole) // 2, len(whole) * 3 // 4):
        file.write_bytes(whole[:length])
        with pytest.raises(SketchbookError, match="truncated"):
            Clip(file)
