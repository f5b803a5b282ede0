"""Each call is past a limit of docs/limits.md, and is refused before any work is done."""

import json
import math
import struct
from pathlib import Path

import numpy as np
import pytest
from desk_stand_in import first_state  # noqa: F401
from shows import FLAT, play, staged, write
from support import need_opengl

import sketchbook as sb
from sketchbook.app import arguments
from sketchbook.controls.midi_file import read_score  # noqa: F401
from sketchbook.desk.messages import accept  # noqa: F401
from sketchbook.discovery.plugins import Plugins
from sketchbook.export.crop import cropping  # noqa: F401
from sketchbook.fields import Fluid
from sketchbook.media import streams  # noqa: F401
from sketchbook.storage import corner_files

WILD = math.nan, math.inf, -math.inf
UNSIGNED = *WILD, -1, 1e300
POSITIVE = *UNSIGNED, 0
GRID, HD = np.zeros((4, 4), np.float32), (1920, 1080)


def canvas():
    return sb.Canvas(HD)


def chained(link, count):
    picture = sb.osc()
    for _ in range(count):
        picture = link(picture)


def glsl(before):
    staged(write("a.frag", before + "\nvoid main() {}"))


def isf(**header):
    return staged(write("a.fs", f"/*{json.dumps(header)}*/ void main() {{}}"))


def isf_input(kind, **keys):
    isf(INPUTS=[{"NAME": "a", "TYPE": kind, **keys}])


def isf_buffers(count, side):
    need_opengl()
    each = {"WIDTH": side, "HEIGHT": side, "FLOAT": True, "PERSISTENT": True}
    play(isf(PASSES=[{"TARGET": f"b{n}", **each} for n in range(count)]))


def midi(track, ticks_a_beat=1):
    head = struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, ticks_a_beat, b"MTrk", len(track))
    Path("a.mid").write_bytes(head + track)
    return "a.mid"


def render(**options):
    sb.render(write("flat.py", FLAT), out="a.mp4", size="16x16", **options)


def control(kind, option, value):
    address = write("a.wav", "") if kind == "audio" else "0"
    (source,) = arguments.sources({kind: address, f"{kind}.{option}": str(value)}, {})
    Plugins().open_control(source, None)


def corners(x):
    write(corner_files.path_of("a"), f"version = 1\ncorners = [[{x}, 0], [1, 0], [1, 1], [0, 1]]")
    corner_files.load("a")


def plain_py5(side):
    staged(write("a.py", f"import py5\ndef setup():\n    py5.size({side}, 9)\npy5.run_sketch()"))


LIMITS = {
    "Fluid(v, 8)": (POSITIVE, "4 or more cells a side"),
    "Fluid(8, 8, fine=v)": (POSITIVE, "4 or more cells a side"),
    "Fluid.covering((2, 1), v)": (POSITIVE, "4 or more cells a side"),
    "Fluid.covering((v, 1))": (POSITIVE, "A fluid"),
    "Fluid.covering((1, v))": ((*WILD, 0, -1, 1e-30), "A fluid"),
    "Fluid(8, 8).advance(v)": ((*WILD, -1), "finite numbers"),
    "Fluid(8, 8).advance(1, wind=v)": (WILD, "finite numbers"),
    "Fluid(8, 8).stir((v, 0), (1, 1))": (WILD, "NaN or infinity"),
    "Fluid(8, 8).pour((0, 0), 'red', v)": (WILD, "NaN or infinity"),
    "canvas().dye(Fluid(8, 8), exposure=v)": (UNSIGNED, "exposure runs from 0"),
    "canvas().dye(Fluid(8, 8), shading=v)": (UNSIGNED, "shading runs from 0"),
    "canvas().dye(Fluid(8, 8), glow=v)": (UNSIGNED, "glow runs from 0"),
    "sb.neighbours(GRID, v)": (POSITIVE, "radius above 0, from"),
    "sb.Camera(turn=v)": (WILD, "finite turn"),
    "sb.Camera(tilt=v)": (POSITIVE, "tilt from 1 to 90"),
    "sb.Camera(distance=v)": (POSITIVE, "distance from 0.05"),
    "canvas().perspective(GRID, depth=v)": (UNSIGNED, "depth runs from 0"),
    "canvas().perspective(GRID, index=v)": (POSITIVE, "index runs from 1"),
    "canvas().perspective(GRID, relief=v)": ((*WILD, 1e300), "relief runs"),
    "canvas().perspective(GRID, swell=v)": ((*WILD, 1e300), "swell runs"),
    "canvas().perspective(GRID, caustics=v)": (WILD, "caustics runs"),
    "canvas().perspective(GRID, scale=v)": (POSITIVE, "scale is above 0"),
    "canvas().surface(GRID, low=v)": ((*WILD, 1e300, 1), "low"),
    "canvas().surface(GRID, relief=v)": ((*WILD, 1e300, 0), "relief"),
    "canvas().text('a', size=v)": (UNSIGNED, "size is from 0 to 8"),
    "canvas().text('a', fit=v)": (UNSIGNED, "fit is a width"),
    "canvas().text('a', (v, 0))": ((*WILD, 1e300), "Text's place"),
    "canvas().text('a' * v)": ([10_001], "at most 10,000 characters"),
    "sb.text_mask('a', rows=v)": (POSITIVE, "8 to 16,384 rows"),
    "sb.text_mask('a', within=(v, 1))": (POSITIVE, "within is"),
    "sb.osc().blur(v)": ((*UNSIGNED, "1"), "radius is a number from 0 to 1"),
    "sb.osc().delay(v)": (UNSIGNED, "delay is a number from 0 to 10"),
    "sb.osc().baked(v)": (UNSIGNED, "scale is a number from 0 to 1"),
    "chained(lambda p: p.zoom(1), v)": ([24], "24 operations in a row"),
    "chained(lambda p: p.mix(p), v)": ([8, 23], "256 operations in one pass"),
    "chained(lambda p: p.delay(0), v)": ([128, 5000], "128 operations in a row"),
    "canvas().image(sb.Picture(np.zeros((1, v))))": ([3000], "210 megapixels"),
    "canvas().shade(None, samples=v)": (POSITIVE, "1 to 64 samples"),
    "canvas().shade(None, scale=v)": (POSITIVE, "scale above 0"),
    "sb.osc().lut(write('a.cube', f'LUT_3D_SIZE {v}'))": ([0, -1, 10**12], "2 to 129"),
    "sb.Point((0, 0), 0, v)": ((*WILD, -1), "range from low to high"),
    "staged('tunnel', effects=['hue'] * v)": ([33, 100_000], "32 effects"),
    "glsl('\\n' * v)": ([50_001, 10**6], "50,000 lines"),
    "glsl(' ' * v)": ([5 << 20], "4 MB"),
    "glsl(f'uniform int a = {v};')": (["1e999", 10**12], "a.frag:1: .* 32 bits"),
    "glsl(f'uniform float a = 1; // 0..{v}')": (["1e999", 0, -1], "a.frag:1: .* low to high"),
    "isf_input('long', MAX=v)": ((*WILD, 10**12), "in a, .* 32 bits"),
    "isf_input('long', VALUES=[v])": ((*WILD, 10**12), "in a, .* 32 bits"),
    "isf_input('float', DEFAULT=v)": (WILD, "in a, "),
    "isf_input('point2D', MAX=[v, v])": ([math.inf], "in a, .* low to high"),
    "isf(PASSES=[{'TARGET': f'b{n}'} for n in range(v)])": ([65, 100_000], "64 passes"),
    "isf_buffers(1, v)": ((*WILD, 1e300, 10**6), "Cannot work out the size|buffer's sides"),
    "isf_buffers(v, 8192)": ([5], "up to 4 GB"),
    "plain_py5(v)": ([0, -1, 99_999], "2 to 16,384 pixels"),
    "streams.check(f'udp://127.0.0.1:{v}')": (POSITIVE, "Write it like"),
    "read_score(midi(bytes(v)))": ([8_000_001], "8,000,000 bytes"),
    "read_score(midi(bytes.fromhex('00904040'), v))": ([0, 0x8000], "type 0 or 1, in beats"),
    "render(midi=midi(bytes.fromhex(v + '904040')))": (["ffffff7f"], "at most 604,800"),
    "corners(v)": ((*WILD, -2, 1e300), "each from -1 to 2"),
    "cropping(f'{v}:1', HD, HD)": ((*POSITIVE, 17), "is not a crop"),
    "cropping(f'1:1@{v}', HD, HD)": (UNSIGNED, "is not a crop"),
    "accept(json.dumps(['tempo', str(v)]), first_state())": (POSITIVE, "1 to 1000 bpm"),
    "accept(json.dumps(['wheel', v]), first_state())": (WILD, "does not take"),
    "control('osc', 'offset', v)": ((*WILD, 31, 1e300), "within ±30"),
    "control('audio', 'start', v)": ((*WILD, 1e300), "time in seconds"),
}


@pytest.mark.parametrize("call", LIMITS)
def test_a_value_past_its_limit_is_refused_with_the_cause(call):
    values, cause = LIMITS[call]
    for value in values:
        with pytest.raises(sb.SketchbookError, match=cause):
            eval(call, globals() | {"v": value})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("huge", [1e30, 1e308])
def test_a_fluid_holds_huge_places_and_times_within_bounds(huge):
    fluid = Fluid(8, 8)
    fluid.pour((0.5, 0.5), "red", huge, huge)
    fluid.stir((huge, 0.5), (huge, -huge), huge)
    fluid.swell((huge, -huge), huge)
    fluid.erase((0.5, 0.5), (huge, huge), huge)
    fluid.advance(huge, swirl=huge, buoyancy=huge, wind=huge)
    assert not fluid.is_spoiled() and np.isfinite(fluid.colors()).all()
