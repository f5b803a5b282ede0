"""Pictures as people have them, as upright sRGB pixels."""

from __future__ import annotations

import io
import warnings
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sketchbook.addresses import is_live, without_login
from sketchbook.errors import SketchbookError
from sketchbook.media import live_pictures
from sketchbook.media.reading import PathLike, reading

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 210_000_000  # the largest phone cameras give 200 million
# Raster formats only: Pillow would hand an EPS file to Ghostscript to execute.
FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "HEIF", "AVIF", "PPM", "TGA")

_LEAST_CLEAR_SHARE = 0.01  # less is a screenshot's rounded corners, not a cut-out
_LEAST_CONTRAST = 24  # less is paper grain or JPEG noise


class NotAPicture(SketchbookError):
    """The file is in none of FORMATS."""


def read_image(path: PathLike) -> NDArray[np.uint8]:
    """The picture as (height, width, 4): upright, sRGB, straight alpha."""
    if is_live(path):
        return live_pictures.still_of(str(path))
    with reading(path, "picture") as file, file.open("rb") as stream:
        if is_svg(file):
            from sketchbook.media.svg import Svg

            return as_rgba(Svg(file).within())
        return as_rgba(upright_srgb(open_picture(stream, file)))


def read_mask(path: PathLike) -> NDArray[np.bool_]:
    """The drawn figure: a cut-out's opaque part, or else what differs from the border's tone."""
    rgba = read_image(path)
    alpha = rgba[..., 3]
    figure = alpha > alpha.max() // 2
    if figure.mean() > 1 - _LEAST_CLEAR_SHARE:
        figure &= _unlike_border(rgba[..., :3])
    if not figure.any():
        raise SketchbookError(
            f"The picture {without_login(str(path))} is empty: no figure stands out from its background.\n"
            "Draw a dark shape on a light ground, or a light one on a dark or transparent ground."
        )
    return figure


def is_svg(file: Path) -> bool:
    return file.suffix.lower() == ".svg"


def open_picture(stream: IO[bytes], file: Path) -> Image:
    """The picture with only its header read."""
    import pillow_heif
    from PIL import Image

    pillow_heif.register_heif_opener()
    # Pillow warns above its figure and refuses, wherever a size is declared, above twice that.
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    try:
        return Image.open(stream, formats=FORMATS)
    except Image.DecompressionBombError:
        raise SketchbookError(
            f"The picture {file} is past the limit of {MAX_PIXELS // 10**6} megapixels. "
            "Scale it down."
        ) from None
    except Image.UnidentifiedImageError:
        raise NotAPicture(
            f"{file} is not a picture, or its start is damaged.\n"
            "Use JPEG, PNG, GIF, WebP, HEIC, AVIF, TIFF, BMP or SVG."
        ) from None


def upright_srgb(picture: Image) -> Image:
    """A copy of the current frame, upright and in sRGB: RGBA if it has transparency, else RGB."""
    from PIL import ImageOps

    _rescale_colour_key(picture)
    profile = picture.info.get("icc_profile")
    picture = _eight_bit(ImageOps.exif_transpose(picture))
    alpha = None
    if picture.has_transparency_data:
        picture = picture.convert("LA" if picture.mode in ("1", "L", "LA") else "RGBA")
        alpha = picture.getchannel("A")
    picture = _srgb(picture, profile)
    if alpha:
        picture.putalpha(alpha)
    return picture


def as_rgba(picture: Image, size: tuple[int, int] | None = None) -> NDArray[np.uint8]:
    """The pixels of what `upright_srgb` gave, resized if asked."""
    from PIL.Image import Resampling

    if size and size != picture.size:
        picture = picture.resize(size, Resampling.LANCZOS, reducing_gap=3)
    width, height = picture.size
    rgba = np.empty((height, width, 4), np.uint8)
    for top in range(0, height, 256):  # in strips, to spare two whole copies of a huge photo
        strip = picture.crop((0, top, width, min(top + 256, height)))
        rgba[top : top + 256] = np.asarray(strip.convert("RGBA"))
    return rgba


def _rescale_colour_key(picture: Image) -> None:
    """Pillow brings a PNG's samples to 8 bits, but not the colour that marks transparency."""
    key, tiles = picture.info.get("transparency"), getattr(picture, "tile", None)
    if picture.format != "PNG" or key is None or not tiles:
        return
    stored = tiles[0].args
    if stored == "RGB;16B":
        picture.info["transparency"] = tuple(sample >> 8 for sample in key)
    elif stored in ("L;2", "L;4"):
        top = 2 ** int(stored[-1]) - 1
        picture.info["transparency"] = (key & top) * (255 // top)


def _eight_bit(picture: Image) -> Image:
    """Scale deep greys, which Pillow's own conversion would clip to white."""
    from PIL import Image

    if not picture.mode.startswith(("I", "F")):
        return picture
    samples = np.asarray(picture)
    levels = np.nan_to_num(samples.astype(np.float32))
    white = max(1 if picture.mode == "F" else 65535, levels.max())
    grey = Image.fromarray(np.rint(levels.clip(0) * (255 / white)).astype(np.uint8))
    if "transparency" in picture.info:
        grey.putalpha(Image.fromarray(samples != picture.info["transparency"]))
    return grey


def _srgb(picture: Image, profile: bytes | None) -> Image:
    from PIL import Image, ImageCms

    mode = {"1": "L", "L": "L", "LA": "L", "CMYK": "CMYK"}.get(picture.mode, "RGB")
    if picture.mode != mode:
        picture = picture.convert(mode)
    if profile:
        try:
            transform = ImageCms.buildTransform(
                io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB"
            )
        except ImageCms.PyCMSError:
            pass  # viewers also show a picture whose profile is broken or made for another mode
        else:
            # The many sRGB profiles differ only by rounding: such pixels stay as they are.
            cube = np.mgrid[0:256:17, 0:256:17, 0:256:17].reshape(3, 1, -1).transpose(1, 2, 0)
            chart = Image.fromarray(cube.astype(np.uint8))
            if mode != "RGB" or np.abs(np.asarray(transform.apply(chart)) - cube).max() > 1:
                return transform.apply(picture)
    return picture if mode == "RGB" else picture.convert("RGB")


def _unlike_border(rgb: NDArray[np.uint8]) -> NDArray[np.bool_]:
    border = np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]])
    ground = np.quantile(border, 0.5, axis=0, method="lower").astype(np.uint8)
    contrast = np.zeros(rgb.shape[:2], np.uint8)
    for channel, tone in zip(rgb.transpose(2, 0, 1), ground, strict=True):
        np.maximum(contrast, np.maximum(channel, tone) - np.minimum(channel, tone), out=contrast)
    marked = contrast[contrast >= _LEAST_CONTRAST]
    # Half the ink's own contrast puts the edge in the middle of an anti-aliased rim.
    ink = np.quantile(marked, 0.9) if marked.size else 255
    return contrast > max(ink / 2, _LEAST_CONTRAST - 1)
