"""What a GLSL file says of itself at its top. `sketchbook list` reads no more than this."""

import json
import re
from typing import Any, NamedTuple

COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_ISF = re.compile(r"\s*(?://[^\n]*\s*)*/\*\s*(\{.*?)\*/", re.DOTALL)


class GlslHeader(NamedTuple):
    summary: str | None
    """None for a file that has no entry point, and can only be included."""
    is_effect: bool
    isf: dict[str, Any] | None = None
    is_transition: bool = False


def decoded(content: bytes) -> str:
    """Only comments may go beyond ASCII, so a wrong guess of theirs does no harm."""
    return re.sub(r"\r\n?", "\n", content.decode("utf-8-sig", "replace"))


def header_of(text: str) -> GlslHeader:
    """Raises `json.JSONDecodeError`, with the file's own line, for a damaged ISF header."""
    if found := _ISF.match(text):
        isf = json.loads("\n" * text.count("\n", 0, found.start(1)) + found[1], strict=False)
        inputs = isf.get("INPUTS") if isinstance(isf.get("INPUTS"), list) else []
        names = [each.get("NAME") for each in inputs if isinstance(each, dict)]
        summary = str(isf.get("DESCRIPTION", "")).strip().partition("\n")[0]
        is_transition = "startImage" in names and "endImage" in names
        return GlslHeader(
            summary, "inputImage" in names or "startImage" in names, isf, is_transition
        )
    if not re.search(r"\b(void|define)\s+main(Image)?\s*\(", COMMENT.sub("", text)):
        return GlslHeader(None, False)
    first = re.match(r"\s*(?://+|/\*+)\s*([^\n]*?)\s*(?:\*/|\n)", text)
    return GlslHeader(
        first[1] if first else "", bool(re.search(r'(?m)^[ \t]*#iChannel\d\s+"input"', text))
    )
