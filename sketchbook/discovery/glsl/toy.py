"""Shadertoy's form and the Book of Shaders': tabs, channels, and uniforms that become knobs."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from sketchbook.colors import rgba
from sketchbook.discovery.glsl.header import COMMENT
from sketchbook.discovery.glsl.shader import (
    BELOW,
    BUFFER,
    SOUND,
    TEXTURE,
    Channel,
    Line,
    Pass,
    Shader,
    as_it_is,
    whole,
)
from sketchbook.discovery.kinds import is_glsl
from sketchbook.discovery.loader import SketchError
from sketchbook.errors import SketchbookError, unknown
from sketchbook.params import Color, Knob, Param, Point

IMAGE, COMMON = "Image", "Common"
TABS = COMMON, "Buffer A", "Buffer B", "Buffer C", "Buffer D", IMAGE
GIVEN = {
    "iResolution": "vec3", "iTime": "float", "iGlobalTime": "float", "iTimeDelta": "float",
    "iFrame": "int", "iFrameRate": "float", "iMouse": "vec4", "iDate": "vec4", "iBeat": "float",
    "iSampleRate": "float", "iChannelTime": "float[4]", "iChannelResolution": "vec3[4]",
}  # fmt: skip
BOOKS = "u_time", "u_resolution", "u_mouse", "u_delta", "u_frame", "u_date", "u_beat"
SANDBOX = "time", "resolution", "mouse"
"""GLSL Sandbox's names. With a value of its own, one is a knob instead."""
CHANNELS = [f"iChannel{number}" for number in range(4)]
_TAB = re.compile(r"\s*#tab\s+(.*?)\s*(?://.*)?$")
_CHANNEL = re.compile(r'\s*#(iChannel[0-3])(?:::(\w+))?\s+"(?:file://)?([^"]*)"')
_UNIFORM = re.compile(
    r"\s*uniform\s+(?:(?:high|medium|low)p\s+)?(\w+)\s+(\w+)\s*(?:=([^;]*))?;\s*(?://\s*(.*?)\s*$)?"
)
_NUMBER = r"(?<![\w.])[-+]?(?:\d+(?:\.(?!\.)\d*)?|\.\d+)(?:e[-+]?\d+)?"
_RANGE = re.compile(rf"({_NUMBER})\s*\.\.\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)")


def fill(shader: Shader, read: Callable[[str], list[Line]]) -> None:
    tabs = _tabs(read(""))
    common, order = tabs.pop(COMMON, []), [name for name in TABS if name in tabs]
    passes: dict[str, Pass] = {}
    for name in order:  # It grows by the files that are named as channels.
        passes[name] = each = _read_pass(shader, name, [*common, *tabs[name]])
        for channel in each.channels.values():
            if channel.kind == BUFFER and channel.name not in tabs:
                if channel.name in TABS:
                    raise SketchError(f"{shader.path}:1: there is no line `#tab {channel.name}`.")
                tabs[channel.name] = read(channel.name)
                order.append(channel.name)
    files = [name for name in reversed(order) if name not in TABS]
    shader.passes = [passes[name] for name in (*files, *TABS) if name in passes]
    read_buffers = {channel.name for channel in shader.channels if channel.kind == BUFFER}
    for name, each in passes.items():
        if name != IMAGE or name in read_buffers:
            each.target, each.is_float, each.is_persistent = name, True, True
    shader.is_opaque = "mainImage" in passes[IMAGE].entry
    shader.is_effect = any(channel.kind == BELOW for channel in shader.channels)


def _tabs(lines: list[Line]) -> dict[str, list[Line]]:
    """What comes before the first `#tab` is the Image, unless a tab has that name."""
    found: dict[str, list[Line]] = {"": []}
    current = found[""]
    for line in lines:
        if not (tab := _TAB.match(line.text)):
            current.append(line)
        elif name := _tab_called(tab[1].strip('"')):
            current = found.setdefault(name, [])
        else:
            raise SketchError(f"{line.path}:{line.number}: {unknown('tab', tab[1], TABS)}")
    first, name = found.pop(""), COMMON if IMAGE in found else IMAGE
    return found | {name: [*first, *found.get(name, ())]}


def _tab_called(text: str) -> str:
    return next(
        (t for t in TABS if t.replace(" ", "").lower() == "".join(text.split()).lower()), ""
    )


def _read_pass(shader: Shader, name: str, lines: list[Line]) -> Pass:
    made, declared = Pass([], {}), set[str]()
    code = COMMENT.sub(lambda c: "\n" * c[0].count("\n"), "\n".join(line.text for line in lines))
    is_shadertoy = bool(re.search(r"\bmainImage\b", code)) and not re.search(r"\bmain\s*\(", code)
    for line, bare in zip(lines, code.split("\n"), strict=True):
        try:
            if bare.strip() and (found := _CHANNEL.match(line.text)):
                sampler, option, value = found.groups()
                if option:
                    made.channels[sampler] = _with_option(made.channels.get(sampler), option, value)
                else:
                    made.channels[sampler] = _channel(shader, name, sampler, value)
                line = line._replace(text="")
            elif bare.strip() and (found := _UNIFORM.match(line.text)):
                declared.add(found[2])
                _add_uniform(shader, made, name, *found.groups(""))
        except SketchbookError as error:
            raise SketchError(f"{line.path}:{line.number}: {error}") from None
        made.lines.append(line)
    for sampler in CHANNELS:
        if sampler not in made.channels and re.search(rf"\b{sampler}\b", code):
            made.channels[sampler] = _channel(shader, name, sampler, "")
    given = GIVEN | dict.fromkeys(CHANNELS, "sampler2D")
    made.declarations = "".join(
        f"uniform {t} {n};"
        for n, t in given.items()
        if n not in declared and (is_shadertoy or n in made.channels)
    )
    if is_shadertoy:
        made.entry = "{ vec2 sb_pixel = sb_FragCoord.xy; mainImage(sb_color, sb_pixel); }"
    return made


def _channel(shader: Shader, tab: str, sampler: str, source: str) -> Channel:
    if source == "self" or _tab_called(source) or is_glsl(PurePosixPath(source)):
        own = source == "self" or source == shader.path.name
        return Channel(BUFFER, tab if own else _tab_called(source) or source)
    if source in ("sound", "input"):
        return Channel(SOUND if source == "sound" else BELOW)
    name = sampler if tab == IMAGE else re.sub(r"\W", "", f"{PurePosixPath(tab).stem}_{sampler}")
    shader.add_picture(name, source or None)
    return Channel(TEXTURE, name, repeats=True)


def _with_option(channel: Channel | None, option: str, value: str) -> Channel:
    if channel is None:
        raise SketchbookError("Say what the channel reads first.")
    if option == "WrapMode":
        return channel._replace(repeats=value.lower() != "clamp")
    if option in ("MinFilter", "MagFilter"):
        return channel._replace(is_smooth=not value.lower().startswith("nearest"))
    raise unknown("option", option, ("WrapMode", "MinFilter", "MagFilter"))


def _add_uniform(
    shader: Shader, made: Pass, tab: str, kind: str, name: str, start: str, remark: str
) -> None:
    if kind == "sampler2D":
        remark = "self" if name == "backbuffer" else remark
        is_source = remark in ("self", "sound", "input") or re.fullmatch(r"\S+\.\w{2,5}", remark)
        if is_source or name not in made.channels:
            made.channels[name] = _channel(shader, tab, name, remark if is_source else "")
    elif not (
        name in GIVEN
        or name in BOOKS
        or name.endswith("Resolution")
        or (name in SANDBOX and not start)
    ):
        numbers = [float(each) for each in re.findall(_NUMBER, start)]
        if knob := _knob(kind, numbers or [float("true" in start)], remark):
            shader.knobs[name] = knob
            shader.converters[name] = (
                _channels_of(int(kind[-1])) if knob.kind == "color" else as_it_is
            )


def _knob(kind: str, start: list[float], remark: str) -> Knob | None:
    limits = _RANGE.search(remark)
    low, high = (
        map(float, limits.groups()) if limits else (min(0, 2 * min(start)), max(1, 2 * max(start)))
    )
    text = _RANGE.sub("", remark).strip(" ,;:")
    if kind == "bool":
        return Param(bool(start[0]), help=text)
    if kind == "int":
        return Param(whole(start[0]), whole(low), whole(high), help=text)
    if kind == "float":
        return Param(float(start[0]), low, high, help=text)
    if kind == "vec2":
        return Point((start[0], start[-1]), low, high, help=text)
    if kind in ("vec3", "vec4") and 0 <= min(start) <= max(start) <= 1:
        return Color((start * 4)[: int(kind[-1])], help=text)  # type: ignore[arg-type]
    return None


def _channels_of(count: int) -> Callable[[Any, tuple[int, int]], Any]:
    return lambda color, size: tuple(rgba(color))[:count]
