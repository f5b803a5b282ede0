"""GLSL files of each form, against pictures worked out with numpy."""

import json
from pathlib import Path

import numpy as np
import pytest
from command import picture, sketchbook
from PIL import Image
from shows import FLAT, play, staged, write
from support import need_opengl

import sketchbook as sb
from sketchbook import events as ev
from sketchbook import testing

ACROSS, UP = np.meshgrid((np.arange(160) + 0.5) / 160, 1 - (np.arange(90) + 0.5) / 90)
RAMPS = np.dstack([ACROSS, UP, np.zeros_like(UP)]) * 255
PHOTO = np.random.default_rng(0).integers(0, 256, (90, 160, 3), dtype=np.uint8)
IMAGE_INPUT = {"NAME": "inputImage", "TYPE": "image"}


@pytest.fixture(autouse=True)
def photo():
    need_opengl()
    Image.fromarray(PHOTO).save("photo.png")


def toy(body, before=""):
    return f"{before}\nvoid mainImage(out vec4 c, in vec2 p) {{ vec2 uv = p / iResolution.xy; {body} }}\n"


def isf(body, before="", **header):
    return f"/*{json.dumps(header, indent=1)}*/\n{before}\nvoid main() {{ {body} }}\n"


def near(frame, right, levels=1):
    np.testing.assert_allclose(frame, np.broadcast_to(right, frame.shape), atol=levels)


RAMP_FORMS = {
    "toy.frag": toy("c = vec4(uv, 0, 0);"),
    "golfed.glsl": toy("float none; c += vec4(uv, none, 0);"),
    "macro.frag": "#define mainImage(O, u) u /= iResolution.xy; O.xy = u",
    "sandbox.frag": "uniform vec2 mouse, resolution;\nuniform float time;\n"
    "void main() { gl_FragColor = vec4(gl_FragCoord.xy / resolution, time, 1); }",
    "book.frag": "#ifdef GL_ES\nprecision mediump float;\n#endif\nuniform vec2 u_resolution;\n"
    "void main() { gl_FragColor = vec4(gl_FragCoord.xy / u_resolution, 0, 1); }",
    "es3.frag": "#version 300 es\nprecision highp float; in vec2 v_texcoord; out vec4 own;\n"
    "void main() { own = vec4(v_texcoord, 0, 1); }",
    "old.fs": isf(
        "float smooth = round(0.); gl_FragColor = vec4(isf_FragNormCoord, smooth, 1);",
        "float round(float x) { return x; }",
    ),
}


@pytest.mark.parametrize("name", RAMP_FORMS)
def test_each_form_plays_the_right_way_up_as_windows_saves_it(name):
    text = f"// Déjà vu\n{RAMP_FORMS[name]}".replace("\n", "\r\n")
    Path(name).write_bytes(text.encode("cp1252" if "toy" in name else "utf-8-sig"))
    near(play(staged(name)), RAMPS)


def test_uniforms_are_knobs_and_follow_the_show():
    knobs = "uniform float gain = 0.5; // 0..2 Of red\nuniform vec3 ink = vec3(0, 0.2, 0);"
    body = "c = vec4(vec3(gain * iTime, iMouse.y / 255., iMouse.z > 0.) + ink, 1);"
    stage = staged(write("k.frag", toy(body, knobs)))
    gain = stage.layers[0].values.knobs["gain"]
    assert (gain.default, gain.high, gain.help) == (0.5, 2, "Of red")
    near(play(stage, 16), (64, 51, 0))
    near(play(stage, 15, ev.Set("k", "gain", 0.2), ev.Move(0.5, 0.2, True)), (51, 51 + 72, 255))


def test_channels_come_from_files_layers_and_sound():
    reading = "c = texture(iChannel0, uv);"
    near(play(staged(write("file.frag", toy(reading, '#iChannel0 "photo.png"')))), PHOTO)
    write("ramp.frag", RAMP_FORMS["toy.frag"])
    write("fetch.frag", toy("c = texelFetch(iChannel0, ivec2(p), 0).grba;"))
    near(play(staged("ramp.frag", effects=["fetch.frag"])), RAMPS[..., [1, 0, 2]])
    wired = {"connections": {"fetch.iChannel0": "ramp.picture"}, "values": {"fetch.blend": "over"}}
    near(play(staged("ramp.frag", "fetch.frag", **wired)), RAMPS[..., [1, 0, 2]])
    write(
        "ear.frag",
        toy("c = texelFetch(iChannel0, ivec2(uv.x * 512., 0), 0);", '#iChannel0 "sound"'),
    )
    heard = play(staged("ear.frag"), 1, ev.Sound(1.0, (0, 0, 0, 0, 0, 1, 0, 0)))[0, :, 0]
    assert (heard.argmax() + 0.5) / 160 * 11_025 == pytest.approx(2000, rel=0.05)


COUNTER = """#tab Common
const float STEP = 1000.;
#tab Buffer A
#iChannel0 "Buffer A"
void mainImage(out vec4 c, vec2 p) { c = texelFetch(iChannel0, ivec2(p), 0) + vec4(STEP, iFrame == 0 ? p.y : 0., 0, 0); }
#tab Buffer B
#iChannel0 "Buffer A"
void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p / iResolution.xy); }
#tab Image
#iChannel1 "Buffer B"
void mainImage(out vec4 c, vec2 p) { c = texture(iChannel1, p / iResolution.xy) / vec4(STEP * 51., iChannelResolution[1].y, 1, 1); }
"""  # noqa: E501


def test_buffers_hold_floats_from_frame_to_frame_even_in_a_late_still():
    frame = testing.frame(write("count.frag", COUNTER), 40, size=(160, 90), fps=10)
    near(frame, np.dstack([np.full_like(UP, 200), 255 * UP, 0 * UP]))


def test_a_buffer_may_be_a_file_that_includes_another():
    write("lib/half.glsl", "float half_of(float x) { return x / 2.; }")
    write(
        "a.glsl",
        toy(
            "c = texture(iChannel0, uv) + half_of(0.2);",
            '#include "lib/half.glsl"\n#iChannel0 "self"',
        ),
    )
    write("main.frag", toy("c = texture(iChannel0, uv);", '#iChannel0 "file://a.glsl"'))
    near(play(staged("main.frag"), 4), 102)


def test_isf_inputs_passes_images_and_vertex_shader():
    inputs = [
        IMAGE_INPUT,
        {"NAME": "step", "TYPE": "float", "DEFAULT": 0.25, "MIN": 0, "MAX": 1},
        {
            "NAME": "mode",
            "TYPE": "long",
            "VALUES": [3, 7],
            "LABELS": ["sum", "photo"],
            "DEFAULT": 3,
        },
        {"NAME": "clear", "TYPE": "event"},
    ]
    passes = [
        {
            "TARGET": "total",
            "PERSISTENT": True,
            "FLOAT": True,
            "WIDTH": "floor($WIDTH/160)",
            "HEIGHT": 1,
        },
        {},
    ]
    body = """if (PASSINDEX == 0) gl_FragColor = clear ? vec4(0) : IMG_PIXEL(total, vec2(.5)) + step / 4.;
    else if (mode == 7) gl_FragColor = IMG_NORM_PIXEL(photo, mirrored);
    else gl_FragColor = vec4(IMG_THIS_PIXEL(inputImage).rg, IMG_THIS_PIXEL(total).r * IMG_SIZE(total).x, 1);"""  # noqa: E501
    imported = {"photo": {"PATH": "photo.png"}}
    write(
        "f.fs", isf(body, "varying vec2 mirrored;", INPUTS=inputs, PASSES=passes, IMPORTED=imported)
    )
    write("f.vs", "varying vec2 mirrored;\nvoid main() { isf_vertShaderInit(); mirrored = vec2(1. - isf_FragNormCoord.x, isf_FragNormCoord.y); }")  # fmt: skip # noqa: E501
    stage = staged(write("ramp.frag", RAMP_FORMS["toy.frag"]), "f.fs")
    near(play(stage, 4), np.add(RAMPS, (0, 0, 64)))
    near(play(stage, 1, ev.Fire("f", "clear")), RAMPS)
    near(play(stage, 1, ev.Set("f", "mode", "photo")), PHOTO[:, ::-1])
    near(play(stage, 1, ev.Set("f", "mix", 0.5)), (PHOTO[:, ::-1] + RAMPS) / 2, 1.5)


def test_alpha_and_trail_work_as_for_any_layer():
    write("flat.py", FLAT)
    write("half.fs", isf("gl_FragColor = vec4(1, 0, 0, 0.5);"))
    write("same.fs", isf("gl_FragColor = IMG_THIS_PIXEL(inputImage).grba;", INPUTS=[IMAGE_INPUT]))
    values = {"color": "blue", "half.blend": "over"}
    near(play(staged("flat.py", "half.fs", "same.fs", values=values), 2), (0, 128, 127), 1.5)
    blink = write("blink.frag", toy("c = vec4(iFrame == 0 ? .25 : 0.);"))
    near(play(staged(blink, values={"trail": 0.1}), 4), 32)


def test_a_transition_is_a_scenes_crossfade():
    inputs = [{"NAME": n, "TYPE": t} for n, t in (("startImage", "image"), ("endImage", "image"), ("progress", "float"))]  # fmt: skip # noqa: E501
    body = "gl_FragColor = isf_FragNormCoord.y < progress ? IMG_THIS_PIXEL(endImage) : IMG_THIS_PIXEL(startImage);"  # noqa: E501
    write("wipe.fs", isf(body, INPUTS=inputs))
    write("flat.py", FLAT)
    scene = '[[scene]]\nname = "{0}"\ncrossfade = 1\ntransition = "{1}"\n[[scene.layer]]\nsketch = "flat.py"\nset.color = "{0}"\n'  # noqa: E501
    show = "version = 2\n" + scene.format("navy", "wipe.fs") + scene.format("maroon", "wipe.fs")
    stage = staged(write("show.toml", show))
    near(play(stage), (0, 0, 128))
    near(play(stage, 15, ev.Cue("maroon")), np.where(UP[..., None] < 0.5, (128, 0, 0), (0, 0, 128)))
    near(play(stage, 20), (128, 0, 0))
    with pytest.raises(sb.SketchbookError, match=r"flat\.py is no ISF transition"):
        staged(write("show.toml", show.replace("wipe.fs", "flat.py")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("/* two\nlines */\n" + toy("c = missing;"), r"bad.fs:4: .*missing"),
        (COUNTER.replace("c = texture(iChannel0", "c = textur(iChannel0"), r"bad.fs:8: .*textur"),
        (toy("", '#include "other.glsl"'), r"other.glsl:2: .*syntax"),
        (toy("", '#include "absent.glsl"'), r"bad.fs:1: There is no file .*absent"),
        (toy("", '#iChannel0 "Buffer C"'), r"no line `#tab Buffer C`"),
        (toy("", "#tab Sound"), r"bad.fs:1: Unknown tab"),
        ('/*{\n"INPUTS": [\n}*/ void main() {}', r"bad.fs:3: the ISF header is not JSON"),
        (isf("", INPUTS=[{"NAME": "a", "TYPE": "flot"}]), r"bad.fs:4: in a, .*'float'"),
        (isf("", PASSES=[{"TARGET": "a", "WIDTH": "$WIDTH*9999"}]), "sides run up to"),
        (isf("", PASSES=[{"TARGET": "a", "WIDTH": "exit()"}]), "Cannot work out the size"),
        ("float helper() { return 1.; }", "Looked for: Shadertoy's mainImage"),
    ],
)
def test_a_mistake_is_told_at_its_own_line(text, message):
    write("other.glsl", "// fine\nfloat f( {")
    with pytest.raises(sb.SketchbookError, match=message):
        play(staged(write("bad.fs", text)))


def test_a_new_one_is_listed_and_checked_and_says_what_to_install():
    sketchbook("new", "mine", "--template", "glsl")
    write(
        "plugins/grey.fs", isf("gl_FragColor = vec4(.5);", INPUTS=[IMAGE_INPUT], DESCRIPTION="Grey")
    )
    write("plugins/shared.glsl", "float helper() { return 1.; }")
    listed = {each["name"]: each for each in json.loads(sketchbook("list", "--json").stdout)}
    assert listed["grey"]["effect"] and not listed["mine"]["effect"] and "shared" not in listed
    assert "no problems" in sketchbook("check", "mine", "--size", "160x90").stdout
    sketchbook("render", "mine", "--size", "160x90", "--frames", 1, "-o", "a.png")
    assert picture("a.png").std() > 20
    without = {"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"}
    assert (
        "Install libegl1"
        in sketchbook("render", "mine", "-o", "b.png", fails=True, **without).stderr
    )
