"""What the sweep plays: every sketch, scene, view, preset, example, operation, effect and kind of layer."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import opengl, plain_py5, shader_cases, venue
from benchmarks.sweep import operations
from sketchbook.discovery import bundled
from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.plugins import Plugins
from sketchbook.storage.library import DiskLibrary

MENUS = ("scene", "view", "shape", "field", "surface", "show", "pattern")
WORK = {
    "wave": "detail",
    "chladni": "grains",
    "refract": "detail",
    "flow": "count",
    "ink": "detail",
}
IN_EVERY_WAY = ("view=perspective", "view=surface")
SECONDS = 1.25
EXAMPLES = Path(__file__).parents[2] / "examples"
TOY = """
void mainImage(out vec4 color, vec2 place) {
    color = vec4(0.5 + 0.5 * sin(iTime + 9. * place.xyx / iResolution.y + vec3(0, 2, 4)), 1);
}
"""


@dataclass
class Row:
    name: str
    sketch: str
    values: dict = field(default_factory=dict)
    preset: str = ""
    effects: tuple[str, ...] = ()
    device: str = "cpu"
    seconds: float = 0.0
    """In the window. With none, only the API plays it."""
    grows: bool = False
    """It is also played at 4K, and its memory is measured."""
    is_live: bool = False
    """Only a window can play it."""


def sketches() -> Iterator[Row]:
    library = DiskLibrary(Catalog(Plugins().sketches))
    for sketch in (*WORK, "tunnel"):
        knobs = library.load(sketch).params
        yield Row(sketch, sketch, seconds=SECONDS, grows=True)
        if work := WORK.get(sketch):
            tenfold = round(knobs[work].default * (10**0.5 if work == "detail" else 10))
            yield Row(f"{sketch} tenfold", sketch, {work: tenfold}, grows=True)
        for name in (name for name in MENUS if name in knobs and knobs[name].kind == "choice"):
            for each in (each for each in knobs[name].choices if each != knobs[name].default):
                seconds = SECONDS if f"{name}={each}" in IN_EVERY_WAY else 0
                yield Row(f"{sketch} {name}={each}", sketch, {name: each}, seconds=seconds)
        for path in sorted((bundled.FOLDER / "presets" / sketch).glob("*.toml")):
            yield Row(f"{sketch} preset {path.stem}", sketch, preset=path.stem)
    for path in sorted(EXAMPLES.glob("*.py")):
        yield Row(f"example {path.stem}", str(path), seconds=SECONDS, grows=True)


def pictures(folder: Path) -> Iterator[Row]:
    """An effect works on a still picture, whose own cost is the row `operation plain`."""
    (table := folder / "warm.cube").write_text(operations.cube())
    how = {"sketch": operations.__file__, "seconds": 0.4}
    for name in (*operations.PICTURES, *operations.TEXTS):
        yield Row(f"operation {name}", values={"operation": name}, **how)
    for name in sorted(path.stem for path in (bundled.FOLDER / "effects").glob("*.py")):
        values = {"lut.file": str(table)} if name == "lut" else {}
        yield Row(f"effect {name}", values=values, effects=(name,), **how)


def layers(folder: Path, stream: str) -> Iterator[Row]:
    def written(name: str, text: str) -> str:
        (folder / name).write_text(text)
        return str(folder / name)

    circles = plain_py5.SKETCH.format(
        renderer="JAVA2D", count=200, shape=plain_py5.SHAPES["JAVA2D"], after="pass"
    )
    toy, isf = written("toy.frag", TOY), written("filter.fs", opengl.FILTER)
    viewer, video = written("viewer.py", venue.VIEWER), str(folder / "video.mp4")
    make = "ffmpeg -v error -f lavfi -i testsrc2=s=1920x1080:r=30:d=4 -preset ultrafast"
    subprocess.run([*make.split(), video], check=True)
    yield Row("layer py5", written("circles.py", circles), seconds=2)
    yield Row("layer Shadertoy", toy, seconds=1)
    yield Row("layer ISF filter", operations.__file__, effects=(isf,), seconds=1)
    yield Row("layer video", viewer, {"image": video}, seconds=1)
    yield Row("layer stream", viewer, {"image": stream}, seconds=3, is_live=True)
    waves = opengl.SKETCH.format(f"canvas.shade(cases.{shader_cases.waves.__name__})")
    yield Row("layer --device gl", written("waves.py", waves), device="gl", seconds=1)
    yield Row("layer --device gl, tunnel", "tunnel", device="gl", seconds=1)
