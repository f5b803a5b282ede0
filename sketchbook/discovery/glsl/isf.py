"""The Interactive Shader Format: a JSON header that declares inputs, passes and images."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sketchbook.colors import rgba
from sketchbook.discovery.glsl import shader as shaders
from sketchbook.discovery.glsl.shader import (
    MOST_PASSES,
    Channel,
    Line,
    Pass,
    Shader,
    as_it_is,
    whole,
)
from sketchbook.discovery.loader import SketchError
from sketchbook.errors import SketchbookError, unknown
from sketchbook.params import Choice, Color, Param, Point

TYPES = {
    "float": "float", "long": "int", "bool": "bool", "event": "bool", "point2D": "vec2",
    "color": "vec4", "image": "", "audio": "", "audioFFT": "",
}  # fmt: skip
_PICTURES = {"inputImage": shaders.BELOW, "startImage": shaders.BELOW, "endImage": shaders.ARRIVING}
_GIVEN = """
uniform vec2 RENDERSIZE; uniform float TIME, TIMEDELTA; uniform vec4 DATE; uniform int FRAMEINDEX;
#define isf_FragNormCoord sb_place
#define vv_FragNormCoord sb_place
#define isf_vertShaderInit sb_cover
#define vv_vertShaderInit sb_cover
#define IMG_SIZE(image) vec2(textureSize(image, 0))
vec4 IMG_NORM_PIXEL(sampler2D image, vec2 place) { return sb_textureLod(image, place, 0.0); }
vec4 IMG_PIXEL(sampler2D image, vec2 place) { return IMG_NORM_PIXEL(image, place / IMG_SIZE(image)); }
#define IMG_THIS_NORM_PIXEL(image) IMG_NORM_PIXEL(image, sb_place)
#define IMG_THIS_PIXEL IMG_THIS_NORM_PIXEL
"""
_SIZES = """
uniform sampler2D {0};
#define _{0}_imgSize IMG_SIZE({0})
#define _{0}_imgRect vec4(0, 0, IMG_SIZE({0}))
#define _{0}_flip false
"""


def fill(shader: Shader, header: dict[str, Any], read: Callable[[str], list[Line]]) -> None:
    lines, vertex_lines = read(""), list[Line]()
    with suppress(SketchbookError):
        vertex_lines = read(f"{shader.path.stem}.vs")
    code = "\n".join(line.text for line in (*lines, *vertex_lines))
    channels: dict[str, Channel] = {}
    declarations, place = _GIVEN, "the header"
    try:
        for each in header.get("INPUTS") or ():
            place = name = _identifier(each["NAME"])
            if each["TYPE"] not in TYPES:
                raise unknown("TYPE", each["TYPE"], TYPES)
            if TYPES[each["TYPE"]]:
                declarations += f"uniform {TYPES[each['TYPE']]} {name};"
                _add_knob(shader, name, each, code)
            else:
                channels[name] = _channel(shader, name, each["TYPE"])
        place = "IMPORTED"
        for name, each in _by_name(header.get("IMPORTED")).items():
            shader.add_picture(name, each["PATH"])
            channels[name] = Channel(shaders.TEXTURE, name)
        place, kept = "PASSES", _by_name(header.get("PERSISTENT_BUFFERS"))
        if len(passes := header.get("PASSES") or [{}]) > MOST_PASSES:
            raise SketchbookError(f"a shader has at most {MOST_PASSES} passes.")
        shader.passes = [_pass(each, kept, channels) for each in passes]
    except (
        SketchbookError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
    ) as error:
        cause = f"it needs {error}" if isinstance(error, KeyError) else error
        line = shader.text.count("\n", 0, max(shader.text.find(f'"{place}"'), 0)) + 1
        raise SketchError(f"{shader.path}:{line}: in {place}, {cause}") from None
    declarations += "".join(map(_SIZES.format, channels))
    for index, each in enumerate(shader.passes):
        # As a constant, it leaves each program with only its own pass's work.
        each.declarations = f"{declarations}const int PASSINDEX = {index};"
        each.lines, each.vertex_lines = lines, vertex_lines


def _identifier(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise SketchbookError(f"{name[:60]!r} cannot name a variable")
    return name


def _by_name(entries: Any) -> dict[str, Any]:
    """Both versions of ISF allow a table, or a list of names or of entries that have one."""
    if isinstance(entries, list):
        tables = (each if isinstance(each, dict) else {"NAME": each} for each in entries)
        entries = {each["NAME"]: each for each in tables}
    return {_identifier(name): each for name, each in (entries or {}).items()}


def _pass(entry: dict[str, Any], kept: dict[str, Any], channels: dict[str, Channel]) -> Pass:
    target = entry.get("TARGET") or ""
    entry = {key.upper(): value for key, value in (kept.get(target, {}) | entry).items()}
    if target:
        channels[_identifier(target)] = Channel(shaders.BUFFER, target)
    return Pass(
        [],
        channels,
        target=target,
        size=(str(entry.get("WIDTH", "$WIDTH")), str(entry.get("HEIGHT", "$HEIGHT"))),
        is_float=_is_true(entry.get("FLOAT")),
        is_persistent=_is_true(entry.get("PERSISTENT")) or target in kept,
    )


def _is_true(value: Any) -> bool:
    return value.lower() in ("true", "yes", "1") if isinstance(value, str) else bool(value)


def _channel(shader: Shader, name: str, kind: str) -> Channel:
    if kind != "image":
        return Channel(shaders.WAVEFORM if kind == "audio" else shaders.SPECTRUM)
    shader.add_picture(name)
    return Channel(_PICTURES.get(name, shaders.LAYER), name)


def _add_knob(shader: Shader, name: str, entry: dict[str, Any], code: str) -> None:
    kind, start, text = entry["TYPE"], entry.get("DEFAULT"), str(entry.get("LABEL", ""))
    if kind == "event":
        return shader.events.append(name)
    shader.converters[name] = as_it_is
    if kind == "bool":
        shader.knobs[name] = Param(_is_true(start), help=text)
    elif kind == "color":
        levels = [min(max(float(level), 0), 1) for level in start or (0, 0, 0, 0)]
        shader.knobs[name] = Color(levels, help=text)  # type: ignore[arg-type]
        shader.converters[name] = lambda color, size: tuple(rgba(color))
    elif kind == "point2D":
        x, y = map(float, start or (0, 0))
        ends = [*entry.get("MIN", (0,)), *entry.get("MAX", (1 if max(x, y) <= 1 else 4096,)), x, y]
        shader.knobs[name] = Point((x, y), min(ends), max(ends), help=text)
        is_in_pixels = "MAX" not in entry and re.search(rf"\b{name}\s*/\s*RENDERSIZE", code)
        if is_in_pixels and max(x, y) <= 1:
            shader.converters[name] = lambda at, size: (at[0] * size[0], at[1] * size[1])
    elif kind == "long" and entry.get("VALUES"):
        labels = [str(label) for label in entry.get("LABELS") or entry["VALUES"]]
        choices = {
            f"{label} ({value})" if labels.count(label) > 1 else label: whole(value)
            for label, value in zip(labels, entry["VALUES"], strict=False)
        }
        usual = next(
            (label for label, value in choices.items() if value == start), next(iter(choices))
        )
        shader.knobs[name] = Choice(usual, choices, help=text)
        shader.converters[name] = lambda label, size: choices[label]
    else:
        number: Any = whole if kind == "long" else float
        ends = [number(entry.get("MIN", 0)), number(entry.get("MAX", 1))]
        usual = number(min(max(0, min(ends)), max(ends)) if start is None else start)
        low, high = min(*ends, usual), max(*ends, usual)
        shader.knobs[name] = Param(usual, low, high if high > low else low + 1, help=text)
