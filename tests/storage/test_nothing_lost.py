"""Users' files, takes and privacy come through full disks, closed pipes and slips of the hand."""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from command import COMMAND, environment, picture, sketchbook
from reels import frames
from screen import until
from shows import FLAT, PROBE, SMALL, Live, paint, performing, write

from sketchbook import events as ev
from sketchbook import folders
from sketchbook.engine.plan import LayerPlan, Plan, Scene, Show
from sketchbook.storage.take import FORMAT, VERSION, Header, Take, TakeWriter

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes, links and limits")
HEADER = Header(FORMAT, VERSION, Plan(Show("", [Scene("", [LayerPlan("a", "a.py")])])), "cpu", "")
READS = FLAT.replace("    def step", "    def setup(self, world):\n        {}\n\n    def step")


@posix
@pytest.mark.parametrize(
    "words",
    [
        "render probe.py --set floor=in.png -o in.png",
        "render probe.py --set floor=in.png -o link.png",
        "render probe.py --set floor=all/frame-000000.png -o all/",
        "render side.py -o in.png",
        "render direct.py -o in.png",
        "render late.toml -o in.png",
        "render probe.py -o a.png --stats probe.py",
        "run late.toml --frames 2 --record in.png",
        "run late.toml --frames 2 --take late.toml",
    ],
)
def test_an_output_that_is_also_an_input_is_refused(words):
    write("probe.py", PROBE)
    write("side.py", READS.format("world.file('in.png')"))
    write("direct.py", READS.format("self.picture = sb.Picture('in.png')"))
    scene = '[[scene]]\nlayer = [{{ sketch = "{}" }}]\n'
    write("late.toml", scene.format("probe.py") + scene.format("side.py"))
    Path("all").mkdir()
    for name in ("all/frame-000000.png", "in.png"):
        paint(name, "red")
    os.link("in.png", "link.png")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    said = sketchbook(*words.split(), *SMALL, "--overwrite", fails=True).stderr
    assert "is one of the inputs" in said
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


@posix
def test_a_reader_that_leaves_does_not_make_print_a_fault():
    write("chatty.py", FLAT.replace("assert not self.fail", "print('x' * 9000, flush=True)"))
    command = [*COMMAND, "run", "chatty.py", *SMALL, "--frames", "40", "--no-take"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment(), text=True, **pipes) as show:
        show.stdout.readline()
        show.stdout.close()
        assert "Error" not in show.stderr.read()
        assert show.wait() == 0


def test_a_damaged_kernel_cache_costs_only_a_compile(tmp_path):
    words = "render", write("flat.py", FLAT), *SMALL, "--set", "color=teal", "--frames", 1, "-o"
    cache = {"SKETCHBOOK_CACHE": str(tmp_path / "cache")}
    sketchbook(*words, "a.png", **cache)
    files = list(tmp_path.rglob("*.nbc"))
    for path in files:
        content = path.read_bytes()
        path.write_bytes(content[:1500] + bytes(1500) + content[3000:])
    assert files and "Compiling" in sketchbook(*words, "b.png", **cache).stderr
    assert "Compiling" not in sketchbook(*words, "c.png", **cache).stderr
    assert np.array_equal(picture("a.png"), picture("c.png"))


def test_an_edit_that_reads_hundreds_of_files_is_in_the_take():
    for number in range(300):
        write(f"{number}.txt", str(number))
    write("many.py", FLAT)
    with Live("many.py", "--take", "a.take") as show:
        show.hears("Take:")
        reading = READS.format("[world.file(f'{n}.txt') for n in range(300)]")
        write("many.py", reading.replace("#000000", "#00ff00"))
        show.hears("Playing the edited")
        assert show.stop() == 0
    sketchbook("replay", "a.take", "-o", "a.png")
    assert picture("a.png")[45, 80].tolist() == [0, 255, 0]


def test_a_save_is_tried_with_its_inputs_connected():
    giving = FLAT + "\n    @sb.output\n    def grid(self):\n        return [[1.0]]\n"
    taking = FLAT.replace("    level =", "    fed = sb.Input()\n    level =")
    files = write("giver.py", giving), write("taker.py", taking)
    with Live(*files, "--connect", "taker.fed=giver.grid") as show:
        show.hears("Take:")
        write("taker.py", taking.replace("not self.fail", "self.fed is None, 'it is fed'"))
        show.hears("it is fed")
        assert "Playing the edited" not in show.said


def test_events_reach_the_disk_while_the_show_is_stuck():
    with closing(TakeWriter(Path("a.take"), HEADER, print)) as writer:
        writer.note_tick(0, [])
        writer.note_tick(1, [ev.Set("a", "level", 0.5)])
        until(lambda: Path("a.take").exists() and b"level" in Path("a.take").read_bytes())
        assert list(Take(Path("a.take")).events()) == [[], [ev.Set("a", "level", 0.5)]]


FULL_DISK = """
import resource, sys, time
sys.path += {here!r}
from test_nothing_lost import *
told, never = [], resource.RLIM_INFINITY
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, never))
with closing(TakeWriter(Path("a.take"), HEADER, told.append)) as writer:
    for index in range(500):
        writer.note_tick(index, [ev.Wheel(float(index))])
    until(lambda: "stopped" in told[-1] if told else False)
    assert 0 < Take(Path("a.take")).ticks < 500
    resource.setrlimit(resource.RLIMIT_FSIZE, (never, never))
    until(lambda: "caught up" in told[-1])
    writer.note_tick(500, [])
"""


@posix
def test_a_take_catches_up_after_a_full_disk():
    code = FULL_DISK.format(here=list(map(str, Path(__file__).parents[:2])))
    subprocess.run([sys.executable, "-c", code], check=True, timeout=200)
    played = list(Take(Path("a.take")).events())
    assert played == [[ev.Wheel(float(index))] for index in range(500)] + [[]]


def test_a_smooth_replay_moves_in_every_frame():
    with Live(write("probe.py", PROBE), "--take", "a.take") as show:
        show.hears("second 1")
        assert show.stop() == 0
    lines = [line for line in Path("a.take").read_text().splitlines() if '["at"' not in line]
    ticks = [["at", index, [["late", index % 2 == 0]] * (index % 5 > 0)] for index in range(20)]
    write("slow.take", "".join(f"{line}\n" for line in [*lines, *map(json.dumps, ticks)]))
    write("quick.take", "".join(f"{line}\n" for line in [*lines, '["at",19,[]]']))
    sketchbook("replay", "slow.take", "--smooth", "-o", "slow.mkv")
    sketchbook("replay", "quick.take", "-o", "quick.mkv")
    assert np.array_equal(frames("slow.mkv"), frames("quick.mkv"))


def test_a_strangers_side_file_needs_trust_even_with_familiar_code(tmp_path):
    write("side.py", READS.format("self.color = eval(world.file('look.txt').read_text())"))
    play = "run", "side.py", *SMALL, "--frames", 2, "--take"
    write("look.txt", "'red'")
    sketchbook(*play, "mine.take")
    write("look.txt", "'blue'")
    sketchbook(*play, "theirs.take", SKETCHBOOK_DATA=str(tmp_path / "theirs"))
    sketchbook("replay", "mine.take", "-o", "mine.png")
    said = sketchbook("replay", "theirs.take", "-o", "theirs.png", fails=True).stderr
    assert "look.txt" in said and "--trust" in said and "class Flat" not in said


@posix
def test_nothing_that_is_shared_names_the_home_folder(tmp_path):
    home = tmp_path / "secret-name"
    env = {"HOME": str(home), "SKETCHBOOK_CACHE": str(folders.cache("").resolve())}
    env["SKETCHBOOK_DATA"] = str(home / "data")
    sketch, look = write(home / "probe.py", PROBE), write(home / "look.toml", "set.level = 0.9")
    paint(home / "floor.png", "red")
    words = sketch, *SMALL, "--frames", 3, "--set", f"floor={home}/floor.png", "--preset", look
    sketchbook("run", *words, "--record", "live.mkv", **env)
    (take,) = home.rglob("*.take")
    sketchbook("replay", take, "-o", "clip.mkv", **env)
    sketchbook("render", *words, "-o", "made.mkv", **env)
    for path in (take, *Path().glob("*.mkv")):
        assert b"secret-name" not in path.read_bytes(), path
    for name in ("clip.mkv", "made.mkv"):
        said, first = sketchbook("info", name).stdout, frames(name)
        command = next(line for line in said.splitlines() if line.startswith("sketchbook "))
        sketchbook(*shlex.split(command)[1:], "--overwrite", **env)
        assert np.array_equal(frames(name), first)


@posix
def test_the_audience_is_not_shown_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", "/home/someone")
    with performing(write("flat.py", FLAT)) as host:
        host.tell("Take: /home/someone/a.take, not /home/someone-else/b")
        host.fault("/home/someone/a.py:3: no file '/home/someone/b'")
        host.tick()
        assert host.state().notice == "Take: ~/a.take, not /home/someone-else/b"
        assert host.state().error == "~/a.py:3: no file '~/b'"


def test_pruning_frees_only_what_no_take_needs():
    def age(path, days):
        os.utime(path, (time.time() - days * 86_400,) * 2)

    takes, store = folders.data("takes"), folders.data("assets")
    for days, color in ((30, "red"), (2, "blue")):
        known = set(takes.iterdir())
        sketchbook("run", write("flat.py", FLAT.replace("#000000", color)), *SMALL, "--frames", 2)
        age(*set(takes.iterdir()) - known, days)
    write(store / ("a" * 64 + ".py"), "a save that was never played")
    write(store / ("b" * 64 + ".png"), "of a damaged take")
    age(write(takes / "damaged.take", "\0\0" + "b" * 64), 1)
    for path in store.iterdir():
        age(path, 1)
    write(store / ("c" * 64), "of a show that is starting")

    assert "deleted: 0. Stored files deleted: 1." in sketchbook("takes", "--prune").stdout
    assert "--prune" in sketchbook("takes", "--older-than", 7, fails=True).stderr
    said = sketchbook("takes", "--prune", "--older-than", 7).stdout
    assert "deleted: 1. Stored files deleted: 1." in said
    sketchbook("replay", *takes.glob("*flat*"), "-o", "a.png")
    assert picture("a.png")[45, 80].tolist() == [0, 0, 255]
    with Live("flat.py") as show:
        show.hears("Take:")
        assert "A show is playing" in sketchbook("takes", "--prune", fails=True).stderr
        assert show.stop() == 0
    assert "Freed" in sketchbook("takes", "--prune").stdout
