"""A GLSL shader as a sketch or an effect of ours."""

import datetime
from functools import cache
from typing import Any, ClassVar

import numpy as np

from sketchbook import compute
from sketchbook.addresses import is_live
from sketchbook.canvas import Canvas
from sketchbook.canvas.fitting import show_whole
from sketchbook.canvas.patterns import osc
from sketchbook.canvas.pictures import Picture
from sketchbook.compute.gl.context import opengl
from sketchbook.compute.gl.dual import PACKED, DualArray
from sketchbook.discovery.glsl import shader as shaders
from sketchbook.discovery.glsl import sound
from sketchbook.discovery.glsl.buffers import Buffers
from sketchbook.discovery.glsl.renderer import Bytes, Packed, Renderer
from sketchbook.discovery.glsl.shader import Channel, Shader
from sketchbook.events import Sound
from sketchbook.media.clips import Clip
from sketchbook.sketch import Effect, Sketch, Tick, World, action

FIRST_DAY = datetime.datetime(2000, 1, 1)
"""A shader's date is the show's own clock, so that a take replays."""
LONGEST_TEXTURE_SIDE = 4096


class GlslSketch(Sketch):
    shader: ClassVar[Shader]
    _renderer: ClassVar[Renderer | None] = None
    _spare: ClassVar[DualArray | None] = None
    _host: Any

    def setup(self, world: World) -> None:
        self.files: dict[str, Clip | Picture] = {}
        for channel in self.shader.channels:
            knob = self.shader.knobs.get(channel.name)
            if knob and knob.kind == "file" and (file := knob.__get__(self, type(self))):
                keeps_its_size = channel.kind == shaders.TEXTURE and not is_live(file)
                self.files[channel.name] = Clip(file) if keeps_its_size else Picture(file)
        self.buffers, self.fired = Buffers(), list[str]()
        self.clock = {"index": 0, "dt": 0.0, "beat": 0.0}
        self.sound = Sound()
        self.mouse = [0.0] * 6
        """In canvas heights from the bottom left: as Shadertoy has it, and then where it is now."""
        with opengl() as gl:
            self._compiled(gl)

    @classmethod
    def _compiled(cls, gl: Any) -> Renderer:
        """Kept on the class, which each instance has to itself and no snapshot holds."""
        cls._renderer = cls._renderer or Renderer(gl, cls.shader)
        return cls._renderer

    def step(self, tick: Tick) -> None:
        pointer, mouse = tick.pointer, self.mouse
        self.clock, self.sound = {"index": tick.index, "dt": tick.dt, "beat": tick.beat}, tick.sound
        mouse[4:] = pointer.xy[0], 1 - pointer.xy[1]
        if pointer.pressed:
            mouse[2:4] = pointer.previous[0], 1 - pointer.previous[1]
        if pointer.down:
            mouse[:2] = mouse[4:]
        mouse[2] = abs(mouse[2]) * (1 if pointer.down else -1)
        mouse[3] = abs(mouse[3]) * (1 if pointer.pressed else -1)

    def draw(self, canvas: Canvas) -> None:
        onto, is_stateful = canvas.compositor, any(p.is_persistent for p in self.shader.passes)
        if is_stateful:
            onto.remember()
        values = self._uniforms(canvas, self.buffers.frames_kept if is_stateful else None)
        if onto.skipping:
            return show_whole(canvas, onto.pixels)
        is_direct = onto.would_replace("over", 1.0) and compute.device() != "cuda"
        values["sb_least_alpha"] = float(is_direct and not onto.shows_alpha)
        values["sb_mix"] = self._host.read("mix") if self._has_our_mix else 1.0
        with opengl() as gl:
            renderer, below = self._compiled(gl), None
            pictures = {
                c: self._picture(c, canvas) for c in renderer.reads() if c.kind != shaders.BUFFER
            }
            textures = {c: renderer.texture(gl, c, picture) for c, picture in pictures.items()}
            if values["sb_mix"] < 1 and (picture := self._host.input("source")):
                below = renderer.texture(gl, "below", Packed(*picture.packed()))
            target = onto.replace_on_opengl() if is_direct else self._own_pixels(canvas.shape)
            renderer.draw(gl, self.buffers, textures, values, target, below)
        if not is_direct:
            show_whole(canvas, compute.array(target, np.uint32), has_alpha=True)

    @property
    def _has_our_mix(self) -> bool:
        return isinstance(self, Effect) and "mix" not in self.shader.knobs

    @classmethod
    def _own_pixels(cls, shape: tuple[int, int]) -> DualArray:
        cls._spare = cls._spare or DualArray(np.zeros(shape, np.uint32), PACKED)
        return cls._spare

    def _uniforms(self, canvas: Canvas, frame: int | None) -> dict[str, Any]:
        time, dt, size = canvas.time, self.clock["dt"], canvas.shape[::-1]
        day = FIRST_DAY + datetime.timedelta(seconds=time)
        mouse = tuple(size[1] * part for part in self.mouse)
        given = {
            ("TIME", "iTime", "iGlobalTime", "u_time", "time"): time,
            ("TIMEDELTA", "iTimeDelta", "u_delta"): dt,
            ("FRAMEINDEX", "iFrame", "u_frame"): self.clock["index"] if frame is None else frame,
            ("iBeat", "u_beat"): self.clock["beat"],
            ("DATE", "u_date"): (day.year, day.month, day.day, time % 86_400),
            ("iDate",): (day.year, day.month - 1, day.day, time % 86_400),
            ("iFrameRate",): 1 / dt if dt else 60,
            ("iSampleRate",): sound.SAMPLE_RATE,
            ("iChannelTime",): [time] * 4,
            ("iMouse",): mouse[:4],
            ("u_mouse",): mouse[4:],
            ("mouse",): (mouse[4] / size[0], mouse[5] / size[1]),
            ("resolution",): size,
        }
        values = {name: value for names, value in given.items() for name in names}
        for name, convert in self.shader.converters.items():
            values[name] = convert(self._host.read(name), size)
        values |= {name: name in self.fired for name in self.shader.events}
        self.fired = []
        if transition := self._host.input("transition"):
            values["progress"] = transition.progress
        return values

    def _picture(self, channel: Channel, canvas: Canvas) -> Packed | Bytes | None:
        if channel.kind in (shaders.SOUND, shaders.WAVEFORM, shaders.SPECTRUM):
            return _heard(channel.kind, self.sound, canvas.time)
        source, transition = self._host.input("source"), self._host.input("transition")
        picture = self._host.input(channel.name) or self.files.get(channel.name)
        if channel.kind == shaders.ARRIVING and transition:
            picture = transition.arriving
        elif channel.kind == shaders.BELOW:
            picture = source or picture or osc(color=0.2)  # Played alone, it works on stripes.
        elif channel.name == "iChannel0":
            picture = picture or source
        if isinstance(picture, Clip):
            shrink = min(LONGEST_TEXTURE_SIDE / max(picture.size), 1)
            width, height = (max(round(side * shrink), 1) for side in picture.size)
            number, rgba = picture.frame(canvas.time, (width, height))
            return Bytes(rgba, (picture, number))
        if picture is None:
            return Bytes(_noise(), "noise") if channel.kind == shaders.TEXTURE else None
        return Packed(*picture.packed())


def sketch_class(shader: Shader) -> type[GlslSketch]:
    taken = {*dir(GlslSketch), *dir(Effect), "files", "buffers", "fired", "clock", "sound", "mouse"}
    events = {f"fire_{n}" if n in taken else n: _event_action(n) for n in shader.events}
    bases = (GlslSketch, Effect) if shader.is_effect else (GlslSketch,)
    return type(shader.path.stem, bases, {"shader": shader, **events})


def _event_action(name: str) -> Any:
    def method(sketch: GlslSketch) -> None:
        sketch.fired.append(name)

    return action(method)


def _heard(kind: str, heard: Sound, time: float) -> Bytes:
    """Shadertoy has the spectrum below the waveform. ISF has one of them, a row for each ear."""
    wave, spectrum = sound.waveform(heard, time), sound.spectrum(heard)
    rows = [
        spectrum if kind == shaders.SPECTRUM else wave,
        wave if kind == shaders.WAVEFORM else spectrum,
    ]
    rgba = np.full((2, sound.SAMPLES, 4), 255, np.uint8)
    rgba[..., :3] = (np.clip(rows, 0, 1) * 255 + 0.5)[..., None]
    return Bytes(rgba)


@cache
def _noise() -> np.ndarray:
    """For a channel that has been given nothing, as Shadertoy's most used texture is.

    There, green and alpha are red and blue moved by (37, 17), which its shaders' 3D noise needs.
    """
    rgba = np.random.default_rng(0).integers(256, size=(256, 256, 4), dtype=np.uint8)
    rgba[..., 1::2] = np.roll(rgba[..., ::2], (-17, 37), (0, 1))
    return rgba
