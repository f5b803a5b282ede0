"""Reads a GLSL file of any form, with the files that it includes."""

import json
import posixpath
import re
from pathlib import Path

from sketchbook.discovery.glsl import isf, toy
from sketchbook.discovery.glsl.header import decoded, header_of
from sketchbook.discovery.glsl.shader import MOST_PASSES, Line, Shader, lines_of
from sketchbook.discovery.loader import SketchError, Sources
from sketchbook.errors import SketchbookError

MOST_LINES, MOST_BYTES = 50_000, 4 << 20
_INCLUDE = re.compile(r'\s*#\s*include\s+"(?:file://)?([^"]+)"')


def read_shader(path: Path, sources: Sources) -> Shader:
    def text_of(name: str) -> str:
        content = sources(name)
        if len(content) > MOST_BYTES or content.count(b"\n") > MOST_LINES:
            raise SketchError(
                f"{path.parent / name if name else path}:1: a shader has at most {MOST_LINES:,}"
                f" lines, and {MOST_BYTES >> 20} MB in a file."
            )
        return decoded(content)

    text = text_of("")
    try:
        header = header_of(text)
    except json.JSONDecodeError as error:
        raise SketchError(
            f"{path}:{error.lineno}: the ISF header is not JSON: {error.msg}"
        ) from None
    if header.summary is None:
        raise SketchError(
            f"{path}:1: this is not a shader that can play. Looked for: Shadertoy's mainImage(),"
            " a plain main(), and an ISF header."
        )

    def read(name: str, included: set[str] | None = None) -> list[Line]:
        """Each file is included once."""
        included, lines = {name} if included is None else included, list[Line]()
        own = text_of(name) if name else text
        for line in lines_of(path.parent / name if name else path, own):
            if not (found := _INCLUDE.match(line.text)):
                lines.append(line)
                continue
            other = posixpath.normpath(posixpath.join(name, "..", found[1]) if name else found[1])
            if other not in included:
                included.add(other)
                try:
                    lines += read(other, included)
                except SketchError:
                    raise
                except SketchbookError as error:
                    raise SketchError(f"{line.path}:{line.number}: {error}") from None
        if len(lines) > MOST_LINES:
            raise SketchError(f"{path}:1: a shader has at most {MOST_LINES:,} lines.")
        return lines

    shader = Shader(path, text, header.summary, header.is_effect)
    if header.isf is None:
        toy.fill(shader, read)
    else:
        isf.fill(shader, header.isf, read)
    if len(shader.passes) > MOST_PASSES:
        raise SketchError(f"{path}:1: a shader has at most {MOST_PASSES} passes.")
    return shader
