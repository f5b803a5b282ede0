"""The show that `soak` plays: every kind of layer, and the ways in which each can be broken.

A piece has a NUMBER that good edits change, and a FAULT that runs once its knob `armed` is on.
"""

import subprocess
from pathlib import Path
from typing import NamedTuple


class Piece(NamedTuple):
    file: str
    source: str
    refused: dict[str, str]
    """Lines in place of `ALWAYS`, with which a save fails its trial."""
    late: dict[str, str]
    """Lines in place of `FAULT`."""

    @property
    def layer(self) -> str:
        return Path(self.file).stem

    def text(self, number: float, always: str = "", fault: str = "") -> str:
        nothing = "pass" if self.file.endswith(".py") else ""
        source = self.source.replace("NUMBER", f"{number:.4f}")
        return source.replace("ALWAYS", always or nothing).replace("FAULT", fault or nothing)


FATAL = {
    "exception": "1 / 0",
    "segfault": "ctypes.string_at(0)",
    "os._exit": "os._exit(0)",
    "endless loop": "any(iter(int, 1))",
    "sleep": "time.sleep(3600)",
}
UNPLAYABLE = {"syntax error": "if (", **FATAL}
IMPORTS = "import ctypes, math, os, time\n"

SWARM = """import numpy as np
import sketchbook as sb

class Swarm(sb.Sketch):
    armed = sb.Param(False)
    speed = sb.Param(0.2, 0, 1)
    trail = sb.Param(0.3, 0, 4)

    def setup(self, world):
        self.xy = world.rng.random((2000, 2)) * world.size

    def step(self, tick):
        ALWAYS
        if self.armed:
            FAULT
        turn = np.sin(7 * self.xy[:, ::-1] + NUMBER * tick.time)
        self.xy = (self.xy + self.speed * tick.dt * turn) % tick.size
        for hit in tick.hits:
            self.xy[tick.rng.integers(2000, size=200)] = hit.pan * tick.size[0], 0.5

    def draw(self, canvas):
        canvas.dots(self.xy, 0.003, "#ffd27a")
        canvas.text("soak", (0.3, 0.9), 0.08)
"""
ECHO = """import sketchbook as sb

def sway(x, y, t, picture):
    return sb.sample(picture, x + 0.01 * math.sin(9 * y + NUMBER * t), y)

class Echo(sb.Effect):
    armed = sb.Param(False)

    def apply(self, picture):
        ALWAYS
        if self.armed:
            FAULT
        return picture.apply(sway).lighten(self.previous.zoom(1.02), 0.8)
"""
PETALS = """import py5

armed = sb.Param(False)

def setup():
    py5.size(320, 180)
    py5.no_stroke()

def draw():
    ALWAYS
    if armed:
        FAULT
    py5.background(0)
    py5.fill(200, 60, 120)
    for k in range(12):
        angle = k * py5.TAU / 12 + NUMBER * sb.tick.time
        py5.circle(160 + 60 * py5.cos(angle), 90 + 60 * py5.sin(angle), 10 + py5.random(4))

py5.run_sketch()
"""
RINGS = """uniform bool armed = false;

void mainImage(out vec4 c, vec2 p) {
    c = vec4(0, 0.1, 0.2, 0) * sin(0.1 * length(p) - NUMBER * iTime) + vec4(0, 0, 0, 1);
    ALWAYS
    if (armed) { FAULT }
}
"""
ENDLESS_GLSL = "for (;;) { c += sin(c + p.x); if (c.x > 1e30) break; }"
PIECES = (
    Piece(
        "swarm.py",
        IMPORTS + SWARM,
        UNPLAYABLE | {"NaN": "self.xy[0] = np.nan"},
        FATAL
        | {
            "NaN": "self.xy[0] = np.nan",
            "leak": "while True: vars(self).setdefault('x', []).append(np.ones(1 << 23))",
        },
    ),
    Piece("echo.py", IMPORTS + ECHO, UNPLAYABLE, FATAL),
    Piece("petals.py", IMPORTS + PETALS, UNPLAYABLE, FATAL),
    Piece(
        "rings.frag",
        RINGS,
        {"syntax error": "if (", "endless loop": ENDLESS_GLSL},
        {"endless loop": ENDLESS_GLSL},
    ),
)

UNEDITED = {
    "counter.py": """import sketchbook as sb

class Counter(sb.Sketch):
    def step(self, tick):
        self.grey = 0.4 + tick.index % 32 / 255

    def draw(self, canvas):
        canvas.dots([[0.05, 0.05]], 0.03, (getattr(self, "grey", 0),) * 3)
""",
    "warm.fs": """/*{"INPUTS": [{"NAME": "inputImage", "TYPE": "image"}]}*/
void main() { gl_FragColor = IMG_THIS_PIXEL(inputImage) * vec4(1, 0.9, 0.8, 1); }
""",
    "wipe.fs": """/*{"INPUTS": [{"NAME": "startImage", "TYPE": "image"},
    {"NAME": "endImage", "TYPE": "image"}, {"NAME": "progress", "TYPE": "float"}]}*/
void main() {
    float behind = step(isf_FragNormCoord.x, progress);
    gl_FragColor = mix(IMG_THIS_PIXEL(startImage), IMG_THIS_PIXEL(endImage), behind);
}
""",
}
SCENE = """
[[scene]]
name = "{name}"
{transition}
layer = [
    {below},
    {{ sketch = "rings.frag", effect = [{{ effect = "warm.fs" }}] }},
    {{ sketch = "petals.py" }},
    {{ sketch = "swarm.py", effect = [{{ effect = "echo.py" }}] }},
    {{ sketch = "counter.py", set = {{ blend = "over" }} }},
]
"""
BELOW = {
    "stream": '{ sketch = "refract", set = { detail = 120, image = "STREAM" } }',
    "ink": '{ sketch = "ink", set = { detail = 64 }, effect = [{ effect = "kaleid" }] }',
    "video": '{ sketch = "refract", set = { detail = 120, image = "clip.mp4" } }',
    "riders": """{ sketch = "wave", set = { detail = 180 } },
    { sketch = "flow", set = { count = 5000 }, connect = { terrain = "wave.height" } }""",
    "sand": '{ sketch = "chladni", set = { grains = 30000 } }, { sketch = "tunnel" }',
}
TEST_CARD = "-loglevel", "error", "-f", "lavfi", "-i", "testsrc2=s=192x108:r=15"


def write(folder: Path, stream: str) -> None:
    scenes = (
        SCENE.format(name=name, below=below, transition='transition = "wipe.fs"' * (number % 2))
        for number, (name, below) in enumerate(BELOW.items())
    )
    show = "version = 2\n[master]\ncrossfade = 1\n" + "".join(scenes).replace("STREAM", stream)
    files = {"show.toml": show, **UNEDITED, **{piece.file: piece.text(1) for piece in PIECES}}
    for name, text in files.items():
        (folder / name).write_text(text)
    subprocess.run(["ffmpeg", *TEST_CARD, "-t", "4", folder / "clip.mp4"], check=True)


def send(stream: str) -> subprocess.Popen:
    coding = "-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-g", "15"
    command = ["ffmpeg", "-nostdin", "-re", *TEST_CARD, *coding, "-f", "mpegts", stream]
    return subprocess.Popen(command)
