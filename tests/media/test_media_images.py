import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageDraw

from sketchbook.errors import SketchbookError
from sketchbook.media.images import read_image, read_mask
from sketchbook.media.wind import read_wind

CORNERS = np.array([[[220, 30, 30], [30, 200, 30]], [[30, 30, 220], [230, 230, 230]]], np.uint8)
CARD = CORNERS.repeat(32, 0).repeat(48, 1)


def corners(rgba):
    return rgba[8 :: rgba.shape[0] // 2, 8 :: rgba.shape[1] // 2, :3].astype(int)


def png(path, width, height, depth, kind, rows, **chunks):
    header = struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0)
    parts = {"IHDR": header, **chunks, "IDAT": zlib.compress(b"\0" + rows), "IEND": b""}
    with open(path, "wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for name, data in parts.items():
            body = name.encode() + data
            file.write(struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body)))
    return path


@pytest.mark.parametrize("ending", ["PNG", "JPG", "webp", "heic", "avif", "tif", "bmp", "gif"])
def test_formats_under_odd_names(ending):
    pillow_heif.register_heif_opener()
    name = f"été à 100% [1].{ending}"
    Image.fromarray(CARD).save(name, quality=95)
    rgba = read_image(name)
    assert rgba.shape == (64, 96, 4) and rgba.dtype == np.uint8 and (rgba[..., 3] == 255).all()
    assert np.abs(corners(rgba) - CORNERS).max() <= 4


@pytest.mark.parametrize("ending", ["jpg", "heic", "tif", "webp"])
@pytest.mark.parametrize(
    ("tag", "stored"),
    [(2, CARD[:, ::-1]), (3, CARD[::-1, ::-1]), (6, np.rot90(CARD)), (8, np.rot90(CARD, -1))],
)
def test_exif_orientation(ending, tag, stored):
    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[0x0112] = tag
    Image.fromarray(stored).save(f"a.{ending}", exif=exif.tobytes(), quality=95, **squeeze(ending))
    rgba = read_image(f"a.{ending}")
    assert rgba.shape == (64, 96, 4)
    assert np.abs(corners(rgba) - CORNERS).max() <= 4


def squeeze(ending):
    return {"compression": "jpeg"} if ending == "tif" else {}


@pytest.mark.parametrize(
    ("depth", "kind", "row", "key", "second"),
    [
        (2, 0, b"\x60", b"\0\1", [170] * 3),
        (4, 0, b"\xf3", b"\0\x0f", [51] * 3),
        (8, 0, b"\x10\x20", b"\0\x10", [32] * 3),
        (16, 0, b"\x80\x00\x80\x80", b"\x80\x00", [128] * 3),
        (16, 2, b"\x10\x20" * 3 + b"\x20\x10" * 3, b"\x10\x20" * 3, [32] * 3),
    ],
)
def test_png_colour_keys_at_every_depth(depth, kind, row, key, second):
    clear, solid = read_image(png("a.png", 2, 1, depth, kind, row, tRNS=key))[0].tolist()
    assert clear[3] == 0 and solid == [*second, 255]


def test_palette_alpha_stays_straight():
    png("a.png", 2, 1, 8, 3, b"\0\1", PLTE=bytes([200, 100, 50, 1, 2, 3]), tRNS=b"\x40")
    assert read_image("a.png").tolist() == [[[200, 100, 50, 64], [1, 2, 3, 255]]]


def test_cmyk():
    Image.fromarray(CARD).convert("CMYK").save("a.jpg", quality=95)
    assert np.abs(corners(read_image("a.jpg")) - CORNERS).max() <= 4


def test_profiles():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    rgba = np.dstack([CARD, np.full(CARD.shape[:2], 77, np.uint8)])
    for profile, order in [(srgb, [0, 1, 2, 3]), (b"junk", [0, 1, 2, 3]), (swapped, [2, 1, 0, 3])]:
        Image.fromarray(rgba).save("a.png", icc_profile=profile)
        assert np.array_equal(read_image("a.png"), rgba[..., order])


def test_refusals(tmp_path):
    Image.fromarray(CARD).save("a.eps")
    (tmp_path / "text.png").write_text("not a picture")
    png("huge.png", 20_000, 20_000, 8, 0, b"")
    for name, cause in [
        ("nowhere.png", "no picture file"),
        (".", "no picture file"),
        ("a.eps", "not a picture"),
        ("text.png", "not a picture"),
        ("huge.png", "210 megapixels"),
    ]:
        with pytest.raises(SketchbookError, match=cause):
            read_image(name)


@pytest.mark.parametrize("ending", ["png", "jpg", "webp", "heic", "gif", "tif"])
def test_truncated(tmp_path, ending):
    pillow_heif.register_heif_opener()
    file = tmp_path / f"a.{ending}"
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)).save(file)
    whole = file.read_bytes()

    @given(st.floats(0, 0.9))
    def cut_anywhere(share):
        file.write_bytes(whole[: int(len(whole) * share)])
        with pytest.raises(SketchbookError, match="damaged"):
            read_image(file)

    cut_anywhere()


@pytest.mark.parametrize(
    ("ground", "ink"),
    [("white", "black"), ("black", "white"), ("#008200", "red"), ("#0000", "black")],
)
def test_mask_is_the_figure(ground, ink):
    picture = Image.new("RGBA", (40, 30), ground)
    ImageDraw.Draw(picture).rectangle((2, 3, 36, 25), ink)
    picture.save("a.png")
    expected = np.zeros((30, 40), bool)
    expected[3:26, 2:37] = True
    assert np.array_equal(read_mask("a.png"), expected)


@pytest.mark.parametrize("colour", ["white", "black", "#0000"])
def test_blank_mask(colour):
    Image.new("RGBA", (9, 9), colour).save("a.png")
    with pytest.raises(SketchbookError, match="empty"):
        read_mask("a.png")


def test_wind_in_any_layout():
    wind = np.arange(24).reshape(3, 4, 2)
    np.save("a.npy", np.asfortranarray(wind.astype(">f8")))
    read = read_wind("a.npy")
    assert read.dtype == np.float32 and read.flags.c_contiguous and np.array_equal(read, wind)


@pytest.mark.parametrize(
    ("wind", "cause"),
    [
        (np.zeros((2, 4, 4)), "shape"),
        (np.zeros((0, 4, 2)), "shape"),
        (np.zeros((4, 4, 2), complex), "real numbers"),
        (np.full((4, 4, 2), np.nan), "NaN"),
        (np.full((4, 4, 2), 1e300), "infinite"),
        (np.full((4, 4, 2), None), "Python objects"),
    ],
)
def test_bad_wind(wind, cause):
    np.save("a.npy", wind)
    with pytest.raises(SketchbookError, match=cause):
        read_wind("a.npy")


def test_bad_wind_files(tmp_path):
    np.savez("a.npz", np.zeros((4, 4, 2)))
    np.save("cut.npy", np.zeros((4, 4, 2)))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "cut.npy").read_bytes()[:-8])
    np.lib.format.open_memmap("huge.npy", "w+", np.int8, (8193, 8192, 2))
    for name, cause in [("a.npz", "numpy.save"), ("cut.npy", "truncated"), ("huge.npy", "limit")]:
        with pytest.raises(SketchbookError, match=cause):
            read_wind(name)
