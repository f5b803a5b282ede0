"""From nothing to a checked sketch: list, new, doctor, check, and the types."""

import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from command import environment, sketchbook
from reels import frames
from shows import write
from support import need_module

from sketchbook import testing
from sketchbook.cli.new import new
from sketchbook.errors import SketchbookError, unknown

ROOT = Path(__file__).parents[2]


def install(name, module):
    """What an installer leaves for an entry point."""
    (info := Path(f"site/{name}-1.dist-info")).mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[sketchbook]\n{name} = {module}\n")


@pytest.mark.parametrize("template", ["particles", "waves", "shader"])
def test_a_new_sketch_moves(template):
    new("mine", template)
    first, *_, last = testing.frames("mine", 10, size=(160, 90))
    assert last.max() > 60 and (first != last).any()


def test_new_never_replaces_or_shadows():
    sketchbook("new", "pond", "--from", "wave")
    assert Path("plugins/pond.py").read_bytes() == (ROOT / "plugins/wave.py").read_bytes()
    assert list(Path("plugins/presets/pond").glob("*.toml"))
    for name, cause in [("pond", "already"), ("wave", "already"), ("../up", "cannot name")]:
        with pytest.raises(SketchbookError, match=cause):
            new(name)


def test_a_pack_joins_and_a_broken_plugin_costs_only_itself():
    new("my-pack", package=True)
    project = tomllib.loads(Path("my-pack/pyproject.toml").read_text())["project"]
    install("pack", project["entry-points"]["sketchbook"]["my-pack"])
    path = {"PYTHONPATH": "site:my-pack"}
    assert {"my-pack", "wave"} <= {
        entry["name"] for entry in json.loads(sketchbook("list", "--json", **path).stdout)
    }

    Path("plugins").mkdir()
    Path("plugins/my-pack.py").write_text("")
    said = sketchbook("check", "my-pack", fails=True, **path).stderr
    assert "plugins/my-pack.py:1: this is not a sketch" in said, (
        "the user's own file keeps the name"
    )

    install("rotten", "rotten")
    Path("site/rotten.py").write_text("raise SystemExit('no')")
    done = sketchbook("list", fails=True, **path)
    assert "wave" in done.stdout and "'rotten' is broken" in done.stderr
    findings = sketchbook("doctor", fails=True, **path).stdout.splitlines()
    assert [line.split()[0] for line in findings if "PROBLEM" in line] == ["plugins"]


SKETCH = """\
import numpy as np
import sketchbook as sb

class Trial(sb.Sketch):
    speed = sb.Param(0.5, 0, 1)
    count = sb.Param(3, 1, 9)
    mode = sb.Choice("a", ["a", "b"])

    def setup(self, world: sb.World) -> None:
        self.xy = world.rng.random((9, 2))

    def step(self, tick: sb.Tick) -> None:
        "step"

    @sb.action(key="g")
    def go(self) -> None:
        "go"

    def draw(self, canvas: sb.Canvas) -> None:
        canvas.dots(self.xy, radius=0.05, color="white")
"""


@pytest.mark.parametrize(
    ("place", "code", "finding"),
    [
        ("step", "1 / self.speed", "speed=0.0: {}:13: ZeroDivisionError"),
        ("step", "assert self.mode == 'a'", "mode=b: {}:13: AssertionError"),
        ("step", "assert not tick.pointer.down", "{}:13: AssertionError"),
        ("go", "raise SystemExit", "{}:17: SystemExit"),
        ("step", "self.xy *= 1e9", "{}:12: self.xy has gone to NaN"),
        (
            "step",
            "self.xy = np.random.Generator(np.random.PCG64()).random((9, 2))",
            "different pictures",
        ),
    ],
)
def test_check_finds(place, code, finding):
    (path := Path("trial.py").resolve()).write_text(SKETCH.replace(f'"{place}"', code))
    (problem,) = testing.check(path, size=(160, 90)).problems
    assert finding.format(path) in problem


def test_check_as_a_command():
    Path("trial.py").write_text(SKETCH)
    said = sketchbook("check", "trial.py", "--size", "160x90").stdout
    assert "no problems" in said and "ms a frame at 160x90" in said
    Path("trial.py").write_text(SKETCH.replace('"go"', "1 / 0"))
    assert "trial.py:17" in sketchbook("check", "trial.py", fails=True).stdout


def test_an_editor_knows_the_parameters_types(monkeypatch):
    need_module("mypy")
    asked = "; ".join(f"reveal_type(self.{name})" for name in ("speed", "count", "mode"))
    Path("trial.py").write_text(SKETCH.replace('"step"', f"{asked}; self.speed = 0.1"))
    monkeypatch.setenv("MYPYPATH", str(ROOT))
    options = "--follow-imports=silent", "--no-site-packages", "--ignore-missing-imports"
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "trial.py"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert done.stdout.replace("builtins.", "").split('"')[1::2] == ["float", "int", "str"]


def test_an_installed_copy_is_never_written_to_and_needs_no_cache():
    shutil.copytree(ROOT / "sketchbook", "site/sketchbook", ignore=lambda *_: ["__pycache__"])
    shutil.copytree(ROOT / "plugins", "site/sketchbook/bundled", ignore=lambda *_: ["__pycache__"])
    Path("a-file").touch()  # No folder can be made under it, even by root.
    installed = sorted(Path("site").rglob("*"))
    settings = {
        "PYTHONPATH": "site",
        "PYTHONDONTWRITEBYTECODE": "1",
        "SKETCHBOOK_CACHE": "a-file/cache",
    }
    assert str(Path("site").absolute()) in sketchbook("info", "wave", **settings).stdout
    sketchbook("run", "chladni", "--size", "160x90", "--frames", 3, "--record", "a.mp4", **settings)
    assert len(frames("a.mp4")) == 3
    assert sorted(Path("site").rglob("*")) == installed


def test_a_users_sketch_keeps_its_name_beside_a_bundled_one():
    Path("plugins").mkdir()
    copy = Path(shutil.copy(ROOT / "plugins/wave.py", "plugins"))
    assert str(copy.resolve()) in sketchbook("info", "wave").stdout
    copy.write_text(copy.read_text() + "# mine")
    assert str(copy.resolve()) in sketchbook("info", "wave").stdout


def test_the_standby_compiles_what_a_first_start_needs():
    cache = {"SKETCHBOOK_CACHE": "cache"}
    shutil.copy(ROOT / "plugins/flow.py", "mine.py")
    code = (
        "from pathlib import Path; from sketchbook.runner.head_start import *;"
        "from sketchbook.discovery.catalog import Catalog;"
        "library = StoredLibrary(Catalog(()), Path(), Path());"
        "compile_backwards('mine.py', library); compile_backwards('no.py', library)"
    )
    subprocess.run([sys.executable, "-c", code], env=environment(**cache), check=True)
    assert (
        "Compiling"
        not in sketchbook("render", "flow", "--frames", 1, "-o", "a.png", **cache).stderr
    )


def test_transitions_are_listed_apart():
    for name, images in ("wipe", ["startImage", "endImage"]), ("grey", ["inputImage"]):
        header = json.dumps({"INPUTS": [{"NAME": each, "TYPE": "image"} for each in images]})
        write(f"plugins/{name}.fs", f"/*{header}*/ void main() {{}}")
    effects, transitions = sketchbook("list").stdout.split("Transitions, for a scene:")
    assert transitions.split() == ["wipe"] and "grey" in effects and "wipe" not in effects


def test_a_list_of_names_says_when_it_is_cut_short():
    assert str(unknown("thing", "x", map(str, range(45)))).endswith(" 38, 39, and 5 more.")
