"""HDR from a phone, WebM with alpha, SVG, and webgl-wind's pair of files."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from shows import staged, write
from support import need

from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.plugins import Plugins
from sketchbook.errors import SketchbookError
from sketchbook.media.clips import Clip
from sketchbook.media.images import read_image, read_mask
from sketchbook.storage.library import StoredLibrary

BT709_TO_BT2020 = np.array(
    [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
)


def encode(pixels, layout, *options):
    need("ffmpeg")
    size = "{}x{}".format(*pixels.shape[2:0:-1])
    source = "-f", "rawvideo", "-pix_fmt", layout, "-s", size, "-r", "10", "-i", "-"
    subprocess.run(["ffmpeg", "-v", "error", *source, *options], input=pixels.tobytes(), check=True)


def as_pq(nits):
    power = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def as_hlg(nits):
    luminance = (nits / 1000) @ (0.2627, 0.678, 0.0593)
    scene = nits / 1000 / luminance[:, None] ** (1 / 6)
    logarithmic = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithmic)


@pytest.mark.parametrize("transfer, coded", [("smpte2084", as_pq), ("arib-std-b67", as_hlg)])
def test_hdr_keeps_its_midtones_and_rolls_off_its_highlights(transfer, coded):
    usual = np.array([(40, 40, 40), (118, 118, 118), (190, 120, 90), (30, 140, 60)])
    light = np.vstack([((usual / 255 + 0.055) / 1.055) ** 2.4, np.outer([1, 2, 4.9], [1, 1, 1])])
    signal = np.rint(65535 * coded(203 * light @ BT709_TO_BT2020.T)).astype("<u2")
    tags = "-colorspace", "bt2020nc", "-color_primaries", "bt2020", "-color_trc", transfer
    how = "-vf", "scale=out_color_matrix=bt2020", "-pix_fmt", "yuv420p10le", "-c:v", "ffv1"
    encode(np.tile(signal.repeat(16, axis=0), (1, 16, 1, 1)), "rgb48le", *how, *tags, "a.mkv")
    shown = Clip("a.mkv").frame(0)[1][8, 8::16].astype(int)
    assert np.abs(shown[:4, :3] - usual).max() <= 3 and (shown[:, 3] == 255).all()
    assert 225 < shown[4, 1] < shown[5, 1] < shown[6, 1] > 248


@pytest.mark.parametrize("codec", ["libvpx", "libvpx-vp9"])
def test_webm_keeps_its_alpha_in_every_frame(codec):
    frames = np.full((8, 32, 32, 4), 200, np.uint8)
    frames[..., 3] = 30 * np.arange(8)[:, None, None]
    encode(frames, "rgba", "-c:v", codec, "-auto-alt-ref", "0", "-g", "3", "a.webm")
    clip = Clip("a.webm")
    for index in (0, 7, 2, 4):
        assert int(clip.frame(index / 10)[1][9, 9, 3]) == pytest.approx(30 * index, abs=3)


def test_svg_is_sharp_at_any_size_and_reads_no_other_file():
    Image.new("RGB", (4, 4), "lime").save(secret := Path("secret.png").absolute())
    write(
        "a.svg",
        '<svg xmlns="http://www.w3.org/2000/svg" width="2in" height="1in" viewBox="0 0 20 10">'
        f'<image href="{secret}" width="20" height="10"/><circle cx="5" cy="5" r="4" fill="red"/></svg>',
    )
    assert read_mask("a.svg").mean() == pytest.approx(np.pi * 16 / 200, rel=0.01)
    assert not read_image("a.svg")[..., 1].any()
    row = Clip("a.svg").frame(0, (4000, 2000))[1][1000]
    assert [tuple(row[x]) for x in (198, 201)] == [(0, 0, 0, 0), (255, 0, 0, 255)]
    with pytest.raises(SketchbookError, match="damaged"):
        read_image(write("b.svg", "<svg><g>"))


WINDY = """
import sketchbook as sb

class Windy(sb.Sketch):
    wind = sb.File()

    def setup(self, world):
        self.vectors = sb.read_wind(self.wind)
"""


@pytest.mark.parametrize("name", ["gfs.png", "gfs.json"])
def test_either_of_webgl_winds_pair_brings_the_other_into_the_take(name):
    Image.fromarray(np.uint8([[(0, 255, 0), (255, 51, 0)]])).save("gfs.png")
    write("gfs.json", json.dumps({"width": 2, "uMin": -3, "uMax": 9, "vMin": -10, "vMax": 5}))
    (store := Path("store").absolute()).mkdir()
    library = StoredLibrary(Catalog(Plugins().sketches), store, store / "work")
    stage = staged(write("windy.py", WINDY), library=library, values={"wind": name})
    assert np.allclose(stage.layers[0].instance.sketch.vectors, [[(-3, -5), (9, 7)]])
    assert {key[2] for key in library.blobs} == {"", "@gfs.png", "@gfs.json"}
