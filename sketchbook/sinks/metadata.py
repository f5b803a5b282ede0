"""The recipe that a file carries: how it is worded, and reading it back."""

import re
import struct
from pathlib import Path

FRAME_NAME = re.compile(r"frame-\d{6,}\.(png|jpg)")
EXIF_DESCRIPTION = 0x010E

_MARK = "sketchbook:"  # tells a recipe from any other program's comment
_ROOM = 65_000  # JPEG and QuickTime count a comment's bytes in 16 bits


def as_comment(recipe: str) -> str:
    """The text to keep in a file's comment. Empty if there is no recipe, or no room for it."""
    # The bytes of a file name that is not UTF-8 become JSON's own escapes.
    comment = (_MARK + recipe).encode(errors="backslashreplace")
    return comment.decode() if recipe and len(comment) <= _ROOM else ""


def read_recipe(path: Path | str) -> str | None:
    """The recipe in a file or a folder of frames. None if it has none, or cannot be read."""
    path = Path(path)
    try:
        if path.is_dir():
            path = min(frame for frame in path.iterdir() if FRAME_NAME.fullmatch(frame.name))
        is_video = path.suffix.lower() in (".mp4", ".mov", ".mkv", ".webm")
        comment = _video_comment(path) if is_video else _picture_comment(path)
    except (OSError, ValueError, SyntaxError, EOFError, struct.error):
        return None
    return comment.removeprefix(_MARK) if comment.startswith(_MARK) else None


def _video_comment(path: Path) -> str:
    import av

    try:
        with path.open("rb") as file, av.open(file, metadata_errors="replace") as video:
            return video.metadata.get("comment") or video.metadata.get("COMMENT", "")
    except av.FFmpegError:
        return ""


def _picture_comment(path: Path) -> str:
    # Image.open would refuse our largest stills as decompression bombs. Only headers are read.
    from PIL import GifImagePlugin, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

    match path.suffix.lower():
        case ".png":
            with PngImagePlugin.PngImageFile(path) as png:
                return str(png.info.get("Comment", ""))
        case ".jpg" | ".jpeg":
            with JpegImagePlugin.JpegImageFile(path) as jpeg:
                return jpeg.info.get("comment", b"").decode()
        case ".gif":
            with GifImagePlugin.GifImageFile(path) as gif:
                return gif.info.get("comment", b"").decode()
        case ".webp":
            with WebPImagePlugin.WebPImageFile(path) as webp:
                return str(webp.getexif().get(EXIF_DESCRIPTION, "")).encode("latin-1").decode()
    return ""
